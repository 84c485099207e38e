// Plays the scripted demo. The server holds its place, and this only sets the pace.
import { fetchDocument, post } from "./requests.js";

const TURN_MS = 480;
const LINGER_MS = 2200;
const HELD_MS = 250;

const stage = document.querySelector("[data-demo]");
const find = (selector) => stage.querySelector(selector);
const progress = () => find("#demo-progress").dataset;
const isFinished = () => "finished" in progress();
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const isWide = matchMedia("(width > 75rem)").matches;
const playingKey = `demo-playing:${location.pathname}`;

let playing = false;
// One step is owed. It may take several requests, while a summary or a reply is waited for.
let stepping = false;
let running = false;
let drawing = Promise.resolve();
let lingeredOn = "";

function draw(fresh) {
  const focused = document.activeElement;
  for (const part of fresh.querySelectorAll("[data-part]")) {
    const old = document.getElementById(part.id);
    part.querySelector("details")?.toggleAttribute("open", old.querySelector("details").open);
    if (part.isEqualNode(old)) continue;
    old.replaceWith(part);
    if (old.contains(focused)) part.querySelector(focused.id ? `#${focused.id}` : "summary")?.focus();
  }
  if (!isFinished()) return;
  if (find("[data-controls]").contains(focused)) find("[data-caption]").focus();
  find("[data-controls]").hidden = true;
  setPlaying(false);
}

// In order, so that a slow answer never draws over a newer one.
function redraw() {
  drawing = drawing.catch(() => {}).then(async () => draw(await fetchDocument(stage.dataset.stageUrl)));
  return drawing;
}

function showError(message) {
  find("[data-error] p").textContent = message;
  find("[data-error]").hidden = !message;
}

function setPlaying(wanted) {
  playing = wanted;
  sessionStorage.setItem(playingKey, wanted);
  find("[data-while=playing]").hidden = !wanted;
  find("[data-while=paused]").hidden = wanted;
  // A screen reader gets the captions, and not two replies a second.
  document.querySelector("[data-announcer]").ariaLive = wanted ? "off" : "polite";
  if (wanted) run();
}

// Gives time to read a caption that matters, once.
async function linger() {
  const caption = find("#demo-caption").textContent;
  if (!playing || !("lingers" in progress()) || caption === lingeredOn) return;
  lingeredOn = caption;
  await sleep(LINGER_MS);
}

async function run() {
  if (running) return;
  running = true;
  try {
    while ((playing || stepping) && !isFinished()) {
      const pace = sleep(playing ? TURN_MS : 0);
      const { played } = progress();
      await post(stage.dataset.stepUrl, { played });
      await redraw();
      showError("");
      if (progress().played === played) await sleep(HELD_MS);
      else {
        stepping = false;
        await Promise.all([pace, linger()]);
      }
    }
  } catch (error) {
    stepping = false;
    setPlaying(false);
    showError(error.message);
  }
  running = false;
}

function fold(folded) {
  find("[data-fold]").ariaExpanded = !folded;
}

async function ask(button) {
  if (!isWide) fold(true);
  const { sendUrl } = document.getElementById("conversation").dataset;
  try {
    await post(sendUrl, { key: button.dataset.question, message: button.textContent });
    showError("");
    document.querySelector("[data-latest]").click();
  } catch (error) {
    showError(error.message);
  }
}

stage.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.matches("[data-play]")) setPlaying(!playing);
  if (button?.matches("[data-fold]")) fold(button.ariaExpanded === "true");
  if (button?.matches("[data-question]")) ask(button);
  if (button?.matches("[data-step]")) {
    setPlaying(false);
    stepping = true;
    run();
  }
});

document.getElementById("message").addEventListener("input", () => setPlaying(false));

// Another tab may be playing, and the worker goes on while this one is paused.
function catchUp() {
  if (!running) redraw().catch(() => {});
}
for (const kind of ["changed", "connected"]) document.addEventListener(`chat:${kind}`, catchUp);
setInterval(() => {
  if (!document.hidden && ("unsettled" in progress() || !isFinished())) catchUp();
}, 1500);

if (!isFinished()) {
  const remembered = sessionStorage.getItem(playingKey);
  setPlaying(remembered ? remembered === "true" : progress().played === "0");
  // On a narrow screen the panel would cover the demo.
  if (isWide) addEventListener("load", () => document.dispatchEvent(new Event("panel:open")));
}
