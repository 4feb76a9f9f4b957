// Asks the server each second, and shows its health, its charts and its changes.

import { refreshRecords } from "./records.js";
import { Refusal, age, ask, bar, byId, bytes, duration, element, id, number, show, state, words } from "./shared.js";

const POINTS = 60;
const FEED_LENGTH = 100;

const main = document.querySelector("main");
const samples = [];
let previous;
let feedPosition = 0;
let isPaused = false;

const line = (className, text) => element("p", { className }, text);

function showCard(name, title, figure, ...rest) {
  show(byId(name), element("h2", {}, title), figure, ...rest);
}

function showStatus({ status, time_ms: now }) {
  const { storage, checkpoints, standbys } = status;
  show(byId("role"), state(status.role));
  const peers = status.role === "LEADER" ? `standbys: ${standbys.length}` : `leader: ${status.leader || "none"}`;
  byId("about").textContent =
    `${peers} · revision ${status.revision} · up ${age(now - status.start_time_ms)} · version ${status.version}`;
  const notes = [line("quiet", storage.location), line("bad", storage.problem)];
  if (checkpoints) {
    notes.push(line("quiet", checkpoints.last ? `checkpoint ${age(checkpoints.age_ms)} ago` : "no checkpoint yet"));
    notes.push(line("bad", checkpoints.problem));
  }
  const health = storage.healthy ? line("figure good", "Healthy") : line("figure bad", "In trouble");
  showCard("storage", "Storage", health, ...notes);
  const keys = status.tables.find((table) => table.name === "keys").rows;
  showCard(
    "data",
    "Data",
    line("figure", `${bytes(status.memory_used)} of ${bytes(status.memory_quota)}`),
    bar(status.memory_used / status.memory_quota),
    line("quiet", `${number(keys)} keys · ${number(status.subscriber_count)} subscribers`),
  );
}

// Bucket i counts the calls that took up to 2^i µs.
function quantileMs(buckets, share) {
  let left = share * buckets.reduce((sum, count) => sum + count);
  if (left === 0) return 0;
  const i = buckets.findIndex((count) => (left -= count) <= 0);
  return 2 ** (i + left / buckets[i]) / 1000;
}

function chart(...names) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = make("svg");
  svg.setAttribute("viewBox", `0 -2 ${POINTS - 1} 104`);
  svg.setAttribute("preserveAspectRatio", "none");
  const top = Math.max(...samples.map((sample) => sample[names[0]])) || 1;
  for (const name of names) {
    const point = (sample, i) => `${POINTS - samples.length + i},${100 - (100 * sample[name]) / top}`;
    svg.appendChild(make("polyline")).setAttribute("points", samples.map(point).join(" "));
  }
  return svg;
}

function showCharts(overview) {
  if (previous?.status.start_time_ms === overview.status.start_time_ms && overview.time_ms > previous.time_ms) {
    const calls = overview.calls_by_latency.map((count, i) => count - previous.calls_by_latency[i]);
    const rate = (1000 * calls.reduce((sum, count) => sum + count)) / (overview.time_ms - previous.time_ms);
    samples.push({ rate, median: quantileMs(calls, 0.5), tail: quantileMs(calls, 0.99) });
    if (samples.length > POINTS) samples.shift();
  }
  previous = overview;
  const { rate = 0, median, tail } = samples.at(-1) ?? {};
  showCard("throughput", "Calls a second", line("figure", number(Math.round(rate))), chart("rate"));
  const latency = rate ? `${duration(median)} · ${duration(tail)}` : "No calls";
  showCard("latency", "Latency: median · 99%", line("figure", latency), chart("tail", "median"));
}

async function refreshFeed() {
  if (isPaused) return;
  const { changes, skipped, next } = await ask("changes", { from: feedPosition });
  feedPosition = next;
  const feed = byId("feed");
  if (skipped) feed.prepend(element("li", { className: "quiet" }, `${number(skipped)} more`));
  for (const change of changes) {
    const table = element("span", { className: "quiet" }, words(change.table));
    const what = element("span", {}, table, " ", id(change.id), " ", change.name ?? "");
    feed.prepend(element("li", { title: `revision ${change.revision}` }, what, state(change.state)));
  }
  while (feed.children.length > FEED_LENGTH) feed.lastChild.remove();
}

function showTrouble(text) {
  byId("trouble").textContent = text;
  byId("trouble").hidden = !text;
  main.classList.toggle("stale", Boolean(text));
}

async function refresh() {
  try {
    if (!document.hidden) {
      const overview = await ask("overview");
      if (previous?.status.start_time_ms !== overview.status.start_time_ms) feedPosition = 0;
      showStatus(overview);
      showCharts(overview);
      main.hidden = false;
      await Promise.all([refreshRecords(overview), refreshFeed()]);
      showTrouble("");
    }
  } catch (error) {
    if (error instanceof Refusal && error.message.includes("token")) return askForToken(error);
    showTrouble(`Out of date: ${error.message}`);
  }
  setTimeout(refresh, 1000);
}

function askForToken(refusal) {
  showTrouble(sessionStorage.getItem("token") ? `Refused: ${refusal.message}` : "");
  sessionStorage.removeItem("token");
  main.hidden = true;
  byId("login").hidden = false;
  byId("token").focus();
}

byId("login").onsubmit = (event) => {
  event.preventDefault();
  // A header cannot hold other characters, and so neither can a token.
  sessionStorage.setItem("token", byId("token").value.trim().replace(/[^ -~]/g, "?"));
  byId("login").reset();
  byId("login").hidden = true;
  refresh();
};
byId("pause").onclick = ({ target }) => {
  isPaused = !isPaused;
  target.textContent = isPaused ? "Resume" : "Pause";
};
refresh();
