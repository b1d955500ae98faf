// Fields that offer what the facility has: paradigms, cohorts and animals.

import { all, get } from "../api.js";
import { currentQuery } from "../router.js";
import { choice, field, suggestions } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { words } from "../ui/format.js";
import { user } from "../user.js";

export const DEFAULT_PROJECT = "default";
let installed;

/** The project that forms offer first: the default one, unless the user works only in others. */
export function usualProject() {
  const names = user.projects.map(({ name }) => name);
  return names.includes(DEFAULT_PROJECT) ? DEFAULT_PROJECT : (names[0] ?? DEFAULT_PROJECT);
}

export async function paradigms() {
  return (installed ??= await all("measures/paradigms"));
}

export const paradigmNamed = async (name) => (await paradigms()).find((each) => each.name === name);
export const paradigmOptions = (offered) => offered.map(({ name, title }) => [name, title]);
/** A choice among `paradigmsRun`, and the `paradigm` and `task` that a chosen value stands for. */
export const taskOptions = (run) => run.map(({ name, task, title }) => [task ? `${name} ${task}` : name, title]);
export function chosenTask(value) {
  const [paradigm, ...task] = value.split(" ");
  return { paradigm, task: task.join(" ") || undefined };
}
/** The options of a choice among factors or measures, of which none need be chosen. */
export const nothingOr = (names) => [["", "Nothing"], ...[...names].map((name) => [name, words(name)])];

export const anyOf = (label, name, options, attributes) =>
  choice(label, name, [["", "Any"], ...options], attributes);
export const paradigmChoice = async (attributes) =>
  anyOf("Paradigm", "paradigm", paradigmOptions(await paradigms()), attributes);

/** The cohort that the address names is offered even if it is gone, as "Any" must never take its place unseen. */
function cohortsOffered(cohorts, attributes) {
  const names = [...cohorts, currentQuery()].map(({ cohort }) => cohort).filter(Boolean);
  return anyOf("Cohort", "cohort", [...new Set(names)], attributes);
}

export const cohortChoice = async (attributes) => cohortsOffered(await all("storage/cohorts"), attributes);

export const projectFilter = () => field("Project", "project", { placeholder: "Any" });

/** A cohort's name is its project's own, so choosing one also chooses a project that has it. */
export async function cohortInProject({ cohort, project, required } = {}) {
  const cohorts = await all("storage/cohorts");
  const projectsWith = (name) => cohorts.filter((each) => each.cohort === name).map((each) => each.project);
  project ??= projectsWith(cohort)[0] ?? usualProject();
  const projectField = field("Project", "project", { value: project, required: true });
  const onchange = ({ target }) => {
    const typed = projectField.querySelector("input");
    const having = projectsWith(target.value);
    if (having.length && !having.includes(typed.value)) typed.value = having[0];
  };
  return [cohortsOffered(cohorts, { value: cohort, required, onchange }), projectField];
}

export const dateRange = () => [
  field("From", "since", { type: "date" }),
  field("To", "until", { type: "date" }),
];

/** A list whose `follow` is a field's input handler. It suggests names as they are typed, as there may be thousands. */
export function animalSuggestions(id) {
  const list = suggestions(id, []);
  list.follow = async ({ target }) => {
    const { items = [] } = await get("storage/subjects", { name: target.value, limit: 20 }).catch(() => ({}));
    fill(
      list,
      items.map(({ name }) => h("option", { value: name })),
    );
  };
  return list;
}

export function animalField(label, name, attributes) {
  const list = animalSuggestions(`animals-${name}`);
  const whole = field(label, name, { list: list.id, oninput: list.follow, ...attributes });
  whole.append(list);
  return whole;
}

export async function findAnimal(name, project) {
  const found = (await all("storage/subjects", { name, project })).filter((animal) => animal.name === name);
  if (found.length === 1) return found[0];
  throw new Error(
    found.length
      ? `Several projects have a ${name}. Start from the animal's page.`
      : `There is no animal ${name}.`,
  );
}

/** The paradigms of which a selection has sessions that count, the most recently run first. Each declared task
 * comes apart, with its own `task`, `title` and `headline`. */
export async function paradigmsRun(selection) {
  const query = { ...selection, status: "complete" };
  const [run, installed] = await Promise.all([all("measures/tasks", query), paradigms()]);
  return run.map(({ paradigm: name, task, headline }) => {
    const paradigm = installed.find((each) => each.name === name);
    return { ...paradigm, task, headline, title: task ? `${paradigm.title} ${task}` : paradigm.title };
  });
}
