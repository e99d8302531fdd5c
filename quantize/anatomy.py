"""The first network: is this an upright frontal chest, which view, and where are its organs?"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from .augment import affine, retone, veil, warp
from .canvases import Canvases
from .cases import Case, rows
from .encoder import Encoder
from .impostors import impostor
from .loop import DEVICE

DEPTH, GRID = 4, 11
#: Mask pixels along the side of one patch.
DETAIL = 8
MASK_SIDE = GRID * DETAIL
#: The masks, in the order of the bits of an outline file.
ORGANS = ("right lung", "left lung", "heart", "right clavicle", "left clavicle")
MIRRORED_ORGANS = [1, 0, 2, 4, 3]
KINDS = FRONTAL, MIRRORED, ROTATED, INVERTED, OTHER = range(5)
#: Around the lungs, as shares of their extent: left, top, right, bottom.
MARGINS = torch.tensor([-0.07, -0.08, 0.07, 0.12])
OUTLINED_PER_STEP, PLAIN_PER_STEP = 6, 12
WHOLE = torch.tensor([[0.0, 0.0, 1.0, 1.0]])


class AnatomyNetwork(nn.Module):
    def __init__(self, backbone: str) -> None:
        super().__init__()
        self.encoder = Encoder(backbone, DEPTH, GRID)
        width = self.encoder.width
        self.norm = nn.LayerNorm(width)
        self.hidden = nn.Linear(width, width)
        self.outline = nn.Linear(width, len(ORGANS) * DETAIL**2)
        self.summary = nn.Sequential(nn.Linear(4 * width, 256), nn.GELU(), nn.Linear(256, len(KINDS) + 1 + 4))
        ramp = torch.linspace(-1, 1, GRID)
        # The mean token and its trends across and down the picture: a mirrored film flips one.
        pools = torch.stack([torch.ones(GRID**2), 3 * ramp.repeat(GRID), 3 * ramp.repeat_interleave(GRID)])
        self.pools = nn.Buffer(pools / GRID**2)

    def forward(self, canvas: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor]:
        """Logits of the masks, the kinds of picture and an AP view; the crop; the mean token."""
        tokens = self.norm(self.encoder(canvas, WHOLE.to(canvas.device).expand(len(canvas), 4)))
        patches = F.gelu(self.hidden(tokens[:, 1:]))
        masks = 3 * self.outline(patches).reshape(-1, GRID, GRID, len(ORGANS), DETAIL, DETAIL)
        masks = masks.permute(0, 3, 1, 4, 2, 5).reshape(-1, len(ORGANS), MASK_SIDE, MASK_SIDE)
        pooled = torch.cat([tokens[:, 0], (self.pools @ patches).flatten(1)], 1)
        kinds, ap, edges = self.summary(pooled).split([len(KINDS), 1, 4], 1)
        corner = 0.1 + 0.1 * edges[:, :2]
        size = (0.9 + 0.1 * edges[:, 2:] - corner).clamp(min=0.1)
        return masks, kinds, ap[:, 0], torch.cat([corner, size], 1), tokens[:, 1:].mean(1)


@dataclass
class Outlines:
    canvases: Canvases
    #: As bits, over each canvas.
    masks: list[Tensor]
    #: Which organs were outlined in each.
    drawn: Tensor
    train: list[int]

    @staticmethod
    def read(folder: Path, binary: Path, work: Path) -> "Outlines":
        index = list(rows(folder / "index.csv"))
        canvases = Canvases(
            binary, [folder / "images" / f"{row['name']}.jpg" for row in index], work / "anatomy.canvases"
        )
        masks = []
        for i, row in enumerate(index):
            mask = Image.open(folder / "masks" / f"{row['name']}.png")
            x, y, w, h = (canvases.frame(i) * torch.tensor(mask.size).repeat(2)).tolist()
            box = (x, y, min(x + w, mask.width), min(y + h, mask.height))
            masks.append(torch.tensor(np.array(mask.resize((2 * MASK_SIDE,) * 2, Image.Resampling.NEAREST, box))))
        drawn = [[1, 1, int(row["has_heart"]), *[int(row["has_clavicles"])] * 2] for row in index]
        return Outlines(
            canvases, masks, torch.tensor(drawn), [i for i, row in enumerate(index) if row["split"] == "train"]
        )

    def planes(self, index: int) -> Tensor:
        return ((self.masks[index] >> torch.arange(len(ORGANS))[:, None, None]) & 1).float()


def crop_around(lungs: Tensor) -> Tensor:
    """The box, with margins, around a mask of both lungs."""
    ys, xs = (lungs > 0.5).nonzero().T / len(lungs)
    edges = torch.stack([xs.min(), ys.min(), xs.max() + 1 / len(lungs), ys.max() + 1 / len(lungs)])
    edges = edges + MARGINS * (edges[2:] - edges[:2]).repeat(2)
    return torch.cat([edges[:2], edges[2:] - edges[:2]])


def wrong_picture(image: Tensor, kind: int, rng: Generator) -> Tensor:
    if kind == MIRRORED:
        return image.flip(1)
    if kind == ROTATED:
        turned = image.rot90(int(rng.integers(1, 4)))
        return turned.flip(1) if rng.random() < 0.4 else turned
    if kind == INVERTED:
        return 1 - (image.flip(1) if rng.random() < 0.2 else image)
    return impostor(image, rng) if kind == OTHER else image


class AnatomyTraining:
    def __init__(self, network: AnatomyNetwork, outlines: Outlines, cases: list[Case], canvases: Canvases) -> None:
        self.network, self.outlines, self.cases, self.canvases = network, outlines, cases, canvases
        self.plain = [i for i, case in enumerate(cases) if case.split == "train"]
        # Disease hides the heart and the aortic knob, which tell a mirrored film from a right one.
        disease = np.array([0.2 + min(sum(cases[i].mined.values()), 2) + len(cases[i].boxes) for i in self.plain])
        self.plain_chances = disease / disease.sum()
        # Hearts are outlined in fewer images, and the heart ratio rests on them.
        weights = 1 + 2 * outlines.drawn[outlines.train, 2].numpy() - outlines.drawn[outlines.train, 3].numpy()
        self.chances = weights / weights.sum()

    def losses(self, rng: Generator) -> dict[str, Tensor]:
        images, masks, drawn, crops, kinds, views = [], [], [], [], [], []
        for index in rng.choice(self.outlines.train, OUTLINED_PER_STEP, p=self.chances):
            image, planes = self.outlines.canvases.pixels(index), self.outlines.planes(index)
            image = veil(image, rng) if rng.random() < 0.3 else image
            zoom = rng.uniform(0.9, 1.35)
            view = affine(
                rng.normal(0, 4),
                zoom * rng.uniform(0.9, 1.1),
                zoom * rng.uniform(0.9, 1.15),
                rng.normal(0, 0.035),
                rng.normal(0.03, 0.045),
            )
            padding = "border" if rng.random() < 0.7 else "zeros"
            image = retone(warp(image[None], view, padding=padding)[0], rng, 1.4)
            planes = F.avg_pool2d(warp(planes, view, 2 * MASK_SIDE), 2)
            kind = MIRRORED if rng.random() < 0.2 else FRONTAL
            planes = planes[MIRRORED_ORGANS].flip(2) if kind == MIRRORED else planes
            images.append(wrong_picture(image, kind, rng))
            masks.append(planes)
            drawn.append(self.outlines.drawn[index])
            crops.append(crop_around(planes[0] + planes[1]))
            kinds.append(kind)
            views.append(-1)
        for index in rng.choice(self.plain, PLAIN_PER_STEP, p=self.plain_chances):
            kind = int(rng.choice(KINDS, p=[0.45, 0.36, 0.05, 0.03, 0.11]))
            view = affine(rng.normal(0, 3), *rng.uniform(0.85, 1.15, 2), *rng.normal(0, 0.025, 2))
            image = warp(self.canvases.pixels(index)[None], view, padding="border")[0]
            images.append(retone(wrong_picture(image, kind, rng), rng, 1.0))
            kinds.append(kind)
            views.append({"PA": 0, "AP": 1}.get(self.cases[index].view, -1) if kind <= MIRRORED else -1)

        logits, kind_logits, ap, crop, _ = (t.cpu() for t in self.network(torch.stack(images).to(DEVICE)))
        logits, truth, known = logits[:OUTLINED_PER_STEP], torch.stack(masks), torch.stack(drawn)
        pixel = F.binary_cross_entropy_with_logits(logits, truth, reduction="none").mean((2, 3))
        soft = logits.sigmoid()
        dice = 1 - (2 * (soft * truth).sum((2, 3)) + 1) / ((soft + truth).sum((2, 3)) + 1)
        view_truth = torch.tensor(views, dtype=torch.float32)
        return {
            "mask": ((6 * pixel + dice) * known * torch.tensor([1, 1, 2, 0.5, 0.5])).sum() / OUTLINED_PER_STEP,
            "crop": 6 * F.l1_loss(crop[:OUTLINED_PER_STEP], torch.stack(crops)),
            "kind": F.cross_entropy(kind_logits, torch.tensor(kinds), label_smoothing=0.005),
            "view": 2 * F.binary_cross_entropy_with_logits(ap, view_truth.relu(), weight=(view_truth >= 0).float()),
        }

    @torch.no_grad()
    def validate(self) -> str:
        chosen = [i for i, case in enumerate(self.cases) if case.split == "val"][::5]
        images = torch.stack([self.canvases.pixels(i) for i in chosen]).to(DEVICE)
        upright = [self.network(batch) for batch in images.split(16)]
        accepted = torch.cat([out[1].argmax(1) == FRONTAL for out in upright])
        refused = torch.cat([self.network(batch.flip(2))[1].argmax(1) != FRONTAL for batch in images.split(16)])
        views = torch.cat([out[2] > 0 for out in upright]).cpu() == torch.tensor(
            [self.cases[i].view == "AP" for i in chosen]
        )
        rates = {"accepted": accepted, "mirrored refused": refused, "view right": views}
        return ", ".join(f"{name} {hits.float().mean():.3f}" for name, hits in rates.items())
