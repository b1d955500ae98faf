// Animals in training stages, and moving them on.

import { all, post } from "../api.js";
import { currentQuery } from "../router.js";
import { button, choice, field, row, rowButton } from "../ui/controls.js";
import { ask, onThisPage } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { counted, moment, text, words } from "../ui/format.js";
import { badge, hint } from "../ui/layout.js";
import { may } from "../user.js";
import { cohortInProject } from "./choices.js";
import { animalLink, sessionLink, several } from "./links.js";

export const PROGRESS_COLUMNS = {
  Animal: animalLink,
  State: ({ state, note, until }) =>
    h("div", badge(until ? "left" : (state ?? "waiting")), note && hint(note)),
  Plan: "plan",
  Stage: "stage",
  Since: ({ since }) => moment(since).slice(0, 10),
  Sessions: "sessions",
  "Latest sessions": ({ recent }) => several((recent ?? []).map(outcome)),
  "": (each) =>
    may("technician") && each.state === "ready" && each.next_stage && !each.until && moveOnButton(each),
};

function outcome({ session_id: id, passed, measures }) {
  const mark = sessionLink(id, passed == null ? "•" : passed ? "✓" : "✗");
  mark.className = "outcome";
  mark.title =
    mark.ariaLabel = `${passed == null ? "Run" : passed ? "Passed" : "Not passed"}: ${text(measures)}`;
  return mark;
}

function moveOnButton({ subject, subject_id: id, plan, next_stage: stage }) {
  const move = async () => {
    await post("storage/stages/moves", { subject_ids: [id], plan, stage });
    return `${subject} is now in ${stage}.`;
  };
  return rowButton("Move on", subject, () => ask(`Move ${subject} on to ${stage}?`, [], "Move on", move));
}

/** For one animal, or for a cohort that the dialog asks for. */
export function placeButton(animal) {
  const label = animal ? "Set its stage" : "Put a cohort in a stage";
  const open = async () => {
    const stages = await onThisPage(all("storage/stages"));
    if (!stages.length)
      throw new Error("There is no training plan yet. A researcher can make one under Training.");
    const options = [
      ...stages.map((stage, at) => [String(at), `${planTitle(stage, stages)}: ${stage.name}`]),
      ["out", "Out of training"],
    ];
    const fields = [
      !animal && row(await onThisPage(cohortInProject({ ...currentQuery(), required: true }))),
      choice("Stage", "at", options),
      field("Count sessions from (default: from now on)", "since", { type: "date" }),
    ];
    ask(label, fields, "Move", async ({ cohort, project, at, since }) => {
      const animals = animal ? [animal] : await all("storage/subjects", { cohort, project });
      const { plan = null, name: stage } = stages[at] ?? {};
      await post("storage/stages/moves", { subject_ids: animals.map(({ id }) => id), plan, stage, since });
      return `Moved ${counted(animals.length, "animal")}.`;
    });
  };
  return may("technician") && button(label, open);
}

/** A plan's name, with its project if another project among `stages` has a plan of that name. */
export function planTitle({ plan, project }, stages) {
  const isAmbiguous = stages.some((other) => other.plan === plan && other.project !== project);
  return isAmbiguous ? `${plan} (${project})` : plan;
}

export function criterionInWords({ criterion, min_sessions: fewest }) {
  const condition = ({ measure, comparison, value }) => `${words(measure)} ${comparison} ${text(value)}`;
  const parts = [
    criterion &&
      `${criterion.conditions.map(condition).join(" and ")} in ${criterion.needed} of ${counted(criterion.out_of, "session")}`,
    fewest && `at least ${counted(fewest, "session")}`,
  ];
  return parts.filter(Boolean).join("; ") || "Until someone ends it";
}
