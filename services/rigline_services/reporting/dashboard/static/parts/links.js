// Links to the things that have pages.

import { path } from "../api.js";
import { h } from "../ui/dom.js";
import { link, muted } from "../ui/layout.js";

export function animalLink({ subject, subject_id: id }) {
  return id ? link(path`#/animals/${id}`, subject) : muted(subject ?? "unnamed");
}

/** For an animal as `storage/subjects` lists it. */
export const listedAnimalLink = ({ id, name }) => animalLink({ subject: name, subject_id: id });

export const sessionLink = (id, label = `Session #${id}`) => link(path`#/sessions/${id}`, label);
export const cohortLink = ({ project, cohort }) => link(path`#/cohorts/${project}/${cohort}`, cohort);
export const several = (links) => (links.length ? h("span", { class: "several" }, links) : null);
export const cohortLinks = ({ project, cohorts }) =>
  several(cohorts.map((cohort) => cohortLink({ project, cohort })));
