// Factors and lists of names, as one line that people can edit.

export const FACTORS_EXAMPLE = "dose=high; light=off";

export const writeFactors = (factors = {}) =>
  Object.entries(factors)
    .map((pair) => pair.join("="))
    .join("; ");
export const readList = (line = "", separator = ";") =>
  line
    .split(separator)
    .map((part) => part.trim())
    .filter(Boolean);

/** The names of the factors that any of some animals or sessions has. */
export const factorsOf = (items) => [...new Set(items.flatMap(({ factors }) => Object.keys(factors)))];

export function readFactors(line) {
  const pair = (part) => {
    const match = /^([^=]+?)\s*=\s*(.+)$/.exec(part);
    if (!match) throw new Error(`Write factors as “${FACTORS_EXAMPLE}”, not “${part}”.`);
    return match.slice(1);
  };
  return Object.fromEntries(readList(line).map(pair));
}

/** The factors that an edited line sets or changes, with null for each that it no longer has. */
export function changedFactors(before, line) {
  if (line === writeFactors(before)) return {};
  const after = readFactors(line);
  const names = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
  return Object.fromEntries(names.map((name) => [name, after[name] ?? null]));
}
