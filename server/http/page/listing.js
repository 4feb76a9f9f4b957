// A table of records, with its tabs, states, search and pages.

import { byId, element, show } from "./dom.js";
import { age, bytes, clock, duration, heading, number, state, words } from "./format.js";
import { copyableLink, idLink, withLinks } from "./ids.js";
import { resources } from "./resources.js";
import { askForPage } from "./server.js";
import { changed, choice, elsewhere, pageToken, pager, view } from "./view.js";

const OWNERS = ["job", "node", "worker", "group"];

const ageBy = (field) => (record, now) => record[field] && age(now - record[field]);
const cause = (reason, message) => [reason !== "UNSPECIFIED" && words(reason), message].filter(Boolean).join(": ");

const common = (table) => ({
  Id: (record) => copyableLink(table, record.id ?? record.task_id),
  Name: (record) => record.name,
  State: (record) => [state(record.state), !record.is_stored && " (not stored yet)"],
});

const taskColumns = (table) => ({
  ...common(table),
  Job: (task) => idLink("jobs", task.job_id),
  Node: (task) => idLink("nodes", task.node_id),
  Attempt: (task) => number(task.attempt),
  Waited: (task) => duration(task.waited_ms),
  Ran: (task) => duration(task.ran_ms),
});

// `why` gives the time and the cause of a record's trouble, if it has any.
const TABLES = {
  nodes: {
    columns: {
      ...common("nodes"),
      Host: (node) => node.host,
      Resources: (node) => resources(node),
      Age: ageBy("start_time_ms"),
    },
    why: ({ death, drain, end_time_ms }) =>
      death ? [end_time_ms, cause(death.reason, death.message)] : drain && [0, cause("DRAINING", drain.message)],
  },
  jobs: {
    columns: { ...common("jobs"), Entrypoint: (job) => job.entrypoint, Age: ageBy("start_time_ms") },
    why: (job) => job.end_time_ms && [job.end_time_ms, job.end_message || "it ended"],
  },
  actors: {
    columns: {
      ...common("actors"),
      Class: (actor) => actor.class_name,
      Node: (actor) => idLink("nodes", actor.address?.node_id),
      Restarts: (actor) => number(actor.num_restarts),
      Age: ageBy("register_time_ms"),
    },
    why: (actor) =>
      actor.state === "DEAD" && [actor.end_time_ms, cause(actor.death_cause.reason, actor.death_cause.message)],
  },
  groups: {
    columns: {
      ...common("groups"),
      Strategy: (group) => words(group.strategy),
      Placed: (group) => `${group.bundles.filter((one) => one.committed).length} of ${group.bundles.length}`,
      Age: ageBy("create_time_ms"),
    },
  },
  tasks: {
    columns: taskColumns("tasks"),
    why: (task) => task.error && [task.end_time_ms, task.error],
  },
  task_events: {
    columns: taskColumns("task_events"),
    why: ({ events }) => {
      const failure = events.find((event) => event.state === "FAILED");
      return failure && [Math.floor(failure.time_ns / 1e6), failure.detail];
    },
  },
  workers: {
    columns: {
      Id: common("workers").Id,
      State: common("workers").State,
      Kind: (worker) => (worker.is_driver ? "driver" : "worker"),
      Node: (worker) => idLink("nodes", worker.node_id),
      Job: (worker) => idLink("jobs", worker.job_id),
      Process: (worker) => worker.pid && `${worker.pid}`,
      Age: ageBy("start_time_ms"),
    },
    why: (worker) => worker.state === "DEAD" && [worker.end_time_ms, cause(worker.exit_type, worker.exit_detail)],
  },
  namespaces: {
    columns: {
      Name: (space) => space.name || element("span", { class: "quiet" }, "(the default)"),
      Keys: (space) => number(space.keys),
      "Size of the keys": (space) => bytes(space.key_bytes),
      "Size of all records": (space) => bytes(space.bytes),
    },
  },
};

export function recordsTable(table, records, now) {
  const { columns, why } = TABLES[table];
  const names = Object.keys(columns);
  const rowsOf = (record) => {
    const [time, trouble] = why?.(record) || [];
    const note = record.explanation?.join(" ") ?? trouble;
    const cell = () =>
      element(
        "td",
        { class: "why", colspan: names.length },
        time && element("time", {}, clock(time, now)),
        withLinks(note),
      );
    return element(
      "tbody",
      { "data-key": `${record.id ?? record.task_id ?? record.name}` },
      element(
        "tr",
        {},
        names.map((name) => element("td", { "data-label": name }, columns[name](record, now))),
      ),
      note && element("tr", {}, cell()),
    );
  };
  const head = element(
    "thead",
    {},
    element(
      "tr",
      {},
      names.map((name) => element("th", {}, name)),
    ),
  );
  return element("table", { class: "records", "data-key": table }, head, records.map(rowsOf));
}

const counted = (label, count) => [
  `${label} `,
  count !== undefined && element("span", { class: "quiet" }, number(count)),
];
const totalOf = (states) => states?.reduce((sum, [, count]) => sum + count, 0);

export function showTabs({ states }) {
  const tab = (table) =>
    choice(elsewhere({ table }), table === view().table, counted(heading(table), totalOf(states[table])));
  show(byId("tables"), Object.keys(TABLES).map(tab));
  byId("filters").hidden = Boolean(view().id);
}

function showStates(states) {
  const shown = view();
  const owners = OWNERS.filter((owner) => shown[owner]);
  // The counts are of the whole table.
  const option = (name, count) =>
    choice(
      changed({ state: name, pages: "" }),
      name === (shown.state ?? ""),
      counted(words(name || "all"), owners.length ? undefined : count),
    );
  show(
    byId("states"),
    states && [option("", totalOf(states)), ...states.map(([name, count]) => option(name, count))],
    owners.map((owner) => element("span", { class: "owner" }, `of ${owner} `, idLink(`${owner}s`, shown[owner]))),
  );
}

export async function refreshListing(overview, signal) {
  const { at, table, state, search, job, node, worker, group } = view();
  if (!Object.hasOwn(TABLES, table)) throw new Error(`there is no table '${table}'`);
  showStates(overview.states[table]);
  const parameters = { at, table, state, search, job, node, worker, group, after: pageToken("pages") };
  const page = await askForPage(table === "namespaces" ? table : "records", parameters, signal);
  show(byId("content"), recordsTable(table, page.records, overview.time_ms), pager("pages", page));
}

let typing;
byId("search").oninput = ({ target }) => {
  clearTimeout(typing);
  // Back undoes the whole search, and not each letter.
  const go = () => location[view().search ? "replace" : "assign"](changed({ search: target.value, pages: "" }));
  typing = setTimeout(go, 150);
};

export function fillSearch() {
  const search = view().search ?? "";
  const isAhead = document.activeElement === byId("search") && search && byId("search").value.startsWith(search);
  if (!isAhead) byId("search").value = search;
}
