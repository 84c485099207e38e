// Reads a reply to a screen reader once, when it has ended.
const LONGEST_CHARACTERS = 2000;
const KEPT_MS = 5000;

export function announce(turn) {
  const parts = [...turn.querySelectorAll("[data-spoken]")];
  const text = parts.map((part) => part.innerText).join("\n");
  const line = document.createElement("p");
  line.textContent =
    text.length > LONGEST_CHARACTERS
      ? `${text.slice(0, LONGEST_CHARACTERS)}… The reply goes on in the conversation.`
      : text;
  document.querySelector("[data-announcer]").append(line);
  setTimeout(() => line.remove(), KEPT_MS);
}
