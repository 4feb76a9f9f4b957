// The page of one record: why it is as it is, what belongs to it, and all its fields.

import { byId, element, shape, show } from "./dom.js";
import { dateAndTime, duration, heading, line, number, state, words } from "./format.js";
import { copyButton, copyableLink, idLink, withLinks } from "./ids.js";
import { recordsTable } from "./listing.js";
import { amounts, resources } from "./resources.js";
import { ask } from "./server.js";
import { elsewhere, view } from "./view.js";

// The tables that can be narrowed to the records of one of these.
const BELONGINGS = {
  jobs: ["actors", "groups", "tasks", "task_events"],
  nodes: ["actors", "workers"],
  workers: ["actors"],
  groups: ["actors"],
};
// The page has these in other places.
const SHOWN_ABOVE = [
  "id",
  "task_id",
  "name",
  "state",
  "is_stored",
  "resources",
  "events",
  "death",
  "death_cause",
  "error",
];

const section = (title, ...content) => element("section", { "data-key": title }, element("h3", {}, title), ...content);

function valueOf(name, value) {
  if (Array.isArray(value)) return value.map((one) => element("div", { class: "item" }, valueOf(name, one)));
  if (name.endsWith("resources")) return amounts(value);
  if (name.startsWith("label") || name === "metadata")
    return Object.entries(value).map((pair) => element("div", {}, pair.join("=")));
  if (value instanceof Object) return fields(value);
  const kind = name.match(/(node|job|actor|worker|group|task)_id$/)?.[1];
  if (kind) return copyableLink(`${kind}s`, value);
  if (name.endsWith("time_ms")) return dateAndTime(value);
  return name.endsWith("_ms") ? duration(value) : `${value}`;
}

function fields(record, except = []) {
  const isSet = (value) => (value instanceof Object ? Object.keys(value).length : value && value !== "UNSPECIFIED");
  const field = ([name, value]) => [
    element("dt", { "data-key": name }, heading(name.replace(/_(id|ms)$/, ""))),
    element("dd", { "data-key": name }, valueOf(name, value)),
  ];
  const shown = Object.entries(record).filter(([name, value]) => isSet(value) && !except.includes(name));
  return element("dl", {}, shown.flatMap(field));
}

// The longest of `rows` fills the width.
function timings(rows, ...columns) {
  const longest = Math.max(1, ...rows.map((row) => row.waited_ms + row.ran_ms));
  const bar = ({ waited_ms: waited, ran_ms: ran }) =>
    shape(
      "svg",
      { class: "timing", viewBox: `0 0 ${longest} 1`, preserveAspectRatio: "none" },
      shape("rect", { class: "waited", width: waited, height: 1 }),
      shape("rect", { class: "ran", x: waited, width: ran, height: 1 }),
    );
  const cells = (row) => [
    ...columns.map((column) => column(row)),
    element("span", { class: "waiting" }, `waited ${duration(row.waited_ms)}`),
    element("span", { class: "ran" }, `ran ${duration(row.ran_ms)}`),
    bar(row),
  ];
  const rowOf = (row) =>
    element(
      "tr",
      {},
      cells(row).map((cell) => element("td", {}, cell)),
    );
  return element("table", {}, element("tbody", {}, rows.map(rowOf)));
}

function jobSummary(summary) {
  const task = (attempt) => [idLink("tasks", attempt.task_id), ` ${attempt.name}`];
  const counts = Object.entries(summary.states).map(([name, count]) => `${number(count)} ${words(name)}`);
  const retries = summary.attempts - summary.tasks;
  const dropped = summary.dropped_attempts;
  return [
    dropped &&
      line(
        "waiting",
        `The server has dropped the events of ${number(dropped)} attempts, which may include this job's.`,
      ),
    summary.tasks &&
      section(
        "Where the time went",
        line("", `Its tasks: ${counts.join(", ")}.`, retries && ` Retries: ${number(retries)}.`),
        timings(
          [{ ...summary, name: "All" }, ...summary.by_name],
          (total) => total.name,
          (total) => `${number(total.attempts)} ×`,
        ),
      ),
    summary.tasks && section("The slowest tasks", timings(summary.slowest, task)),
    summary.failed.length &&
      section(
        `Failed attempts: ${number(summary.failed_attempts)}`,
        summary.failed.map((attempt) => line("", task(attempt), " ", element("span", { class: "bad" }, attempt.error))),
      ),
  ];
}

export async function refreshRecord(overview, signal) {
  const { at, table, id } = view();
  const kind = table === "task_events" ? "task" : table.slice(0, -1);
  const belongings = BELONGINGS[table] ?? [];
  const [{ record, explanation, summary }, actors] = await Promise.all([
    ask("record", { at, table, id }, signal),
    belongings.length && ask("records", { at, table: "actors", [kind]: id }, signal),
  ]);
  const hasRecords = (other) => overview.states[other].some(([, count]) => count);
  const listing = (other) => element("a", { href: elsewhere({ table: other, [kind]: id }) }, `Its ${words(other)}`);
  const page = element(
    "article",
    { "data-key": `${table} ${id}` },
    element("h2", { class: "figure" }, `${heading(kind)} ${record.name ?? ""} `, state(record.state)),
    line("", element("span", { class: "id" }, id), copyButton(id)),
    element(
      "div",
      { id: "explanation" },
      explanation.map((text) => line("", withLinks(text))),
    ),
    element("div", { class: "choices" }, belongings.filter(hasRecords).map(listing)),
    summary && jobSummary(summary),
    record.resources && section("Resources", resources(record, Infinity)),
    actors?.records?.length &&
      section(actors.next ? "Its first actors" : "Actors", recordsTable("actors", actors.records, overview.time_ms)),
    section("Fields", fields(record, SHOWN_ABOVE)),
  );
  show(byId("content"), page);
}
