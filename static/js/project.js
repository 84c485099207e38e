// A project's files are added as each arrives, and whatever is typed in its form stays.
import { Attachments } from "./attachments.js";
import { fetchDocument, post } from "./requests.js";

const form = document.querySelector("[data-files-url]");
const attachments = new Attachments(form, { changed: () => (adding = adding.then(addReady)) });
let adding = Promise.resolve();

async function addReady() {
  for (const upload of attachments.all.filter((one) => one.isReady)) {
    try {
      await post(form.action, { file: upload.id });
      const page = await fetchDocument(location.href);
      document.getElementById("project-files").replaceWith(page.getElementById("project-files"));
      attachments.forget([upload]);
    } catch (error) {
      upload.fail(error);
    }
  }
}
