// The report on a selection of sessions, answer first. The server makes a report once for the same inputs.

import { consult, download, get, path, url } from "../api.js";
import { currentQuery, remember } from "../router.js";
import { button, choice, field, form, linkButton, row, tick, valuesOf } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { actions, bullets, card, empty, folded, hint, notice, verdict } from "../ui/layout.js";
import { slot } from "../ui/waiting.js";
import { may } from "../user.js";
import { chosenTask, nothingOr, taskOptions } from "./choices.js";
import { jobProgress, unfinished } from "./jobs.js";

const HALF_PAGE = 640;

/** With `factors`, the reader can choose what is compared. */
export function reportCard(offered, selection, factors) {
  if (!offered.length) return card("Report", empty("There is no session that counts yet."));
  const place = h("div", { class: "slot" });
  const show = (choices) => fill(place, reportOn({ ...selection, ...choices }));
  const chooser = h("div", { class: "slot" });
  const options = taskOptions(offered);
  const choose = (value, kept) => {
    const which = chosenTask(value);
    const paradigm = offered.find((each) => each.name === which.paradigm);
    const update = ({ first, second, within, block, every_animal, extras }) => {
      remember({ report: value, first, second, within, block, every_animal, extras: extras?.join(" ") });
      const between = [...new Set([first, second])].filter(Boolean);
      show({ ...which, between, within: within && [within], block, every_animal, extras });
    };
    const element = designForm(factors && [...factors, ...paradigm.labels], paradigm, kept, update);
    fill(chooser, element);
    if (kept.report) update(valuesOf(element));
    else show(which);
  };
  // The address keeps the choices, so that a reload or a bookmark shows the same comparison.
  const kept = options.some(([value]) => value === currentQuery().report) ? currentQuery() : {};
  const value = kept.report ?? options[0][0];
  choose(value, kept);
  const onchange = ({ target }) => choose(target.value, { report: target.value });
  const which = offered.length > 1 && choice("Paradigm", "paradigm", options, { value, onchange });
  return card("Report", [chooser, place], which);
}

/** One report, which shows what it has until it is ready. Once it leaves the page, it is no longer waited for. */
export function reportOn(request) {
  const place = slot();
  fill(place, jobProgress({ state: "queued" }));
  place.load(() => report(request, place));
  return place;
}

function designForm(factors, paradigm, kept, update) {
  // A factor that the address names is offered even if it is gone, so that the report says so.
  const by = (label, name) => {
    const names = new Set([...factors, kept[name]].filter(Boolean));
    return choice(label, name, nothingOr(names), { value: kept[name] });
  };
  const extra = ([value, summary]) =>
    tick(`${value}: ${summary}`, "extras", { value, checked: kept.extras?.split(" ").includes(value) });
  const fields = [
    factors &&
      row(
        by("Compare animals by", "first"),
        by("and by", "second"),
        by("Compare sessions by", "within"),
        field("Sessions to a block", "block", { type: "number", min: 1, step: 1, value: kept.block ?? 1 }),
      ),
    folded(
      "More options",
      tick("Draw every animal", "every_animal", { checked: Boolean(kept.every_animal) }),
      may("researcher") && Object.entries(paradigm.extras).map(extra),
    ),
  ];
  const element = form(fields, "Update", update);
  element.className = "inline";
  return element;
}

async function report(request, place) {
  let job = await consult("reporting/reports", request, { wait: 1, early: true });
  const [first, waiting] = [h("div", { class: "slot" }), h("div")];
  let hasOpened = false;
  while (unfinished(job) && place.isConnected) {
    if (!waiting.isConnected) fill(place, first, waiting);
    if (job.provenance && !hasOpened) fill(first, firstScreen(job));
    hasOpened = Boolean(job.provenance);
    fill(waiting, jobProgress(job));
    job = await get(path`reporting/reports/${job.id}`, { wait: 2, early: !hasOpened });
  }
  if (job.state !== "done") return notice("warning", job.error ?? `The report is ${job.state}.`);
  const { animals, sessions, left_out: leftOut, results, figures, opening } = job.provenance;
  const later = figures.filter(({ stem }) => !opening?.figures.includes(stem));
  // A report that an earlier version made has no opening and no sections.
  const sectionOf = ({ section }) => section ?? "Figures";
  return [
    firstScreen(job),
    actions(
      linkButton("Open the whole report", fileOf(job, "report.html"), { target: "_blank" }),
      button("Download it with its tables", () => download(path`reporting/reports/${job.id}/archive`)),
      hint(
        `${counted(animals, "animal")}, ${counted(sessions, "session")}, ${counted(leftOut.length, "exclusion")}.`,
      ),
    ),
    [...new Set(later.map(sectionOf))].map((heading) => {
      const own = later.filter((each) => sectionOf(each) === heading);
      const part = folded(heading, h("div", { class: "figure-list" }, own.map((each) => figure(job, each, "lazy"))));
      part.open = !opening;
      return part;
    }),
    results.length > 0 && folded("Results in words", bullets(results)),
  ];
}

const fileOf = (job, name) => url(`reporting/reports/${job.id}/files/${name}`);

/** The question, its answer with the cautions, and the figures that show it. */
function firstScreen(job) {
  const { notices, figures, opening } = job.provenance;
  const cautions = opening?.cautions ?? notices;
  const shown = figures.filter(({ stem }) => opening?.figures.includes(stem));
  return [
    verdict(opening?.question, opening?.answer ?? [], cautions),
    opening && h("div", { class: "figure-list first" }, shown.map((each) => figure(job, each, "eager"))),
  ];
}

/** Until a report is done, it has only the pictures of its opening, and no files to download. */
function figure(job, { stem, title, caption }, loading) {
  const [folder, suffixes] = job.state === "done" ? ["figures", ["svg", "pdf", "csv"]] : ["opening", []];
  const file = (suffix) => fileOf(job, `${folder}/${stem}.${suffix}`);
  const link = (suffix) =>
    h("a", { href: file(suffix), download: true, "aria-label": `${title} as ${suffix}` }, suffix.toUpperCase());
  const onload = () => image.parentElement.classList.toggle("wide", image.naturalWidth > HALF_PAGE);
  const image = h("img", { loading, src: file("svg"), alt: title, onload });
  const formats = h("span", { class: "several" }, suffixes.map(link));
  return h("figure", h("h3", title), image, h("figcaption", caption, " ", formats));
}
