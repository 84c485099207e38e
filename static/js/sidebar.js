// The sidebar follows the open chat's news, and is grouped again whenever rows or the date change.
import "./sidebar_actions.js";
import { currentChat, refresh, regroup, rowOf, showTitle } from "./sidebar_rows.js";

for (const kind of ["connected", "filed"]) {
  // The thread reports a lost server or a deleted chat, and reconnecting asks again.
  document.addEventListener(`chat:${kind}`, () => refresh(currentChat()).catch(() => {}));
}

document.addEventListener("chat:title", ({ detail }) => {
  showTitle(currentChat(), detail.title || "Untitled chat");
  // A chat with nothing left in it is in no list.
  if (!detail.title || !rowOf(currentChat())) refresh(currentChat()).catch(() => {});
});

const sidebar = document.getElementById("sidebar");
// A first message replaces the list, and htmx adds pages to it.
new MutationObserver(regroup).observe(sidebar, { childList: true });
sidebar.addEventListener("htmx:load", regroup);
document.addEventListener("visibilitychange", regroup);
regroup();
