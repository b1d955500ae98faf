// A line chart, for values that change while someone watches. Figures for papers come from the report.

import { h, svg } from "./dom.js";
import { text } from "./format.js";
import { empty } from "./layout.js";

const [LEFT, RIGHT, TOP, BOTTOM, HEIGHT] = [52, 16, 12, 42, 260];
/** Only so many styles of line can be told apart. */
export const MOST_LINES = 4;
const MOST_DOTS = 60;

/** The width of a chart that fills a card. */
export const chartWidth = () => Math.max(320, document.querySelector("main").clientWidth - 90);

export const label = (content, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, content);

/** Each series is `{ name, points: [[x, y]] }`. A null y breaks its line. */
export function lineChart(series, { x: xTitle, y: yTitle, xText = text }) {
  const known = series.flatMap(({ points }) => points.filter(([, y]) => y != null));
  if (!known.length) return empty("There are no values to draw yet.");
  const width = chartWidth();
  const x = axis(
    series.flatMap(({ points }) => points.map(([at]) => at)),
    LEFT,
    width - RIGHT,
    1,
  );
  const y = axis(
    known.map(([, value]) => value),
    HEIGHT - BOTTOM,
    TOP,
    0,
  );
  const drawing = svg(
    "svg",
    {
      class: "chart",
      viewBox: `0 0 ${width} ${HEIGHT}`,
      role: "img",
      "aria-label": `${yTitle} by ${xTitle}`,
    },
    y.ticks.map((tick) => [
      svg("line", { x1: LEFT, x2: width - RIGHT, y1: y.at(tick), y2: y.at(tick) }),
      label(text(tick), { x: LEFT - 8, y: y.at(tick) + 4, "text-anchor": "end" }),
    ]),
    x.ticks.map((tick) => label(xText(tick), { x: x.at(tick), y: HEIGHT - BOTTOM + 18 })),
    label(xTitle, { x: (LEFT + width) / 2, y: HEIGHT - 4 }),
    series.map(({ points }, at) => line(points, x, y, at)),
  );
  const sample = (at) =>
    svg(
      "svg",
      { viewBox: "0 0 30 6", "aria-hidden": "true", class: `series-${at}` },
      svg("path", { d: "M0 3H30" }),
    );
  const legend = h(
    "ul",
    { class: "legend" },
    series.map(({ name }, at) => h("li", sample(at), name)),
  );
  return h("div", legend, drawing);
}

function line(points, x, y, at) {
  const has = (place) => points[place]?.[1] != null;
  const steps = points.map(([u, v], n) => (has(n) ? `${has(n - 1) ? "L" : "M"}${x.at(u)} ${y.at(v)}` : ""));
  const dotted = points.filter(
    (_, n) => has(n) && (points.length <= MOST_DOTS || !(has(n - 1) || has(n + 1))),
  );
  const dots = dotted.map(([u, v]) =>
    svg("circle", { cx: x.at(u), cy: y.at(v), r: 3 }, svg("title", text(v))),
  );
  return svg("g", { class: `series-${at}` }, svg("path", { d: steps.join("") }), dots);
}

/** About five ticks at round numbers, which enclose the values. */
function axis(values, from, to, leastStep) {
  let [low, high] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
  if (low === high) high += 1;
  const rough = Math.max((high - low) / 6, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((times) => times * power >= rough);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return {
    ticks: Array.from({ length: last - first + 1 }, (_, n) => (first + n) * step + 0),
    at: (value) => (from + ((value / step - first) / (last - first)) * (to - from)).toFixed(1),
  };
}
