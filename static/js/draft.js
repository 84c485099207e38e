// The reply being written, built from the server's numbered updates.
const REPLAY_WAIT_MS = 1000;

export class Draft {
  #main;
  #askForReplay;
  #askedAt = -Infinity;
  #claim = null;
  #expected = 0;
  #body;
  #reasoning;
  #openNodes = [];

  constructor(main, askForReplay) {
    this.#main = main;
    this.#askForReplay = askForReplay;
  }

  apply({ claim, number, reasoning, settled, open }) {
    if (number === 0) {
      this.#begin(claim);
    } else if (claim !== this.#claim || number !== this.#expected) {
      return this.#recover();
    }
    this.#expected = number + 1;
    if (reasoning) this.#reasoning.appendData(reasoning);
    for (const node of this.#openNodes) node.remove();
    this.#body.insertAdjacentHTML("beforeend", settled);
    const count = this.#body.childNodes.length;
    this.#body.insertAdjacentHTML("beforeend", open);
    this.#openNodes = Array.prototype.slice.call(this.#body.childNodes, count);
    this.show();
  }

  // Updates can arrive before their exchange is on the page, so they are built apart from it.
  show() {
    const exchange = this.#main.querySelector(`[data-claim="${this.#claim}"]`);
    if (!exchange) return;
    const drawn = exchange.querySelector("[data-draft]");
    if (drawn !== this.#body) {
      for (const { name, value } of drawn.attributes) this.#body.setAttribute(name, value);
      drawn.replaceWith(this.#body);
      exchange.querySelector("[data-reasoning-text]").replaceChildren(this.#reasoning);
    }
    exchange.querySelector("[data-reasoning]").hidden = !this.#reasoning.length;
  }

  #begin(claim) {
    this.#claim = claim;
    this.#body = document.createElement("div");
    this.#reasoning = new Text();
    this.#openNodes = [];
  }

  #recover() {
    if (performance.now() - this.#askedAt < REPLAY_WAIT_MS) return;
    this.#askedAt = performance.now();
    this.#askForReplay();
  }
}
