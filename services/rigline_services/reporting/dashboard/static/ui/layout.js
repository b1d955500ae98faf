// The pieces that pages are laid out with.

import { h } from "./dom.js";
import { text, words } from "./format.js";

const TONES = {
  good: ["complete", "read", "done", "ready", "cleared", "active"],
  busy: ["running", "recording", "queued", "waiting", "training"],
  warning: [
    "warning",
    "stalled",
    "no profile",
    "partly read",
    "aborted",
    "cut_off",
    "gap",
    "connecting",
    "unassigned",
  ],
  critical: ["critical", "failed", "unreadable", "not read", "unread", "silent"],
};

export const brand = () =>
  h("p", { class: "brand" }, h("img", { src: "/dashboard/icon.svg", alt: "" }), "Rigline");
export const actions = (...controls) => h("div", { class: "actions" }, controls);
export const muted = (...content) => h("span", { class: "muted" }, content);
export const hint = (...content) => h("p", { class: "hint" }, content);
export const empty = (...content) => h("p", { class: "empty" }, content);
export const columns = (...cards) => h("div", { class: "columns" }, cards);
export const link = (href, ...content) => h("a", { href }, content);

export function heading(title, about, ...controls) {
  const titles = h("div", h("h1", { tabindex: -1 }, title), Boolean(about) && hint(about));
  return h("header", { class: "heading" }, titles, actions(controls));
}

export function card(title, content, ...controls) {
  const head = title && h("header", h("h2", title), actions(controls));
  return h("section", { class: "card", "aria-label": title }, head, content);
}

export function notice(tone, ...content) {
  return h("div", { class: `notice ${tone}`, role: tone === "critical" && "alert" }, h("div", content));
}

/** A state in words. Its tone adds a colour and a sign. */
export function badge(state, tone = Object.keys(TONES).find((name) => TONES[name].includes(state))) {
  return h("span", { class: `badge ${tone ?? ""}` }, words(state));
}

export const shown = (value) => (value instanceof Node ? value : text(value));

/** Pairs of a name and a value. */
export function facts(pairs) {
  const fact = ([name, value]) => h("div", h("dt", words(name)), h("dd", shown(value)));
  return h("dl", { class: "facts" }, pairs.map(fact));
}

export const folded = (summary, ...content) => h("details", h("summary", summary), content);
export const bullets = (items) =>
  h(
    "ul",
    { class: "bullets" },
    items.map((item) => h("li", item)),
  );

/** A warning that lists some sentences, or nothing if there are none. */
export const warnings = (sentences) => sentences.length > 0 && notice("warning", bullets(sentences));

/** The question that an analysis asks, over its answer's paragraphs and the cautions beside them. */
export function verdict(question, answer, cautions) {
  const paragraphs = answer.map((paragraph) => h("p", paragraph));
  const answered = paragraphs.length > 0 && h("div", { class: "answer" }, paragraphs);
  return [
    question && h("h3", { class: "question" }, question),
    h("div", { class: "verdict" }, answered, warnings(cautions)),
  ];
}

/** Views of one page, each a title, an address and whether it is the present one. */
export function tabs(views) {
  const tab = ([title, href, present]) => h("a", { href, "aria-current": present && "page" }, title);
  return h("nav", { class: "tabs", "aria-label": "Views" }, views.map(tab));
}
