// Entering animals: one by hand, or a spreadsheet of them.

import { consult, get, path, post, put, upload } from "../api.js";
import { button, field, fileButton, row, valuesOf } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { refuseIfChanged } from "../ui/drafts.js";
import { counted } from "../ui/format.js";
import { hint, warnings } from "../ui/layout.js";
import { table } from "../ui/table.js";
import { debounced, slot } from "../ui/waiting.js";
import { may } from "../user.js";
import { usualProject } from "./choices.js";
import { effectsView } from "./effects.js";
import { changedFactors, readFactors, readList, writeFactors } from "./factors.js";

const IMPORT = "storage/subjects/import";
const PREVIEWED = 8;

const detailFields = ({ cohorts, factors }) => [
  field("Cohorts", "cohorts", { value: cohorts.join("; "), placeholder: "spring; pilot" }),
  field("Factors", "factors", { value: writeFactors(factors), placeholder: "sex=F; group=control" }),
];

/** The API refuses a name that is taken, so this never changes a known animal. */
export function addAnimalButton() {
  const fields = () => [
    row(field("Name", "name", { required: true }), field("Project", "project", { value: usualProject() })),
    detailFields({ cohorts: [], factors: {} }),
  ];
  const add = async ({ name, project, cohorts, factors }) => {
    await post("storage/subjects", {
      name,
      project,
      add_cohorts: readList(cohorts),
      factors: readFactors(factors),
    });
    return `Saved ${name}.`;
  };
  return may("researcher") && button("Add an animal", () => ask("Add an animal", fields(), "Save", add));
}

export function editAnimalButton(animal) {
  const { id, name, project } = animal;
  const save = async ({ cohorts = "", factors }) => {
    const now = await get(path`storage/subjects/${id}`);
    const details = (each) => [each.name, each.cohorts, each.factors];
    refuseIfChanged(name, details(animal), details(now));
    const entry = { name, project, factors: changedFactors(animal.factors, factors) };
    if (cohorts !== animal.cohorts.join("; ")) entry.cohorts = readList(cohorts);
    await put("storage/subjects", [entry]);
    return `Saved ${name}.`;
  };
  return may("researcher") && button("Edit", () => ask(name, detailFields(animal), "Save", save));
}

export function importButton() {
  return may("researcher") && fileButton("Import a spreadsheet", askToImport, { class: "primary" });
}

function askToImport(file) {
  const options = row(
    field("Cohort, where none is stated", "cohort"),
    field("Project", "project", { value: usualProject() }),
    field("Worksheet", "sheet"),
  );
  const preview = slot();
  const chosen = () => JSON.stringify(valuesOf(options));
  let previewed;
  const look = () =>
    preview.load(async () => {
      const asked = chosen();
      const found = await upload(IMPORT, file, { ...valuesOf(options), preview: true }, consult);
      if (asked === chosen()) previewed = asked;
      return summary(found);
    });
  options.addEventListener("input", debounced(0.3, look));
  look();
  ask(`Import ${file.name}`, [options, preview], "Import", async (query) => {
    if (previewed !== chosen()) throw new Error("Nothing is imported yet. First look at what it will do.");
    const { animals } = await upload(IMPORT, file, query);
    return `Imported ${counted(animals.length, "animal")}.`;
  });
}

const cohortsOf = (animal) => animal.cohorts ?? animal.add_cohorts;

function summary({ animals, new: added, notices, effects }) {
  return [
    h("p", `${counted(animals.length, "animal")}, of which ${added.length} new.`),
    warnings(notices),
    effectsView(effects),
    table(animals.slice(0, PREVIEWED), { Animal: "name", Cohorts: cohortsOf, Factors: "factors" }),
    animals.length > PREVIEWED && hint(`The first ${PREVIEWED} are shown.`),
  ];
}
