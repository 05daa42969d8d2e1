// The page's data. Its numbers are rounded already, and its names reach the page only as text.

const byId = (id) => document.getElementById(id);
const parsed = new Map();

function part(name) {
  if (!parsed.has(name)) parsed.set(name, JSON.parse(byId(`data-${name}`).textContent));
  return parsed.get(name);
}

// A table's rows as objects. Only those with the `wanted` values are built, since some are long.
function records(table, wanted = {}, most = Infinity) {
  const columns = Object.entries(table);
  if (!columns.length) return [];
  let rows = [...columns[0][1].codes.keys()];
  for (const [name, value] of Object.entries(wanted)) {
    const code = table[name].levels.indexOf(value);
    rows = code < 0 ? [] : rows.filter((row) => table[name].codes[row] === code);
  }
  return rows.slice(0, most).map((row) =>
    Object.fromEntries(columns.map(([name, { levels, codes }]) => [name, levels[codes[row]] ?? null])));
}

function text(value) {
  if (value === null || value === undefined || value === "") return "–";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return value;
  if (Math.abs(value) >= 1000) return value.toLocaleString("en");
  return value && Math.abs(value) < 1e-4 ? value.toExponential() : String(value);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const holds = (name, query) => name.toLowerCase().includes(query.trim().toLowerCase());
const about = part("about");
