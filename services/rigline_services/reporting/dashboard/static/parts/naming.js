// Naming a file's codes, which saves a profile.

import { choice, field, form, input, labelled, row, suggestions } from "../ui/controls.js";
import { showOutcome } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { forgetDraft, withDraft } from "../ui/drafts.js";
import { byName } from "../ui/format.js";
import { card, folded, hint, warnings } from "../ui/layout.js";
import { table } from "../ui/table.js";
import { paradigmOptions } from "./choices.js";
import { saveProfile } from "./saving-profiles.js";

const USUAL = [
  "cue_on:CS+",
  "cue_off:CS+",
  "magazine_in",
  "magazine_out",
  "lever_press:CS+",
  "lick",
  "reward",
];

/** The lines of a draft that the form has fields for. An array's own tick, which is further down, stays. */
const ASKED_APART = /^((# )?paradigm =|# Paradigms count|# \w+ the tick.*\ntick =).*\n/gm;
// JSON's strings are also TOML's.
const quoted = JSON.stringify;

/** `task` is one of an inspection's. */
export function namingCard(task, paradigms) {
  const names = new Map(
    task.events.map(({ name }) => [
      name,
      input({ list: "usual-events", "aria-label": `Name for ${name}`, placeholder: "Keeps its code" }),
    ]),
  );
  const drafted = task.draft.split(/^\[events\]$/m)[0].replace(ASKED_APART, "");
  const layout = h("textarea", { name: "layout", rows: 12, spellcheck: "false" }, drafted.trim());
  const advanced = folded("How the file is laid out", labelled("The rest of the profile, in TOML", layout));
  advanced.open = task.problems.length > 0 || drafted.includes('"choose"');
  const codes = table(
    [...task.events].sort((a, b) => byName(a.name, b.name)),
    {
      Code: "name",
      Times: "count",
      ...(task.events.some(({ note }) => note) && { "The program calls it": "note" }),
      "What it is": ({ name }) => names.get(name),
    },
  );
  const fields = [
    warnings(task.problems),
    row(
      field("Profile's name", "name", { required: true, value: task.programs[0]?.replaceAll("/", "-") }),
      choice("Paradigm", "paradigm", [["", "Choose one"], ...paradigmOptions(paradigms)], {
        required: true,
        value: task.draft.match(/^paradigm = "(.*?)"/m)?.[1] ?? "",
      }),
      task.tick &&
        field("Seconds in a unit of time", "tick", {
          type: "number",
          min: 0,
          required: true,
          value: task.tick.tick,
        }),
    ),
    task.tick && hint(`${task.tick.tick ? "Check" : "Set"} the unit of time: ${task.tick.evidence}.`),
    hint(`Paradigms count names such as ${USUAL.join(", ")}. What follows the colon is your own label.`),
    codes,
    suggestions("usual-events", USUAL),
    advanced,
  ];
  const draft = `naming ${task.draft}`;
  const save = async ({ name, paradigm, tick, layout: rest = "" }) => {
    const named = [...names].filter(([, { value }]) => value.trim());
    const events = named.map(([code, { value }]) => `${quoted(code)} = ${quoted(value.trim())}`);
    const lines = [
      `paradigm = ${quoted(paradigm)}`,
      ...(task.tick ? [`tick = ${tick}`] : []),
      rest,
      "",
      "[events]",
      ...events,
      "",
    ];
    const said = await saveProfile(name, lines.join("\n"), 0);
    forgetDraft(draft);
    await showOutcome(said);
  };
  const title = `Name the codes${task.programs.length ? ` of ${task.programs.join(", ")}` : ""}`;
  return card(
    title,
    withDraft(draft, () => form(fields, "Save the profile", save)),
  );
}
