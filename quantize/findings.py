"""The fact-checking network: a chest, cropped to its lungs, to a score and a box for each finding and side.

Patches and findings are embedded in one space. A finding's embedding picks out its patches on each
side, and a regressor reads their pooled embedding beside its own to give veracity and box. The
vocabulary is closed, so the text encoder is a table, and one pass serves every claim.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .encoder import Encoder
from .targets import TASKS

DEPTH, GRID = 8, 17
JOINT = 128
#: Added to the heat of a patch outside the part that is pooled.
EXCLUDED = -30.0


class Findings(NamedTuple):
    #: Batch x task x side (the patient's right, then left): logits.
    scores: Tensor
    #: Batch x task x side x (x, y, w, h), in fractions of the crop.
    boxes: Tensor
    #: Batch x task x patch: logits.
    heat: Tensor
    #: Batch x patch x `JOINT`.
    patches: Tensor
    #: The encoder's mean token.
    summary: Tensor

    def whole(self) -> Tensor:
        """The logit that a finding is on either side."""
        return self.scores.logsumexp(-1)


def patch_centres(grid: int, device: torch.device) -> Tensor:
    axis = (torch.arange(grid, device=device) + 0.5) / grid
    return torch.stack([axis.repeat(grid), axis.repeat_interleave(grid)], 1)


class FindingsNetwork(nn.Module):
    def __init__(self, backbone: str) -> None:
        super().__init__()
        # The corners hold no lung, and without them the tokens fill whole panels of the binary's kernels.
        self.encoder = Encoder(backbone, DEPTH, GRID, corners=False)
        width = self.encoder.width
        self.norm = nn.LayerNorm(width)
        self.hidden = nn.Linear(width, width)
        self.project = nn.Linear(width, JOINT + len(TASKS))
        #: Each finding denied, then asserted.
        self.text = nn.Parameter(torch.randn(len(TASKS), 2, JOINT) * 0.5)
        self.regressor = nn.Sequential(nn.Linear(2 * JOINT + 4, 256), nn.GELU(), nn.Dropout(0.1), nn.Linear(256, 5))
        self.prior = nn.Parameter(torch.full((len(TASKS), 1), -2.5))

    def forward(self, canvas: Tensor, crop: Tensor) -> Findings:
        tokens = self.norm(self.encoder(canvas, crop))[:, 1:]
        patches, heat = self.project(F.gelu(self.hidden(tokens))).split([JOINT, len(TASKS)], -1)
        text = self.text[:, 1]
        heat = (2 * heat + patches @ text.T / JOINT**0.5).transpose(1, 2)

        centres = patch_centres(self.encoder.grid, canvas.device)
        halves = torch.stack([centres[:, 0] > 0.51, centres[:, 0] < 0.49]) * EXCLUDED
        sided = heat[:, :, None] + halves
        attention = sided.softmax(-1)
        # The log of the mean, so that scores carry over from a coarser grid.
        strength = (attention * sided).sum(-1) - (attention * (attention * (len(centres) / 2) + 1e-9).log()).sum(-1)
        pooled = (attention.flatten(1, 2) @ patches).unflatten(1, (len(TASKS), 2))
        # Squared, the attention settles on the main lesion where there are several.
        focus = (2 * sided).softmax(-1)
        centre = focus @ centres
        spread = ((focus @ centres.square() - centre.square()).relu() + 1e-4).sqrt()
        place = torch.cat([(centre - 0.5).abs() * 4, spread * 10], -1)

        out = self.regressor(torch.cat([pooled, text[:, None].expand_as(pooled), place], -1))
        size = (out[..., 3:] - 1).sigmoid()
        boxes = torch.cat([centre + 0.05 * out[..., 1:3] - size / 2, size], -1)
        return Findings(strength + out[..., 0] + self.prior, boxes, heat, patches, tokens.mean(1))
