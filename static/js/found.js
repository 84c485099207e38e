// Marks a search's match in the turn that its result opens. The words go by the tab's storage,
// since addresses reach logs and the browser's history.
const KEPT = "found";
const BETWEEN_WORDS = "[^\\p{L}\\p{N}]*";

document.addEventListener("click", ({ target }) => {
  const match = target.closest("[data-match]")?.dataset.match;
  if (match) sessionStorage.setItem(KEPT, match);
});

function textNodes(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  return nodes;
}

// Markdown's own signs are in what was searched, but not in what is shown.
function pattern(words) {
  const each = words.map((one) => (one.match(/[\p{L}\p{N}\p{M}]+[+#]*/gu) ?? []).join(" "));
  const escaped = each.filter(Boolean).map((one) => one.replaceAll("+", "\\+").replaceAll(" ", BETWEEN_WORDS));
  return escaped.length ? new RegExp(escaped.sort((a, b) => b.length - a.length).join("|"), "giu") : null;
}

function mark(nodes, start, end) {
  let reached = 0;
  const parts = nodes.map((node) => ({ node, from: start - reached, to: end - (reached += node.length) + node.length }));
  return parts
    .filter(({ node, from, to }) => from < node.length && to > 0)
    .map(({ node, from, to }) => {
      const range = new Range();
      range.setStart(node, Math.max(from, 0));
      range.setEnd(node, Math.min(to, node.length));
      const element = document.createElement("mark");
      range.surroundContents(element);
      return element;
    });
}

// Returns the mark to scroll to, if the turn was opened from a search.
export function markFound(turn) {
  const { ordinal, start, words } = JSON.parse(sessionStorage.getItem(KEPT)) ?? { words: [] };
  sessionStorage.removeItem(KEPT);
  const message = turn.querySelectorAll(".turn__message")[ordinal]?.querySelector(".turn__said, .turn__reply");
  const sought = pattern(words);
  if (!message || !sought) return null;
  const distance = (match) => Math.abs(match.index - start);
  const [nearest] = [...message.textContent.matchAll(sought)].sort((a, b) => distance(a) - distance(b));
  return nearest && mark(textNodes(message), nearest.index, nearest.index + nearest[0].length)[0];
}
