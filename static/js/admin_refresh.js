// Keeps each [data-refresh] part of an admin page current, unless the reader is using it.
const EVERY_MILLISECONDS = 3000;

const inUse = (part) => part.querySelector(":focus-visible, details[open]");

async function refresh() {
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-refresh]")) {
    const successor = fresh.getElementById(part.id);
    if (successor && !inUse(part) && successor.textContent !== part.textContent) {
      part.replaceWith(successor);
    }
  }
}

async function keepRefreshing() {
  // A server that is restarting is simply asked again.
  if (!document.hidden) await refresh().catch(() => {});
  setTimeout(keepRefreshing, EVERY_MILLISECONDS);
}

if (document.querySelector("[data-refresh]")) setTimeout(keepRefreshing, EVERY_MILLISECONDS);
