// Measures drawn over trials or days. The reader picks which; a paradigm only says which come first.

import { lineChart, MOST_LINES } from "../ui/chart.js";
import { choice, row, valuesOf } from "../ui/controls.js";
import { fill, filler, h } from "../ui/dom.js";
import { byName, text, words } from "../ui/format.js";

const WATCHED = "";

/** An element with `update(list)`, for a `wholeList`. `x` is the column along the axis. */
export function course(x, xTitle, { watched = [], headline } = {}) {
  const [controls, drawing] = [h("div"), h("div")];
  const showControls = filler(controls);
  const picked = {};
  let rows = [];
  let together = [];

  function draw() {
    const { measure: chosen, by: split } = valuesOf(controls);
    const names = chosen ? [chosen] : together;
    const by = chosen && split;
    const line = (name, measure, own) => ({
      name,
      points: own.map((each) => [each[x], each[measure] ?? null]),
    });
    const series = by
      ? levels(rows, by).map((level) =>
          line(
            `${words(by)}: ${text(level)}`,
            names[0],
            rows.filter((r) => r[by] === level),
          ),
        )
      : names.map((name) => line(words(name), name, rows));
    fill(drawing, lineChart(series, { x: xTitle, y: words(names.join(", ")) }));
  }

  controls.addEventListener("change", ({ target }) => {
    picked[target.name] = target.value;
    draw();
  });
  const element = h("div", { class: "slot" }, controls, drawing);
  element.update = ({ items, measures: declared }) => {
    rows = items.filter((each) => each[x] != null).sort((a, b) => a[x] - b[x]);
    const holding = (names, type) => names.filter((name) => rows.some((each) => typeof each[name] === type));
    const measures = holding(declared, "number");
    const varies = (name) => levels(rows, name).length > 1;
    const splits = holding(Object.keys(rows[0] ?? {}), "string").filter(
      (name) => varies(name) && levels(rows, name).length <= MOST_LINES,
    );
    together = watched.filter((name) => measures.includes(name)).slice(0, MOST_LINES);
    const options = [
      ...(together.length ? [[WATCHED, words(together.join(" and "))]] : []),
      ...titled(measures),
    ];
    const usual = together.length
      ? WATCHED
      : [headline, ...measures.filter(varies), ...measures].find((name) => measures.includes(name));
    showControls(
      [measures, splits],
      () =>
        measures.length > 0 &&
        row(
          choice("Measure", "measure", options, { value: picked.measure ?? usual }),
          splits.length > 0 &&
            choice("A line for each", "by", [["", "One line"], ...titled(splits)], { value: picked.by }),
        ),
    );
    draw();
  };
  return element;
}

const levels = (rows, name) => [...new Set(rows.map((each) => each[name]))].sort(byName);
const titled = (names) => names.map((name) => [name, words(name)]);
