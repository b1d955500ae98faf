// Rows of tick marks along one time axis: a raster, or a session's timeline.

import { label } from "./chart.js";
import { svg } from "./dom.js";
import { text } from "./format.js";

const [RIGHT, BOTTOM, LETTER] = [16, 36, 6.5];

/**
 * Each row is `{ name, times }`, and is `step` high; a name is optional. `marks` are `{ time, name }`, and are
 * drawn as lines across all the rows. `left` is the room for the names.
 */
export function tickChart(rows, { from, to, width, left, step, marks = [], title, x: xTitle }) {
  const bottom = rows.length * step + 16;
  const x = (time) => (left + ((time - from) / (to - from)) * (width - left - RIGHT)).toFixed(1);
  const longest = Math.floor(left / LETTER) - 1;
  const inView = (time) => time >= from && time <= to;
  const row = ({ name, times }, at) => {
    const top = 16 + at * step;
    const places = new Set(times.filter(inView).map(x));
    const short = name?.length > longest ? `…${name.slice(1 - longest)}` : name;
    return [
      name && label([short, svg("title", name)], { x: left - 8, y: top + 10, "text-anchor": "end" }),
      svg("path", { d: [...places].map((place) => `M${place} ${top}v${step * 0.8}`).join("") }),
    ];
  };
  const shown = marks.filter(({ time }) => inView(time));
  let lastNamed = -Infinity;
  const mark = ({ time, name }) => {
    const hasRoom = x(time) - lastNamed >= (String(name).length + 1) * LETTER;
    if (hasRoom) lastNamed = x(time);
    const line = svg("line", { x1: x(time), x2: x(time), y1: 14, y2: bottom });
    return [line, hasRoom && label(name, { x: x(time), y: 10 })];
  };
  const ticks = [0, 1, 2, 3, 4, 5].map((n) => from + (n * (to - from)) / 5);
  return svg(
    "svg",
    { class: "chart ticks", viewBox: `0 0 ${width} ${bottom + BOTTOM}`, role: "img", "aria-label": title },
    shown.map(mark),
    svg("g", { class: "series-0" }, rows.map(row)),
    ticks.map((tick) => label(text(tick), { x: x(tick), y: bottom + 14 })),
    label(xTitle, { x: (left + width) / 2, y: bottom + BOTTOM - 4 }),
  );
}
