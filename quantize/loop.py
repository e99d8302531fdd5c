"""One resumable training loop for both networks."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from .encoder import Encoder

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
CHECKPOINT_STEPS = 50
WARM_UP_STEPS = 60
log = logging.getLogger(__name__)

Losses = Callable[[np.random.Generator], dict[str, Tensor]]


@dataclass(frozen=True)
class Schedule:
    steps: int
    #: The learning rate of the last block; each earlier block's is `decay` times the next one's.
    rate: float
    decay: float
    head_rate: float
    #: How many of the first blocks keep their weights.
    frozen: int
    #: The share of the rate that is left at the last step.
    floor: float = 0.0

    def times(self, length: float) -> "Schedule":
        return replace(self, steps=max(1, round(self.steps * length)))


def train(
    network: nn.Module,
    encoder: Encoder,
    losses: Losses,
    schedule: Schedule,
    checkpoint: Path,
    validate: Callable[[], str],
) -> None:
    """Minimises the sum of `losses`. Each step is seeded, so a resumed run equals an unbroken one."""
    network.to(DEVICE)
    groups = parameter_groups(network, encoder, schedule)
    rates = [rate for _, rate in groups]
    optimizer = torch.optim.AdamW([{"params": p} for p, _ in groups], betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    done = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=DEVICE)
        network.load_state_dict(state["network"])
        optimizer.load_state_dict(state["optimizer"])
        done = state["done"]

    totals: dict[str, float] = defaultdict(float)
    started = time.monotonic()
    for step in range(done, schedule.steps):
        cooling = min(1.0, (1 - step / schedule.steps) / 0.7)
        share = min(1.0, (step + 1) / WARM_UP_STEPS) * (schedule.floor + (1 - schedule.floor) * cooling)
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * share
        torch.manual_seed(step)
        network.train()
        terms = losses(np.random.default_rng([step, *checkpoint.stem.encode()]))
        optimizer.zero_grad()
        torch.autograd.backward(torch.stack(list(terms.values())).sum())
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        for name, term in terms.items():
            totals[name] += term.item() / CHECKPOINT_STEPS

        done = step + 1
        if done % CHECKPOINT_STEPS == 0 or done == schedule.steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save({"network": network.state_dict(), "optimizer": optimizer.state_dict(), "done": done}, partial)
            partial.replace(checkpoint)
            means = " ".join(f"{name} {value:.3f}" for name, value in totals.items())
            log.info("%s %d/%d %.0f s: %s", checkpoint.stem, done, schedule.steps, time.monotonic() - started, means)
            totals.clear()
        if done == schedule.steps:
            network.eval()
            log.info("%s: %s", checkpoint.stem, validate())
    network.eval()


def parameter_groups(
    network: nn.Module, encoder: Encoder, schedule: Schedule
) -> list[tuple[list[nn.Parameter], float]]:
    inner = set(encoder.parameters())
    groups = [([p for p in network.parameters() if p not in inner], schedule.head_rate)]
    encoder.requires_grad_(False)
    for height, block in enumerate(reversed(list(encoder.blocks)[schedule.frozen :])):
        groups.append((list(block.requires_grad_().parameters()), schedule.rate * schedule.decay**height))
    if schedule.frozen == 0:
        stem = [encoder.first, encoder.positions, *encoder.embed.parameters()]
        encoder.requires_grad_()
        groups.append((stem, groups[-1][1]))
    return groups
