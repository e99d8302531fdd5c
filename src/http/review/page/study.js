// One study under review: tracked changes, claims, the final text and its rating.

import * as api from "./api.js";
import { $, capital, complain, count, guarded, h, neighbour, spaced, when } from "./dom.js";
import * as film from "./film.js";
import { STATUSES, itemsOf, runsOf } from "./items.js";
import { compose, plain, replaceAround } from "./text.js";

export const SAMPLE_ACCESSION = "SYNTHETIC-SAMPLE";
const form = $("#study");

/** A study and all that the reader has done to it, which outlives the view. */
export class Study {
  /** `id` is the journal's, if there is one; `loadFilm` promises a bitmap. */
  constructor({ id, draft, context, result, reviews = [] }, loadFilm) {
    Object.assign(this, { id, draft, context, result, reviews, loadFilm, items: itemsOf(draft, result) });
    this.selected = this.items[0];
    const last = reviews.at(-1);
    this.decisions = last?.decisions ?? result.edits.map(() => "pending");
    this.dismissed = last?.dismissed ?? [];
    this.text = plain(last?.final_text ?? result.corrected);
    this.rating = last?.rating ?? { accuracy: null, reasons: [], comment: "", text_quality: null };
    this.kept = this.snapshot();
  }

  get name() {
    return this.result.accession || (this.id ? `Study ${this.id}` : "Study");
  }

  get review() {
    const { decisions, dismissed, rating, text } = this;
    return { decisions, dismissed, rating, final_text: text };
  }

  snapshot() {
    return JSON.stringify(this.review);
  }

  /** Whether it holds work that is neither saved nor, where there is no journal, copied. */
  get unsaved() {
    return this.kept !== this.snapshot();
  }
}

let study = null;
/** Each item's row in the list, and each run's element in the draft. */
let rows = new Map();
let marks = [];

const say = (message) => ($("#status").textContent = message);
const isDismissed = (item) => item.flagged?.some((claim) => study.dismissed.includes(claim));

function changed(message = "") {
  say(message);
  refresh();
  form.dispatchEvent(new Event("studychange"));
}

function decide(item, decision) {
  if (item?.edit === undefined) return;
  const { edits } = study.result;
  if ((decision === "undone") !== (study.decisions[item.edit] === "undone")) {
    const base = compose(study.draft, edits, study.decisions);
    const wanted = plain(edits[item.edit][decision === "undone" ? "before" : "after"]);
    const text = replaceAround(base.text, study.text, base.ranges[item.edit], wanted);
    if (text === null) {
      complain("You have typed in that sentence, so it stays as you left it. Check it in the final report.");
    } else $("#final").value = study.text = text;
  }
  study.decisions[item.edit] = decision;
  study.selected = item;
  $("#splits").replaceChildren(...splits().map(splitWarning));
  changed(`Edit ${decision}.${caveat()}`);
}

/** The findings with one edit undone and another in force, as in a report's body and its impression. */
function splits() {
  const { edits, findings } = study.result;
  const byFinding = new Map();
  for (const item of study.items.filter((item) => item.edit !== undefined)) {
    for (const claim of edits[item.edit].findings) {
      const name = findings[claim].finding;
      byFinding.set(name, [...(byFinding.get(name) ?? []), item]);
    }
  }
  const undone = (item) => study.decisions[item.edit] === "undone";
  return [...byFinding].filter(([, items]) => items.some(undone) && !items.every(undone));
}

const caveat = () => (splits().length ? " The report may now contradict itself." : "");

function splitWarning([name, items]) {
  const undoAll = () => {
    items.forEach((item) => decide(item, "undone"));
    go(study.selected);
  };
  return h(
    "p.banner.warning",
    {},
    `${capital(spaced(name))} is edited in one sentence and undone in another, so the report may contradict itself.`,
    h("button", { type: "button", onclick: undoAll }, "Undo all"),
  );
}

function dismiss(item) {
  if (!item?.flagged?.length) return;
  const others = study.dismissed.filter((claim) => !item.flagged.includes(claim));
  study.dismissed = isDismissed(item) ? others : [...others, ...item.flagged];
  study.selected = item;
  changed(isDismissed(item) ? "Flag dismissed." : "Flag restored.");
}

function select(item) {
  study.selected = item;
  refresh();
}

function go(item) {
  if (!item) return;
  select(item);
  rows.get(item).querySelector(".pick").focus({ preventScroll: true });
  rows.get(item).scrollIntoView({ block: "nearest" });
}

