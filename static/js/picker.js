// The model picker. The provider is asked for its models only once the picker is opened.
import { fetchJson, post } from "./requests.js";

const picker = () => document.querySelector("[data-picker]");
const part = (selector) => picker().querySelector(selector);
const defaultName = () => picker().dataset.defaultModel;
const say = (text) => (part("[role=status]").textContent = text);

let models = null;
let problem = "";

function option(model, index) {
  const label = model || (defaultName() ? `Default (${defaultName()})` : "Default model");
  const row = document.createElement("div");
  Object.assign(row, { id: `model-${index}`, className: "menu__item", textContent: label });
  row.setAttribute("role", "option");
  row.dataset.choice = model;
  if (model === picker().dataset.model) row.setAttribute("aria-current", "true");
  return row;
}

function highlight(row) {
  part("[aria-selected]")?.removeAttribute("aria-selected");
  part("input").setAttribute("aria-activedescendant", row?.id ?? "");
  row?.setAttribute("aria-selected", "true");
  row?.scrollIntoView({ block: "nearest" });
}

function draw() {
  const words = part("input").value.toLowerCase().split(/\s+/).filter(Boolean);
  const matching = (models ?? []).filter((name) => words.every((word) => name.toLowerCase().includes(word)));
  // A server with several models and none set has no default to go back to.
  const hasDefault = defaultName() || models?.length === 1;
  const rows = [...(hasDefault && !words.length ? [""] : []), ...matching].map(option);
  part("[role=listbox]").replaceChildren(...rows);
  highlight((!words.length && part("[aria-current]")) || rows[0]);
  say(problem || (!models ? "Asking the provider…" : rows.length ? "" : "No models found."));
}

async function open() {
  part("input").value = problem = "";
  if (!matchMedia("(pointer: coarse)").matches) part("input").focus();
  draw();
  const before = JSON.stringify([models, problem]);
  try {
    ({ models, problem } = await fetchJson(picker().dataset.modelsUrl));
  } catch (error) {
    problem = error.message;
  }
  if (JSON.stringify([models, problem]) !== before) draw();
}

function show(model) {
  picker().dataset.model = model;
  part("[data-picker-name]").textContent = model || defaultName() || "Default model";
}

async function choose(model) {
  const { chooseUrl } = picker().dataset;
  try {
    // A new chat has nowhere to keep it yet, so it goes along with the first message.
    if (chooseUrl) await post(chooseUrl, { model });
  } catch (error) {
    return say(error.message);
  }
  show(model);
  picker().open = false;
  part("summary").focus();
}

export const chosenModel = () => picker()?.dataset.model ?? "";

// These listen on the document because a first message replaces the header.
document.addEventListener("toggle", ({ target }) => target === picker() && target.open && open(), true);
document.addEventListener("input", ({ target }) => target.closest("[data-picker]") && draw());
document.addEventListener("chat:model", ({ detail }) => picker() && show(detail.model));

document.addEventListener("click", ({ target }) => {
  const row = target.closest("[data-picker] [data-choice]");
  if (row) choose(row.dataset.choice);
});

document.addEventListener("keydown", (event) => {
  const row = event.target.matches("[data-picker] input") && part("[aria-selected]");
  if (!row || event.isComposing) return;
  if (event.key === "ArrowDown") highlight(row.nextElementSibling ?? row);
  else if (event.key === "ArrowUp") highlight(row.previousElementSibling ?? row);
  else if (event.key === "Enter") choose(row.dataset.choice);
  else return;
  event.preventDefault();
});
