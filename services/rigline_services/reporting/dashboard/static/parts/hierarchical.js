// Hierarchical fits: asking for one, and what it found.

import { all, post } from "../api.js";
import { go } from "../router.js";
import { button, choice, form, row } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { text, words } from "../ui/format.js";
import { actions, badge, card, hint, warnings } from "../ui/layout.js";
import { table } from "../ui/table.js";
import { may } from "../user.js";
import { chosenTask, nothingOr, taskOptions } from "./choices.js";
import { JOB_KINDS } from "./jobs.js";
import { reportOn } from "./report.js";
import { taskSettings } from "./task-settings.js";

const EXTRA = "hierarchical";
const TITLE = "Hierarchical fit";

/** The card that starts a fit of a selection of sessions. It is left out where there is no model to fit. */
export function startHierarchical(paradigms, selection, factors) {
  const offered = paradigms.filter(({ extras }) => EXTRA in extras);
  if (!offered.length || !may("researcher")) return null;
  const own = h("div", { class: "slot" });
  let settings;
  const offer = (value) => {
    settings = taskSettings(offered.find(({ name }) => name === chosenTask(value).paradigm).settings);
    fill(own, settings);
  };
  const tasks = taskOptions(offered);
  offer(tasks[0][0]);
  const options = nothingOr(factors);
  const fields = [
    hint("Fits the models to all animals at once, and gives each factor's effect on each parameter."),
    row(
      choice("Models of", "task", tasks, { onchange: ({ target }) => offer(target.value) }),
      choice("Between animals", "first", options),
      choice("Also between animals", "second", options),
      choice("Within animals", "within", options),
    ),
    own,
  ];
  const start = async ({ task, first, second, within }) => {
    const design = { between: [...new Set([first, second])].filter(Boolean), within: within && [within] };
    const asked = { ...selection, ...chosenTask(task), ...design, extras: [EXTRA], settings: settings.values() };
    go(`/fits/${(await post(JOB_KINDS.fits.route, asked)).id}`);
  };
  return card(TITLE, form(fields, "Start the fit", start));
}

/** What a finished job found, or nothing if it made no hierarchical fit. */
export async function hierarchicalResults(route, { outputs, request }) {
  const has = (name) => outputs.includes(`${EXTRA}/${name}`);
  if (!has("hierarchical_models")) return null;
  const rowsOf = (name) => (has(name) ? all(`${route}/tables/${name}`) : []);
  const [models, terms, notes] = await Promise.all(
    ["hierarchical_models", "hierarchical", "hierarchical_notes"].map(rowsOf),
  );
  const estimates = h("div");
  const show = (name) => fill(estimates, termTable(terms.filter(({ model }) => model === name)));
  const value = models.find(({ chosen }) => chosen)?.model;
  const fitted = [...new Set(terms.map(({ model }) => model))];
  if (value) show(value);
  const cautions = notes.map(({ subject, note }) => (subject ? `${subject} is left out: ${note}.` : note));
  const figures = h("div");
  return card(
    TITLE,
    [
      warnings(cautions),
      estimates,
      h("h3", "Predicting an animal that was left out"),
      modelTable(models),
      may("researcher") && [
        hint("The report has the figures and the predictive checks. It is of the sessions as they are now."),
        actions(button("Show the report", () => fill(figures, reportOn(request)))),
      ],
      figures,
    ],
    value && choice("Model", "model", fitted, { value, onchange: ({ target }) => show(target.value) }),
  );
}

const interval = (mean, low, high) => (mean == null ? null : `${text(mean)} (${text(low)} to ${text(high)})`);

const termTable = (terms) =>
  table(terms, {
    Parameter: ({ parameter }) => words(parameter),
    Term: "term",
    Contrast: ({ contrast, empty_cell }) => (contrast && empty_cell ? `${contrast} (involves an empty cell)` : contrast),
    "Estimate (95% interval)": (term) => interval(term.own_mean, term.own_low, term.own_high),
    "On the scale named": ({ mean, low, high }) => interval(mean, low, high),
    Scale: "scale",
  });

const modelTable = (models) =>
  table(models, {
    Model: ({ model, chosen }) => h("span", { class: "several" }, words(model), chosen && badge("chosen")),
    Converged: "converged",
    "Log probability": "elpd",
    Difference: "elpd_diff",
    "Its standard error": "diff_se",
  });
