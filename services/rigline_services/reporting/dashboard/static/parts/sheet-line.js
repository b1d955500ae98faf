// One line of a run sheet that is being edited.

import { button, input, rowButton, select } from "../ui/controls.js";
import { filler, h } from "../ui/dom.js";
import { actions, badge } from "../ui/layout.js";
import { user } from "../user.js";
import { readFactors, writeFactors } from "./factors.js";
import { sessionLink } from "./links.js";
import { sessionAnswers } from "./whose.js";

export const DETAILS = ["Protocol", "Paradigm", "Phase", "Minutes"];
const namesProjects = () => user.projects.length > 1;
export const lineTitles = () => ["Box", "Animal", ...(namesProjects() ? ["Project"] : []), ...DETAILS, "Factors", "State"];

/** What has become of the line at this place in `sheet`. */
export function stateBadge(sheet, at) {
  const used = sheet.used.find(({ line }) => line === at);
  if (used) return sessionLink(used.session_id, badge(used.status));
  return badge(sheet.skipped.includes(at) ? "skipped" : "to run");
}

/** A table body that writes into `line` as it is typed in. `show(sheet, at)` gives the guard's answer. */
export function lineEditor(line, number, paradigms, { changed, move, insert, remove }) {
  const label = (title) => ({ "aria-label": `${title}, line ${number}` });
  const write =
    (name, read = (typed) => typed || null) =>
    ({ target }) => {
      try {
        line[name] = read(target.value.trim());
        target.setCustomValidity("");
      } catch (error) {
        target.setCustomValidity(error.message);
      }
      if (name === "rig") line.gateway = null;
      changed();
    };
  const words = (title, name, attributes) =>
    input({ ...label(title), value: line[name], oninput: write(name), ...attributes });
  const controls = {
    rig: words("Box", "rig", { list: "rigs" }),
    subject: words("Animal", "subject", { list: "animals" }),
    ...(namesProjects() && { project: words("Project", "project") }),
    protocol: words("Protocol", "protocol", { class: "protocol" }),
    paradigm: select([["", "The profile's"], ...paradigms], {
      ...label("Paradigm"),
      value: line.paradigm,
      onchange: write("paradigm"),
    }),
    phase: words("Phase", "phase"),
    minutes: input({
      ...label("Minutes"),
      type: "number",
      min: 0.01,
      value: line.time_limit && line.time_limit / 60,
      oninput: write("time_limit", (typed) => (typed ? typed * 60 : null)),
    }),
    factors: input({
      ...label("Factors"),
      value: writeFactors(line.factors),
      oninput: write("factors", readFactors),
    }),
  };
  const [state, asked] = [h("td"), h("td", { colspan: lineTitles().length + 1 })];
  const [showState, showAsked] = [state, asked].map(filler);
  const cells = Object.values(controls).map((control) => h("td", control));
  const sign = (glyph, title, work) =>
    button(glyph, work, { class: "small", title, "aria-label": `${title}: line ${number}` });
  const buttons = actions(
    sign("↑", "Move up", () => move(-1)),
    sign("↓", "Move down", () => move(1)),
    sign("+", "Insert below", insert),
    sign("×", "Remove", remove),
  );
  const last = h("td", { class: "controls" }, buttons);
  const element = h("tbody", h("tr", cells, state, last), h("tr", { class: "asked" }, asked));

  function question(asking, sheet) {
    const { kind, message, suggestion } = asking;
    const { subject, rig, protocol } = controls;
    const control = { unknown_animal: subject, unknown_rig: rig, wrong_stage: protocol }[kind];
    const accept = () => {
      control.value = suggestion;
      control.focus();
      control.dispatchEvent(new Event("input", { bubbles: true }));
    };
    const fix = control && suggestion && rowButton(`Use ${suggestion}`, `line ${number}`, accept);
    return h("p", badge("check", "warning"), message, fix, sessionAnswers(asking, sheet));
  }

  element.show = (sheet, at) => {
    const questions = sheet.questions.filter((each) => each.line === at);
    const used = sheet.used.find((each) => each.line === at);
    element.classList.toggle("questioned", questions.length > 0);
    controls.protocol.placeholder = sheet.protocols[at] ?? "";
    const supplied = line.protocol && sheet.protocols[at] !== line.protocol && !used && sheet.protocols[at];
    showState([used, sheet.skipped.includes(at), supplied], () => [
      stateBadge(sheet, at),
      supplied && badge(`its stage gives ${supplied}`, "warning"),
    ]);
    showAsked(questions, () => questions.map((each) => question(each, sheet)));
  };
  return element;
}
