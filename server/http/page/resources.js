// A node's resources, and how much of each is in use.

import { element } from "./dom.js";
import { bar, bytes, number } from "./format.js";

const MOST_IN_A_ROW = 5;
const FIRST = ["CPU", "GPU", "memory"];
// Ray keeps its nodes' addresses and its groups' bundles among the resources.
const RAYS_OWN = /^node:|_group_(\d+_)?[0-9a-f]{36}$/;

const amount = (name, value) => (name.endsWith("memory") ? bytes(value) : number(value));

export const amounts = (resources) =>
  Object.entries(resources)
    .map(([name, value]) => `${name}=${amount(name, value)}`)
    .sort()
    .join(", ");

function resource(name, total, report) {
  // A server that has just begun to lead, or does not, has had no report.
  const used = report?.report_time_ms ? total - (report.available[name] ?? 0) : undefined;
  const use =
    used === undefined ? `${amount(name, total)}, use not reported` : `${amount(name, used)} of ${amount(name, total)}`;
  return element(
    "div",
    { class: "resource", "data-key": name },
    element("span", {}, name),
    used !== undefined && bar(used / total),
    element("span", { class: "amount quiet" }, use),
  );
}

export function resources(node, most = MOST_IN_A_ROW) {
  const isAlive = node.state === "ALIVE";
  const total = node.resources?.total ?? node.total_resources;
  if (!isAlive) return element("span", { class: "quiet" }, amounts(Object.fromEntries(shown(total))));
  const all = shown(total).map(([name, value]) => resource(name, value, node.resources));
  const rest = all.splice(most);
  const more = element("summary", {}, `${rest.length} more`);
  return element("div", {}, all, rest.length && element("details", {}, more, rest));
}

function shown(total) {
  const rank = (name) => (FIRST.includes(name) ? FIRST.indexOf(name) : FIRST.length);
  return Object.entries(total)
    .filter(([name]) => !RAYS_OWN.test(name))
    .sort(([one], [other]) => rank(one) - rank(other) || one.localeCompare(other));
}
