// Asks the server.

import { noteIds } from "./ids.js";

const PAGE_SIZE = 25;
const LONGEST_PRESS_MS = 1000;

export class Refusal extends Error {}

// Rows must not move between the press of a button and its release.
let press = Promise.resolve();
addEventListener("pointerdown", () => {
  press = new Promise((resolve) => {
    addEventListener("pointerup", () => setTimeout(resolve), { once: true });
    setTimeout(resolve, LONGEST_PRESS_MS);
  });
});

// It throws if `signal` is aborted before it returns, so a late answer is never shown.
export async function ask(path, parameters, signal) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  const query = new URLSearchParams([...given, ["utc_offset", -60 * new Date().getTimezoneOffset()]]);
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const reply = await fetch(`page/${path}?${query}`, { headers, signal }).catch(() => {
    throw new Error("the server does not answer");
  });
  if (!reply.ok) throw new (reply.status === 401 ? Refusal : Error)(await reply.text());
  const answer = await reply.json();
  await press;
  signal?.throwIfAborted();
  noteIds(answer);
  return answer;
}

// The server searches only so far at a time.
export async function askForPage(path, parameters, signal) {
  const page = { records: [], next: parameters.after };
  do {
    const { records, next } = await ask(path, { ...parameters, after: page.next }, signal);
    page.records.push(...records);
    page.next = next;
  } while (page.next && page.records.length < PAGE_SIZE);
  return page;
}

export const answersWithin = (ms) =>
  fetch("healthz", { signal: AbortSignal.timeout(ms) }).then(
    (reply) => reply.ok,
    () => false,
  );
