// A profile's text beside what it makes of one session, which follows as someone types.

import { all, consult, get, path } from "../api.js";
import { profileRoute, saveProfile } from "../parts/saving-profiles.js";
import { tryoutView } from "../parts/tryout.js";
import { refresh } from "../router.js";
import { button, choice, field, form, labelled, row } from "../ui/controls.js";
import { showOutcome } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { card, heading, link, notice } from "../ui/layout.js";
import { debounced, warnOnLeaving } from "../ui/waiting.js";

const PAUSE_SECONDS = 0.25;

/** Unsaved text by session, with the version that it was made from. It survives a visit to another page. */
const drafts = new Map();
warnOnLeaving(() => drafts.size > 0);

export async function taskEditorPage(id) {
  const [session, { name }, presets] = await Promise.all([
    get(path`storage/sessions/${id}`),
    get(path`storage/sessions/${id}/profile`),
    all("measures/presets"),
  ]);
  const [saved] = name ? (await get(`${profileRoute(name)}/versions`, { limit: 1 })).items : [];
  const start = saved?.text ?? (session.program ? `program = ${JSON.stringify(session.program)}\n` : "");
  const { text, version } = drafts.get(id) ?? { text: start, version: saved?.version ?? 0 };
  const area = h("textarea", { rows: 26, spellcheck: "false" }, text);
  const [remarks, view] = [h("div", { class: "slot", "aria-live": "polite" }), tryoutView()];
  const follow = follower(id, area, remarks, view);
  area.addEventListener("input", () => {
    if (area.value === start) drafts.delete(id);
    else drafts.set(id, { text: area.value, version });
    follow();
  });
  follow();

  const save = async (values) => {
    const said = await saveProfile(name ?? values.name, area.value, version);
    drafts.delete(id);
    await showOutcome(said);
  };
  const naming = !name && field("Name of the new profile", "name", { required: true });
  const discard = button("Discard changes", () => {
    drafts.delete(id);
    return refresh();
  });
  const editor = [
    presetPicker(presets, area),
    labelled("Profile, in TOML", area),
    remarks,
    form(naming, "Preview and save", save, discard),
  ];
  const about = ["Tried on ", link(`#/sessions/${id}`, `session #${id}`), ". Nothing changes until you save."];
  return [
    heading(name ? `Edit the task of ${name}` : "Declare a task", about),
    h("div", { class: "workbench" }, card("Declaration", editor), view.element),
  ];
}

/** Returns what to call after each change. One request is under way at a time, and the last text always gets one. */
function follower(id, area, remarks, view) {
  let busy = false;
  async function tryNow() {
    if (busy || !area.isConnected) return;
    const text = area.value;
    busy = true;
    const tryout = await consult(path`storage/sessions/${id}/tryout`, { text }).catch((error) => ({
      problem: { message: error.message },
    }));
    busy = false;
    if (text !== area.value) return tryNow();
    const { problem, warnings = [] } = tryout;
    area.ariaInvalid = String(Boolean(problem));
    fill(
      remarks,
      problem && remark("critical", problem, area),
      warnings.map((each) => remark("warning", each, area)),
    );
    view.show(tryout);
    view.element.ariaBusy = "false";
  }
  const trySoon = debounced(PAUSE_SECONDS, tryNow);
  return () => {
    view.element.ariaBusy = "true";
    trySoon();
  };
}

function remark(tone, { message, key, line }, area) {
  const place = line && button(`Line ${line}`, () => selectLine(area, line), { class: "small" });
  return notice(tone, place, place && " ", key && [h("code", key), ": "], message);
}

function selectLine(area, line) {
  const lines = area.value.split("\n");
  const from = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
  area.focus();
  area.setSelectionRange(from, from + (lines[line - 1]?.length ?? 0));
  area.scrollTop = (area.scrollHeight * (line - 1)) / lines.length - area.clientHeight / 2;
}

function presetPicker(presets, area) {
  const picker = choice(
    "Preset",
    null,
    presets.map(({ title }, at) => [at, title]),
  );
  const use = () => replaceText(area, withPreset(area.value, presets[picker.querySelector("select").value].text));
  return presets.length > 0 && row(picker, button("Use this preset", use));
}

/** Take the preset's paradigm and its `[task]`, and keep all that says how the lab's files are read. */
function withPreset(text, preset) {
  const tables = (toml) => toml.split(/^(?=[ \t]*\[\[?[\w ."-]+\]\]?[ \t]*(?:#.*)?$)/m);
  const [paradigm, ...task] = tables(preset);
  const kept = tables(text).filter((table) => !/^\s*\[+\s*task\b/.test(table));
  const reading = kept.join("").replace(/^[ \t]*paradigm[ \t]*=.*\n?/m, "");
  return `${paradigm.trim()}\n${reading.trim()}\n\n${task.join("")}`;
}

/** As if typed, so that the browser's Undo brings the earlier text back. */
function replaceText(area, text) {
  area.focus();
  area.select();
  document.execCommand("insertText", false, text);
}
