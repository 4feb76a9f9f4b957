// The table of records, with its tabs, states, search and pages.

import { age, ask, bar, byId, bytes, element, id, number, show, state, words } from "./shared.js";

const PAGE_SIZE = 25;
const MAX_BARS = 5;

const query = { table: "nodes", state: "", search: "" };
let starts = [""]; // Where each page up to the present one begins.
let next = "";
let latestLoad = 0;
let overview;

const since = (ms) => (ms ? age(overview.time_ms - ms) : "");
const cause = (why) => (why ? [words(why.reason), why.message].filter(Boolean).join(": ") : "");

function resources(node) {
  if (!node.resources) return "";
  const { total, available } = node.resources;
  // Ray keeps its nodes' addresses and its groups' bundles among the resources.
  const names = Object.keys(total).filter((name) => !/^node:|_group_/.test(name));
  const bars = names.slice(0, MAX_BARS).map((name) => {
    const used = total[name] - (available[name] ?? 0);
    const amount = name.endsWith("memory") ? bytes : number;
    return element(
      "div",
      { className: "resource" },
      element("span", { title: name }, name),
      bar(used / (total[name] || 1)),
      element("span", { className: "quiet" }, `${amount(used)} of ${amount(total[name])}`),
    );
  });
  return element("div", {}, ...bars, names.length > MAX_BARS ? `and ${names.length - MAX_BARS} more` : "");
}

const COMMON = {
  Id: (record) => id(record.id ?? record.task_id),
  Name: (record) => record.name,
  State: (record) => element("span", {}, state(record.state), record.is_stored ? "" : " (not stored yet)"),
};

const TABLES = {
  nodes: {
    ...COMMON,
    Host: (node) => node.host,
    "Resources in use": resources,
    Age: (node) => since(node.start_time_ms),
    Why: (node) => cause(node.death) || cause(node.drain && { ...node.drain, reason: "draining" }),
  },
  actors: {
    ...COMMON,
    Class: (actor) => actor.class_name,
    Node: (actor) => id(actor.address?.node_id ?? ""),
    Restarts: (actor) => number(actor.num_restarts),
    Age: (actor) => since(actor.register_time_ms),
    Why: (actor) => (actor.state === "ALIVE" ? "" : cause(actor.death_cause)),
  },
  tasks: {
    ...COMMON,
    Job: (task) => id(task.job_id),
    Node: (task) => id(task.node_id),
    Attempt: (task) => number(task.attempt),
    Age: (task) => since(task.add_time_ms),
    Error: (task) => task.error,
  },
  task_events: {
    ...COMMON,
    Job: (attempt) => id(attempt.job_id),
    Node: (attempt) => id(attempt.node_id),
    Attempt: (attempt) => number(attempt.attempt),
    Age: (attempt) => since(attempt.events[0]?.time_ns / 1e6),
  },
  groups: {
    ...COMMON,
    Strategy: (group) => words(group.strategy),
    Placed: (group) => `${group.bundles.filter((one) => one.committed).length} of ${group.bundles.length}`,
    Age: (group) => since(group.create_time_ms),
    Why: (group) => (group.obstacle === "UNSPECIFIED" ? "" : words(group.obstacle)),
  },
  jobs: {
    ...COMMON,
    Entrypoint: (job) => job.entrypoint,
    Age: (job) => since(job.start_time_ms),
    Why: (job) => job.end_message,
  },
};

function choice(label, count, change) {
  const isChosen = Object.entries(change)[0][1] === query[Object.keys(change)[0]];
  const button = element("button", { onclick: () => choose(change) }, `${label} `);
  button.append(element("span", { className: "quiet" }, number(count)));
  button.setAttribute("aria-pressed", isChosen);
  return button;
}

function showChoices() {
  const total = (table) => overview.states[table].reduce((sum, [, count]) => sum + count, 0);
  const tab = (table) =>
    choice(table[0].toUpperCase() + words(table.slice(1)), total(table), { table, state: "" });
  show(byId("tables"), ...Object.keys(TABLES).map(tab));
  show(
    byId("states"),
    choice("all", total(query.table), { state: "" }),
    ...overview.states[query.table].map(([name, count]) => choice(words(name), count, { state: name })),
  );
}

function showRecords(records) {
  const columns = Object.entries(TABLES[query.table]);
  const cell = (content) => element("td", typeof content === "string" ? { title: content } : {}, content);
  const row = (record) => element("tr", {}, ...columns.map(([, render]) => cell(render(record))));
  show(document.querySelector("thead"), element("tr", {}, ...columns.map(([name]) => element("th", {}, name))));
  show(document.querySelector("tbody"), ...records.map(row));
  byId("page").textContent = records.length ? `Page ${starts.length}` : "Nothing here";
  byId("previous").disabled = starts.length === 1;
  byId("next").disabled = !next;
}

// The server searches only so far at a time. Returns how often it had to be asked.
async function load() {
  const thisLoad = ++latestLoad;
  const records = [];
  let after = starts.at(-1);
  let requests = 0;
  do {
    const page = await ask("records", { ...query, after });
    if (thisLoad !== latestLoad) return requests;
    records.push(...page.records);
    after = page.next;
    requests += 1;
  } while (after && records.length < PAGE_SIZE);
  next = after;
  showRecords(records);
  return requests;
}

let refreshesToSkip = 0;

function turnTo(pageStarts) {
  starts = pageStarts;
  byId("page").textContent = "Searching…";
  byId("previous").disabled = byId("next").disabled = true;
  refreshesToSkip = 5;
  load().catch((error) => (byId("page").textContent = error.message)).finally(() => (refreshesToSkip = 1));
}

function choose(change) {
  Object.assign(query, change);
  showChoices();
  turnTo([""]);
}

export async function refreshRecords(latest) {
  overview = latest;
  showChoices();
  // A long search is repeated less often.
  if (refreshesToSkip-- <= 0) refreshesToSkip = 2 * ((await load()) - 1);
}

let typing;
byId("search").oninput = ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(() => choose({ search: target.value.trim() }), 150);
};
byId("next").onclick = () => turnTo([...starts, next]);
byId("previous").onclick = () => turnTo(starts.slice(0, -1));
