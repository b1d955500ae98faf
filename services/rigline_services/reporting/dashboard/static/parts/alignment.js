// A session beside other clocks: its device's drift, and its alignment to a photometer, probe or camera.

import { consult, download, get, path, upload } from "../api.js";
import { lineChart } from "../ui/chart.js";
import { button, choice, field, form, input, labelled, row } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { actions, card, facts, hint, notice } from "../ui/layout.js";
import { slot } from "../ui/waiting.js";
import { eventNames } from "./recordings.js";

const DOWNLOADS = [
  ["csv", "CSV"],
  ["parquet", "Parquet"],
  ["nwb", "NWB"],
];

/** Nothing for a session with no events. */
export function alignmentCard(session) {
  const names = [...new Set(eventNames(session).map((name) => name.split(":")[0]))].sort();
  if (!names.length) return null;
  const picker = input({ type: "file", required: true });
  const fields = row(
    choice("Sync event", "sync", names, { value: names.find((name) => /sync/i.test(name)) }),
    labelled("The pulses on the other clock", picker),
    field("Column, if several", "column"),
    field("Rate (Hz), if samples", "rate", { type: "number", min: 0 }),
  );
  const [drift, result] = [h("div", { class: "slot" }), slot()];
  const route = path`reporting/sessions/${session.id}/alignment`;
  function run(query) {
    const [file] = picker.files;
    return result.load(async () => shown(await upload(route, file, query, consult), route, file, query));
  }
  showDrift(session, drift);
  return card("Another device's clock", [
    drift,
    hint("Give the seconds at which a photometer, probe or camera recorded the sync pulses. Nothing is stored."),
    form(fields, "Align", run),
    result,
  ]);
}

async function showDrift({ id }, element) {
  const { drift_ppm: ppm } = await get(path`measures/sessions/${id}/clock`).catch(() => ({}));
  if (ppm == null) return;
  const hourly = `${ppm > 0 ? "gained" : "lost"} ${Math.abs(ppm * 0.0036).toFixed(2)} s an hour`;
  element.append(h("p", `The rig's device ${hourly} on its computer's clock (${ppm.toFixed(0)} ppm).`));
}

function shown(found, route, file, query) {
  const chart = (name, milliseconds) =>
    lineChart([{ name, points: found.pulses.map((each) => [each.rig_time / 60, 1000 * milliseconds(each)]) }], {
      x: "Minutes on the rig's clock",
      y: name,
    });
  const saved = (format) => (address, body) => download(`${address}/${format}`, query, "aligned.zip", body);
  return [
    found.notices.map((words) => notice("warning", words)),
    facts([
      ["matched", `${found.matched} of the rig's ${found.rig_pulses} and the other's ${found.other_pulses}`],
      ["offset", `${found.offset.toFixed(4)} s`],
      ["drift", `${found.drift_ppm.toFixed(1)} ppm`],
      ["residual SD", `${(1000 * found.residual_sd).toFixed(2)} ms`],
      ["jumps", found.jumps],
    ]),
    chart("Other clock minus the rig's, less the offset (ms)", (each) => each.other_time - each.rig_time - found.offset),
    chart("Residual (ms)", (each) => each.residual),
    actions(DOWNLOADS.map(([name, title]) => button(`Save as ${title}`, () => upload(route, file, query, saved(name))))),
  ];
}
