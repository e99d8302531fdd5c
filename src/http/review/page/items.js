// A result as the things that a reader can select, and the draft cut up to match.

import { capital, chance, spaced } from "./dom.js";
import { phraseDiff } from "./text.js";

/** In the order of the list. Each has a word and a sign, so that colour is never the only signal. */
export const STATUSES = {
  edited: { sign: "✎", word: "Edited" },
  flagged: { sign: "⚑", word: "Flagged" },
  omitted: { sign: "+", word: "Not in draft" },
  // A question mark would read as part of the report.
  undecided: { sign: "◇", word: "Undecided" },
  partial: { sign: "◐", word: "In part" },
  unchecked: { sign: "○", word: "Not checked" },
  supported: { sign: "✓", word: "Supported" },
};

const CHANGES = { negate: "removed", assert: "reversed", swap_side: "side swapped", drop_location: "place removed" };

const unique = (values) => [...new Set(values)];
const distinct = (boxes) => [...new Map(boxes.map((b) => [`${b.kind}${b.box}`, b])).values()];

function groups(values, keyOf) {
  const found = new Map();
  for (const value of values) found.set(keyOf(value), [...(found.get(keyOf(value)) ?? []), value]);
  return [...found.values()];
}

function statusOf({ action, verdict }) {
  if (action === "flag" || verdict === "contradicted") return "flagged";
  return verdict === "supported" || verdict === "undecided" ? verdict : "unchecked";
}

function nameOf({ finding, polarity, side }) {
  const lead = { absent: "no", uncertain: "possible" }[polarity];
  return [lead, side, spaced(finding)].filter(Boolean).join(" ");
}

const titleOf = (claim) => [nameOf(claim), CHANGES[claim.action]].filter(Boolean).join(": ");

function describe(claims) {
  const box = (kind, label, box) => (box ? [{ kind, label, box }] : []);
  const boxes = claims.flatMap((c) => [
    ...box("report", "Report", c.indicated_box),
    ...box("model", `Model: ${spaced(c.finding)}`, c.predicted_box),
  ]);
  const unsaid = claims.filter((c) => c.probability !== null && !c.why.includes("%"));
  const chances = unsaid.map((c) => `${spaced(c.finding)} ${chance(c.probability)}`);
  return {
    title: capital(unique(claims.map(titleOf)).join(", ")),
    why: unique(claims.map((c) => c.why)).join(" "),
    chances: unique(chances),
    boxes: distinct(boxes),
  };
}

/** One phrase that makes many claims, such as "the lungs are clear", in its own words. */
function describeBlanket(claims, words) {
  const statuses = Object.keys(STATUSES).filter((status) => claims.some((c) => statusOf(c) === status));
  const list = (status) => {
    const names = claims.filter((c) => statusOf(c) === status).map(nameOf);
    return `${STATUSES[status].word}: ${names.join(", ")}.`;
  };
  return {
    status: statuses.length === 1 ? statuses[0] : statuses.includes("supported") ? "partial" : "undecided",
    title: `“${capital(words)}”`,
    why: statuses.map(list).join(" "),
    chances: [],
    boxes: [],
  };
}

/** Each has `status`, `title`, `why`, `chances`, `boxes` and `spans`; some have `edit` or `flagged`. */
export function itemsOf(draft, result) {
  const characters = [...draft];
  const claims = (indexes) => indexes.map((index) => result.findings[index]);
  const edits = result.edits.map((edit, index) => ({
    ...describe(claims(edit.findings)),
    status: "edited",
    why: `${edit.why} Reworded by ${edit.by === "llm" ? "the language model" : "rule"}.`,
    spans: claims(edit.findings).map((c) => c.span),
    edit: index,
  }));

  const edited = new Set(result.edits.flatMap((edit) => edit.findings));
  const others = [...result.findings.keys()].filter((index) => !edited.has(index));
  const isFlagged = (index) => statusOf(result.findings[index]) === "flagged";
  const phrases = groups(others, (index) => `${result.findings[index].span} ${isFlagged(index)}`);
  const stated = phrases.map((indexes) => {
    const [first, second] = claims(indexes);
    const described = second && !isFlagged(indexes[0])
      ? describeBlanket(claims(indexes), characters.slice(...first.span).join(""))
      : { ...describe(claims(indexes)), status: statusOf(first) };
    const flagged = indexes.filter((index) => result.findings[index].action === "flag");
    return { ...described, spans: [first.span], flagged };
  });
  // An impression repeats the findings, and one look settles both.
  const repeats = groups(stated, ({ status, title, why }) => JSON.stringify([status, title, why]));
  const kept = repeats.map((same) => ({
    ...same[0],
    boxes: distinct(same.flatMap((item) => item.boxes)),
    spans: same.flatMap((item) => item.spans),
    flagged: same.flatMap((item) => item.flagged),
  }));

  const bare = { chances: [], boxes: [], spans: [] };
  const flags = result.flags.map(({ span, why }) => ({
    ...bare,
    status: "flagged",
    title: "A sentence to read again",
    why,
    spans: [span],
  }));
  const omissions = result.omissions.map(({ finding, probability, box }) => ({
    ...bare,
    status: "omitted",
    title: capital(spaced(finding)),
    why: "The image strongly suggests this, and the draft does not mention it. Nothing was added to the text.",
    chances: [`${spaced(finding)} ${chance(probability)}`],
    boxes: [{ kind: "model", label: `Model: ${spaced(finding)}`, box }],
  }));
  const rank = (item) => Object.keys(STATUSES).indexOf(item.status);
  return [...edits, ...kept, ...flags, ...omissions].sort((a, b) => rank(a) - rank(b));
}

/**
 * The draft and its edits as `[{kind, text, items}]`, where `kind` is "same", "del" or "ins", and
 * `items` are those that cover the run, gravest first.
 */
export function runsOf(draft, edits, items) {
  const characters = [...draft];
  const owners = characters.map(() => []);
  for (const item of items) {
    for (const [start, end] of item.spans) owners.slice(start, end).forEach((list) => list.push(item));
  }
  const runs = [];
  let at = 0;
  const keepUntil = (end) => {
    for (; at < end; at++) {
      const last = runs.at(-1);
      const continues = last?.kind === "same" && last.items.length === owners[at].length &&
        last.items.every((item, index) => item === owners[at][index]);
      if (continues) last.text += characters[at];
      else runs.push({ kind: "same", text: characters[at], items: owners[at] });
    }
  };
  edits.forEach(({ span, before, after }, index) => {
    keepUntil(span[0]);
    const item = items.find((item) => item.edit === index);
    for (const { kind, text } of phraseDiff(before, after)) {
      const length = kind === "ins" ? 0 : [...text].length;
      if (kind === "same") keepUntil(at + length);
      else {
        runs.push({ kind, text, items: [item] });
        at += length;
      }
    }
  });
  keepUntil(characters.length);
  return runs;
}
