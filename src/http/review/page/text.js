// Edits on text, with no DOM. The server's spans count Unicode characters, which JavaScript's
// string indexes do not, so a draft is cut only as an array of characters.

/** Past this many cells, two texts' differing middles count as wholly changed. */
const DIFF_MAX_CELLS = 16_000_000;

const tokens = (text) => text.match(/[\p{L}\p{M}\p{N}]+|[^]/gu) ?? [];

/** `[{kind, text}]`, word by word, where `kind` is "same", "del" or "ins". */
export function diff(before, after) {
  const [a, b] = [tokens(before), tokens(after)];
  const shorter = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shorter && a[head] === b[head]) head++;
  while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const [rows, columns] = [a.length - head - tail, b.length - head - tail];

  // The longest common subsequence of what is left, from each pair of places on.
  const fits = rows * columns <= DIFF_MAX_CELLS;
  const common = new Uint16Array(fits ? (rows + 1) * (columns + 1) : 0);
  const at = (i, j) => common[i * (columns + 1) + j] ?? 0;
  const alike = (i, j) => fits && i < rows && j < columns && a[head + i] === b[head + j];
  for (let i = fits ? rows - 1 : -1; i >= 0; i--) {
    for (let j = columns - 1; j >= 0; j--) {
      common[i * (columns + 1) + j] = alike(i, j) ? at(i + 1, j + 1) + 1 : Math.max(at(i + 1, j), at(i, j + 1));
    }
  }

  const pieces = [];
  const add = (kind, text) => {
    if (pieces.at(-1)?.kind === kind) pieces.at(-1).text += text;
    else if (text) pieces.push({ kind, text });
  };
  add("same", a.slice(0, head).join(""));
  for (let i = 0, j = 0; i < rows || j < columns; ) {
    if (alike(i, j)) {
      add("same", a[head + i++]);
      j++;
    } else if (i < rows && (j === columns || at(i + 1, j) >= at(i, j + 1))) add("del", a[head + i++]);
    else add("ins", b[head + j++]);
  }
  add("same", a.slice(a.length - tail).join(""));
  return pieces;
}

/** As `diff`, but changes that only a space parts are joined, so that they read as one phrase. */
export function phraseDiff(before, after) {
  const pieces = [];
  const run = { del: "", ins: "" };
  const flush = () => {
    for (const kind of ["del", "ins"]) {
      if (run[kind]) pieces.push({ kind, text: run[kind] });
      run[kind] = "";
    }
  };
  diff(before, after).forEach((piece, index, all) => {
    if (piece.kind !== "same") run[piece.kind] += piece.text;
    else if (piece.text === " " && index > 0 && index < all.length - 1) {
      run.del += " ";
      run.ins += " ";
    } else {
      flush();
      pieces.push(piece);
    }
  });
  flush();
  return pieces;
}

/** A text box holds only this kind of line end. */
export const plain = (text) => text.replace(/\r\n?/g, "\n");

/** The draft with every edit that is not undone, and where each edit's text lies in it. */
export function compose(draft, edits, decisions) {
  const characters = [...draft];
  const ranges = [];
  let [text, done] = ["", 0];
  edits.forEach(({ span: [start, end], before, after }, index) => {
    text += plain(characters.slice(done, start).join(""));
    const from = text.length;
    text += plain(decisions[index] === "undone" ? before : after);
    ranges.push([from, text.length]);
    done = end;
  });
  return { text: text + plain(characters.slice(done).join("")), ranges };
}

/**
 * Replaces the range `[start, end]` of `base` in `typed`, a later version of `base`, and keeps all
 * that was typed. Gives null if some of the typing lies inside the range.
 */
export function replaceAround(base, typed, [start, end], replacement) {
  let [inBase, inTyped] = [0, 0];
  for (const { kind, text } of diff(base, typed)) {
    if (kind === "same" && inBase <= start && end <= inBase + text.length) {
      const from = inTyped + start - inBase;
      return typed.slice(0, from) + replacement + typed.slice(from + end - start);
    }
    if (kind !== "ins") inBase += text.length;
    if (kind !== "del") inTyped += text.length;
  }
  return base === typed ? replacement : null;
}
