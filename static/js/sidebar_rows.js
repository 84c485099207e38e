// Keeps a chat's row, and the header if it is the open one, as the server has them.
// A chat is known by its address, which each of those carries in [data-chat].
import { fetchDocument } from "./requests.js";
import { group } from "./sidebar_groups.js";

// Looked up each time, since a first message replaces both.
const list = () => document.getElementById("loose-chats");
const header = () => document.getElementById("chat-header");
const latestRequests = new Map();

export const currentChat = () => header().dataset.chat;
export const rowOf = (chat) => document.querySelector(`#chats [data-chat="${chat}"]`);
export const titleIn = (element) => element.querySelector("[data-chat-title]").textContent;
export const regroup = () => group(list());

export function copyState(from, to) {
  for (const name of ["data-pinned", "data-archived"]) to.toggleAttribute(name, from.hasAttribute(name));
}

export function showTitle(chat, title) {
  for (const label of document.querySelectorAll(`[data-chat="${chat}"] [data-chat-title]`)) {
    label.textContent = title;
  }
  if (chat === currentChat()) document.title = `${title} · Longthread`;
  // An answer on its way may hold the title from before.
  if (latestRequests.has(chat)) refresh(chat).catch(() => {});
}

export async function refresh(chat) {
  const request = fetchDocument(`${chat}row/`);
  latestRequests.set(chat, request);
  const fresh = (await request).querySelector("[data-chat]");
  if (latestRequests.get(chat) !== request) return;
  latestRequests.delete(chat);
  showTitle(chat, titleIn(fresh));
  if (chat === currentChat()) {
    copyState(fresh, header());
    fresh.querySelector("a").ariaCurrent = "page";
  }
  const row = rowOf(chat) ?? fresh;
  row.dataset.place = fresh.dataset.place;
  copyState(fresh, row);
  if ("unlisted" in fresh.dataset) remove(row);
  else put(row, document.getElementById(fresh.dataset.list) ?? list());
}

export function remove(row) {
  if (row?.contains(document.activeElement)) {
    const rows = [...list().querySelectorAll("[data-chat]")];
    const neighbor = rows[rows.indexOf(row) + 1] ?? rows.at(-2);
    (neighbor?.querySelector("a") ?? document.querySelector("[data-new-chat]")).focus();
  }
  row?.remove();
  regroup();
}

function put(row, home) {
  const { place } = row.dataset;
  const more = home.querySelector("[data-more]");
  // A row that belongs on a page not yet loaded will come with that page.
  if ("archived" in row.dataset || (more && place < more.dataset.more)) return remove(row);
  const rows = [...home.querySelectorAll("[data-place]")];
  const next = rows.find((other) => other.dataset.place < place);
  if (!rows.includes(row) || rows[rows.indexOf(row) + 1] !== next) {
    const focused = row.contains(document.activeElement) && document.activeElement;
    home.insertBefore(row, next ?? more);
    if (focused) focused.focus();
  }
  regroup();
}
