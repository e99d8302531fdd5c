"""Batches and losses for the fact-checking network."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from sklearn.metrics import roc_auc_score
from torch import Tensor
from torch.nn import functional as F

from .augment import affine, paint_lesion, resize, retone, warp
from .canvases import SIDE, Canvases, relative
from .cases import Case
from .findings import EXCLUDED, Findings, FindingsNetwork, patch_centres
from .loop import DEVICE
from .pairs import Pair
from .steady import Steadier, twin_loss, with_twins
from .targets import INDEX, TASKS, interest, targets

BATCH = 16
SMALL_PX = 128
TEMPERATURE = 0.2
HEADLINE = (
    "atelectasis",
    "cardiomegaly",
    "consolidation",
    "edema",
    "pleural_effusion",
    "mass",
    "nodule",
    "pneumothorax",
)
#: Their boxes span the midline, so they say nothing of a side.
CENTRAL = (INDEX["cardiomegaly"], INDEX["hernia"])
#: How far a side with no box is taken to be clear. Not every instance is boxed.
CLEAR_OTHER_SIDE = {"wang2017": 0.3}


class Layout(NamedTuple):
    """What the anatomy network found in each case."""

    crops: Tensor
    #: The mask pixels that are surely lung.
    lungs: Tensor
    heart_ratios: Tensor
    tokens: Tensor


@dataclass
class Sample:
    #: Its case, unless lesions were painted in.
    case: int | None
    image: Tensor
    crop: Tensor
    target: Tensor
    weight: Tensor
    #: Task, box in the crop, and the weight of calling the other side clear.
    boxes: list[tuple[int, Tensor, float]]
    #: With boxes in the crop.
    pairs: list[Pair]


@dataclass
class FindingsTraining:
    network: FindingsNetwork
    cases: list[Case]
    canvases: Canvases
    layout: Layout
    #: How often a 128 px image is drawn, beside a larger one.
    small_share: float
    #: For the contrastive loss, by case.
    pairs: dict[int, list[Pair]]
    steadier: Steadier | None = None

    def __post_init__(self) -> None:
        weights = [
            interest(c) * (self.small_share if c.pixels <= SMALL_PX else 1) * (c.split == "train") for c in self.cases
        ]
        self.chances = np.array(weights) / sum(weights)

    def sample(self, index: int, rng: Generator) -> Sample:
        case, image, frame = self.cases[index], self.canvases.pixels(index), self.canvases.frame(index)
        target, weight = targets(case)
        boxes = [
            (INDEX[b.finding], relative(torch.tensor(b.xywh), frame), CLEAR_OTHER_SIDE.get(b.source, 1.0))
            for b in case.boxes
            if b.finding in INDEX
        ]
        crop = self.layout.crops[index]
        lung = self.layout.lungs[index].nonzero()
        if (
            case.pixels > SMALL_PX
            and target[[INDEX["nodule"], INDEX["mass"]]].max() < 0.1
            and len(lung)
            and rng.random() < 0.14
        ):
            is_mass = rng.random() < 0.3
            task = INDEX["mass" if is_mass else "nodule"]
            for _ in range(1 if is_mass or rng.random() < 0.75 else rng.integers(2, 7)):
                y, x = ((lung[rng.integers(len(lung))] + torch.rand(2)) / self.layout.lungs.shape[-1]).tolist()
                radius = (
                    math.exp(rng.uniform(*np.log((0.048, 0.1) if is_mass else (0.012, 0.038)))) * float(crop[2]) / 0.8
                )
                image = paint_lesion(image, x, y, radius, rng)
                boxes.append(
                    (task, torch.tensor([x - 1.15 * radius, y - 1.15 * radius, 2.3 * radius, 2.3 * radius]), 0.7)
                )
            target[task], weight[task], weight[INDEX["abnormal"]] = 1.0, 0.7, 0.0
        # The small images are more often normal, so blur must not give the label away.
        if case.pixels > SMALL_PX and rng.random() < 0.25 * self.small_share:
            image = resize(resize(image, SMALL_PX), SIDE, "bicubic")

        turn = affine(rng.normal(0, 4) if rng.random() < 0.5 else 0.0)
        if turn[0, 1] != 0:
            image = warp(image[None], turn, mode="bicubic", padding="border")[0]
        size = crop[2:] * torch.tensor(np.exp(rng.normal(0, 0.04) + rng.normal(0, 0.025, 2)), dtype=torch.float32)
        crop = torch.cat([crop[:2] + (crop[2:] - size) / 2 + torch.randn(2) * 0.015, size])
        mirror = rng.random() < 0.3

        def moved(box: Tensor) -> Tensor:
            centre = (box[:2] + box[2:] / 2 - 0.5) @ turn[:, :2] + 0.5
            box = relative(torch.cat([centre - box[2:] / 2, box[2:]]), crop)
            return flipped(box) if mirror else box

        painted = len(boxes) > len(case.boxes)
        pairs = [] if painted else self.pairs.get(index, [])
        return Sample(
            None if painted else index,
            retone(image.flip(1) if mirror else image, rng, 0.6),
            flipped(crop) if mirror else crop,
            target,
            weight,
            [(task, moved(box), clear) for task, box, clear in boxes],
            [p if p.box is None else p._replace(box=moved(relative(p.box, frame))) for p in pairs],
        )

    def losses(self, rng: Generator) -> dict[str, Tensor]:
        samples = [self.sample(int(i), rng) for i in rng.choice(len(self.cases), BATCH, p=self.chances)]
        images, crops, target, weight = (
            torch.stack([getattr(s, name) for s in samples]) for name in ("image", "crop", "target", "weight")
        )
        if self.steadier:
            images, crops = with_twins(images, crops, rng)
        out = Findings(*(t.cpu() for t in self.network(images.to(DEVICE), crops.to(DEVICE))))
        centres = patch_centres(self.network.encoder.grid, torch.device("cpu"))
        logits = out.whole()[:BATCH]
        terms = {"veracity": F.binary_cross_entropy_with_logits(logits, target, weight, reduction="sum") / BATCH}
        if self.steadier:
            terms["twins"] = twin_loss(out.scores)
            terms["memory"] = self.steadier.memory_loss([s.case for s in samples], logits)
        terms["place"] = sum((place_loss(out, i, s, centres) for i, s in enumerate(samples)), torch.zeros(())) / BATCH
        if self.pairs:
            text = self.network.text.cpu()
            terms["contrast"] = (
                0.2
                * sum(
                    (contrastive_loss(out, i, s.pairs, text, centres) for i, s in enumerate(samples)), torch.zeros(())
                )
                / BATCH
            )
        return terms

    @torch.no_grad()
    def predict(self, chosen: list[int]) -> Findings:
        outs = []
        for start in range(0, len(chosen), 8):
            batch = chosen[start : start + 8]
            images = torch.stack([self.canvases.pixels(i) for i in batch])
            outs.append(self.network(images.to(DEVICE), self.layout.crops[batch].to(DEVICE)))
        return Findings(*(torch.cat(parts).cpu() for parts in zip(*outs, strict=True)))

    def validate(self) -> str:
        """AUC on the larger `val` images, by the best label that each has."""
        chosen = [i for i, c in enumerate(self.cases) if c.split == "val" and c.pixels > SMALL_PX]
        scores = self.predict(chosen).whole()
        labels = [self.cases[i].mined | self.cases[i].expert for i in chosen]
        aucs = {}
        for name in HEADLINE:
            known = [row for row, label in enumerate(labels) if name in label]
            truth = [labels[row][name] for row in known]
            if len(set(truth)) == 2:
                aucs[name] = roc_auc_score(truth, scores[known, INDEX[name]])
        return f"mean AUC {np.mean(list(aucs.values())):.4f}: " + " ".join(
            f"{name} {auc:.3f}" for name, auc in aucs.items()
        )


def flipped(box: Tensor) -> Tensor:
    return torch.stack([1 - box[0] - box[2], *box[1:]])


def closeness(box: Tensor, centres: Tensor) -> Tensor:
    """The log of a bell over the patches of a box, never narrower than a patch."""
    sigma = (box[2:] * 0.3).clamp(min=0.45 / math.sqrt(len(centres)))
    return -((centres - box[:2] - box[2:] / 2) / sigma).square().sum(1) / 2


def iou(a: Tensor, b: Tensor) -> Tensor:
    shared = (torch.minimum(a[:2] + a[2:], b[:2] + b[2:]) - torch.maximum(a[:2], b[:2])).relu().prod()
    return shared / (a[2:].prod() + b[2:].prod() - shared)


def place_loss(out: Findings, row: int, sample: Sample, centres: Tensor) -> Tensor:
    """The spatial term of the paper's equation 3, with terms that teach the heat map and the sides."""
    loss = torch.zeros(())
    for task in {task for task, _, _ in sample.boxes}:
        boxes = [box for t, box, _ in sample.boxes if t == task]
        clear = min(clear for t, _, clear in sample.boxes if t == task)
        bell = torch.stack([closeness(box, centres).softmax(0) for box in boxes]).mean(0)
        # Opacity has twenty times the boxes of any other finding.
        weight = 0.4 if TASKS[task] == "opacity" else 1.0
        loss = loss + weight * 0.6 * F.kl_div(out.heat[row, task].log_softmax(0), bell, reduction="sum")
        if task in CENTRAL:
            continue
        for side in (0, 1):
            here = [box for box in boxes if int(box[0] + box[2] / 2 > 0.5) == side]
            score = out.scores[row, task, side]
            if here:
                truth, box = max(here, key=lambda b: float(b[2:].prod())), out.boxes[row, task, side]
                loss = loss + weight * (
                    0.5 * F.softplus(-score) + 4 * (box - truth).square().sum() + 1 - iou(box, truth)
                )
            elif not any(box[0] < 0.35 and box[0] + box[2] > 0.65 for box in boxes):
                loss = loss + weight * clear * F.softplus(score)
    return loss


def contrastive_loss(out: Findings, row: int, pairs: list[Pair], text: Tensor, centres: Tensor) -> Tensor:
    """The paper's equation 2: each correct claim against the image's incorrect ones.

    A claim meets the image where it points: in its box, or else wherever its finding is hottest.
    The correct claim joins the denominator, which gives the loss a floor.
    """
    correct = torch.tensor([pair.correct for pair in pairs], dtype=torch.bool)
    if correct.all() or not correct.any():
        return torch.zeros(())
    tasks = [pair.task for pair in pairs]
    where = torch.stack(
        [torch.zeros(len(centres)) if p.box is None else closeness(p.box, centres).clamp(min=EXCLUDED) for p in pairs]
    )
    image = (out.heat[row, tasks] + where).softmax(1) @ out.patches[row]
    similarity = F.cosine_similarity(image, text[tasks, [int(pair.present) for pair in pairs]]) / TEMPERATURE
    return F.softplus(similarity[~correct].logsumexp(0) - similarity[correct]).mean()
