// The message box. Text leaves it on Enter, and returns to it if the server doesn't take it.
import { chosenModel } from "./picker.js";
import { post } from "./requests.js";
import { keepUnsent, readUnsent } from "./unsent.js";

const COMPOSING_KEY_CODE = 229;

// Not randomUUID, which browsers offer only on HTTPS and localhost.
const newKey = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(16)).join("-");

const UNCONFIRMED = "unconfirmed";

// Enough to know a text again, without keeping a copy that signing out would miss.
const digest = (text) => `${text.length}:${[...text].reduce((sum, one) => (sum * 31 + one.codePointAt(0)) | 0, 0)}`;

const joined = (texts) => texts.filter(Boolean).join("\n\n");

export class Composer {
  #form;
  #box;
  #stopButton;
  #stopUrl;
  #afterSending;
  #refusal = document.querySelector("[data-refusal]");
  #sending = Promise.resolve();
  // Out of the box but not acknowledged yet, so still part of the stored draft.
  #underway = [];
  // A message whose answer was lost may have arrived, so it keeps its key when sent again.
  #unconfirmed = null;

  constructor(form, afterSending) {
    this.#form = form;
    this.#box = form.elements.message;
    this.#stopButton = form.querySelector("[data-stop]");
    this.#afterSending = afterSending;
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit();
    });
    this.#box.addEventListener("keydown", (event) => {
      // Safari ends a composition before its Enter arrives, and says so only by the key code.
      const composing = event.isComposing || event.keyCode === COMPOSING_KEY_CODE;
      if (event.key !== "Enter" || event.shiftKey || composing) return;
      event.preventDefault();
      form.requestSubmit();
    });
    this.#box.addEventListener("input", () => this.#changed());
    this.#stopButton.addEventListener("click", () => this.act(() => post(this.#stopUrl)));
    this.#write(this.#box.value || readUnsent());
    const [key, known] = sessionStorage.getItem(UNCONFIRMED)?.split(" ") ?? [];
    if (known === digest(this.#box.value)) this.#unconfirmed = { key, message: this.#box.value };
    this.#focus();
  }

  sendTo(url) {
    this.#form.action = url;
    this.#keepDraft();
  }

  offerStop(url) {
    this.#stopUrl = url;
    this.#stopButton.hidden = !url;
  }

  suggest(text) {
    this.#write(text);
    this.#box.focus();
  }

  takeBack(message) {
    this.#write(joined([message, this.#box.value]));
  }

  // Sends words that were never in the box. The same key sends them once.
  say(key, message) {
    this.act(async () => this.#afterSending((await post(this.#form.action, { key, message })).url));
  }

  // A message that seemed lost, and is now on the page, has no business in the box.
  confirmArrivals(thread) {
    const { key, message } = this.#unconfirmed ?? {};
    if (!key || !thread.querySelector(`[data-key="${key}"]`)) return;
    this.#unconfirmed = null;
    sessionStorage.removeItem(UNCONFIRMED);
    if (this.#box.value.startsWith(message)) this.#write(this.#box.value.slice(message.length).trimStart());
    this.#refuse("");
  }

  // For buttons that vanish once pressed: keeps the keyboard's place, and shows any failure.
  async act(action) {
    this.#focus();
    await this.report(action);
  }

  async report(action) {
    try {
      await action();
      this.#refuse("");
    } catch (error) {
      this.#refuse(error.message);
    }
  }

  #submit() {
    const message = this.#box.value;
    if (!message.trim()) return;
    const key = this.#unconfirmed?.message === message ? this.#unconfirmed.key : newKey();
    this.#unconfirmed = null;
    this.#underway.push(message);
    this.#write("");
    this.#focus();
    this.#refuse("");
    // One after another, so that quick messages keep their order and go to the same chat.
    this.#sending = this.#sending.then(() => this.#send(key, message));
  }

  async #send(key, message) {
    const time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    let answer;
    try {
      this.#checkBytes({ key, message });
      sessionStorage.setItem(UNCONFIRMED, `${key} ${digest(message)}`);
      answer = await post(this.#form.action, { key, message, model: chosenModel(), time_zone });
      sessionStorage.removeItem(UNCONFIRMED);
    } catch (error) {
      this.#unconfirmed = { key, message };
      this.#write(joined([message, this.#box.value]));
      this.#refuse(error.message);
      this.confirmArrivals(document);
      return;
    } finally {
      this.#underway.shift();
      this.#keepDraft();
    }
    await this.#afterSending(answer.url);
  }

  // The server would turn such a request away unread, and so couldn't say how large it was.
  #checkBytes(fields) {
    const { largestBytes, budgetTokens } = this.#form.dataset;
    if (new URLSearchParams(fields).toString().length <= largestBytes) return;
    const bytes = new Blob([fields.message]).size;
    const limit = Number(budgetTokens).toLocaleString("en");
    throw new Error(
      `This message is ${(bytes / 1e6).toFixed(1)} MB and the limit is about ${limit} tokens. ` +
        "Try sending it in parts.",
    );
  }

  #refuse(reason) {
    this.#refusal.querySelector("p").textContent = reason;
    this.#refusal.hidden = !reason;
  }

  #write(text) {
    this.#box.value = text;
    this.#changed();
  }

  #keepDraft() {
    keepUnsent(joined([...this.#underway, this.#box.value]));
  }

  #changed() {
    this.#keepDraft();
    if (CSS.supports("field-sizing", "content")) return;
    this.#box.style.height = "auto";
    this.#box.style.height = `${this.#box.scrollHeight}px`;
  }

  // On a touch screen, focus would raise the keyboard over the conversation.
  #focus() {
    if (!matchMedia("(pointer: coarse)").matches) this.#box.focus();
  }
}
