// Uploads an export in slices, which no server or proxy has to hold whole, and follows its import.

import { fetchDocument, post } from "./requests.js";

const POLL_MS = 1000;
const SLICE_TRIES = 6;

const root = document.querySelector("[data-transfer]");
const chooser = root.querySelector("[data-chooser]");
const refusal = root.querySelector("[data-refusal]");
const card = root.querySelector("[data-upload]");
const status = root.querySelector("[data-status]");
const token = chooser.elements.csrfmiddlewaretoken.value;
let timer;

const stateIn = (parent) => parent.querySelector("[data-state]")?.dataset.state;
const isActive = () => ["uploading", "running"].includes(stateIn(status));

async function sendSlice(url, body, signal) {
  for (let tries = 1; ; tries++) {
    const headers = { "X-CSRFToken": token, "Content-Type": "application/octet-stream" };
    const options = { method: "POST", body, headers, signal, redirect: "manual" };
    const response = await fetch(url, options).catch(() => null);
    signal.throwIfAborted();
    if (response?.ok) return;
    if (response && response.status < 500) {
      const answer = await response.json().catch(() => ({}));
      throw new Error(answer.error ?? `The upload was refused with error ${response.status}. Reload the page and try again.`);
    }
    if (tries === SLICE_TRIES) throw new Error("The upload broke off. Check your connection and try again.");
    await new Promise((resolve) => setTimeout(resolve, 500 * 2 ** tries));
  }
}

async function upload(file) {
  const { sliceUrl, cancelUrl, sliceBytes } = await post(chooser.action, { name: file.name, size: file.size });
  const cancelled = new AbortController();
  const finished = new AbortController();
  const untilFinished = { signal: finished.signal };
  const body = new URLSearchParams({ csrfmiddlewaretoken: token });
  const discard = () => fetch(cancelUrl, { method: "POST", body, keepalive: true }).catch(() => {});
  card.querySelector("button").addEventListener("click", () => cancelled.abort(), untilFinished);
  addEventListener("beforeunload", (event) => event.preventDefault(), untilFinished);
  addEventListener("pagehide", discard, untilFinished);

  card.querySelector("[data-name]").textContent = file.name;
  card.hidden = false;
  try {
    for (let offset = 0; offset < file.size; offset += sliceBytes) {
      card.querySelector("progress").value = offset / file.size;
      await sendSlice(`${sliceUrl}?offset=${offset}`, file.slice(offset, offset + sliceBytes), cancelled.signal);
    }
  } catch (error) {
    await discard();
    if (!cancelled.signal.aborted) throw error;
  } finally {
    finished.abort();
  }
}

function show(fresh) {
  const bar = status.querySelector("progress");
  if (bar && stateIn(fresh) === stateIn(status)) {
    // In place, so that Cancel stays under the pointer and keeps the focus.
    bar.value = fresh.querySelector("progress").value;
    status.querySelector("[data-headline]")?.replaceWith(fresh.querySelector("[data-headline]"));
    return;
  }
  status.replaceChildren(...fresh.children);
  const spoken = status.querySelectorAll("[data-state] :is(h3, .notice, [data-headline])");
  root.querySelector("[data-announcer]").textContent = [...spoken].map((part) => part.textContent).join(". ");
}

async function follow() {
  clearTimeout(timer);
  // A restart of the server is sat out.
  const fresh = await fetchDocument(root.dataset.statusUrl).catch(() => null);
  if (fresh) show(fresh.body);
  if (!fresh || isActive()) timer = setTimeout(follow, POLL_MS);
}

chooser.addEventListener("change", async () => {
  const [file] = chooser.elements.file.files;
  if (!file) return;
  clearTimeout(timer);
  refusal.hidden = true;
  try {
    await upload(file);
  } catch (error) {
    refusal.querySelector("p").textContent = error.message;
    refusal.hidden = false;
  }
  chooser.reset();
  status.replaceChildren();
  await follow();
  card.hidden = true;
});

if (isActive()) follow();
