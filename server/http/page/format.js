// Numbers, times and states, as people read them.

import { element } from "./dom.js";

export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });
export const words = (name) => name.toLowerCase().replaceAll("_", " ");
export const heading = (name) => name[0].toUpperCase() + words(name.slice(1));

function inUnits(value, units) {
  const [size, name] = units.findLast(([least]) => value >= least) ?? units[0];
  const scaled = value / size;
  return `${scaled < 10 ? Math.round(scaled * 10) / 10 : Math.round(scaled)}\u00a0${name}`;
}

export const bytes = (count) =>
  inUnits(count, [
    [1, "B"],
    [2 ** 10, "KiB"],
    [2 ** 20, "MiB"],
    [2 ** 30, "GiB"],
    [2 ** 40, "TiB"],
  ]);

export const duration = (ms) =>
  ms
    ? inUnits(ms, [
        [1e-3, "µs"],
        [1, "ms"],
        [1e3, "s"],
        [6e4, "min"],
        [36e5, "h"],
        [864e5, "d"],
      ])
    : "0\u00a0s";

export const age = (ms) => duration(Math.max(0, ms - (ms % 1000)));

// In the browser's time zone, and in a form that the time control takes. Swedish writes ISO 8601.
export const dateAndTime = (ms) => `${new Date(ms).toLocaleString("sv")}${new Date(ms).toISOString().slice(-5, -1)}`;

// Without the date if it is that of `now`.
export const clock = (ms, now) => dateAndTime(ms).replace(dateAndTime(now).slice(0, 11), "");

const TONES = {
  good: ["LEADER", "LEADS", "ALIVE", "RUNNING", "CREATED"],
  bad: ["DEAD", "FAILED", "NOT_ANSWERING"],
  quiet: ["FINISHED", "REMOVED", "CANCELLED", "ADDED", "CHANGED", "DELETED", "UNSPECIFIED"],
};

export function state(name) {
  const tone = Object.keys(TONES).find((key) => TONES[key].includes(name)) ?? "waiting";
  return element("span", { class: `state ${tone}` }, name.replaceAll("_", " "));
}

export const bar = (share) => element("progress", { value: Math.min(Math.max(share || 0, 0), 1) });
export const line = (classes, ...text) => element("p", { class: classes }, ...text);
