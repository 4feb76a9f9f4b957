// Makes elements and puts them on the page. Nothing parses text as HTML, so users' text stays text.

export const byId = (id) => document.getElementById(id);

function fill(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) made.setAttribute(name, value);
  }
  made.append(...children.flat().filter(Boolean));
  return made;
}

// Children may come in arrays, and those that are falsy are left out. See `show` for `data-key`.
export const element = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const shape = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(node, true);
}

function patch(old, draft) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== draft.data && !isSelected(old)) old.data = draft.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    // Whether a <details> is open is up to the reader.
    if (name !== "open" && !draft.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of draft.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  patchChildren(old, [...draft.childNodes]);
}

function byKey(nodes) {
  const counts = new Map();
  const keyOf = (node) => {
    const kind = `${node.nodeName} ${node.dataset?.key}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return `${counts.get(kind)} ${kind}`;
  };
  return new Map(nodes.map((node) => [keyOf(node), node]));
}

function patchChildren(parent, children) {
  const olds = byKey([...parent.childNodes]);
  const drafts = byKey(children);
  for (const [key, old] of olds) {
    if (!drafts.has(key)) old.remove();
  }
  let place = parent.firstChild;
  for (const [key, draft] of drafts) {
    const old = olds.get(key);
    if (old) patch(old, draft);
    if (old === place) place = place.nextSibling;
    else parent.insertBefore(old ?? draft, place);
  }
}

// Changes the parent's children in place, so that a click, the focus and a selection survive. An
// element with a `data-key` stays the same element wherever it moves. Listeners are not carried over.
export function show(parent, ...children) {
  patchChildren(parent, [...element("div", {}, ...children).childNodes]);
}
