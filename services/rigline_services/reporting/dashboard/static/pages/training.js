// Who is ready to move on, who is stalled, and the plans.

import { all, path, queryString } from "../api.js";
import { anyOf, cohortChoice, projectFilter } from "../parts/choices.js";
import { criterionInWords, placeButton, planTitle, PROGRESS_COLUMNS } from "../parts/stages.js";
import { linkButton } from "../ui/controls.js";
import { card, heading } from "../ui/layout.js";
import { pagedList, table } from "../ui/table.js";
import { may } from "../user.js";

const STAGE_COLUMNS = {
  Stage: ({ position, name }) => `${position}. ${name}`,
  Paradigm: ({ paradigm }) => paradigm ?? "any",
  Protocols: ({ protocols }) => protocols.join("; ") || "any",
  "Ready when": criterionInWords,
  "Stalled after": "stalled_after",
};

export async function trainingPage() {
  const [stages, cohorts] = await Promise.all([all("storage/stages"), cohortChoice()]);
  const plans = [...new Set(stages.map(({ plan }) => plan))];
  const filters = [
    anyOf("State", "state", ["ready", "stalled", "training"]),
    anyOf("Plan", "plan", plans),
    cohorts,
    projectFilter(),
  ];
  const none = plans.length
    ? "No animal is in a stage yet."
    : "There is no training plan yet. A new one can start from a paper's criteria.";
  const planCard = (first) =>
    card(
      `Plan: ${planTitle(first, stages)}`,
      table(
        stages.filter(({ plan, project }) => plan === first.plan && project === first.project),
        STAGE_COLUMNS,
      ),
      may("researcher") &&
        linkButton("Edit", path`#/training/plans/${first.plan}` + queryString({ project: first.project }), {
          "aria-label": `Edit: ${planTitle(first, stages)}`,
        }),
    );
  return [
    heading(
      "Training",
      "Who is ready to move on, and who is stalled. Only a person moves an animal.",
      plans.length > 0 && placeButton(),
      may("researcher") && linkButton("New plan", "#/training/new"),
    ),
    card(
      null,
      pagedList("measures/progress", { filters, columns: PROGRESS_COLUMNS, none, size: 25, every: 3 }),
    ),
    stages.filter(({ position }) => position === 1).map(planCard),
  ];
}
