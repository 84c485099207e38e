// Shows each [data-moment] in the reader's time zone and language.
const format = (options) => new Intl.DateTimeFormat(undefined, options);
const thisYear = format({ month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
const otherYear = format({ dateStyle: "medium" });
const inFull = format({ dateStyle: "full", timeStyle: "short" });

export function localize(root) {
  for (const time of root.querySelectorAll("[data-moment]:not([title])")) {
    const moment = new Date(time.dateTime);
    const recent = moment.getFullYear() === new Date().getFullYear();
    time.textContent = (recent ? thisYear : otherYear).format(moment);
    time.title = inFull.format(moment);
  }
}
