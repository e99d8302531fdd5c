"""Losses that make a film's scores depend on the film, and not on its grain, crop or contrast."""

import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from .augment import regrain
from .findings import FindingsNetwork
from .targets import TASKS, WEIGHT

#: How many of a batch's films are shown twice.
TWINS = 3
#: About how far the anatomy network's crop moves between two copies of a film, in canvases.
CROP_JITTER = 0.003
TWIN_WEIGHT = 3.0
MEMORY_WEIGHT = 0.5
#: The share of a remembered probability that outlasts one more look at the film.
MEMORY_KEPT = 0.6


def with_twins(images: Tensor, crops: Tensor, rng: Generator) -> tuple[Tensor, Tensor]:
    """The batch, followed by another copy of its first `TWINS` films."""
    twins = torch.stack([regrain(image, rng) for image in images[:TWINS]])
    return torch.cat([images, twins]), torch.cat([crops, crops[:TWINS] + torch.randn(TWINS, 4) * CROP_JITTER])


def twin_loss(scores: Tensor) -> Tensor:
    return TWIN_WEIGHT * F.mse_loss(scores[:TWINS], scores[-TWINS:])


class Steadier(nn.Module):
    """The network with a running mean of what it has said of each film, so that a checkpoint holds both.

    The mean is over other augmentations and earlier weights. As a second target, it also tempers a mined label that
    is wrong.
    """

    def __init__(self, network: FindingsNetwork, cases: int) -> None:
        super().__init__()
        self.network = network
        self.sums = nn.Buffer(torch.zeros(cases, len(TASKS)))
        #: What each row of `sums` would be if every probability were 1: so 0 for a film not yet seen.
        self.masses = nn.Buffer(torch.zeros(cases, 1))

    def memory_loss(self, cases: list[int | None], logits: Tensor) -> Tensor:
        """Holds `logits` to the means of their `cases`, and then adds them to those means."""
        rows = [row for row, case in enumerate(cases) if case is not None]
        chosen = [case for case in cases if case is not None]
        sums, masses = self.sums[chosen].cpu(), self.masses[chosen].cpu()
        means, weight = sums / masses.clamp(min=1), (masses > 0) * WEIGHT
        self.sums[chosen] = (MEMORY_KEPT * sums + logits[rows].detach().sigmoid()).to(self.sums)
        self.masses[chosen] = (MEMORY_KEPT * masses + 1).to(self.masses)
        loss = F.binary_cross_entropy_with_logits(logits[rows], means, weight, reduction="sum")
        return MEMORY_WEIGHT * loss / len(cases)
