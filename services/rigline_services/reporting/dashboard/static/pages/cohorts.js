// The cohorts, and one cohort with its animals and its report.

import { all, get, path } from "../api.js";
import { allocationCard } from "../parts/allocation.js";
import { importButton } from "../parts/animal-forms.js";
import { paradigmsRun } from "../parts/choices.js";
import { classSources } from "../parts/classes.js";
import { factorsOf } from "../parts/factors.js";
import { startHierarchical } from "../parts/hierarchical.js";
import { cohortLink, listedAnimalLink, several } from "../parts/links.js";
import { modelCard } from "../parts/model.js";
import { reportCard } from "../parts/report.js";
import { href } from "../router.js";
import { linkButton } from "../ui/controls.js";
import { counted, words } from "../ui/format.js";
import { card, heading } from "../ui/layout.js";
import { pagedList, table } from "../ui/table.js";

export function cohortsPage() {
  const columns = { Cohort: cohortLink, Project: "project", Animals: "animals" };
  const none = "There are no cohorts yet. Import animals with a cohort column, or edit an animal.";
  return [
    heading("Cohorts", "Animals that are classified and reported together.", importButton()),
    card(null, pagedList("storage/cohorts", { columns, none })),
  ];
}

export async function cohortPage(project, cohort) {
  const query = { project, cohort };
  const [animals, labels, run, latest, allocations] = await Promise.all([
    all("storage/subjects", query),
    all("classification/labels", query),
    paradigmsRun(query),
    get("storage/sessions", { ...query, limit: 200 }),
    all("storage/allocations", query),
  ]);
  if (!animals.length) throw new Error(`The project ${project} has no cohort ${cohort}.`);
  const classes = new Map(labels.map(({ subject_id: id, name, value }) => [`${id} ${name}`, value]));
  const columns = Object.fromEntries([
    ["Animal", listedAnimalLink],
    ...factorsOf(animals).map((name) => [words(name), ({ factors }) => factors[name]]),
    ...labels.map(({ name }) => [words(name), ({ id }) => classes.get(`${id} ${name}`)]),
  ]);
  const described = Object.keys(columns).length > 1;
  const draw = (page) => (described ? table(page, columns) : several(page.map(columns.Animal)));
  const elsewhere = Object.entries({
    sessions: "Sessions",
    training: "Training",
    weights: "Weights",
    runs: "Runs",
    exports: "Export",
  });
  const factors = factorsOf([...animals, ...latest.items]).filter((name) => name !== "cohort");
  return [
    heading(
      cohort,
      `A cohort of ${counted(animals.length, "animal")} with ${counted(latest.total, "session")}, in the project ${project}.`,
      elsewhere.map(([place, title]) => linkButton(title, href(`/${place}`, query))),
      linkButton("Plan the next experiment", href(path`/cohorts/${project}/${cohort}/power`)),
    ),
    reportCard(run, query, factors),
    modelCard(run, query, [...new Set(labels.map(({ name }) => name))]),
    startHierarchical(run, query, factors),
    card("Animals", [
      classSources(labels, cohort),
      pagedList("storage/subjects", { query, size: described ? 12 : 200, draw }),
    ]),
    allocationCard(allocations, query, factorsOf(animals)),
  ];
}
