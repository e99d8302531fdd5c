"""How many edits of real sentences the rules make, and how many more `auto` makes with Llama.

Every distinct sentence of the reports gets each edit that fits each of its findings.
"""

import argparse
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from benches.llama import Line, run

FINDINGS = {
    *("atelectasis", "cardiomegaly", "consolidation", "edema", "emphysema", "fibrosis", "fracture", "hernia"),
    *("infiltrate", "mass", "nodule", "opacity", "pleural_effusion", "pleural_thickening", "pneumonia"),
    "pneumothorax",
}


def read_sentences(paths: list[Path]) -> list[str]:
    reports = (json.loads(line)["report"] for path in paths for line in path.read_text("utf-8").splitlines())
    pieces = (piece for report in reports for piece in re.split(r'(?<=\.)\s+|[\n"]', report))
    return sorted({piece.strip() for piece in pieces} - {""})


def actions(claim: Line) -> Iterator[str]:
    """Leaves out the claims that every policy only flags."""
    if claim["finding"] not in FINDINGS or claim["blanket"] or claim["limited"] or claim["other_view"]:
        return
    if claim["polarity"] == "absent":
        yield "assert"
    elif claim["polarity"] == "present":
        yield "negate"
        if claim["side"] in ("left", "right") and not claim["comparison"]:
            yield from ("drop_location", "swap_side")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gguf")
    parser.add_argument("reports", type=Path, nargs="+", help='JSON Lines, {"report"}')
    parser.add_argument("--overread", default="target/release/overread")
    parser.add_argument("--threads", default="2")
    parser.add_argument("--sample", type=int, default=200, help="how many edits to give to Llama first")
    args = parser.parse_args()

    def rewrite(mode: str, edits: list[Line]) -> list[Line]:
        options = ["--rewriter", mode, "--llm", args.gguf, "--threads", args.threads]
        return run([args.overread, "rewrite", *options, "-"], edits)

    def by_llama(mode: str, edits: list[Line]) -> int:
        written = [pair for pair in zip(edits, rewrite(mode, edits), strict=True) if pair[1]["by"] == "llm"]
        for edit, result in written:
            print(mode, edit["action"], edit["finding"], edit["sentence"], result["sentence"], sep="\t")
        return len(written)

    sentences = read_sentences(args.reports)
    read = run([args.overread, "extract", "--jsonl", "-"], [{"report": text} for text in sentences])
    keys = {
        (text, claim["finding"], action)
        for text, result in zip(sentences, read, strict=True)
        for claim in result["findings"]
        for action in actions(claim)
    }
    edits = [{"sentence": text, "finding": finding, "action": action} for text, finding, action in sorted(keys)]
    given_up = [edit for edit, result in zip(edits, rewrite("rules", edits), strict=True) if result["by"] == "none"]
    sample = random.Random(0).sample(edits, min(args.sample, len(edits)))
    saved, written = by_llama("auto", given_up), by_llama("llm", sample)
    print(f"{len(edits)} edits: the rules give up on {len(given_up)}, and auto saves {saved} of those")
    print(f"asked first, Llama writes {written} of a sample of {len(sample)}")


if __name__ == "__main__":
    main()
