// The sidebar's headings. They are made here because only the browser knows the reader's midnight.
const MONTH = new Intl.DateTimeFormat("en", { month: "long", year: "numeric" });
const RECENT = { Today: 0, Yesterday: 1, "Previous 7 days": 7, "Previous 30 days": 30 };

function makeHeading(name) {
  const item = document.createElement("li");
  item.className = "sidebar__label";
  item.dataset.group = name;
  item.appendChild(document.createElement("h2")).textContent = name;
  return item;
}

// Leaves alone the headings that are right, so that neither the scroll nor a reader's place moves.
export function group(list) {
  const now = new Date();
  const midnight = (daysAgo) => new Date(now.getFullYear(), now.getMonth(), now.getDate() - daysAgo);
  const starts = Object.entries(RECENT).map(([name, daysAgo]) => [name, midnight(daysAgo)]);
  const stale = new Set(list.querySelectorAll("[data-group]"));
  let previous;
  for (const row of list.querySelectorAll("[data-place]")) {
    const at = new Date(row.dataset.place.split("_")[1]);
    const name =
      "pinned" in row.dataset ? "Pinned" : (starts.find(([, start]) => at >= start)?.[0] ?? MONTH.format(at));
    if (name === previous) continue;
    previous = name;
    if (row.previousElementSibling?.dataset.group === name) stale.delete(row.previousElementSibling);
    else row.before(makeHeading(name));
  }
  for (const heading of stale) heading.remove();
}
