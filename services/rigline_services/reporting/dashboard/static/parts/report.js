// The report on a selection of sessions, answer first. The server makes a report once for the same inputs.

import { consult, download, get, path, url } from "../api.js";
import { currentQuery, remember } from "../router.js";
import { button, choice, field, form, linkButton, row, tick, valuesOf } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted, words } from "../ui/format.js";
import { actions, bullets, card, empty, folded, hint, notice, verdict } from "../ui/layout.js";
import { slot } from "../ui/waiting.js";
import { may } from "../user.js";
import { chosenTask, taskOptions } from "./choices.js";
import { jobProgress, unfinished } from "./jobs.js";

const HALF_PAGE = 640;
const [MORE, EVERY_ANIMAL] = ["More options", "Draw every animal"];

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

/** One report, with its progress until it is ready. Once it leaves the page, it is no longer waited for. */
export function reportOn(request) {
  const place = slot();
  const waiting = h("div", jobProgress({ state: "queued" }));
  fill(place, waiting);
  place.load(() => report(request, waiting, () => place.isConnected));
  return place;
}

function designForm(factors, paradigm, kept, update) {
  // A factor that the address names is offered even if it is gone, so that the report says so.
  const by = (label, name) => {
    const names = new Set([...factors, kept[name]].filter(Boolean));
    const options = [["", "Nothing"], ...[...names].map((each) => [each, words(each)])];
    return choice(label, name, options, { value: kept[name] });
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
      MORE,
      tick(EVERY_ANIMAL, "every_animal", { checked: Boolean(kept.every_animal) }),
      may("researcher") && Object.entries(paradigm.extras).map(extra),
    ),
  ];
  const element = form(fields, "Update", update);
  element.className = "inline";
  return element;
}

/** A report's notes are written for the command too, so its options are put as this page has them. */
const withoutFlags = (note) =>
  note
    .replaceAll("--every-animal", `“${EVERY_ANIMAL}” (under ${MORE})`)
    .replace(/--with ([\w-]+)/g, `“$1”, under ${MORE}`);

async function report(request, waiting, wanted) {
  let job = await consult("reporting/reports", request, { wait: 1 });
  while (unfinished(job) && wanted()) {
    fill(waiting, jobProgress(job));
    job = await get(path`reporting/reports/${job.id}`, { wait: 2 });
  }
  if (job.state !== "done") return notice("warning", job.error ?? `The report is ${job.state}.`);
  const file = (name) => url(`reporting/reports/${job.id}/files/${name}`);
  const { animals, sessions, left_out: leftOut, notices, results, figures, opening } = job.provenance;
  const figure = ({ stem, title, caption }) => {
    const formats = ["svg", "pdf", "csv"].map((suffix) =>
      h(
        "a",
        { href: file(`figures/${stem}.${suffix}`), download: true, "aria-label": `${title} as ${suffix}` },
        suffix.toUpperCase(),
      ),
    );
    const onload = () => image.parentElement.classList.toggle("wide", image.naturalWidth > HALF_PAGE);
    const image = h("img", { src: file(`figures/${stem}.svg`), alt: title, onload });
    return h(
      "figure",
      h("h3", title),
      image,
      h("figcaption", withoutFlags(caption), " ", h("span", { class: "several" }, formats)),
    );
  };
  const list = (some, more = "") => h("div", { class: `figure-list ${more}` }, some.map(figure));
  const isFirst = ({ stem }) => opening?.figures.includes(stem);
  const later = figures.filter((each) => !isFirst(each));
  // A report that an earlier version made has no opening and no sections.
  const sectionOf = ({ section }) => section ?? "Figures";
  const cautions = (opening?.cautions ?? notices).map(withoutFlags);
  return [
    verdict(opening?.question, (opening?.answer ?? []).map(withoutFlags), cautions),
    opening && list(figures.filter(isFirst), "first"),
    actions(
      linkButton("Open the whole report", file("report.html"), { target: "_blank" }),
      button("Download it with its tables", () => download(path`reporting/reports/${job.id}/archive`)),
      hint(
        `${counted(animals, "animal")}, ${counted(sessions, "session")}, ${counted(leftOut.length, "exclusion")}.`,
      ),
    ),
    [...new Set(later.map(sectionOf))].map((heading) => {
      const part = folded(heading, list(later.filter((each) => sectionOf(each) === heading)));
      part.open = !opening;
      return part;
    }),
    results.length > 0 && folded("Results in words", bullets(results.map(withoutFlags))),
  ];
}
