// The files that have arrived, and one file: why it was not read, and naming its codes.

import { get, path, upload, url } from "../api.js";
import { anyOf, paradigms } from "../parts/choices.js";
import { namingCard } from "../parts/naming.js";
import { SESSION_COLUMNS } from "../parts/session-list.js";
import { go, refresh } from "../router.js";
import { choice, field, fileButton, linkButton } from "../ui/controls.js";
import { counted, moment, text } from "../ui/format.js";
import { badge, bullets, card, facts, heading, hint, link, notice } from "../ui/layout.js";
import { say } from "../ui/messages.js";
import { pagedList, table, without } from "../ui/table.js";
import { poll, slot } from "../ui/waiting.js";
import { may, user } from "../user.js";

const STATUSES = ["read", "partly read", "no profile", "not read", "unreadable"];
const from = ({ gateway }) => gateway.replace(/^upload\..*/, "upload");
const size = (bytes) => `${text(Math.ceil(bytes / 1024))} KiB`;

export function filesPage() {
  const filters = [field("Name contains", "name", { type: "search" }), anyOf("Status", "status", STATUSES)];
  const columns = {
    File: ({ id, name }) => link(`#/files/${id}`, name),
    Arrived: ({ received_at: at }) => moment(at),
    From: from,
    Project: "project",
    Status: ({ status }) => badge(status),
    Why: "reason",
  };
  const none = "No file has arrived. Upload some, or drop them into a gateway's inbox folder.";
  const names = user.projects.filter(({ role }) => role !== "viewer").map(({ name }) => name);
  const whose = names.length > 1 && choice("Upload for", null, [["", "each profile's project"], ...names], {});
  const send = (...files) => uploadAll(files, (whose && whose.querySelector("select").value) || null);
  const adding = may("technician") && [
    whose,
    fileButton("Upload files", send, { class: "primary", multiple: true }),
  ];
  return [
    heading("Files", "Every file is kept as it came, whether or not it could be read.", adding),
    card(null, pagedList("storage/files", { filters, columns, none, every: 3 })),
  ];
}

/** One file's refusal does not hold up the others. */
async function uploadAll(files, project) {
  const [stored, refused] = [[], []];
  for (const [at, file] of files.entries()) {
    say(`Uploading ${file.name} (${at + 1} of ${files.length})…`);
    await upload("storage/files", file, { project }).then(
      (answer) => stored.push(answer),
      (error) => refused.push(`${file.name}: ${error.message}`),
    );
  }
  if (refused.length) throw new Error(`${counted(refused.length, "file")} not stored. ${refused.join(" ")}`);
  const [said, hidden] = [`Stored ${counted(stored.length, "file")}.`, []];
  for (const file of stored) if (await isForStaff(file)) hidden.push(file);
  if (hidden.length) {
    const own = counted(hidden.flatMap(({ sessions }) => sessions).length, "session");
    say(`${said} It gave you ${own}. ${hidden[0].reason}`);
    return go("/sessions");
  }
  say(said);
  if (stored.length === 1 && stored[0].status !== "waiting") go(`/files/${stored[0].id}`);
}

/** A file that turns out not to be one project's has no page for the member who sent it. */
async function isForStaff({ id, status, project }) {
  if (status === "waiting" || user.projects.some(({ name }) => name === project)) return false;
  return get(path`storage/files/${id}`).then(
    () => false,
    (error) => error.status === 404,
  );
}

export async function filePage(id) {
  const route = path`storage/files/${id}`;
  const file = await get(route);
  const about = facts([
    ["status", badge(file.status)],
    ["format", file.reader],
    ["arrived", moment(file.received_at)],
    ["from", from(file)],
    ["size", size(file.size)],
  ]);
  // Saving a profile has the file read again, a moment later.
  poll(about, 2, async () => {
    const now = await get(route).catch(() => file);
    if (about.isConnected && (now.status !== file.status || now.reason !== file.reason)) await refresh();
  });
  return [
    heading(file.name, "File", linkButton("Download the original", url(`${route}/content`))),
    file.reason && notice("warning", file.reason),
    card(null, about),
    file.status !== "read" && file.status !== "waiting" && remedy(file, route),
    file.sessions.length > 0 &&
      card("Sessions", table(file.sessions, without(SESSION_COLUMNS, "Box", "Length"))),
    file.status === "read" &&
      hint(
        "If its events are named wrongly, correct its profile under ",
        link("#/profiles", "Profiles"),
        ".",
      ),
  ];
}

function remedy({ reader }, route) {
  if (reader)
    return may("researcher") ? slot(() => naming(route)) : hint("A researcher can name its codes here.");
  return hint(
    "A facility stores events. A table of trials or totals is for the command rigline analyze, a list of animals for ",
    link("#/animals", "Animals"),
    " and a day's squads for the ",
    link("#/run-sheet", "Run sheet"),
    ".",
  );
}

async function naming(route) {
  const [{ tasks, advice }, installed] = await Promise.all([get(`${route}/inspection`), paradigms()]);
  // Where there are codes to name, the advice is about doing so on the command line.
  if (tasks.length) return tasks.map((task) => namingCard(task, installed));
  return advice.length > 0 && notice("busy", bullets(advice));
}