function places({ boxes, status }) {
  if (status === "unchecked" || boxes.length === 0) return [];
  const has = (kind) => boxes.some((box) => box.kind === kind);
  return [
    has("report") && h("span.key.report", {}, "Where the report puts it"),
    has("model") ? h("span.key.model", {}, "Where the model sees it") : h("span", {}, "The model marks no place"),
  ];
}

function row(item) {
  const { sign, word } = STATUSES[item.status];
  const button = (name, label, onclick) =>
    h(`button.${name}`, { type: "button", onclick, "aria-label": `${label}: ${item.title}` }, label);
  const pick = h(
    "button.pick",
    { type: "button", onclick: () => select(item), onfocus: (event) => event.target.matches(":focus-visible") && select(item) },
    h("span.badge", {}, h("span", { "aria-hidden": true }, `${sign} `), word),
    h("span.title", {}, item.title, item.edit === undefined && item.spans.length > 1 && h("span.muted", {}, ` ×${item.spans.length}`)),
  );
  return h(
    `li.${item.status}`,
    {},
    h(
      "div.line",
      {},
      pick,
      item.edit !== undefined && [
        button("accept", "Accept", () => decide(item, "accepted")),
        button("undo", "Undo", () => decide(item, "undone")),
      ],
      item.flagged?.length > 0 && button("dismiss", "Dismiss", () => dismiss(item)),
    ),
    h(
      "div.detail",
      {},
      h("p", {}, item.why),
      item.chances.length > 0 && h("p.muted", {}, `Chance on this image: ${item.chances.join(", ")}.`),
      h("p.muted.keys", {}, places(item)),
    ),
  );
}

function mark({ kind, text, items }) {
  if (items.length === 0) return text;
  const [{ status }] = items;
  const element = h(`${kind === "same" ? "span" : kind}.mark.${status}`, { title: STATUSES[status].word }, text);
  element.onclick = () => getSelection().isCollapsed && go(items[0]);
  if (status !== "edited") element.dataset.sign = STATUSES[status].sign;
  marks.push({ element, items });
  return element;
}

function banners({ result: { priority, image }, context }) {
  const banner = (kind, title, text) => h(`p.banner.${kind}`, {}, h("b", {}, title), ` ${text}`);
  const sentence = (text) => capital(text).replace(/\.?$/, ".");
  return [
    priority.urgent && banner("urgent", "▲ Urgent.", sentence(priority.reason)),
    !priority.urgent && priority.reason !== "no pneumothorax" && banner("note", "Routine.", sentence(priority.reason)),
    !image.checked && banner("warning", "○ The image was not checked.", `${sentence(image.reason)} No claim below is verified.`),
    context.reason_for_exam && h("p.muted", {}, `Reason for exam: ${context.reason_for_exam}`),
  ].filter(Boolean);
}

/** Brings what is on the page in line with the reader's choices, without moving the focus. */
function refresh() {
  const decision = (item) => study.decisions[item.edit];
  for (const [item, element] of rows) {
    const press = (name, on) => element.querySelector(name)?.setAttribute("aria-pressed", on);
    element.classList.toggle("selected", item === study.selected);
    element.querySelector(".pick").ariaExpanded = item === study.selected;
    press(".accept", decision(item) === "accepted");
    press(".undo", decision(item) === "undone");
    press(".dismiss", isDismissed(item));
  }
  for (const { element, items } of marks) {
    element.classList.toggle("selected", items.includes(study.selected));
    element.classList.toggle("undone", decision(items[0]) === "undone");
  }
  $("#reasons").hidden = !(study.rating.accuracy && study.rating.accuracy < 4);
  film.mark(study.selected?.boxes ?? []);
}

function showRating() {
  const { accuracy, text_quality, reasons, comment } = study.rating;
  for (const input of form.elements.accuracy) input.checked = Number(input.value) === accuracy;
  for (const input of form.elements.text_quality) input.checked = Number(input.value) === text_quality;
  for (const input of form.elements.reasons) input.checked = reasons.includes(input.value);
  form.elements.comment.value = comment;
}

function showProvenance() {
  const { result, reviews } = study;
  const last = reviews.at(-1);
  const saved = last ? ` ${count(reviews.length, "review")}, last by ${last.reader}, ${when(last.at)}.` : "";
  $("#provenance").textContent = `Model ${result.model}, policy ${result.policy}.${saved}`;
}

function caption({ accession, patient_id, image }) {
  return [
    accession === SAMPLE_ACCESSION ? "Synthetic sample, not a patient" : accession,
    patient_id && `Patient ${patient_id}`,
    image.view,
    image.cardiothoracic_ratio && `CTR ${image.cardiothoracic_ratio.toFixed(2)}`,
    "Reduced copy, not for diagnosis",
  ].filter(Boolean).join(" · ");
}

