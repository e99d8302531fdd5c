// What Overread changed and what readers made of it. Every bar has its number in text.

import * as api from "./api.js";
import { $, capital, guarded, h, spaced } from "./dom.js";

const DAY_MS = 24 * 60 * 60 * 1000;
const number = (value = 0) => value.toLocaleString([], { maximumFractionDigits: 1 });
const mean = (sum = 0, of = 0) => (of ? number(sum / of) : "–");
const rate = (part = 0, whole = 0) => (whole ? `${Math.round((100 * part) / whole)}%` : "–");
const outOf = (part, whole) => (whole ? `${rate(part, whole)} (${number(part)} of ${number(whole)})` : "–");
const share = (value = 0, most = 0) => `${most ? (100 * value) / most : 0}%`;

const tile = (value, label) => h("div.tile", {}, h("b", {}, value), h("span.muted", {}, label));
const card = (title, ...content) => h("section.card", {}, h("h3", {}, title), ...content);
const bar = (kind, value, most, text = number(value)) =>
  h("td", {}, h("div.bar", {}, h("span.track", {}, h(`i.${kind}`, { style: { width: share(value, most) } })), h("span", {}, text)));

function byFinding(findings) {
  const weight = (counts) => (counts.edits ?? 0) + (counts.flags ?? 0) + (counts.omissions ?? 0);
  const rows = Object.entries(findings).filter(([, c]) => weight(c) > 0).sort((a, b) => weight(b[1]) - weight(a[1]));
  if (rows.length === 0) return h("p.muted", {}, "No edits or flags in this period.");
  const most = Math.max(...rows.flatMap(([, c]) => [c.edits ?? 0, c.flags ?? 0]));
  const heads = ["Finding", "Claims", "Edited", "Undone, of those read", "Flagged", "Dismissed, of those read", "Not in draft"];
  const row = ([name, c]) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, capital(spaced(name))),
      h("td", {}, number(c.claims)),
      bar("edited", c.edits, most),
      bar("refused", c.undone, c.edits_read, outOf(c.undone, c.edits_read)),
      bar("flagged", c.flags, most),
      bar("refused", c.dismissed, c.flags_read, outOf(c.dismissed, c.flags_read)),
      h("td", {}, number(c.omissions)),
    );
  return h("table.findings", {}, h("thead", {}, h("tr", {}, heads.map((head) => h("th", {}, head)))), h("tbody", {}, rows.map(row)));
}

function histogram(counts = {}, bins) {
  const most = Math.max(0, ...Object.values(counts));
  const row = ([bin, label = bin]) => h("tr", {}, h("th", { scope: "row" }, label), bar("plain", counts[bin], most));
  return h("table.histogram", {}, h("tbody", {}, bins.map(row)));
}

/** One column a day, oldest first; `measure` gives a day's value from its totals. */
function trend(days, period, kind, measure) {
  const totals = new Map(Object.entries(days).map(([start, counts]) => [Date.parse(start), counts]));
  const today = Math.floor(Date.now() / DAY_MS) * DAY_MS;
  const starts = Array.from({ length: period }, (_, index) => today - (period - 1 - index) * DAY_MS);
  const values = starts.map((start) => measure(totals.get(start) ?? {}) || 0);
  const most = Math.max(...values);
  const date = (start) => new Date(start).toLocaleDateString([], { dateStyle: "medium", timeZone: "UTC" });
  const column = (value, index) =>
    h("span", { title: `${date(starts[index])}: ${number(value)}` }, h(`i.${kind}`, { style: { height: share(value, most) } }));
  const range = `Highest ${number(most)}, today ${number(values.at(-1))}`;
  return [
    h("div.trend", { role: "img", "aria-label": range }, values.map(column)),
    h("p.axis.muted", {}, h("span", {}, date(starts[0])), h("span", {}, range)),
  ];
}

export async function show() {
  const period = Number($("#period").value);
  const { totals, findings, histograms, days } = await api.monitoring(period);
  if (period !== Number($("#period").value)) return;
  const wordBins = ["0", "1-2", "3-5", "6-10", "11-20", "21-50", "51+"].map((bin) => [bin, bin.replace("-", "–")]);
  $("#charts").replaceChildren(
    h(
      "div.tiles",
      {},
      tile(number(totals.studies), "studies"),
      tile(rate(totals.checked, totals.studies), "of images checked"),
      tile(number(totals.urgent), "urgent"),
      tile(number(totals.read), "read here"),
      tile(rate(totals.undone, totals.edits_read), "of edits read were undone"),
      tile(mean(totals.word_edits, totals.read), "word edits per report, draft to final"),
      tile(mean(totals.reader_word_edits, totals.read), "word edits per report by the reader"),
    ),
    card("Edits and flags by finding", byFinding(findings)),
    h(
      "div.cards",
      {},
      card("Edits per 100 studies, by day", trend(days, period, "edited", (d) => (100 * d.edits) / d.studies)),
      card("Flags per 100 studies, by day", trend(days, period, "flagged", (d) => (100 * d.flags) / d.studies)),
      card("Word edits per report, by day", trend(days, period, "plain", (d) => d.word_edits / d.read)),
      card("Reports by word edits, draft to final", histogram(histograms.word_edits, wordBins)),
      card(
        "Clinical accuracy, and reasons",
        histogram(histograms.accuracy, [["4", "4, all right"], ["3", "3, non-critical"], ["2", "2, critical"], ["1", "1, most wrong"]]),
        histogram(histograms.reasons, [["misdescribed", "Misdescribed"], ["extraneous", "Not there"], ["omitted", "Left out"]]),
      ),
      card("Text quality", histogram(histograms.text_quality, [["3", "3, reads well"], ["2", "2, small changes"], ["1", "1, rewrite"]])),
    ),
  );
}

export const keys = {};

$("#period").onchange = guarded(show);
