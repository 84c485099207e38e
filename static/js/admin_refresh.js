// Keeps each [data-refresh] part of an admin page current, unless the reader is using it.
const EVERY_MILLISECONDS = 3000;

const inUse = (part) => part.querySelector(":focus-visible, details[open], input:checked");

// Django's own script holds on to a list's rows, so this one is kept current by a reload.
const LIST = ".model-failure #changelist-form";

async function refresh() {
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const [list, freshList] = [document, fresh].map((page) => page.querySelector(LIST));
  const rows = (form) => form.querySelector("tbody")?.textContent;
  if (list && freshList && rows(list) !== rows(freshList) && !inUse(list)) location.reload();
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

if (document.querySelector(`[data-refresh], ${LIST}`)) setTimeout(keepRefreshing, EVERY_MILLISECONDS);
