// The journal's studies, urgent first.

import * as api from "./api.js";
import { $, capital, count, guarded, h, neighbour, when } from "./dom.js";

const filter = $("#filter");
/** The offset of each page up to the one shown. */
let offsets = [0];
let next = null;
let requests = 0;
let listed = null;

function outcome({ checked, edits, flags, omissions }) {
  if (!checked) return "○ Image not checked";
  const parts = [edits && count(edits, "edit"), flags && count(flags, "flag"), omissions && `${omissions} not in draft`];
  return parts.filter(Boolean).join(" · ") || "No change";
}

function row(study) {
  const href = `#study/${study.id}`;
  const cell = (...content) => h("td", {}, ...content);
  const classes = `${study.urgent ? ".urgent" : ""}${study.reviews ? ".read" : ""}`;
  return h(
    `tr${classes}`,
    { onclick: () => getSelection().isCollapsed && (location.hash = href) },
    cell(study.urgent ? h("span.badge.urgent", {}, "▲ Urgent") : "Routine"),
    cell(h("a", { href }, study.accession || `Study ${study.id}`)),
    cell(study.patient_id),
    cell(when(study.received)),
    cell(outcome(study)),
    // "No pneumothorax" would read as a finding, though it only says that no rule applied.
    cell(study.reason === "no pneumothorax" ? "–" : capital(study.reason)),
    cell(study.reviews ? `✓ ${study.reader}` : "Unread"),
  );
}

export async function show() {
  const request = ++requests;
  const given = [...new FormData(filter)].filter(([, value]) => value);
  const page = await api.worklist([...given, ["offset", offsets.at(-1)]]);
  if (request !== requests) return;
  const { urgent, routine, read } = page.counts;
  $("#urgent-count").textContent = `▲ ${urgent.toLocaleString()} urgent`;
  $("#urgent-count").hidden = urgent === 0;
  $("#counts").textContent =
    `${urgent.toLocaleString()} urgent and ${routine.toLocaleString()} routine unread · ${read.toLocaleString()} read`;
  // Redrawing the same rows would lose a click or a selection that is under way.
  if (listed !== JSON.stringify(page.studies)) {
    listed = JSON.stringify(page.studies);
    const focused = $("#rows a:focus")?.hash;
    $("#rows").replaceChildren(...page.studies.map(row));
    links().find((link) => link.hash === focused)?.focus({ preventScroll: true });
  }
  $("#no-rows").hidden = page.studies.length > 0;
  next = page.next;
  $("#next-page").disabled = next === null;
  $("#previous-page").disabled = offsets.length === 1;
  $("#pages").hidden = next === null && offsets.length === 1;
}

const links = () => [...document.querySelectorAll("#rows a")];
const move = (step) => neighbour(links(), document.activeElement, step)?.focus();
const turnTo = guarded((pages) => {
  offsets = pages;
  return show();
});

export const keys = { j: () => move(1), k: () => move(-1) };

filter.oninput = () => turnTo([0]);
filter.onsubmit = (event) => {
  event.preventDefault();
  move(1);
};
$("#next-page").onclick = () => offsets.at(-1) !== next && turnTo([...offsets, next]);
$("#previous-page").onclick = () => offsets.length > 1 && turnTo(offsets.slice(0, -1));
