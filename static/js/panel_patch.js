// Brings a part of the page up to date in place, so that focus, scroll and typing are undisturbed.

// Elements pair up by id, and those without one by their order among their kind.
const kindOf = (node) => (node.id ? `#${node.id}` : node.nodeName);

export function holdsTyping(node) {
  const fields = [...(node.querySelectorAll?.("textarea") ?? [])];
  return fields.some((field) => field.value !== field.defaultValue);
}

// What was remembered may have been erased, so it goes even where the person's own words stay.
export function discard(node) {
  if (!holdsTyping(node)) return node.remove();
  for (const part of node.querySelectorAll("[data-remembered]")) part.remove();
}

function update(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  if (node.matches("[data-error]")) return;
  // The words of an open editor are the person's, even before the first keystroke.
  if (node.matches("details[open] textarea")) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || name === "aria-busy" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  patch(node, fresh);
}

// Give `parent` the children of `fresh`. What holds unsaved words stays until it is dealt with.
export function patch(parent, fresh) {
  const unpaired = new Set(parent.childNodes);
  const byKind = Map.groupBy(unpaired, kindOf);
  const pairs = [...fresh.childNodes].map((node) => [byKind.get(kindOf(node))?.shift(), node]);
  for (const [old] of pairs) unpaired.delete(old);
  for (const old of unpaired) discard(old);

  // Moving an element would blur it, so only text and new nodes are put in place around the rest.
  let previous = null;
  for (const [old, node] of pairs) {
    const inOrder =
      old?.nodeType === Node.ELEMENT_NODE &&
      (!previous || previous.compareDocumentPosition(old) & Node.DOCUMENT_POSITION_FOLLOWING);
    const next = previous ? previous.nextSibling : parent.firstChild;
    if (old) update(old, node);
    if (!inOrder && next !== (old ?? node)) parent.insertBefore(old ?? node, next);
    previous = old ?? node;
  }
}
