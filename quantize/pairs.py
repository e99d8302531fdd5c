"""Correct and incorrect claims about each training image, as `overread synth` writes them."""

from typing import NamedTuple

from torch import Tensor


class Pair(NamedTuple):
    task: int
    present: bool
    box: Tensor | None
    correct: bool
