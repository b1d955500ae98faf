// How many animals the next experiment needs, with one cohort as its pilot.

import { download, get, path } from "../api.js";
import { chosenTask, paradigmsRun, taskOptions } from "../parts/choices.js";
import { factorsOf } from "../parts/factors.js";
import { href } from "../router.js";
import { lineChart } from "../ui/chart.js";
import { button, choice, field, form, linkButton, row, suggestions } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { actions, card, empty, heading, hint, verdict } from "../ui/layout.js";
import { table } from "../ui/table.js";

const SECONDS = 300;
const UNITS = [
  ["sd", "Standard deviations"],
  ["%", "Percent of the mean"],
  ["", "The measure's units"],
];
const percent = (share) => `${Math.round(100 * share)}%`;
const number = (label, name, value, min, max) => field(label, name, { type: "number", value, min, max });

export async function powerPage(project, cohort) {
  const pilot = { project, cohort };
  const [run, latest] = await Promise.all([
    paradigmsRun(pilot),
    get("storage/sessions", { ...pilot, limit: 200 }),
  ]);
  const about = `With the cohort ${cohort} as the pilot, simulate the next experiment and test it as its report would.`;
  const title = heading("Power", about, linkButton("The cohort", href(path`/cohorts/${project}/${cohort}`)));
  if (!run.length) return [title, card(null, empty("There is no session that counts yet."))];

  const factors = factorsOf(latest.items).filter((name) => name !== "cohort");
  const terms = [...new Set([...factors, "group"])].flatMap((name) => [name, `${name}:session`]);
  const fields = [
    row(
      choice("Paradigm", "paradigm", taskOptions(run)),
      field("Measure", "measure", { placeholder: "The main one" }),
      number("Sessions to a block", "block", 1, 1),
    ),
    row(
      field("Effect", "effect", { required: true, list: "power-terms", value: terms[0] }),
      field("Size", "size", { type: "number", step: "any", value: 1, placeholder: "The pilot's" }),
      choice("in", "unit", UNITS),
    ),
    suggestions("power-terms", [...terms, "session"]),
    hint(
      "State the smallest difference that would matter, between the first level and the last. ",
      "A factor that the pilot lacks stands for new groups.",
    ),
    row(
      number("Fewest animals in a group", "low", 4, 2, 500),
      number("Most", "high", 25, 2, 500),
      number("New groups", "groups", 2, 2, 8),
    ),
    row(
      field("Days missed (%)", "missing", { type: "number", min: 0, max: 50, placeholder: "As in the pilot" }),
      number("Power wanted (%)", "target", 80, 50, 99),
      number("Runs of each size", "runs", 1000, 100, 10000),
    ),
  ];
  const place = h("div", { class: "slot" });
  const simulate = async ({ paradigm, size, unit = "", low, high, missing, target, ...others }) => {
    const query = {
      ...pilot,
      ...chosenTask(paradigm),
      ...others,
      animals: `${low}..${high}`,
      size: size == null ? null : `${size}${unit}`,
      missing: missing == null ? null : missing / 100,
      target: target && target / 100,
    };
    fill(place, card(null, h("label", { class: "progress" }, h("progress"), "Simulating, for up to a minute…")));
    let found;
    try {
      found = await get("fitting/power", query, SECONDS);
    } finally {
      fill(place, found && results(found, query));
    }
  };
  return [title, card("The planned experiment", form(fields, "Simulate", simulate)), place];
}

function results({ question, answer, cautions, curve, paragraph }, query) {
  const line = (name, y) => ({ name, points: curve.map((point) => [point.animals, 100 * y(point)]) });
  const lines = [line("Power (%)", ({ power }) => power), line("Wanted", () => query.target ?? 0.8)];
  const columns = {
    "Animals in a group": "animals",
    "In all": "total",
    Power: ({ power }) => percent(power),
    "95% interval": ({ low, high }) => `${percent(low)} to ${percent(high)}`,
  };
  return [
    card("Result", [
      verdict(question, [answer], cautions),
      lineChart(lines, { x: "animals in a group", y: "Power" }),
      table(curve, columns),
    ]),
    card("For an ethics application", [
      h("p", paragraph),
      actions(button("Download it with the figure", () => download("fitting/power/archive", query))),
    ]),
  ];
}
