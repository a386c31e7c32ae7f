// Starts the app: the pairing page until this device has a token, and the screens from then on.
//
// The app is plain ES modules, with no build step. Screens go in screens/, and pages of Settings in panels/.
// A stylesheet of the same name can go in that folder's styles/. Inline styles are forbidden.
//
// screens/NAME.js is shown at #/NAME. Like screens/audit.js, it exports an object with these keys:
//   title, role  A panel also needs a `summary`.
//   icon         An SVG path, or a name in lib/icons.js.
//   order        A phone shows the first four screens as tabs.
//   render       Takes a `view`, and may be async. The view has the address's `parts` and `query`, a `signal`
//                that aborts when the person leaves, `title(text, backHref)` and `tools(...buttons)`.
//
// In lib/, use dom and ui for elements; api, live and events for requests and live data; forms and drafts for
// forms, confirmations and unsent text; choices for an inbox item's buttons; router and session for links and roles.
//
// Browser tests use the `site` fixture in tests/browser/, where `site.open(NAME)` gives a paired page. Any console
// error fails the test. test_screens.py finds every screen, and checks it with axe in both themes.

import { get } from "./lib/api.js";
import { h } from "./lib/dom.js";
import { sweepDrafts } from "./lib/drafts.js";
import { follow } from "./lib/events.js";
import { loadModules } from "./lib/modules.js";
import { session } from "./lib/session.js";
import { failure, loading } from "./lib/ui.js";
import { openFrame } from "./shell/frame.js";
import { pairingPage } from "./shell/pairing.js";

const root = document.getElementById("app");
let life = new AbortController();

async function start(notice) {
  life.abort();
  life = new AbortController();
  const { signal } = life;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.title = "Heeler";

  const code = takeCode();
  if (code || !session.token) return root.replaceChildren(pairingPage({ code, notice, done: () => start() }));

  root.replaceChildren(alone(loading()));
  try {
    const [me, listing] = await Promise.all([get("/v1/me", {}, signal), get("/v1/app/modules", {}, signal)]);
    session.me = me;
    await loadModules(listing);
    if (signal.aborted) return;
    openFrame(root, signal);
    follow(signal);
    sweepDrafts();
    addEventListener("visibilitychange", () => document.hidden || sweepDrafts(), { signal });
  } catch (error) {
    if (signal.aborted) return;
    root.replaceChildren(alone(failure(error, () => start())));
    addEventListener("online", () => start(), { signal });
  }
}

/** The code of a pairing link, which is then taken out of the address and the history. */
function takeCode() {
  const code = new URLSearchParams(location.hash.slice(1)).get("pair");
  if (code !== null) history.replaceState(null, "", "/");
  return code;
}

function alone(content) {
  return h("main", { class: "alone" }, h("h1", { class: "unseen" }, "Heeler"), content);
}

async function installWorker() {
  await navigator.serviceWorker.register("/sw.js");
  const { active } = await navigator.serviceWorker.ready;
  if (isFirstVisit) active.postMessage(performance.getEntriesByType("resource").map(({ name }) => new URL(name).pathname));
}

const isFirstVisit = !navigator.serviceWorker?.controller;
session.onChange(start);
addEventListener("hashchange", () => location.hash.startsWith("#pair=") && start());
start();
// There is none over plain HTTP or in some private windows. Only push and opening offline need it.
if (navigator.serviceWorker) installWorker().catch((error) => console.info("No service worker:", error.message));
