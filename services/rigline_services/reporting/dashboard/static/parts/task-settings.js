// Fields for a paradigm's task settings, made from their JSON Schema.

import { choice, field } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { words } from "../ui/format.js";
import { folded, hint } from "../ui/layout.js";
import { readList } from "./factors.js";

const SEPARATORS = [";", ","];
const definite = (schema) => schema.anyOf?.find(({ type }) => type !== "null") ?? schema;

/** An element whose `values()` are the settings that were filled in. */
export function taskSettings({ properties }) {
  const own = Object.entries(properties).map(([name, schema]) => [name, schema, setting(name, schema)]);
  const element = folded(
    "Task settings",
    hint("An empty one is as in each session's profile, or else has the default that is shown."),
    h("div", { class: "settings" }, ...own.map(([, , whole]) => whole)),
  );
  element.values = () =>
    Object.fromEntries(
      own.flatMap(([name, schema, whole]) => {
        const typed = whole.querySelector("input, select").value.trim();
        return typed ? [[name, read(typed, schema)]] : [];
      }),
    );
  return element;
}

function setting(name, schema) {
  const { type, enum: levels = type === "boolean" && ["true", "false"], minimum, maximum } = definite(schema);
  const usual = written(schema.default ?? "");
  const numeric = (type === "number" || type === "integer") && { type: "number", min: minimum, max: maximum };
  const whole = levels
    ? choice(words(name), null, [["", usual && `(${usual})`], ...levels], {})
    : field(words(name), null, { placeholder: usual, ...numeric, ...(type === "integer" && { step: 1 }) });
  whole.append(hint(schema.description, type === "array" && " Separate them with semicolons."));
  return whole;
}

function written(value, depth = 0) {
  if (!Array.isArray(value)) return String(value);
  return value.map((each) => written(each, depth + 1)).join(`${SEPARATORS[depth]} `);
}

/** What is no number stays text, so that the server refuses it by name. */
function read(typed, schema, depth = 0) {
  const { type, items, prefixItems } = definite(schema);
  if (type === "boolean") return typed === "true";
  if (type === "number" || type === "integer") return Number.isFinite(Number(typed)) ? Number(typed) : typed;
  if (type !== "array") return typed;
  return readList(typed, SEPARATORS[depth]).map((part, at) => read(part, prefixItems?.[at] ?? items ?? {}, depth + 1));
}
