// What is shown stands in the address, so that reloading, Back and a shared link keep it:
//   at                              an instant of the history, or else now
//   table, id                       a listing, or with `id` one record
//   state, search, pages            what the listing is narrowed to, and the pages that were turned
//   job, node, worker, group        whose records it has
//   feed, routine, feed_pages       the same for the timeline

import { element } from "./dom.js";

export function view() {
  return { table: "nodes", ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
}

function addressOf(parts) {
  return `#${new URLSearchParams(Object.entries(parts).filter(([, value]) => value))}`;
}

// The address of this view with some changes, and that of another view of the same instant.
export const changed = (changes) => addressOf({ ...view(), ...changes });
export const elsewhere = (parts) => addressOf({ at: view().at, ...parts });

// A page's token means nothing at another instant.
export const movedTo = (at) => changed({ at, pages: "", feed: "", feed_pages: "" });

// One of several links, of which one is the current.
export function choice(href, isCurrent, ...label) {
  return element("a", { href, "aria-current": isCurrent ? "true" : undefined }, ...label);
}

// The tokens of the pages after the first, up to the one that is shown.
const turned = (name) => view()[name]?.split(" ").map(decodeURIComponent) ?? [];

export const pageToken = (name) => turned(name).at(-1);

export function pager(name, { records, next }) {
  const tokens = turned(name);
  const link = (label, isPossible, to) => {
    const href = isPossible ? changed({ [name]: to.map(encodeURIComponent).join(" ") }) : undefined;
    return element("a", { href }, label);
  };
  return element(
    "div",
    { class: "toolbar", "data-key": "pager" },
    element("span", { class: "quiet" }, records.length || next ? `Page ${tokens.length + 1}` : "Nothing here"),
    element(
      "span",
      { class: "choices" },
      link("Previous", tokens.length, tokens.slice(0, -1)),
      link("Next", next, [...tokens, next]),
    ),
  );
}
