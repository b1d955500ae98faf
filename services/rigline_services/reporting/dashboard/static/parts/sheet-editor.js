// Editing a run sheet, beside colleagues who may be editing it too.

import { all, consult, get, path, put, upload } from "../api.js";
import { button, fileButton, primary, suggestions } from "../ui/controls.js";
import { agreed } from "../ui/dialog.js";
import { fill, filler, h } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { actions, badge, card, empty, hint, notice, warnings } from "../ui/layout.js";
import { complain, say } from "../ui/messages.js";
import { scrolling } from "../ui/table.js";
import { debounced, poll, warnOnLeaving } from "../ui/waiting.js";
import { animalSuggestions, paradigmOptions, paradigms } from "./choices.js";
import { DETAILS, lineEditor, lineTitles } from "./sheet-line.js";
import { combined, inSameBox, repeatable } from "./sheet-sources.js";
import { sessionAnswers } from "./whose.js";

/** By date, unsaved lines and the sheet that they began from. They outlast a visit to another page. */
const drafts = new Map();
warnOnLeaving(() => drafts.size > 0);

const sheetPath = (date) => path`storage/run-sheets/${date}`;
const isWhole = (line) => Boolean(line.rig && line.subject);

export async function sheetEditor(saved) {
  const { date, previous } = saved;
  const [installed, rigs] = await Promise.all([paradigms(), all("measures/live")]);
  const [rows, status] = [h("div"), h("span", { class: "several" })];
  const [general, loaded] = [h("div", { class: "slot" }), h("div", { class: "slot" })];
  const showGeneral = filler(general);
  let { lines, base } = drafts.get(date) ?? { lines: structuredClone(saved.lines), base: saved };
  let editors;
  const checkSoon = debounced(0.4, () => check().catch(complain));
  /** Counts edits and saves, so that an answer to an older state of the sheet is ignored. */
  let version = 0;
  const animals = animalSuggestions("animals");
  rows.addEventListener("input", (event) => event.target.list === animals && animals.follow(event));

  /** The focus stays in its column, and goes to the line at `focusAt` if that is given. */
  function draw(focusAt) {
    const options = paradigmOptions(installed);
    const focused = rows.contains(document.activeElement) && document.activeElement.ariaLabel;
    const handlers = (at) => ({
      changed,
      move: (step) => move(at, step),
      insert: () => add(at, { rig: lines[at].rig, gateway: lines[at].gateway }),
      remove: () => change(lines.toSpliced(at, 1), Math.min(at, lines.length - 2)),
    });
    editors = new Map(lines.map((line, at) => [line, lineEditor(line, at + 1, options, handlers(at))]));
    const titles = lineTitles().map((title) => h("th", { scope: "col" }, title));
    const none = empty(
      `This day has no sheet yet. ${previous ? "Copy the last one, add" : "Add"} lines, or load a spreadsheet. `,
      `Its columns are Box and Animal, and any of ${DETAILS.join(", ")}.`,
    );
    const table = h("table", { class: "sheet" }, h("thead", h("tr", titles, h("td"))), [...editors.values()]);
    fill(rows, lines.length ? scrolling(table) : none);
    if (!focused) return;
    const label = focusAt === undefined ? focused : focused.replace(/\d+$/, focusAt + 1);
    (rows.querySelector(`[aria-label="${CSS.escape(label)}"]`) ?? addButton).focus();
  }

  function answer(sheet, asked) {
    asked.forEach((line, at) => editors.get(line)?.show(sheet, at));
    const unplaced = sheet.questions.filter(({ line }) => line === null);
    showGeneral(unplaced, () =>
      unplaced.map((question) => notice("warning", question.message, sessionAnswers(question, sheet))),
    );
    const sent = ([name, has]) =>
      has ? badge(`${name} has it`, "good") : badge(`not yet at ${name}`, "warning");
    fill(
      status,
      drafts.has(date)
        ? badge("not saved", "warning")
        : sheet.is_today && Object.entries(sheet.delivered).map(sent),
      sheet.revision !== base.revision && badge("someone else has saved: saving keeps both", "busy"),
      sheet.questions.length > 0 && badge(counted(sheet.questions.length, "question"), "warning"),
    );
  }

  /** Show the sheet as it is saved. */
  function adopt(sheet) {
    const isShown = !drafts.delete(date) && sheet.revision === base.revision;
    base = sheet;
    if (!isShown) {
      lines = structuredClone(sheet.lines);
      draw();
    }
    answer(sheet, lines);
  }

  /** Ask the guard, and return the lines that have been run. With nothing unsaved, take colleagues' saves. */
  async function check() {
    const [mine, asked, isDraft] = [version, lines.filter(isWhole), drafts.has(date)];
    const sheet = await (isDraft ? consult(`${sheetPath(date)}/check`, { lines: asked }) : get(sheetPath(date)));
    if (mine === version) isDraft ? answer(sheet, asked) : adopt(sheet);
    return sheet.used.map(({ line }) => (isDraft ? asked : lines)[line]);
  }

  function changed() {
    version++;
    drafts.set(date, { lines, base });
    fill(status, badge("not saved", "warning"));
    checkSoon();
  }

  function change(next, focusAt) {
    lines = next;
    draw(focusAt);
    changed();
  }

  /** Only the order within a box matters, so a line changes places with its box's next. */
  function move(at, step) {
    let to = at + step;
    while (lines[to] && !inSameBox(lines[to], lines[at])) to += step;
    if (lines[to]) change(lines.with(at, lines[to]).with(to, lines[at]), to);
  }

  function add(after, box) {
    const { protocol, paradigm, phase, time_limit, project } = lines[after] ?? {};
    const line = { ...box, protocol, paradigm, phase, time_limit, project };
    change(lines.toSpliced(after + 1, 0, line));
    [...editors.get(line).querySelectorAll("input")].find(({ value }) => !value).focus();
  }

  async function load(given, notices, { takeDetails }) {
    const run = await check();
    const both = combined(lines.filter(isWhole), given, (line) => takeDetails && !run.includes(line));
    const left = both.left.filter((line) => !run.includes(line));
    change([...both.lines, ...lines.filter((line) => !isWhole(line))]);
    const drop = () => {
      change(lines.filter((line) => !left.includes(line)));
      fill(loaded);
      addButton.focus();
    };
    const names = left.map(({ subject, rig }) => `${subject} in ${rig}`).join(", ");
    fill(
      loaded,
      warnings(notices),
      left.length > 0 &&
        notice("warning", `These lines were already here, and are kept: ${names}. `, button("Remove them", drop, { class: "small" })),
    );
  }

  async function save() {
    if (![...rows.querySelectorAll("input")].every((control) => control.reportValidity())) return;
    const halfDone = lines.findIndex((line) => !isWhole(line) && (line.rig || line.subject));
    if (halfDone >= 0) throw new Error(`Line ${halfDone + 1} needs both a box and an animal.`);
    const [mine, edit] = [++version, { lines: structuredClone(lines.filter(isWhole)), base: base.lines }];
    const sheet = await put(sheetPath(date), edit).catch(async (error) => {
      if (error.status !== 409) throw error;
      const choice = "Save to keep yours there. Everything else that they changed is kept.";
      await agreed("You both changed one line", [h("p", error.message), hint(choice)], "Save");
      return put(sheetPath(date), { ...edit, overrule: true });
    });
    // What was typed while the save was on its way stays, as a further edit.
    if (mine === version++) adopt(sheet);
    else drafts.set(date, { lines, base: (base = { ...sheet, lines: edit.lines }) });
    fill(loaded);
    say("Saved the run sheet.");
  }

  async function discard() {
    const sheet = await get(sheetPath(date));
    version++;
    adopt(sheet);
    fill(loaded);
  }

  const addButton = button("Add a line", () => add(lines.length - 1));
  const copy = async () => {
    const [earlier, allocations] = await Promise.all([get(sheetPath(previous)), all("storage/allocations")]);
    await load(repeatable(earlier, allocations), [], { takeDetails: false });
  };
  const sources = [
    previous && button(`Copy ${previous}`, copy),
    fileButton("Load a spreadsheet", async (file) => {
      const parsed = await upload("storage/run-sheets/parse", file, { date }, consult);
      await load(parsed.lines, parsed.notices, { takeDetails: true });
    }),
  ];
  draw();
  if (drafts.has(date)) changed();
  else answer(saved, lines);
  poll(rows, 2, () => check().catch(() => fill(status, badge("the guard does not answer", "critical"))));
  const foot = h(
    "div",
    { class: "save-bar" },
    actions(primary("Save", save), addButton, button("Discard changes", discard)),
    status,
  );
  const boxes = rigs.filter(({ driver }) => driver !== "inbox").map(({ rig }) => rig);
  return [card("Lines", [loaded, rows, foot, suggestions("rigs", boxes), animals], sources), general];
}
