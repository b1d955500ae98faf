// Every animal.

import { addAnimalButton, importButton } from "../parts/animal-forms.js";
import { cohortChoice, projectFilter } from "../parts/choices.js";
import { cohortLinks, listedAnimalLink } from "../parts/links.js";
import { field } from "../ui/controls.js";
import { card, heading } from "../ui/layout.js";
import { pagedList } from "../ui/table.js";

const COLUMNS = {
  Animal: listedAnimalLink,
  Project: "project",
  Cohorts: cohortLinks,
  Factors: ({ factors, recorded_factors: recorded }) => ({ ...recorded, ...factors }),
};

export async function animalsPage() {
  const filters = [field("Name contains", "name", { type: "search" }), await cohortChoice(), projectFilter()];
  const none = "There are no animals yet. They appear with their first session, or can be imported.";
  const about =
    "In a spreadsheet, every column but the name, cohort and project is a factor, such as sex or group.";
  return [
    heading("Animals", about, addAnimalButton(), importButton()),
    card(null, pagedList("storage/subjects", { filters, columns: COLUMNS, none, csv: "animals.csv" })),
  ];
}