export function show(next) {
  study = next;
  const { result, items } = study;
  if (!study.film) {
    study.film = study.loadFilm();
    // A film that failed to load is tried again when the study is next shown.
    study.film.catch(() => (next.film = null));
  }
  film.show(study.film, caption(result));
  $("#banners").replaceChildren(...banners(study));
  marks = [];
  $("#tracked").replaceChildren(...runsOf(study.draft, result.edits, items).map(mark));
  rows = new Map(items.map((item) => [item, row(item)]));
  $("#items").replaceChildren(...(items.length ? rows.values() : [h("li.muted.none", {}, "No claims were found, so nothing is verified.")]));
  const weight = (item) => (item.edit === undefined && (item.flagged?.length || item.spans.length)) || 1;
  const having = (status) => items.filter((item) => item.status === status).reduce((sum, item) => sum + weight(item), 0);
  $("#summary").textContent = [
    count(having("edited"), "edit"),
    count(having("flagged"), "flag"),
    having("omitted") > 0 && `${having("omitted")} not in draft`,
    having("unchecked") > 0 && `${having("unchecked")} not checked`,
  ].filter(Boolean).join(" · ");
  $("#splits").replaceChildren(...splits().map(splitWarning));
  $("#final").value = study.text;
  showRating();
  showProvenance();
  say(study.reviews.length ? `Read by ${study.reviews.at(-1).reader}.` : "");
  refresh();
  $("#changes h2").focus();
  $("#study .scroll").scrollTop = 0;
}

async function copy() {
  const [copied, snapshot] = [study, study.snapshot()];
  try {
    await navigator.clipboard.writeText(copied.text);
  } catch {
    $("#final").select();
    throw new Error("The browser refused the clipboard. The final report is selected: press Ctrl+C.");
  }
  if (!copied.id) copied.kept = snapshot;
  changed(`Copied.${caveat()}`);
}

async function save() {
  const [saving, snapshot, reader] = [study, study.snapshot(), $("#reader").value.trim()];
  if (!saving.id || saving.busy) return;
  const { accuracy, reasons } = saving.rating;
  const faulted = accuracy && accuracy < 4;
  const missing = (element, message) => {
    element.focus();
    say(`Not saved: ${message}`);
  };
  if (!reader) return missing($("#reader"), "enter your name.");
  if (faulted && reasons.length === 0) return missing(form.elements.reasons[0], "tick what was wrong.");
  say("Saving…");
  saving.busy = true;
  try {
    const rating = { ...saving.rating, reasons: faulted ? reasons : [] };
    await api.review(saving.id, { ...saving.review, rating, reader });
  } catch (error) {
    say("Not saved.");
    throw error;
  } finally {
    saving.busy = false;
  }
  sessionStorage.setItem("reader", reader);
  saving.kept = snapshot;
  saving.reviews.push({ reader, at: Date.now() });
  complain();
  showProvenance();
  changed(saving === study ? "Saved." : "");
  form.dispatchEvent(new Event("studysaved"));
}

/** Opens the study at the top of the worklist, other than this one. */
async function openNext() {
  const { id } = study;
  if (!id) return;
  const next = (await api.worklist({})).studies.find((row) => !row.reviews && row.id !== id);
  if (next) location.hash = `#study/${next.id}`;
  else say("No other study is unread.");
}

export const keys = {
  ...film.keys,
  j: () => go(neighbour(study.items, study.selected, 1)),
  k: () => go(neighbour(study.items, study.selected, -1)),
  a: () => decide(study.selected, "accepted"),
  u: () => decide(study.selected, "undone"),
  d: () => dismiss(study.selected),
  e: () => $("#final").focus(),
  c: guarded(copy),
  g: guarded(openNext),
  submit: guarded(save),
};

$("#reader").value = sessionStorage.getItem("reader") ?? "";
$("#copy").onclick = keys.c;
$("#next").onclick = keys.g;
$("#type").onclick = keys.e;
form.onsubmit = (event) => {
  event.preventDefault();
  keys.submit();
};
form.oninput = () => {
  const data = new FormData(form);
  const score = (name) => Number(data.get(name)) || null;
  // The box drops carriage returns, as the composed text does.
  study.text = $("#final").value;
  study.rating = {
    accuracy: score("accuracy"),
    reasons: data.getAll("reasons"),
    comment: form.elements.comment.value,
    text_quality: score("text_quality"),
  };
  changed();
};
$("#clear-rating").onclick = () => {
  Object.assign(study.rating, { accuracy: null, reasons: [], text_quality: null });
  showRating();
  changed();
};
