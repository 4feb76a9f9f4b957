// Keeps the page up to date with its address and with the server, and asks for a token.

import { byId, show } from "./dom.js";
import { line } from "./format.js";
import { showHealth, showSilence } from "./health.js";
import { fillSearch, refreshListing, showTabs } from "./listing.js";
import { refreshRecord } from "./record.js";
import { Refusal, answersWithin, ask } from "./server.js";
import { refreshTime } from "./time.js";
import { refreshTimeline } from "./timeline.js";
import { view } from "./view.js";

const EVERY_MS = 1000;
const PATIENCE_MS = 2000;

const main = document.querySelector("main");
let following = new AbortController();

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function showTrouble(text) {
  byId("trouble").textContent = text;
  byId("trouble").hidden = !text;
  main.classList.toggle("stale", Boolean(text));
}

// One part's trouble, such as a record that is gone, leaves the others working.
function within(part, refreshed, signal) {
  return refreshed.catch((error) => {
    if (signal.aborted || error instanceof Refusal) throw error;
    show(byId(part), line("bad", error.message));
  });
}

// Returns whether what it has shown can change.
async function refresh(signal) {
  const overview = await ask("overview", { at: view().at }, signal);
  showHealth(overview);
  showTabs(overview);
  showTrouble("");
  main.hidden = false;
  await Promise.all([
    within("content", (view().id ? refreshRecord : refreshListing)(overview, signal), signal),
    within("feed", refreshTimeline(overview, signal), signal),
    within("extent", refreshTime(overview, signal), signal),
  ]);
  return overview.status.role !== "HISTORY";
}

async function follow() {
  following.abort();
  const { signal } = (following = new AbortController());
  fillSearch();
  main.ariaBusy = "true";
  for (let goesOn = true; goesOn && !signal.aborted;) {
    const start = performance.now();
    try {
      if (!document.hidden) goesOn = await refresh(signal);
    } catch (error) {
      if (signal.aborted) return;
      if (error instanceof Refusal && error.message.includes("token")) return askForToken(error);
      showTrouble(view().at ? `Cannot show that instant: ${error.message}` : `Out of date: ${error.message}`);
    }
    main.ariaBusy = "false";
    // What keeps the server busy for long, such as a search, is repeated less often.
    await pause(Math.min(Math.max(EVERY_MS, 4 * (performance.now() - start)), 10 * EVERY_MS));
  }
}

// Apart from the rest, since an instant may rightly take long to open.
async function watch() {
  for (let hasAnswered = true; ; await pause(EVERY_MS)) {
    const answers = document.hidden ? hasAnswered : await answersWithin(PATIENCE_MS);
    if (!answers) {
      showSilence();
      showTrouble("Out of date: the server does not answer");
    } else if (!hasAnswered && byId("login").hidden) {
      follow();
    }
    hasAnswered = answers;
  }
}

function askForToken(refusal) {
  showTrouble(sessionStorage.getItem("token") ? `Refused: ${refusal.message}` : "");
  sessionStorage.removeItem("token");
  main.hidden = byId("time").hidden = true;
  byId("login").hidden = false;
  byId("token").focus();
}

byId("login").onsubmit = (event) => {
  event.preventDefault();
  // A header cannot hold other characters, and so neither can a token.
  sessionStorage.setItem(
    "token",
    byId("token")
      .value.trim()
      .replace(/[^ -~]/g, "?"),
  );
  byId("login").reset();
  byId("login").hidden = true;
  follow();
};

addEventListener("hashchange", () => {
  // Selected text would be left as it is.
  if (!getSelection().isCollapsed) getSelection().removeAllRanges();
  follow();
});
follow();
watch();
