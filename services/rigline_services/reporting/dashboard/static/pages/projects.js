// Projects, and one project: its blinding, the key to its codes, and the rigs and folders that are its own.

import { get, path, put } from "../api.js";
import { readList } from "../parts/factors.js";
import { button, field, primary } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { moment } from "../ui/format.js";
import { badge, card, facts, heading, hint, link, notice } from "../ui/layout.js";
import { pagedList, table } from "../ui/table.js";
import { may, user } from "../user.js";

const listed = (names) => names.join(", ") || null;
const split = (typed) => readList(typed, ",");
const listField = (label, name, names, attributes) =>
  field(`${label}, with commas between them`, name, { value: names.join(", "), ...attributes });
const save = (project, change) => put(path`storage/projects/${project.name}`, change);

export function projectsPage() {
  const columns = {
    Project: ({ name }) => link(`#/projects/${encodeURIComponent(name)}`, name),
    "Your role": "role",
    Blinded: ({ blind }) => listed(blind),
    "You see": ({ blind, coded }) => (blind.length ? badge(coded ? "codes" : "levels") : null),
  };
  const none = "A project appears once a profile, an animal or a user's role names it.";
  return [
    heading("Projects", "Each lab sees only the projects in which it has a role."),
    card(null, pagedList("storage/projects", { columns, none })),
  ];
}

export async function projectPage(name) {
  const project = await get(path`storage/projects/${name}`);
  const history = {
    When: ({ at }) => moment(at),
    By: "actor",
    Blinded: ({ blind }) => listed(blind) ?? "nothing",
    Keyholders: ({ keyholders }) => listed(keyholders),
  };
  return [
    heading(project.name, `Project, in which you are ${project.role === "admin" ? "an" : "a"} ${project.role}`),
    project.notices.map((words) => notice("warning", words)),
    blinding(project),
    project.key.length > 0 && card("Key", table(project.key, { Factor: "factor", Code: "code", Level: "level" })),
    arrivals(project),
    project.history.length > 0 && card("History", table(project.history, history)),
  ];
}

function blinding(project) {
  const { blind, keyholders, coded, role } = project;
  if (!blind.length) {
    const mayBlind = role === "researcher" || role === "admin";
    const control = mayBlind && primary("Blind a factor", () => askToBlind(project));
    return card("Blinding", hint("No factor is blinded."), control);
  }
  const mayChange = may("admin") || keyholders.includes(user.name);
  const about = facts([
    ["blinded", listed(blind)],
    ["keyholders", listed(keyholders) ?? "nobody"],
    ["you see", coded ? "codes" : "the real levels"],
  ]);
  return card(
    "Blinding",
    about,
    mayChange && button("Change", () => askToBlind(project)),
    mayChange && button("Unblind", () => askToUnblind(project)),
  );
}

function askToBlind(project) {
  const fields = [
    listField("Factors", "blind", project.blind, { required: true }),
    listField("Keyholders", "keyholders", project.keyholders),
    hint("Everyone else, you too, will see codes. Files and profiles are then withheld from them."),
  ];
  ask(`Blind ${project.name}`, fields, "Blind", async (typed) => {
    const blind = split(typed.blind);
    const dropped = project.blind.filter((name) => !blind.some((each) => each.toLowerCase() === name));
    if (dropped.length) throw new Error(`That would unblind ${listed(dropped)}. Use Unblind for that.`);
    await save(project, { blind, keyholders: split(typed.keyholders) });
    return `Blinded ${listed(blind)}.`;
  });
}

function askToUnblind(project) {
  const warning = hint(
    `Everyone in the project will see the levels of ${listed(project.blind)}. This cannot be taken back: `,
    "reports will say when you did it, and list all that is changed afterwards. Freeze your runs first.",
  );
  ask(`Unblind ${project.name}?`, warning, "Unblind", async () => {
    await save(project, { blind: [] });
    return "Unblinded.";
  });
}

function arrivals(project) {
  const about = facts([
    ["rigs", listed(project.rigs)],
    ["inbox folders", listed([project.name, ...project.folders])],
  ]);
  const edit = () =>
    ask(
      `What arrives for ${project.name}`,
      [listField("Rigs", "rigs", project.rigs), listField("Further folders", "folders", project.folders)],
      "Save",
      async ({ rigs, folders }) => {
        await save(project, { rigs: split(rigs), folders: split(folders) });
        return "Saved. It holds for what arrives from now on.";
      },
    );
  return card("Its own rigs and folders", about, may("admin") && button("Edit", edit));
}
