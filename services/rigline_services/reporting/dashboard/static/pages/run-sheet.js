// A day's run sheet. The guard questions it as it is typed, and never stops it from being saved.

import { get, path } from "../api.js";
import { sheetEditor } from "../parts/sheet-editor.js";
import { stateBadge } from "../parts/sheet-line.js";
import { choose, currentQuery } from "../router.js";
import { dayField } from "../ui/controls.js";
import { card, empty, heading, warnings } from "../ui/layout.js";
import { table } from "../ui/table.js";
import { may } from "../user.js";

export async function runSheetPage() {
  const sheet = await get(path`storage/run-sheets/${currentQuery().date ?? "today"}`);
  const about = "Who goes into which box, in order. The guard only asks: every session is recorded.";
  const content = may("technician") ? await sheetEditor(sheet) : readOnly(sheet);
  return [
    heading(
      "Run sheet",
      about,
      dayField("Day", (other) => choose({ date: other }), { value: sheet.date }),
    ),
    content,
  ];
}

function readOnly(sheet) {
  const { lines, protocols, questions } = sheet;
  const columns = {
    Box: "rig",
    Animal: "subject",
    Protocol: (line) => protocols[lines.indexOf(line)],
    Phase: "phase",
    Factors: "factors",
    State: (line) => stateBadge(sheet, lines.indexOf(line)),
  };
  return [
    warnings(questions.map(({ message }) => message)),
    card(null, lines.length ? table(lines, columns) : empty("This day has no sheet.")),
  ];
}
