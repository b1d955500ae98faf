// Correcting a session: its animal, its details, whether it counts, and which recordings make it.

import { all } from "../api.js";
import { choice, field, row } from "../ui/controls.js";
import { agreed, onThisPage } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { clock, roomTime, withOffset, words } from "../ui/format.js";
import { hint } from "../ui/layout.js";
import { user } from "../user.js";
import { animalField } from "./choices.js";
import { correct, correctionButton } from "./corrections.js";
import { changedFactors, FACTORS_EXAMPLE, writeFactors } from "./factors.js";
import { partsOf } from "./recordings.js";

const amend = ({ id }, reason, changes) => correct({ kind: "session", session_id: id, reason, changes });
const split = ({ id }, values) => correct({ kind: "split session", session_id: id, ...values });

/** The buttons at the head of a session's page. */
export function sessionCorrections(session) {
  const settled = !["running", "unread"].includes(session.status);
  const parts = partsOf(session);
  return [
    correctionButton(
      "Reassign",
      () => animalField("The right animal", "subject", { required: true }),
      ({ reason, subject }) => amend(session, reason, { subject }),
    ),
    detailsButton(session),
    settled && session.subject_id && joinButton(session),
    parts.length > 1 &&
      correctionButton(
        "Split",
        () => hint(`Each of its ${parts.length} parts becomes a session of its own.`),
        (values) => split(session, values),
      ),
    settled && countsButton(session),
  ];
}

/** The buttons beside a recording that is not one of those that count. */
export function recordingCorrections(session, { key, source }) {
  return [
    correctionButton(
      "Count this one",
      () => hint(`The session will be measured from ${source}.`),
      ({ reason }) => amend(session, reason, { recording: key }),
    ),
    correctionButton(
      "Split off",
      () => hint(`${source} becomes a session of its own.`),
      ({ reason }) => split(session, { reason, recording: key }),
    ),
  ];
}

function countsButton(session) {
  const counts = ["complete", "failed"].includes(session.status);
  const about = counts
    ? "The session is kept, and left out of every analysis."
    : "It will count despite its mark.";
  return correctionButton(
    counts ? "Exclude" : "Include",
    () => hint(about),
    ({ reason }) => amend(session, reason, { counts: !counts }),
  );
}

/** Offered only to someone who has another project to move the session to. */
function projectChoice({ project }) {
  const own = user.projects.filter(({ role }) => ["researcher", "admin"].includes(role));
  const names = [...new Set([project, ...own.map(({ name }) => name)])];
  const options = names.map((name) => [name, name]);
  return names.length > 1 ? [choice("Project", "project", options, { value: project })] : [];
}

function detailsButton(session) {
  const fields = () => [
    ...projectChoice(session),
    field("Protocol, which decides the profile", "program", { value: session.program }),
    row(
      field("Phase", "phase", { value: session.phase }),
      field("Day number", "day", { type: "number", min: 0, step: 1, value: session.session }),
    ),
    field("Factors", "factors", { value: writeFactors(session.factors), placeholder: FACTORS_EXAMPLE }),
    field("Start, by the facility's clock, if it is wrong", "start", { type: "datetime-local" }),
  ];
  const save = ({ reason, project = session.project, ...details }) => {
    const { program = null, phase = null, day = session.session, factors: line, start } = details;
    const factors = changedFactors(session.factors, line);
    return amend(session, reason, {
      ...(project !== session.project && { project }),
      ...(program !== session.program && { program }),
      ...(phase !== session.phase && { phase }),
      ...(day !== session.session && { day }),
      ...(Object.keys(factors).length > 0 && { factors }),
      ...(start && { start: withOffset(start) }),
    });
  };
  return correctionButton("Correct details", fields, save);
}

/** Only the animal's sessions just before and after can be parts of the same run. The nearer is offered first. */
function joinButton(session) {
  const fields = async () => {
    const own = await all("storage/sessions", { subject_id: session.subject_id, paradigm: session.paradigm });
    const time = ({ start }) => Date.parse(start) || 0;
    own.sort((a, b) => time(a) - time(b) || a.session - b.session);
    const at = own.findIndex(({ id }) => id === session.id);
    const gap = (other) => Math.abs(time(other) - time(session));
    const beside = [own[at - 1], own[at + 1]].filter(Boolean).sort((a, b) => gap(a) - gap(b));
    if (!beside.length) throw new Error(`${session.subject} has no other session of this paradigm.`);
    const option = ({ id, start, duration, status }) => [
      id,
      `#${id}, ${roomTime(start)}, ${clock(duration)} long, ${words(status)}`,
    ];
    return [
      hint("The two are measured as one interrupted run, without the gap between them."),
      choice("With", "other", beside.map(option)),
    ];
  };
  return correctionButton("Join", fields, async ({ reason, other }) => {
    const ids = [session.id, Number(other)];
    const said = await join({ kind: "join sessions", session_ids: ids, reason });
    return [said, ids[1] < session.id && `/sessions/${other}`];
  });
}

/** The API refuses to join two days' complete sessions until the request says that it is meant. */
async function join(request) {
  const outcome = await onThisPage(correct(request).catch((error) => error));
  if (!(outcome instanceof Error)) return outcome;
  if (!outcome.message.endsWith("far apart.")) throw outcome;
  await agreed("They are of different days", h("p", outcome.message), "Join them");
  return correct({ ...request, far_apart: true });
}
