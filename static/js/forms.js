// For every page: forms outlast a sign-in in another tab, and a failed htmx request says so.
import { csrfToken, UNREACHABLE } from "./requests.js";

document.addEventListener(
  "submit",
  ({ target }) => {
    const field = target.querySelector("[name=csrfmiddlewaretoken]");
    if (field) field.value = csrfToken();
  },
  { capture: true },
);

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRFToken"] = csrfToken();
  delete detail.parameters.csrfmiddlewaretoken;
});

function complain({ target }, reason) {
  // What asks again by itself needs no word.
  if (target.matches("[hx-trigger*=every]")) return;
  if (target.dataset.ifFailed) target.querySelector("button").textContent = target.dataset.ifFailed;
  const line = Object.assign(document.createElement("p"), { className: "toast toast--error", textContent: reason });
  document.getElementById("toasts").replaceChildren(line);
}

document.addEventListener("htmx:sendError", (event) => complain(event, UNREACHABLE));
document.addEventListener("htmx:responseError", (event) => {
  complain(event, `The server answered with error ${event.detail.xhr.status}. Try again.`);
});
