// One run or fit, and two runs side by side.

import { download, get, path, post } from "../api.js";
import { hierarchicalResults } from "../parts/hierarchical.js";
import { departures, finishedRuns, JOB_KINDS, jobProgress, runTitle, unfinished } from "../parts/jobs.js";
import { cohortLink, sessionLink } from "../parts/links.js";
import { go, refresh } from "../router.js";
import { button, choice, field, primary } from "../ui/controls.js";
import { ask, onThisPage } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { counted, moment, text, words } from "../ui/format.js";
import { badge, card, facts, folded, heading, hint, link, notice, warnings } from "../ui/layout.js";
import { pagedList, table } from "../ui/table.js";
import { poll } from "../ui/waiting.js";
import { may } from "../user.js";

const MOST_SHOWN = 200;
const CHANGE = { What: ({ what }) => words(what), Before: "before", After: "after" };

export async function jobPage(place, id) {
  const kind = JOB_KINDS[place];
  const route = `${kind.route}/${encodeURIComponent(id)}`;
  const job = await get(route);
  const { request, provenance, frozen } = job;
  const done = job.state === "done";
  const cancel = async () => {
    await post(`${route}/cancel`, undefined, { wait: 5 });
    await refresh();
  };
  const controls = [
    may("researcher") && unfinished(job) && button("Cancel", cancel),
    done && place === "runs" && button("Compare", () => askToCompare(job)),
    may("researcher") && done && !frozen && primary("Freeze", () => askToFreeze(route)),
    frozen && primary("Download the bundle", () => download(`${route}/bundle`)),
  ];
  const about = facts([
    ["state", badge(job.state)],
    ["paradigm", request.paradigm],
    ["project", request.project],
    ["cohort", request.cohort && cohortLink(request)],
    ...departures(request),
    ["started", `${moment(job.created_at)} by ${job.actor}`],
    ...(done
      ? [
          ["animals", provenance.animals],
          ["sessions", provenance.sessions],
          ...(provenance.reference ? [["pooled reference", provenance.reference]] : []),
        ]
      : []),
  ]);
  return [
    heading(`${kind.title} ${id}`, null, controls),
    job.error && notice("critical", job.error),
    frozen && notice("good", `Frozen by ${frozen.actor}, ${moment(frozen.at)}. `, frozen.note),
    card(null, [about, unfinished(job) && follow(route, job), done && made(provenance)]),
    frozen?.outdated &&
      card("Its inputs have changed since", [
        hint("Its results stay as they were frozen."),
        inputChanges(frozen.changes),
      ]),
    done && (await hierarchicalResults(route, job)),
    done && tables(route, job.outputs),
  ];
}

function follow(route, job) {
  const element = h("div", jobProgress(job));
  poll(element, 1, async () => {
    const now = await get(route).catch(() => job);
    if (unfinished(now)) fill(element, jobProgress(now));
    else if (element.isConnected) await refresh();
  });
  return element;
}

function made({ notices, left_out: leftOut, settings }) {
  return [
    warnings(notices),
    leftOut.length > 0 && folded(counted(leftOut.length, "exclusion"), firstOf(leftOut)),
    folded("Settings", facts(Object.entries(settings))),
  ];
}

function tables(route, outputs) {
  const names = [...new Set(outputs.map((output) => output.split("/").at(-1)))];
  if (!names.length) return null;
  const place = h("div");
  // A fit's `optimum` is JSON from which a later fit starts. Its parameters have columns of their own.
  const draw = (rows) => table(rows.map(({ optimum, ...shown }) => shown));
  const show = (name) =>
    fill(
      place,
      pagedList(route + path`/tables/${name}`, {
        size: 25,
        csv: `${name}.csv`,
        none: "It has no rows.",
        draw,
      }),
    );
  const value = ["fits", "subjects"].find((name) => names.includes(name)) ?? names[0];
  return card(
    "Results",
    show(value),
    choice("Table", "table", names, { value, onchange: ({ target }) => show(target.value) }),
  );
}

function askToFreeze(route) {
  const fields = [
    hint(
      "Its inputs, settings and version are pinned for good, and go into a bundle that anyone can reproduce.",
    ),
    field("What it is for (optional)", "note"),
  ];
  ask("Freeze for a paper", fields, "Freeze", async (note) => {
    await post(`${route}/freeze`, note);
    return "Frozen.";
  });
}

async function askToCompare({ id, request: { paradigm, project } }) {
  const others = (await onThisPage(finishedRuns({ paradigm, project }))).filter((run) => run.id !== id);
  if (!others.length) throw new Error("There is no other finished run of this paradigm to compare it with.");
  const options = others.map((run) => [run.id, runTitle(run)]);
  ask("Compare two runs", choice("With", "other", options), "Compare", ({ other }) => {
    go(`/runs/${Math.min(id, other)}/compare/${Math.max(id, other)}`);
  });
}

export async function comparisonPage(before, after) {
  const { classes, cutoffs, inputs } = await get(path`classification/runs/${before}/compare/${after}`);
  const moved = cutoffs.flatMap(({ cutoff, details }) => details.map((change) => ({ cutoff, ...change })));
  const runs = [before, after].map((id) => link(path`#/runs/${id}`, `run ${id}`));
  const classColumns = {
    Animal: "subject",
    Label: ({ label }) => words(label),
    Before: "before",
    After: "after",
  };
  return [
    heading("Two runs compared", ["What differs from ", runs[0], " to ", runs[1], "."]),
    card("Classes", classes.length ? table(classes, classColumns) : hint("No animal changed class.")),
    card("Cutoffs", moved.length ? table(moved, { Cutoff: "cutoff", ...CHANGE }) : hint("No cutoff moved.")),
    card("Inputs", inputChanges(inputs)),
  ];
}

function inputChanges({ sessions, settings }) {
  const columns = {
    Session: ({ session_id: id }) => sessionLink(id, `#${id}`),
    Animal: "subject",
    Day: "session",
    Change: "change",
    Details: ({ details }) =>
      details.map(({ what, before, after }) => `${what}: ${text(before)} → ${text(after)}`).join("; "),
  };
  return [
    settings.length ? table(settings, CHANGE) : hint("The settings are the same."),
    sessions.length ? firstOf(sessions, columns) : hint("The sessions are the same."),
  ];
}

function firstOf(items, columns) {
  const more =
    items.length > MOST_SHOWN && hint(`These are the first ${MOST_SHOWN} of ${text(items.length)}.`);
  return [table(items.slice(0, MOST_SHOWN), columns), more];
}
