"""The steps from labelled images to a bundle. Each keeps its result in the work folder and resumes from it."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from .anatomy import AnatomyNetwork, AnatomyTraining, Outlines
from .augment import retone
from .canvases import Canvases
from .cases import Case, read_folder
from .export import Networks, write_bundle
from .findings import GRID, FindingsNetwork
from .findings_training import SMALL_PX, FindingsTraining, Layout
from .heads import ShippedAnatomy, ShippedFindings, Strangeness, heart_ratio
from .loop import DEVICE, Schedule, train
from .pairs import read_pairs
from .steady import Steadier
from .targets import INDEX

ANATOMY = Schedule(steps=2400, rate=3e-4, decay=0.75, head_rate=1.5e-3, frozen=0)
#: Half the images are only 128 px, and a coarse grid sees them whole at half the cost.
COARSE_GRID = 12
COARSE = Schedule(steps=2200, rate=1.6e-4, decay=0.8, head_rate=1e-3, frozen=2, floor=0.25)
FINE = Schedule(steps=2300, rate=1.0e-4, decay=0.8, head_rate=5e-4, frozen=2)
STEADY = Schedule(steps=3200, rate=0.9e-4, decay=0.8, head_rate=4e-4, frozen=2)
#: The weights that ship lie this far back from the last stage's towards those before it, which helps on `val`.
BLEND = 0.3
STRANGENESS_MARGIN = 1.15
log = logging.getLogger(__name__)


@dataclass
class Recipe:
    binary: Path
    xray: Path
    anatomy: Path
    work: Path
    backbone: str
    #: Multiplies every schedule's steps.
    length: float = 1.0
    contrastive: bool = True

    @cached_property
    def cases(self) -> list[Case]:
        return read_folder(self.xray)

    @cached_property
    def canvases(self) -> Canvases:
        return Canvases(self.binary, [case.image for case in self.cases], self.work / "xray.canvases")

    @cached_property
    def outlines(self) -> Outlines:
        return Outlines.read(self.anatomy, self.binary, self.work)

    @cached_property
    def anatomy_network(self) -> AnatomyNetwork:
        torch.manual_seed(0)
        network = AnatomyNetwork(self.backbone)
        training = AnatomyTraining(network, self.outlines, self.cases, self.canvases)
        train(
            network,
            network.encoder,
            training.losses,
            ANATOMY.times(self.length),
            self.work / "anatomy.pt",
            training.validate,
        )
        return network

    @torch.no_grad()
    def lay_out(self, images: Tensor) -> Layout:
        masks, _, _, crops, tokens = (t.cpu() for t in self.anatomy_network(images.to(DEVICE)))
        return Layout(crops, masks[:, :2].amax(1) > 1.5, heart_ratio(masks), tokens)

    @cached_property
    def layout(self) -> Layout:
        path = self.work / "layout.pt"
        if not path.exists():
            self.anatomy_network.eval()
            batches = torch.arange(len(self.cases)).split(16)
            parts = [self.lay_out(torch.stack([self.canvases.pixels(i) for i in batch.tolist()])) for batch in batches]
            torch.save([torch.cat(column) for column in zip(*parts, strict=True)], path)
        return Layout(*torch.load(path))

    def train_findings(self) -> FindingsTraining:
        torch.manual_seed(0)
        network = FindingsNetwork(self.backbone)
        network.encoder.grid = COARSE_GRID
        coarse = FindingsTraining(network, self.cases, self.canvases, self.layout, 1.0, {})
        train(
            network, network.encoder, coarse.losses, COARSE.times(self.length), self.work / "coarse.pt", coarse.validate
        )

        network.encoder.grid = GRID
        pairs = read_pairs(self.binary, self.xray, self.cases) if self.contrastive else {}
        fine = FindingsTraining(network, self.cases, self.canvases, self.layout, 0.3, pairs)
        variant = "" if self.contrastive else "-plain"
        checkpoint = self.work / f"fine{variant}.pt"
        train(network, network.encoder, fine.losses, FINE.times(self.length), checkpoint, fine.validate)

        before = [weight.detach().clone() for weight in network.parameters()]
        steadier = Steadier(network, len(self.cases))
        steady = replace(fine, steadier=steadier)
        checkpoint = self.work / f"steady{variant}.pt"
        train(steadier, network.encoder, steady.losses, STEADY.times(self.length), checkpoint, steady.validate)
        for weight, earlier in zip(network.parameters(), before, strict=True):
            weight.data.lerp_(earlier, BLEND)
        return steady

    @torch.no_grad()
    def export(self, training: FindingsTraining, name: str, bundle: Path) -> None:
        """Writes the 8-bit bundle, and the same networks in float as `float/` of the work folder."""
        rng = np.random.default_rng(0)
        usual = [i for i, case in enumerate(self.cases) if case.split == "train" and case.pixels > SMALL_PX]
        usual = rng.permutation(usual)[:700].tolist()
        held_out = [i for i, case in enumerate(self.cases) if case.split == "val" and case.pixels > SMALL_PX][:1000]
        elsewhere = [self.outlines.canvases.pixels(i) for i in rng.permutation(self.outlines.train)[:450]]

        def tokens(images: list[Tensor]) -> list[Tensor]:
            both = []
            for batch in torch.stack(images).split(8):
                layout = self.lay_out(batch)
                both.append((layout.tokens, training.network(batch.to(DEVICE), layout.crops.to(DEVICE)).summary.cpu()))
            return [torch.cat(column) for column in zip(*both, strict=True)]

        usual_tokens = tokens([retone(self.canvases.pixels(i), rng, 0.7) for i in usual] + elsewhere[150:])
        other_tokens = tokens(elsewhere[:150])
        validation = training.predict(held_out)
        held_out_tokens = self.layout.tokens[held_out], validation.summary
        guards = [
            Strangeness(u, torch.cat([o, h]), STRANGENESS_MARGIN)
            for u, o, h in zip(usual_tokens, other_tokens, held_out_tokens, strict=True)
        ]

        weights = self.weigh_heart_ratio(held_out, validation.whole()[:, INDEX["cardiomegaly"]])
        anatomy = ShippedAnatomy(self.anatomy_network, guards[0]).cpu()
        findings = ShippedFindings(training.network, guards[1], *weights).cpu()
        anatomy.network.encoder.fast = findings.network.encoder.fast = False
        sample = usual[:24]
        images = torch.stack([self.canvases.pixels(i) for i in sample])
        networks: Networks = {
            "anatomy": (anatomy, (images,)),
            "findings": (findings, (images, self.layout.crops[sample], self.layout.heart_ratios[sample])),
        }
        write_bundle(bundle, name, networks, int8=True)
        write_bundle(self.work / "float", f"{name}-float", networks, int8=False)

    def weigh_heart_ratio(self, chosen: list[int], scores: Tensor) -> tuple[float, float]:
        """The weights of the heart ratio and of the network's score for cardiomegaly, fitted on `chosen`."""
        labels = [(self.cases[i].mined | self.cases[i].expert).get("cardiomegaly") for i in chosen]
        known = [row for row, label in enumerate(labels) if label is not None]
        if len({labels[row] for row in known}) < 2:
            return 0.0, 1.0
        features = torch.stack([self.layout.heart_ratios[chosen], scores], 1)[known].numpy()
        spread = features.std(0)
        # The two agree closely, so a firm penalty shares the weight between them.
        fit = LogisticRegression(C=0.05).fit((features - features.mean(0)) / spread, [labels[row] for row in known])
        ratio_weight, score_weight = (fit.coef_[0] / spread).tolist()
        log.info("cardiomegaly: %.2f x heart ratio + %.2f x score", ratio_weight, score_weight)
        return ratio_weight, score_weight
