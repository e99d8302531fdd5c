"""The networks as they are shipped, with the measurements and guards that need no gradient."""

import torch
from torch import Tensor, nn

from .anatomy import AnatomyNetwork
from .findings import FindingsNetwork
from .targets import COVERED, INDEX, TASKS

#: Logits across the edge of an outline, for a pixel of the mask.
EDGE_SLOPE = 3.0
#: Kinds of opacity whose mined labels are poor. Opacity has experts' labels, and sharing its score helps on `val`.
WITH_OPACITY = ("consolidation", "infiltrate")


def heart_ratio(masks: Tensor) -> Tensor:
    """The heart's width over the width across both lungs, to a fraction of a mask pixel."""
    covered = (0.5 + masks[:, :3].amax(2) / EDGE_SLOPE).clamp(0, 1)
    before = torch.ones(masks.shape[-1], masks.shape[-1], device=masks.device).triu()
    inside = (covered[:, 0] @ before).clamp(max=1) * (covered[:, 1] @ before.T).clamp(max=1)
    return covered[:, 2].sum(1) / inside.sum(1).clamp(min=1)


class Strangeness(nn.Module):
    """The Mahalanobis distance of an image's mean token from those of chest films; 1 is the limit."""

    def __init__(self, usual: Tensor, others: Tensor, margin: float) -> None:
        """The limit is `margin` times the distance that 1% of `others`, good films too, exceed."""
        super().__init__()
        spreads, axes = torch.linalg.eigh(usual.T.double().cov())
        self.mean = nn.Buffer(usual.mean(0))
        self.whiten = nn.Buffer((axes / (spreads + 0.02 * spreads.mean()).sqrt()).float())
        self.whiten.div_(margin * self(others).quantile(0.99))

    def forward(self, token: Tensor) -> Tensor:
        return ((token - self.mean) @ self.whiten).square().sum(1).sqrt()


class ShippedAnatomy(nn.Module):
    def __init__(self, network: AnatomyNetwork, strangeness: Strangeness) -> None:
        super().__init__()
        self.network, self.strangeness = network, strangeness

    def forward(self, canvas: Tensor) -> tuple[Tensor, ...]:
        masks, kinds, ap, crop, token = self.network(canvas)
        return masks, kinds.softmax(1), ap.sigmoid(), crop, heart_ratio(masks), self.strangeness(token)


class ShippedFindings(nn.Module):
    def __init__(
        self, network: FindingsNetwork, strangeness: Strangeness, ratio_weight: float, score_weight: float
    ) -> None:
        """Cardiomegaly's score becomes a weighted sum of the network's and the heart ratio."""
        super().__init__()
        self.network, self.strangeness = network, strangeness
        heart = torch.arange(len(COVERED))[:, None] == INDEX["cardiomegaly"]
        self.ratio_weights = nn.Buffer(heart * ratio_weight)
        mixing = torch.where(heart, score_weight, 1.0) * torch.eye(len(COVERED), len(TASKS))
        for name in WITH_OPACITY:
            mixing[INDEX[name], [INDEX[name], INDEX["opacity"]]] = 0.5
        self.mixing = nn.Buffer(mixing)
        # Nobody drew boxes around consolidation.
        self.box_sources = nn.Buffer(torch.tensor([INDEX["opacity" if n == "consolidation" else n] for n in COVERED]))

    def forward(self, canvas: Tensor, crop: Tensor, ratio: Tensor) -> tuple[Tensor, ...]:
        out = self.network(canvas, crop)
        scores = self.mixing @ out.scores + (ratio[:, None, None] - 0.5) * self.ratio_weights
        corner, size = crop[:, None, None, :2], crop[:, None, None, 2:]
        boxes = out.boxes[:, self.box_sources]
        boxes = torch.cat([corner + boxes[..., :2] * size, boxes[..., 2:] * size], -1)
        return scores, boxes, self.strangeness(out.summary)
