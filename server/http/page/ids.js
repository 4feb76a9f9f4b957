// Ids, cut short as far as they can still be told apart, and the button that copies one.

import { element } from "./dom.js";
import { elsewhere } from "./view.js";

const SHORTEST = "0x".length + 8;
const MOST_STARTS = 10000;

// The binary ids that the server has sent, by their start.
const alike = new Map();

export function noteIds(answer) {
  if (answer instanceof Object) return Object.values(answer).forEach(noteIds);
  if (typeof answer !== "string" || !/^0x[0-9a-f]+$/.test(answer)) return;
  if (alike.size > MOST_STARTS) alike.clear();
  const start = answer.slice(0, SHORTEST);
  alike.set(start, (alike.get(start) ?? new Set()).add(answer));
}

function shortened(id) {
  if (!id.startsWith("0x")) return id;
  let length = SHORTEST;
  for (const other of alike.get(id.slice(0, SHORTEST)) ?? []) {
    while (other !== id && length < id.length && other.startsWith(id.slice(0, length))) length += 2;
  }
  return length + 2 < id.length ? `${id.slice(0, length)}…` : id;
}

export const copyButton = (id) =>
  element("button", { class: "copy", "data-copy": id, title: "Copy the id", "aria-label": "Copy the id" });

// To the record's page.
export const idLink = (table, id) =>
  id && element("a", { class: "id", href: elsewhere({ table, id }), title: id }, shortened(id));

export const copyableLink = (table, id) => id && element("span", { class: "ids" }, idLink(table, id), copyButton(id));

// The server's sentences name records as in: node 'n1'.
export function withLinks(text) {
  const parts = text.split(/\b(node|actor|worker|group|job) '([^'\n…]+)(?<!\.\.\.)'/i);
  return parts.map((part, i) => {
    if (i % 3 === 0) return part;
    return i % 3 === 1 ? `${part} ` : idLink(`${parts[i - 1].toLowerCase()}s`, part);
  });
}

// navigator.clipboard is missing on a page that comes over plain HTTP.
addEventListener("click", ({ target }) => {
  if (!target.dataset?.copy) return;
  const put = (event) => {
    event.clipboardData.setData("text/plain", target.dataset.copy);
    event.preventDefault();
  };
  addEventListener("copy", put, { once: true });
  document.execCommand("copy");
  target.animate({ background: ["var(--good)", "transparent"] }, 600);
});
