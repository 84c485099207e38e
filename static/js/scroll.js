// Holds the reader's place: at the end while they are there, otherwise on what they are reading.
const NEAR_END_PX = 48;

export class Scroll {
  #scroller;
  #onMove;
  #top = 0;
  following = false;

  constructor(scroller, content, onMove) {
    this.#scroller = scroller;
    this.#onMove = onMove;
    scroller.addEventListener("scroll", () => this.#moved(), { passive: true });
    const resizes = new ResizeObserver(() => {
      this.#moved();
      if (this.following) this.toEnd();
    });
    resizes.observe(scroller);
    resizes.observe(content);
    // Opening a fold is reading, so the page must not run away under it.
    content.addEventListener("click", ({ target }) => {
      if (target.closest("summary")) this.following = false;
    });
  }

  get nearEnd() {
    return this.#toGo < NEAR_END_PX;
  }

  get #toGo() {
    const { scrollHeight, scrollTop, clientHeight } = this.#scroller;
    return scrollHeight - scrollTop - clientHeight;
  }

  toEnd() {
    this.following = true;
    this.#scroller.scrollTop = this.#scroller.scrollHeight;
    this.#top = this.#scroller.scrollTop;
    this.#onMove();
  }

  // Runs `change`, and leaves the first of `landmarks` that is in view where it was.
  keepPlace(landmarks, change) {
    this.#moved();
    const edge = this.#scroller.getBoundingClientRect().top;
    const anchor = landmarks.find((one) => one.getBoundingClientRect().bottom > edge);
    const before = anchor?.getBoundingClientRect().top;
    change();
    if (anchor?.isConnected) {
      this.#scroller.scrollTop += anchor.getBoundingClientRect().top - before;
    }
    this.#top = this.#scroller.scrollTop;
  }

  #moved() {
    const top = this.#scroller.scrollTop;
    // Content that shrinks also moves the view up, but leaves it at the very end.
    if (top < this.#top && this.#toGo > 1) this.following = false;
    else if (top > this.#top && this.nearEnd) this.following = true;
    this.#top = top;
    this.#onMove();
  }
}
