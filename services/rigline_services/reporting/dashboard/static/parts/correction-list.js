// Corrections in plain words, each with a button that undoes it.

import { path, post } from "../api.js";
import { rowButton } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { counted, moment, text } from "../ui/format.js";
import { hint, link, muted } from "../ui/layout.js";
import { pagedList } from "../ui/table.js";
import { may } from "../user.js";
import { sessionLink } from "./links.js";

const MOST_NAMED = 4;

/** `query` can choose those of one session or animal, or of one kind. */
export function correctionList(query, size, filters) {
  const columns = {
    When: ({ at }) => moment(at),
    Who: "actor",
    Change: (each) => h("div", described(each), each.undone_at && undone(each)),
    Reason: (each) => (repeatsItsQuestion(each) ? null : each.reason),
    "": (each) => may("researcher") && !each.undone_at && undoButton(each.id, each.reason, () => consequences(each)),
  };
  const none = query?.kind ? "There are none." : "Nothing has been corrected.";
  return pagedList("storage/corrections", { query, size, filters, columns, none });
}

const undone = ({ undone_at: at, undone_by: by }) => h("b", `Undone by ${by}, ${moment(at)}`);

function repeatsItsQuestion({ reason, amendments }) {
  const { question, answer } = amendments[0]?.changes ?? {};
  return reason === `${question} ${answer}`;
}

function described({ kind, reason, amendments }) {
  const [first] = amendments;
  const sentence = (...content) => h("div", { class: "sentence" }, content);
  if (!first) return sentence(reason);
  if (kind === "animals") return sentence(first.change);
  if (kind === "answer") return sentence(first.changes.question, " ", h("b", first.changes.answer));
  if (kind === "join sessions")
    return sentence(sessionLink(first.changes.joined_as, first.about), " joined from its parts");
  return sentence(
    amendments.slice(0, MOST_NAMED).map(amendment),
    amendments.length > MOST_NAMED && muted(`${counted(amendments.length, "session")} in all`),
  );
}

function amendment({ session_id: session, subject_id: animal, about, change, changes }) {
  const hasNoPage = changes.merged_into || changes.removed;
  const what = session
    ? sessionLink(session, about)
    : hasNoPage
      ? about
      : link(path`#/animals/${animal}`, about);
  return h("div", what, " ", change, changes.factors && muted(` (${text(changes.factors)})`));
}

const consequences = (correction) => [described(correction), hint("All that followed from it is put back.")];

/** `name` tells the button from its neighbours, and `about` gives what is said before the correction is undone. */
export function undoButton(id, name, about) {
  const undo = async () => {
    await post(path`storage/corrections/${id}/undo`);
    return "Undone.";
  };
  return rowButton("Undo", name, () => ask("Undo this correction?", about(), "Undo", undo));
}
