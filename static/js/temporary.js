// A temporary chat is erased soon after a tab leaves it, unless one says that it is still there.
import { post } from "./requests.js";

function report(fields) {
  const url = document.getElementById("conversation").dataset.presenceUrl;
  if (url) post(url, fields, { keepalive: true }).catch(() => {});
}

addEventListener("pagehide", () => report({ leaving: "" }));
for (const kind of ["connected", "left"]) document.addEventListener(`chat:${kind}`, () => report({}));
