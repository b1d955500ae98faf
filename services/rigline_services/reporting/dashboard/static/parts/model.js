// A mixed model of a selection of sessions, from a formula that the reader types.

import { download, get, url } from "../api.js";
import { button, choice, field, form, linkButton, row, valuesOf } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { actions, bullets, card, facts, folded, hint, verdict } from "../ui/layout.js";
import { table } from "../ui/table.js";
import { chosenTask, taskOptions } from "./choices.js";

const SECONDS = 300;
const FAMILIES = [
  ["normal", "Normal: any number"],
  ["binomial", "Binomial: 0 or 1"],
  ["poisson", "Poisson: counts"],
  ["negative-binomial", "Negative binomial: counts that vary more"],
];
const ROWS = [
  ["", "Whichever has the response"],
  ["sessions", "Sessions"],
  ["trials", "Trials"],
  ["subjects", "Animals"],
];
const TABLES = {
  tests: "Type III tests",
  fixed: "Coefficients",
  means: "Marginal means",
  slopes: "Slopes",
  contrasts: "Contrasts",
  random: "Random effects",
};

/** `labels` are the names of the animals' stored classes, which a formula can use. */
export function modelCard(offered, selection, labels) {
  if (!offered.length) return null;
  const place = h("div", { class: "slot" });
  const example = "response ~ group * session + (1 | subject)";
  const fields = [
    row(
      choice("Paradigm to model", "paradigm", taskOptions(offered)),
      choice("Family", "family", FAMILIES),
      choice("Rows", "rows", ROWS),
    ),
    field("Formula", "formula", { required: true, placeholder: example, spellcheck: "false" }),
    hint("In lme4's notation. Numbers are covariates; write factor(session) to treat them as levels."),
  ];
  const fit = async (values) => {
    const words = values.formula?.match(/[\w.]+/g) ?? [];
    const used = labels.filter((name) => words.includes(name));
    const query = { ...selection, ...values, ...chosenTask(values.paradigm), labels: used };
    fill(place);
    fill(place, results(await get("fitting/model", query, SECONDS), query));
  };
  const showColumns = async () => {
    const which = chosenTask(valuesOf(element).paradigm);
    const columns = await get("fitting/model/columns", { ...selection, ...which }, SECONDS);
    const lists = Object.entries({ ...columns, classes: labels }).filter(([, names]) => names.length);
    fill(place, bullets(lists.map(([rows, names]) => `${rows}: ${names.join(", ")}`)));
  };
  const element = form(fields, "Fit", fit, button("Show the columns", showColumns));
  return card("Mixed model", [element, place]);
}

function results(fitted, query) {
  const file = (name) => url(`fitting/model/files/${name}`, query);
  const [{ name, title, caption }] = fitted.figures;
  const image = h("img", { src: file(`figures/${name}.svg`), alt: title });
  const { formula, ...summary } = fitted.model;
  return [
    verdict(formula, fitted.results, fitted.notices),
    h("div", { class: "figure-list first" }, h("figure", h("h3", title), image, h("figcaption", caption))),
    actions(
      linkButton("Open the model's report", file("report.html"), { target: "_blank" }),
      button("Download the model's files", () => download("fitting/model/archive", query)),
    ),
    Object.entries(TABLES).map(
      ([key, heading]) => fitted[key].length > 0 && folded(heading, tableOf(fitted[key])),
    ),
    folded("Diagnostics", facts(Object.entries({ ...summary, ...fitted.diagnostics }))),
    folded("Methods", h("p", fitted.methods.join(" "))),
  ];
}

/** Without the columns that do not apply to this model. */
function tableOf(rows) {
  const filled = Object.keys(rows[0]).filter((key) => rows.some((each) => each[key] != null));
  return [
    filled.includes("reported_p") && hint("Quote the reported columns. The others are as R gives them."),
    table(rows.map((each) => Object.fromEntries(filled.map((key) => [key, each[key]])))),
  ];
}
