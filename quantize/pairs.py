"""Correct and incorrect claims about each training image, as `overread synth` writes them."""

import json
import subprocess
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from .cases import Case
from .targets import INDEX


class Pair(NamedTuple):
    task: int
    present: bool
    box: Tensor | None
    correct: bool


def read_pairs(binary: Path, folder: Path, cases: list[Case]) -> dict[int, list[Pair]]:
    """The pairs of each training case, by its place in `cases`."""
    command: list[str | Path] = [binary, "synth", "pairs", folder, "--split", "train"]
    written = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    places = {case.image.name: place for place, case in enumerate(cases)}
    return {
        places[Path(line["image"]).name]: [
            Pair(
                INDEX[pair["finding"]],
                pair["polarity"] == "present",
                pair["box"] and torch.tensor(pair["box"]),
                pair["kind"] == "correct",
            )
            for pair in line["pairs"]
            if pair["finding"] in INDEX
        ]
        for line in map(json.loads, written.splitlines())
    }
