// Editing a training plan's stages.

import { all, path, put } from "../api.js";
import { anyOf, paradigmOptions, paradigms } from "../parts/choices.js";
import { readList } from "../parts/factors.js";
import { currentQuery, go } from "../router.js";
import { button, choice, field, form, linkButton, row, valuesOf } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { forgetDraft, refuseIfChanged, withDraft } from "../ui/drafts.js";
import { actions, card, heading } from "../ui/layout.js";
import { say } from "../ui/messages.js";
import { may } from "../user.js";

const SMALL = { class: "small" };
const count = (label, name, value) => field(label, name, { type: "number", min: 1, step: 1, value });

export async function planPage(name) {
  if (!may("researcher")) throw new Error("Only a researcher can change a plan.");
  const [stages, presets, installed] = await Promise.all([
    all("storage/stages"),
    all("storage/stages/presets"),
    paradigms(),
  ]);
  const project = currentQuery().project;
  const ofPlan = (plan, every) =>
    every.filter((stage) => stage.plan === plan && (!project || stage.project === project));
  const draft = `plan ${name ?? ""}${project ? ` of ${project}` : ""}`;
  const list = h("div", { class: "slot" });
  const add = (stage) => list.appendChild(stageEditor(stage, paradigmOptions(installed)));
  ofPlan(name, stages).forEach(add);
  const preset = choice(
    "Published stages",
    null,
    presets.map(({ title }, at) => [String(at), title]),
  );
  const named = !name && field("Plan's name", "plan", { required: true });

  async function store(plan, listed) {
    const now = ofPlan(plan, await all("storage/stages"));
    if (!name && now.length) throw new Error(`There is already a plan ${plan}.`);
    refuseIfChanged(`the plan ${plan}`, ofPlan(plan, stages), now);
    await put(path`storage/stages/plans/${plan}`, { stages: listed }, { project });
    forgetDraft(draft);
    go("/training");
    say(`${listed.length ? "Saved" : "Removed"} the plan ${plan}.`);
  }

  function save({ plan = name }) {
    if (!list.children.length) throw new Error("Add at least one stage.");
    return store(
      plan,
      [...list.children].map((editor) => editor.read()),
    );
  }

  const adders = row(
    preset,
    button("Add these", () => presets[preset.querySelector("select").value].stages.forEach(add)),
    button("Add an empty stage", () => add({}).querySelector("input").focus()),
  );
  const remove =
    name && button("Remove the plan", () => ask(`Remove ${name}?`, [], "Remove", () => store(name, [])));
  return [
    heading(name ?? "New plan", "An animal is ready once its stage's conditions hold in enough sessions."),
    card(
      null,
      withDraft(draft, () =>
        form(
          [named && row(named), list, adders],
          "Save the plan",
          save,
          linkButton("Back", "#/training"),
          remove,
        ),
      ),
    ),
  ];
}

/** A fieldset with `read()`, which gives the stage as the API takes it. */
function stageEditor({ criterion, ...stage }, paradigmChoices) {
  const basics = row(
    field("Stage", "name", { required: true, value: stage.name }),
    anyOf("Paradigm", "paradigm", paradigmChoices, { value: stage.paradigm }),
    field("Declared task", "task", { value: stage.task, placeholder: "Any" }),
    field("Protocols", "protocols", { value: stage.protocols?.join("; "), placeholder: "FR1_*; FR3_*" }),
    count("Fewest sessions", "min_sessions", stage.min_sessions),
    count("Stalled after", "stalled_after", stage.stalled_after),
  );
  const conditions = h("div", { class: "slot" }, criterion?.conditions.map(conditionEditor));
  const often = row(
    count("Conditions must hold in", "needed", criterion?.needed ?? 1),
    count("of this many in a row", "out_of", criterion?.out_of ?? 1),
  );
  often.classList.add("often");
  const controls = actions(
    button(
      "Add a condition",
      () => conditions.appendChild(conditionEditor({})).querySelector("input").focus(),
      SMALL,
    ),
    button("Move up", () => element.previousSibling?.before(element), SMALL),
    button("Remove the stage", () => element.remove(), SMALL),
  );
  const element = h("fieldset", { class: "stage" }, basics, conditions, often, controls);
  element.read = () => {
    const { protocols, ...own } = valuesOf(basics);
    const listed = [...conditions.children].map(valuesOf);
    const judged = { name: criterion?.name ?? own.name, conditions: listed, ...valuesOf(often) };
    return { ...own, protocols: readList(protocols), criterion: listed.length ? judged : null };
  };
  return element;
}

function conditionEditor({ measure, comparison, value }) {
  const element = row(
    field("Measure, as sessions.csv names it", "measure", { required: true, value: measure }),
    choice("is", "comparison", [">=", ">", "<=", "<"], { value: comparison }),
    field("Value", "value", { type: "number", required: true, value }),
    button("Remove", () => element.remove()),
  );
  return element;
}
