// What has happened: the server's latest changes, or the history's events around an instant.

import { byId, element, show } from "./dom.js";
import { clock, line, state, words } from "./format.js";
import { idLink, withLinks } from "./ids.js";
import { askForPage } from "./server.js";
import { changed, choice, movedTo, pageToken, pager, view } from "./view.js";

const TABLE_OF = {
  NODE: "nodes",
  JOB: "jobs",
  WORKER: "workers",
  ACTOR: "actors",
  GROUP: "groups",
  TASK: "tasks",
  ATTEMPT: "task_events",
};
// Reading the history costs the server more than its other answers do.
const HISTORY_EVERY_MS = 10000;

let isPaused = false;
let loaded = {};

function item(event, { status, time_ms: now }) {
  const table = TABLE_OF[event.kind];
  const time = element("time", {}, clock(event.time_ms, now));
  const href = movedTo(new Date(event.time_ms).toISOString());
  const key = event.kind === "KEY" && event.namespace ? `${event.namespace}/${event.id}` : event.id;
  const writer = event.identity || (event.client !== "gcsd" && (event.client || event.client_address));
  return element(
    "li",
    { class: event.kind === "GAP" ? "gap" : undefined, "data-key": `${event.time_ms} ${event.revision} ${event.id}` },
    element(
      "div",
      { class: "toolbar" },
      status.history ? element("a", { href, title: "Show the records of this instant" }, time) : time,
      state(event.change || event.kind),
    ),
    line(
      "",
      event.change && element("span", { class: "quiet" }, `${event.kind === "ATTEMPT" ? "task" : words(event.kind)} `),
      table ? idLink(table, event.id) : key,
      event.name && ` ${event.name}`,
      event.kind === "KEY" && writer && element("span", { class: "quiet" }, ` by ${writer}`),
    ),
    event.detail && line("detail quiet", withLinks(event.detail)),
  );
}

// The first is the default.
function feedsOf({ status }) {
  if (view().at) return { after: "What followed", before: "What came before" };
  if (status.role === "HISTORY") return { before: "Newest first", after: "Oldest first" };
  return { latest: "Latest changes", ...(status.history && { before: "History" }) };
}

export async function refreshTimeline(overview, signal) {
  const { at, table, id, routine, feed: chosen } = view();
  const feeds = feedsOf(overview);
  const feed = Object.hasOwn(feeds, chosen) ? chosen : Object.keys(feeds)[0];
  const isSame = loaded.address === location.hash;
  if (isSame && (isPaused || (feed !== "latest" && Date.now() - loaded.at < HISTORY_EVERY_MS))) return;
  const option = (changes, isCurrent, label) => choice(changed({ ...changes, feed_pages: "" }), isCurrent, label);
  show(
    byId("feeds"),
    Object.entries(feeds).map(([name, label]) => option({ feed: name }, name === feed, label)),
    option({ routine: routine ? "" : "shown" }, routine, "With the routine"),
  );
  byId("pause").hidden = feed !== "latest";
  const parameters = {
    [table === "jobs" ? "job" : "about"]: id,
    [feed === "after" ? "since" : "until"]: at,
    forward: feed === "after",
    all: routine,
    after: pageToken("feed_pages"),
  };
  const page = await askForPage(feed === "latest" ? "changes" : "timeline", parameters, signal);
  loaded = { address: location.hash, at: Date.now() };
  show(
    byId("feed"),
    page.records.map((event) => item(event, overview)),
  );
  if (!isSame) byId("feed").scrollTop = 0;
  show(byId("feed-pages"), (feed !== "latest" || !page.records.length) && pager("feed_pages", page));
}

addEventListener("hashchange", () => (loaded = {}));
byId("pause").onclick = ({ target }) => {
  isPaused = !isPaused;
  target.textContent = isPaused ? "Resume" : "Pause";
};
