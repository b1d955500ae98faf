// A session's histogram and raster of one event around another.

import { get, path } from "../api.js";
import { chartWidth, lineChart, MOST_LINES } from "../ui/chart.js";
import { choice, field, form, row } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { byName, counted } from "../ui/format.js";
import { card, empty, folded, hint } from "../ui/layout.js";
import { table } from "../ui/table.js";
import { tickChart } from "../ui/ticks.js";
import { slot } from "../ui/waiting.js";
import { eventNames } from "./recordings.js";

const MOST_LISTED = 2000;
const RASTER_HEIGHT = 320;

/** Nothing for a session with no events. */
export function periCard(session) {
  const names = [...new Set(eventNames(session).flatMap((name) => [name.split(":")[0], name]))].sort(byName);
  if (!names.length) return null;
  const anchor = names.find((name) => /^(cue_on|reward)$/.test(name));
  const event = names.find((name) => /^(lick|lever_press|magazine_in)$/.test(name));
  const seconds = (label, name, value) => field(label, name, { type: "number", value, required: true });
  const split = choice("Split by", "by", [["", "Labels only"]]);
  const fields = row(
    choice("Event", "event", names, { value: event }),
    choice("Around", "anchor", names, { value: anchor }),
    seconds("From (s)", "start", -5),
    seconds("To (s)", "end", 10),
    seconds("Bin (s)", "width", 0.5),
    split,
  );
  const result = slot();
  const draw = (query) =>
    result.load(async () => figures(await get(path`measures/sessions/${session.id}/peri`, query), query));
  offerColumns(session, split.querySelector("select"));
  return card("Around an event", [form(fields, "Draw", draw), result]);
}

async function offerColumns({ id }, select) {
  const tables = path`measures/sessions/${id}/tables`;
  try {
    if (!(await get(tables)).items.some(({ name }) => name === "trials")) return;
    const { measures } = await get(`${tables}/trials`, { limit: 1 });
    select.append(...measures.map((name) => h("option", name)));
  } catch {
    // The card of measures says why they cannot be had, and labels still split the histogram.
  }
}

function figures({ histogram, raster }, { event, anchor, start, end, by }) {
  if (!raster.length) return empty(`This session has no ${anchor}.`);
  const kind = (each) => [each.anchor_label, by && `${by} ${each.level ?? "empty"}`].filter(Boolean).join(", ");
  const line = (bin) => [event.includes(":") ? event : [event, bin.label].filter(Boolean).join(":"), kind(bin)];
  const series = [...Map.groupBy(histogram, (bin) => line(bin).filter(Boolean).join(" at "))].map(
    ([name, bins]) => ({ name, points: bins.map((bin) => [(bin.start + bin.end) / 2, bin.rate]) }),
  );
  const x = `Seconds from ${anchor}`;
  const charts = Array.from({ length: Math.ceil(series.length / MOST_LINES) }, (_, at) =>
    lineChart(series.slice(at * MOST_LINES, (at + 1) * MOST_LINES), { x, y: "Events per second" }),
  );
  const kinds = Map.groupBy(raster, kind);
  const layout = {
    from: start,
    to: end,
    width: chartWidth(),
    left: 52,
    step: Math.min(14, RASTER_HEIGHT / raster.length),
    marks: [{ time: 0, name: anchor }],
    x,
  };
  const rasters = [...kinds].map(([name, rows]) => [
    hint(`${counted(rows.length, "anchor")}${name && ` (${name})`}, a row for each:`),
    tickChart(rows, { ...layout, title: `Raster of ${event} around ${anchor} ${name}` }),
  ]);
  return [
    hint("Events per second:"),
    charts,
    rasters,
    histogram.length <= MOST_LISTED && folded("The histogram as a table", table(histogram)),
  ];
}
