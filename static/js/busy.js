// While the server works on what a button with data-busy asked for, say so and take no second click.

// The server sets this cookie with a file, since a download leaves the page where it is.
const DOWNLOADED = "download_started=1";
const main = document.querySelector("main");
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const status = make("div", { className: "busy", role: "status" });
document.body.append(status);
let clock = null;

function finish() {
  clearInterval(clock);
  main.inert = false;
  status.replaceChildren();
}

document.addEventListener("submit", ({ submitter, defaultPrevented }) => {
  if (defaultPrevented || !submitter?.dataset.busy) return;
  document.cookie = `${DOWNLOADED}; path=/; max-age=0`;
  main.inert = true;
  const started = Date.now();
  // It changes too often to be read aloud.
  const elapsed = make("span", { ariaHidden: "true" });
  status.replaceChildren(`${submitter.dataset.busy} `, elapsed);
  clock = setInterval(() => {
    elapsed.textContent = `${Math.floor((Date.now() - started) / 1000)} s`;
    if (!document.cookie.includes(DOWNLOADED)) return;
    finish();
    submitter.focus();
    htmx.trigger(document.body, "downloaded");
  }, 250);
});

// A file that was waited for is saved without a further click.
htmx.onLoad((part) => part.querySelector("[data-download-now]")?.click());

// The Back button may bring the page back as it was left.
addEventListener("pageshow", ({ persisted }) => persisted && finish());
