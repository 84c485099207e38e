// Uploads an export in slices, which no server or proxy has to hold whole, and follows its import.

import { Gone, fetchDocument, post } from "./requests.js";

const POLL_MS = 1000;
const SLICE_TRIES = 3;

const root = document.querySelector("[data-transfer]");
const chooser = root.querySelector("[data-chooser]");
const refusal = root.querySelector("[data-refusal]");
const card = root.querySelector("[data-upload]");
const status = root.querySelector("[data-status]");
let timer;
// The file that is being sent, or whose upload has broken off and can go on from `offset`.
let upload = null;
let isSending = false;
let retry = null;

const stateIn = (parent) => parent.querySelector("[data-state]")?.dataset.state;
const isActive = () => ["uploading", "running"].includes(stateIn(status));

function complain(message, tryAgain = null) {
  retry = tryAgain;
  refusal.querySelector("p").textContent = message;
  refusal.querySelector("button").hidden = !retry;
  refusal.hidden = false;
}

function clearComplaint() {
  retry = null;
  refusal.hidden = true;
}

async function sendSlice(url, body, signal) {
  for (let tries = 1; ; tries++) {
    try {
      return await post(url, body, { signal });
    } catch (error) {
      if (signal.aborted || error instanceof Gone || error.status < 500 || tries === SLICE_TRIES) throw error;
    }
    await new Promise((resolve) => setTimeout(resolve, 500 * 2 ** tries));
  }
}

async function sendRest(signal) {
  const { file, restore } = upload;
  upload.job ??= await post(chooser.action, { name: file.name, size: file.size, restore_deleted: restore });
  const { sliceUrl, sliceBytes } = upload.job;
  for (; upload.offset < file.size; upload.offset += sliceBytes) {
    card.querySelector("progress").value = upload.offset / file.size;
    const slice = file.slice(upload.offset, upload.offset + sliceBytes, "application/octet-stream");
    await sendSlice(`${sliceUrl}?offset=${upload.offset}`, slice, signal);
  }
}

async function discard() {
  const job = upload?.job;
  upload = null;
  if (job) await post(job.cancelUrl, {}, { keepalive: true }).catch(() => {});
}

// Sends `chosen`, or goes on with the upload that broke off.
async function send(chosen) {
  isSending = true;
  clearTimeout(timer);
  clearComplaint();
  const cancelled = new AbortController();
  card.querySelector("button").onclick = () => cancelled.abort();
  card.querySelector("[data-name]").textContent = chosen.file.name;
  card.querySelector("progress").value = 0;
  card.hidden = false;
  if (chosen !== upload) await discard();
  upload = chosen;
  try {
    await sendRest(cancelled.signal);
    upload = null;
  } catch (error) {
    if (cancelled.signal.aborted) {
      await discard();
    } else if ([400, 404].includes(error.status)) {
      // The server has nothing to go on from.
      upload = null;
      const reason = error.status === 404 ? "The upload was cancelled, perhaps in another tab." : error.message;
      complain(reason, () => send({ ...chosen, job: null, offset: 0 }));
    } else {
      complain(error.message, () => send(chosen));
    }
  }
  status.replaceChildren();
  if (!upload) await follow();
  card.hidden = true;
  isSending = false;
}

async function submit(url) {
  try {
    await post(url);
  } catch (error) {
    // If the import has gone, the page need only catch up.
    if (error.status !== 404) return complain(error.message, () => submit(url));
  }
  location.reload();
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
  try {
    show((await fetchDocument(root.dataset.statusUrl)).body);
    if (retry === follow) clearComplaint();
    if (!isActive()) return;
  } catch (error) {
    // It goes on asking, so that a restart of the server is sat out.
    if (refusal.hidden) complain(error.message, follow);
  }
  clearTimeout(timer);
  timer = setTimeout(follow, POLL_MS);
}

chooser.addEventListener("change", ({ target }) => {
  const [file] = target.files ?? [];
  if (!file) return;
  const restore = chooser.elements.restore_deleted.checked;
  chooser.reset();
  if (isSending) complain(`${file.name} was not sent, as another file is on its way. Choose it again when that has been imported.`);
  else send({ file, restore, job: null, offset: 0 });
});

refusal.querySelector("button").addEventListener("click", () => retry?.());

status.addEventListener("submit", (event) => {
  event.preventDefault();
  submit(event.submitter?.getAttribute("formaction") ?? event.target.action);
});

// A file that is dropped while the chooser is hidden would take the page's place, and end the upload.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => isSending && event.preventDefault());
}
addEventListener("beforeunload", (event) => isSending && upload && event.preventDefault());
addEventListener("pagehide", discard);

if (isActive()) follow();
