// Tables, and lists that fetch a page at a time.

import { download, get } from "../api.js";
import { currentQuery, remember } from "../router.js";
import { button, valuesOf } from "./controls.js";
import { fill, filler, h } from "./dom.js";
import { text, words } from "./format.js";
import { actions, empty, hint, shown } from "./layout.js";
import { debounced, failure, poll } from "./waiting.js";

/**
 * `columns` maps each title to a key or a function of the item. The title "" is for buttons.
 * `below` may give an item content that takes the whole width under its row.
 */
export function table(items, columns = ownColumns(items), below) {
  const cells = items.map((item) => Object.values(columns).map((c) => (c.call ? c(item) : item[c])));
  const titles = Object.keys(columns);
  const kinds = titles.map((title, at) => {
    if (!title) return "controls";
    if (cells.some((row) => typeof row[at] === "number")) return "number";
    return cells.some((row) => typeof row[at] === "string" && row[at].length > 30) ? "prose" : null;
  });
  const title = (name, at) =>
    h("th", { scope: "col", class: kinds[at] }, name || h("span", { class: "unseen" }, "Actions"));
  const cell = (value, at) => h("td", { class: kinds[at] }, titles[at] ? shown(value) : value);
  const rows = cells.map((row) => h("tr", row.map(cell)));
  const wide = (content) =>
    content && h("tr", { class: "below" }, h("td", { colspan: titles.length }, content));
  const body = below ? rows.map((row, at) => h("tbody", row, wide(below(items[at])))) : h("tbody", rows);
  return scrolling(h("table", h("thead", h("tr", titles.map(title))), body));
}

export function scrolling(content) {
  const element = h("div", { class: "scroll", tabindex: 0 }, content);
  const mark = () => {
    const wide = element.scrollWidth > element.clientWidth + 1;
    const tall = element.scrollHeight > element.clientHeight + 1;
    if (wide || tall) element.dataset.more = `Scroll for more ${wide ? "→" : ""}${tall ? "↓" : ""}`;
    else delete element.dataset.more;
  };
  const sizes = new ResizeObserver(() => requestAnimationFrame(mark));
  for (const watched of [element, content]) sizes.observe(watched);
  return element;
}

function ownColumns(items) {
  const names = new Set(items.flatMap(Object.keys));
  return Object.fromEntries([...names].map((name) => [words(name), name]));
}

/**
 * A list route as a table, or as `draw` shows it. `filters` are fields whose names are its parameters.
 * A list with filters is its page's main one, and keeps its state in the address.
 */
export function pagedList(route, { query, filters, columns, draw, none, size = 50, csv, every }) {
  const bar = filters && h("div", { class: "fields", role: "search" }, filters);
  const [body, place] = [h("div", hint("Loading…")), h("span", { class: "muted" })];
  const show = filler(body);
  const chosen = () => (bar ? valuesOf(bar) : {});
  let offset = bar ? Number(currentQuery().offset ?? 0) : 0;
  let loads = 0;

  const turn = (to) => {
    offset = Math.max(0, to);
    if (bar) remember({ ...blanks, ...chosen(), offset: offset || null });
    return load();
  };
  const previous = button("Previous", () => turn(offset - size), { class: "small" });
  const next = button("Next", () => turn(offset + size), { class: "small" });
  const save =
    csv &&
    button("Download CSV", () => download(route, { ...query, ...chosen(), format: "csv" }, csv), {
      class: "small",
    });
  const foot = h("footer", { hidden: true }, place, actions(save, previous, next));
  const element = h("div", { class: "list", "aria-busy": "true" }, bar, body, foot);

  async function load() {
    const mine = ++loads;
    const page = await get(route, { ...query, ...chosen(), offset, limit: size }).catch((error) => error);
    if (mine !== loads) return;
    if (offset && page.items?.length === 0) return turn(0);
    element.ariaBusy = "false";
    foot.hidden = !(page.total > (csv ? 0 : size));
    if (page instanceof Error) return show(page.message, () => failure(page, load));
    const nothing = Object.values(chosen()).some(Boolean) ? "Nothing matches these filters." : none;
    const content = draw ?? ((items) => table(items, columns));
    show([page.items, nothing], () => (page.total ? content(page.items) : empty(nothing)));
    fill(place, `${text(offset + 1)} to ${text(offset + page.items.length)} of ${text(page.total)}`);
    previous.hidden = next.hidden = page.total <= size;
    previous.disabled = offset === 0;
    next.disabled = page.next_offset === null;
  }

  const blanks = {};
  for (const control of bar?.querySelectorAll("[name]") ?? []) {
    const given = currentQuery()[control.name];
    blanks[control.name] = null;
    if (given && control.type === "checkbox") control.checked = true;
    else if (given) control.value = given;
  }
  const filterSoon = debounced(0.2, () => element.isConnected && turn(0));
  bar?.addEventListener("input", () => {
    element.ariaBusy = "true";
    filterSoon();
  });
  load();
  if (every) poll(element, every, load);
  return element;
}

export const without = (columns, ...titles) =>
  Object.fromEntries(Object.entries(columns).filter(([title]) => !titles.includes(title)));
