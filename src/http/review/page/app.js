// Which view is shown, the studies that are open, and the keys.

import * as api from "./api.js";
import { $, complain, guarded, h } from "./dom.js";
import * as intake from "./intake.js";
import * as monitoring from "./monitoring.js";
import * as review from "./study.js";
import * as worklist from "./worklist.js";

const POLL_MS = 10_000;
const VIEWS = { intake, study: review, worklist, monitoring };

/** By address: the latest study, and any other that holds unsaved work. Patient text stays in memory. */
const studies = new Map();
let latest = null;
let unjournalled = 0;
let journal = null;
let view = "intake";

function showTabs() {
  for (const [address, study] of studies) {
    if (study !== latest && !study.unsaved) studies.delete(address);
  }
  const tab = ([href, study]) => h("a", { href }, study.name, study.unsaved && h("span.muted", {}, " • unsaved"));
  $("#tabs").replaceChildren(...[...studies].map(tab));
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === (location.hash || "#new") ? "page" : null;
  }
}

function enter(name, study) {
  view = name;
  latest = study ?? latest;
  for (const id of Object.keys(VIEWS)) $(`#${id}`).hidden = id !== name;
  $("#room").hidden = name !== "intake" && name !== "study";
  showTabs();
  return VIEWS[name].show(study);
}

async function route() {
  const address = location.hash;
  complain();
  if (journal === null) {
    journal = Boolean((await api.info()).journal);
    document.body.classList.toggle("with-journal", journal);
    poll();
  }
  const id = journal && address.match(/^#study\/(\d+)$/)?.[1];
  if (id && !studies.has(address)) {
    // The last patient must not stay on screen under this study's address.
    $("#room").hidden = true;
    view = null;
    const stored = await api.study(id);
    if (address !== location.hash) return;
    studies.set(address, new review.Study(stored, () => api.film(id)));
  }
  if (address !== location.hash) return;
  if (studies.has(address)) return enter("study", studies.get(address));
  const listed = journal && ["#worklist", "#monitoring"].includes(address);
  return enter(listed ? address.slice(1) : "intake");
}

/** Keeps the worklist, and its count of urgent studies, up to date in every view. */
function poll() {
  if (!journal || document.hidden || $("#token-dialog").open) return;
  worklist.show().catch(() => ($("#counts").textContent = "The server did not answer: this list may be out of date."));
}

intake.start((study) => {
  const address = `#study/${study.id ?? `open-${++unjournalled}`}`;
  studies.set(address, (latest = study));
  location.hash = address;
  poll();
});

const everywhere = {
  n: () => (location.hash = "#new"),
  w: () => journal && (location.hash = "#worklist"),
  m: () => journal && (location.hash = "#monitoring"),
  "?": () => $("#keys").showModal(),
};

document.onkeydown = (event) => {
  if ($("dialog[open]") || event.isComposing || event.altKey) return;
  const keys = { ...everywhere, ...VIEWS[view]?.keys };
  const typing = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox], [type=range], [type=file])");
  let action = typing ? null : keys[event.key.toLowerCase()];
  if (event.ctrlKey || event.metaKey) action = event.key === "Enter" && keys.submit;
  else if (typing && event.key === "Escape") action = () => event.target.blur();
  if (!action) return;
  event.preventDefault();
  action();
};

$("#study").addEventListener("studychange", showTabs);
$("#study").addEventListener("studysaved", poll);
$("#show-keys").onclick = everywhere["?"];
$("#problem button").onclick = () => complain();
window.onbeforeunload = (event) => {
  if (intake.hasText() || [...studies.values()].some((study) => study.unsaved)) event.preventDefault();
};
document.onvisibilitychange = poll;
setInterval(poll, POLL_MS);
window.onhashchange = guarded(route);
window.onhashchange();
