// A result as the things that a reader can select, and the draft cut up to match.

import { capital, chance, spaced } from "./dom.js";
import { phraseDiff } from "./text.js";

/** In the order of the list. Each has a word and a sign, so that colour is never the only signal. */
export const STATUSES = {
  edited: { sign: "✎", word: "Edited" },
  flagged: { sign: "⚑", word: "Flagged" },
  omitted: { sign: "+", word: "Not in draft" },
  undecided: { sign: "?", word: "Undecided" },
  unchecked: { sign: "○", word: "Not checked" },
  supported: { sign: "✓", word: "Supported" },
};

function statusOf({ action, verdict }) {
  if (action === "flag" || verdict === "contradicted") return "flagged";
  return verdict === "supported" || verdict === "undecided" ? verdict : "unchecked";
}

function nameOf({ finding, polarity, side }) {
  const lead = { absent: "no", uncertain: "possible" }[polarity];
  return [lead, side, spaced(finding)].filter(Boolean).join(" ");
}

function describe(claims) {
  const unique = (values) => [...new Set(values)];
  const box = (kind, label, box) => (box ? [{ kind, label, box }] : []);
  const boxes = claims.flatMap((c) => [
    ...box("report", "Report", c.indicated_box),
    ...box("model", `Model: ${spaced(c.finding)}`, c.predicted_box),
  ]);
  const chances = claims.filter((c) => c.probability !== null).map((c) => `${spaced(c.finding)} ${chance(c.probability)}`);
  return {
    title: capital(unique(claims.map(nameOf)).join(", ")),
    why: unique(claims.map((c) => c.why)).join(" "),
    chances: unique(chances),
    boxes: [...new Map(boxes.map((b) => [`${b.kind}${b.box}`, b])).values()],
  };
}

/** Each has `status`, `title`, `why`, `chances`, `boxes` and `spans`; some have `edit` or `flagged`. */
export function itemsOf(result) {
  const claims = (indexes) => indexes.map((index) => result.findings[index]);
  const edits = result.edits.map((edit, index) => ({
    ...describe(claims(edit.findings)),
    status: "edited",
    why: `${edit.why} Reworded by ${edit.by === "llm" ? "the language model" : "rule"}.`,
    spans: claims(edit.findings).map((c) => c.span),
    edit: index,
  }));

  // One phrase, such as "the lungs are clear", can make several claims.
  const edited = new Set(result.edits.flatMap((edit) => edit.findings));
  const groups = new Map();
  result.findings.forEach((claim, index) => {
    const key = `${claim.span} ${statusOf(claim)}`;
    if (!edited.has(index)) groups.set(key, [...(groups.get(key) ?? []), index]);
  });
  const kept = [...groups.values()].map((indexes) => {
    const [first] = claims(indexes);
    const flagged = indexes.filter((index) => result.findings[index].action === "flag");
    return { ...describe(claims(indexes)), status: statusOf(first), spans: [first.span], flagged };
  });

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
