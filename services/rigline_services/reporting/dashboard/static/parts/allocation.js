// Randomising a cohort to groups and doses, and the record of each draw.

import { all, post, wholeList } from "../api.js";
import { button, choice, field, tick } from "../ui/controls.js";
import { ask, onThisPage } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { counted, moment, words } from "../ui/format.js";
import { card, hint } from "../ui/layout.js";
import { table } from "../ui/table.js";
import { may } from "../user.js";
import { nothingOr } from "./choices.js";
import { undoButton } from "./correction-list.js";
import { readList } from "./factors.js";

/** Where semicolons part the items, a comma is a decimal one, as in `0; 0,3; 1`. */
const parts = (text = "") => readList(text, text.includes(";") ? ";" : ",");

/** `query` has the cohort and its project, and `factors` are those that its animals have. */
export function allocationCard(allocations, query, factors) {
  const start = may("researcher") && button("Randomise", () => askForDesign(query, factors));
  if (!allocations.length && !start) return null;
  const none = hint("Draw the animals' groups and orders of doses at random, balanced on sex, box and a baseline.");
  return card("Allocation", allocations.length ? allocations.map(shown) : none, start);
}

function shown({ actor, at, correction_id: correction, undone_at: undone, draw }) {
  const { design, seed, dates, animals, imbalances } = draw;
  const columns = { Animal: "subject" };
  for (const { factor, latin_square: isSquare } of design) {
    if (!isSquare) columns[words(factor)] = ({ factors }) => factors[factor];
    else dates.forEach((date, n) => (columns[`${words(factor)}, ${date}`] = (each) => each.session_factors[n][factor]));
  }
  const gaps = imbalances.map(({ factor, column, difference, unit }) => {
    const gap = unit === "SD" ? `${difference} SD` : counted(difference, "animal");
    return `${words(factor)}: groups differ in ${column} by at most ${gap}.`;
  });
  const title = `${design.map(({ factor }) => words(factor)).join(" and ")}, drawn by ${actor}, ${moment(at)}`;
  const consequences = () => [
    h("p", "The animals lose their groups. The draw stays listed as undone."),
    design.some((each) => each.latin_square) &&
      hint("Doses are cleared from tomorrow's run sheet on. Today's stay, as they may have been given already."),
  ];
  return h(
    "details",
    h("summary", undone ? `${title} (undone)` : title),
    hint([seed === null ? "The seed is withheld while blind." : `Seed ${seed}.`, ...gaps].join(" ")),
    may("researcher") && correction && !undone && undoButton(correction, "the draw", consequences),
    table(animals, columns),
  );
}

/** For each paradigm's measure, its value in each animal's last session that has one. */
async function loadBaselines(query) {
  const { items, measures } = await wholeList("measures/sessions", { ...query, status: "complete" });
  const baselines = {};
  for (const session of items.sort((a, b) => a.session - b.session))
    for (const measure of measures.filter((name) => typeof session[name] === "number"))
      (baselines[`${session.task ?? session.paradigm} ${measure}`] ??= {})[session.subject] = session[measure];
  return baselines;
}

async function askForDesign(query, factors) {
  const [baselines, projects] = await onThisPage(Promise.all([loadBaselines(query), all("storage/projects")]));
  const keyholders = projects.find(({ name }) => name === query.project)?.keyholders ?? [];
  const columns = [...new Set([...factors, "box", "weight"])];
  const fields = [
    field("Factor", "factor", { value: "group" }),
    field("Its groups, with commas between", "groups", { placeholder: "control, stress" }),
    field("Doses for a Latin square (optional)", "doses", { placeholder: "0, 0.3, 1" }),
    field("Run sheets to fill: a date for each dose", "dates", { placeholder: "2026-03-02, 2026-03-04" }),
    h(
      "fieldset",
      h("legend", "Balance on"),
      columns.map((name) => tick(words(name), "balance", { value: name, checked: name === "sex" })),
    ),
    choice("And on the last session's", "baseline", nothingOr(Object.keys(baselines))),
    field("Seed (optional)", "seed", { type: "number", min: 0, step: 1 }),
    tick("Blind from the start", "blind"),
    field("Keyholders, if blind", "keyholders", { value: keyholders.join(", ") }),
  ];
  ask(`Randomise ${query.cohort}`, fields, "Draw", async ({ factor, groups, doses, baseline, blind, ...rest }) => {
    // The draw is shown at once, and what has been seen cannot be blinded afterwards.
    if (!blind && parts(rest.keyholders).join() !== keyholders.join())
      throw new Error("Keyholders are only for a blind draw. Tick “Blind from the start”, or leave them as they were.");
    const { draw } = await post("storage/allocations", {
      ...query,
      factors: groups ? { [factor ?? "group"]: parts(groups) } : {},
      latin_square: doses ? { dose: parts(doses) } : {},
      dates: parts(rest.dates),
      balance: rest.balance,
      baselines: baseline ? { [baseline]: baselines[baseline] } : {},
      seed: rest.seed,
      blind,
      keyholders: blind ? parts(rest.keyholders) : undefined,
    });
    return `Allocated ${counted(draw.animals.length, "animal")}.`;
  });
}
