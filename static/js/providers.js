// htmx shows nothing when a request fails, and a test that says nothing looks like a broken button.
function explain(target, message) {
  const notice = Object.assign(document.createElement("p"), { className: "notice notice--error", textContent: message });
  target.replaceChildren(notice);
}

document.addEventListener("htmx:sendError", ({ detail }) =>
  explain(detail.target, "Longthread can’t be reached. Check your connection and try again."),
);
document.addEventListener("htmx:responseError", ({ detail }) =>
  explain(detail.target, `Longthread answered with error ${detail.xhr.status}. Reload the page and try again.`),
);
