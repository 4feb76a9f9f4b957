// The header, and the cards with the live server's health and charts.

import { byId, element, shape, show } from "./dom.js";
import { age, bar, bytes, dateAndTime, duration, line, number, state } from "./format.js";

const POINTS = 60;

const samples = [];
let previous;

function showCard(name, title, ...rest) {
  show(byId(name), element("h2", {}, title), ...rest);
}

function showStorage({ storage, checkpoints, history }) {
  showCard(
    "storage",
    "Storage",
    storage.healthy ? line("figure good", "Healthy") : line("figure bad", "In trouble"),
    line("quiet", storage.location),
    checkpoints && line("quiet", checkpoints.last ? `checkpoint ${age(checkpoints.age_ms)} ago` : "no checkpoint yet"),
    [storage, checkpoints, history].map((part) => part?.problem && line("bad", part.problem)),
  );
}

function showData(status) {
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
  const top = Math.max(...samples.map((sample) => sample[names[0]])) || 1;
  const points = (name) =>
    samples.map((sample, i) => `${POINTS - samples.length + i},${100 - (100 * sample[name]) / top}`).join(" ");
  return shape(
    "svg",
    { class: "chart", viewBox: `0 -2 ${POINTS - 1} 104`, preserveAspectRatio: "none" },
    names.map((name) => shape("polyline", { points: points(name) })),
  );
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

export function showHealth(overview) {
  const { status, time_ms: now } = overview;
  show(byId("role"), state(status.role));
  byId("health").hidden = status.role === "HISTORY";
  if (status.role === "HISTORY") return show(byId("about"), `as of ${dateAndTime(now)} · revision ${status.revision}`);
  const peers = status.role === "LEADER" ? `standbys: ${status.standbys.length}` : `leader: ${status.leader || "none"}`;
  show(
    byId("about"),
    `${peers} · revision ${status.revision} · up ${age(now - status.start_time_ms)} · version ${status.version}`,
  );
  showStorage(status);
  showData(status);
  showCharts(overview);
}

export function showSilence() {
  show(byId("role"), state("NOT_ANSWERING"));
  showCard("storage", "Storage", line("figure quiet", "Unknown"));
}
