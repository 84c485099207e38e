// Raises the server's news as `chat:<kind>` events on the document, and keeps reconnecting.
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 4000;
// The server sends a sign of life every 20 s. A sleeping laptop's socket dies without closing.
const SILENCE_MS = 50_000;
const QUIET_FAILURES = 2;

const raise = (kind, detail) => document.dispatchEvent(new CustomEvent(`chat:${kind}`, { detail }));

export class Socket {
  #url;
  #socket;
  #timer;
  #failures = 0;
  #offline = document.querySelector("[data-offline]");

  constructor(path) {
    this.#url = location.origin.replace(/^http/, "ws") + path;
    this.#connect();
    document.addEventListener("chat:gone", () => this.#drop());
  }

  send(text) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(text);
  }

  #connect() {
    this.#socket = new WebSocket(this.#url);
    this.#expectNews();
    this.#socket.onopen = () => {
      this.#failures = 0;
      this.#offline.hidden = true;
      raise("connected");
    };
    this.#socket.onmessage = ({ data }) => {
      this.#expectNews();
      const news = JSON.parse(data);
      raise(news.kind, news);
    };
    this.#socket.onclose = () => this.#reconnect();
  }

  #expectNews() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#reconnect(), SILENCE_MS);
  }

  #drop() {
    clearTimeout(this.#timer);
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
  }

  #reconnect() {
    this.#drop();
    this.#offline.hidden = this.#failures < QUIET_FAILURES;
    const wait = Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** this.#failures++);
    // Spread out, so that a restarted server doesn't meet every tab at once.
    this.#timer = setTimeout(() => this.#connect(), wait * (0.5 + Math.random() / 2));
    raise("disconnected");
  }
}
