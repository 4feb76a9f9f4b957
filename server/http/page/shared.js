// Nothing here or elsewhere parses text as HTML, so users' text stays text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Leaves the children alone if they would look the same, so that a selection or a click survives.
export function show(parent, ...children) {
  const draft = parent.cloneNode(false);
  draft.append(...children);
  if (!draft.isEqualNode(parent)) parent.replaceChildren(...draft.childNodes);
}

export class Refusal extends Error {}

export async function ask(path, parameters = {}) {
  const token = sessionStorage.getItem("token");
  const reply = await fetch(`page/${path}?${new URLSearchParams(parameters)}`, {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(15000),
  }).catch(() => {
    throw new Error("the server does not answer");
  });
  if (reply.ok) return reply.json();
  throw new (reply.status === 401 ? Refusal : Error)(await reply.text());
}

export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });
export const words = (name) => name.toLowerCase().replaceAll("_", " ");

function inUnits(value, units) {
  const [size, name] = units.findLast(([least]) => value >= least) ?? units[0];
  const scaled = value / size;
  return `${scaled < 10 ? Math.round(scaled * 10) / 10 : Math.round(scaled)} ${name}`;
}

export const bytes = (count) =>
  inUnits(count, [[1, "B"], [2 ** 10, "KiB"], [2 ** 20, "MiB"], [2 ** 30, "GiB"], [2 ** 40, "TiB"]]);

export const duration = (ms) =>
  inUnits(ms, [[1e-3, "µs"], [1, "ms"], [1e3, "s"], [6e4, "min"], [36e5, "h"], [864e5, "d"]]);

export const age = (ms) => (ms < 1000 ? "0 s" : duration(ms - (ms % 1000)));

const TONES = {
  good: ["LEADER", "ALIVE", "RUNNING", "CREATED"],
  bad: ["DEAD", "FAILED"],
  quiet: ["FINISHED", "REMOVED", "CANCELLED", "PUT", "DELETED", "UNSPECIFIED"],
};

export function state(name) {
  const tone = Object.keys(TONES).find((key) => TONES[key].includes(name)) ?? "waiting";
  return element("span", { className: `state ${tone}` }, name.replaceAll("_", " "));
}

export function id(text) {
  const shown = text.startsWith("0x") ? text.slice(0, 14) : text;
  return element("span", { className: "id", title: text }, shown);
}

export function bar(share) {
  const filled = element("div");
  filled.style.width = `${100 * Math.min(Math.max(share, 0), 1)}%`;
  return element("div", { className: "bar" }, filled);
}
