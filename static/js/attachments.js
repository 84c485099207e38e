// The composer's files: chosen, dropped or pasted, and kept until their message is sent.
import { Upload } from "./upload.js";

const LONG_PASTE_CHARACTERS = 20_000;

export class Attachments {
  #uploads = [];
  #list;
  #root;
  #changed;
  #putBack;

  constructor(form, { changed, putBack }) {
    this.#list = form.querySelector("[data-attachments]");
    this.#root = form.dataset.filesUrl;
    this.#changed = changed;
    this.#putBack = putBack;
    const chooser = form.querySelector("[type=file]");
    const takeChosen = () => {
      this.add(chooser.files);
      // So that the same file can be chosen again.
      chooser.value = "";
    };
    chooser.addEventListener("change", takeChosen);
    // On a slow connection, some may be chosen before this script has arrived.
    takeChosen();
    form.elements.message?.addEventListener("paste", (event) => this.#paste(event));
    for (const kind of ["dragover", "dragleave", "drop"]) {
      document.addEventListener(kind, (event) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        form.classList.toggle("composer--dropping", kind === "dragover");
        if (kind === "drop") this.add(event.dataTransfer.files);
      });
    }
  }

  get all() {
    return [...this.#uploads];
  }

  // Each is a File, a Blob of text, or the id of an upload.
  add(sources) {
    for (const source of sources) {
      const upload = new Upload(this.#root, source, this.#changed);
      upload.chip.querySelector("[data-removes]").addEventListener("click", () => this.#remove(upload));
      upload.chip.querySelector("[data-puts-back]").addEventListener("click", () => this.#restore(upload));
      this.#uploads.push(upload);
      this.#list.append(upload.chip);
    }
  }

  // Their message has gone, and they with it.
  forget(uploads) {
    this.#uploads = this.#uploads.filter((one) => !uploads.includes(one));
    for (const { chip } of uploads) chip.remove();
    this.#changed();
  }

  #remove(upload) {
    upload.remove();
    this.forget([upload]);
  }

  #restore(upload) {
    this.#putBack(async () => {
      const text = await upload.text();
      // A double click puts it back once.
      if (!this.#uploads.includes(upload)) return "";
      this.#remove(upload);
      return text;
    });
  }

  #paste(event) {
    const text = event.clipboardData.getData("text/plain");
    const { files } = event.clipboardData;
    // Office programs put a picture of the text beside the text. A file manager gives the names.
    const isFiles = files.length && (!text || text.includes(files[0].name));
    if (!isFiles && text.length <= LONG_PASTE_CHARACTERS) return;
    event.preventDefault();
    this.add(isFiles ? files : [new Blob([text])]);
  }
}
