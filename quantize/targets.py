"""What each image is taught: a target and a confidence for each finding, from labels of mixed worth."""

import torch
from torch import Tensor

from .cases import NIH_FINDINGS, Case

#: The findings that the bundle covers. Hernia and the rest have few labels; calibration then only flags.
COVERED = (*NIH_FINDINGS, "opacity")
#: Learned beside them, since they teach the encoder and keep tubes apart from pneumothorax.
TASKS = (*COVERED, "abnormal", "chest_tube")
INDEX = {name: i for i, name in enumerate(TASKS)}
WEIGHT = torch.tensor(
    [
        {
            "hernia": 0.3,
            "pneumonia": 0.3,
            "infiltrate": 0.5,
            "chest_tube": 0.5,
            "fibrosis": 0.5,
            "emphysema": 0.5,
            "pleural_thickening": 0.5,
        }.get(name, 1.0)
        for name in TASKS
    ]
)

#: Mined labels miss most findings. This is the chance of a finding that was not mined, given one
#: that is known: priors from how the findings go together, fitted to no data.
HIDDEN = {
    "atelectasis": {
        "pleural_effusion": 0.5,
        "consolidation": 0.4,
        "pneumothorax": 0.3,
        "infiltrate": 0.25,
        "pneumonia": 0.25,
        "edema": 0.25,
        "opacity": 0.3,
    },
    "consolidation": {"pneumonia": 0.35, "opacity": 0.3, "infiltrate": 0.15, "edema": 0.15},
    "infiltrate": {"pneumonia": 0.5, "opacity": 0.45, "consolidation": 0.4, "edema": 0.4},
    "pleural_effusion": {
        "pneumothorax": 0.2,
        "pleural_thickening": 0.25,
        "edema": 0.2,
        "consolidation": 0.2,
        "atelectasis": 0.15,
    },
    "nodule": {"mass": 0.25, "nodule_or_mass": 0.6},
    "mass": {"nodule": 0.12, "nodule_or_mass": 0.35},
}
OPACITIES = ("atelectasis", "consolidation", "edema", "infiltrate", "pneumonia")
#: Never seen without an opacity, unlike a sliver of atelectasis.
DENSE = ("consolidation", "pneumonia")
MINED_PRESENT, MINED_ABSENT, EXPERT = 1.5, 0.7, 2.0


def targets(case: Case) -> tuple[Tensor, Tensor]:
    """The target of each task and the weight of its loss; the weight is 0 where nothing is known."""
    taught: dict[str, tuple[float, float]] = {}
    known = {name for name, present in (case.mined | case.expert).items() if present}
    for name, present in case.mined.items():
        taught[name] = (0.95, MINED_PRESENT) if present else (0.0, MINED_ABSENT)
    for name, givens in HIDDEN.items():
        chance = max((chance for given, chance in givens.items() if given in known), default=0.0)
        if chance and name not in known:
            taught[name] = (chance, 0.4)

    if len(case.mined) == len(NIH_FINDINGS):
        taught["abnormal"] = (0.97, 0.7) if known - {"normal"} else (0.15, 0.5)
        taught["opacity"] = (
            (0.85, 0.7) if known & set(OPACITIES) else (0.35, 0.2) if known - {"normal"} else (0.05, 0.4)
        )
    if case.expert.get("normal"):
        taught |= {name: (0.0, 1.0) for name in TASKS if name not in known}
    if "normal" in case.expert:
        taught["abnormal"] = (float(not case.expert["normal"]), EXPERT)
    if case.expert.get("opacity") is False:
        taught |= {name: (0.0, 1.0) for name in DENSE if name not in known}
    if case.expert.get("nodule_or_mass") is False:
        taught |= dict.fromkeys(("nodule", "mass"), (0.0, EXPERT))
    taught |= {name: (float(present), EXPERT) for name, present in case.expert.items()}
    taught |= {box.finding: (1.0, EXPERT) for box in case.boxes}
    if case.expert.get("opacity") is False and case.expert.get("normal") is False:
        # The pneumonia challenge's "no opacity, not normal" class holds atelectasis and masses.
        taught["opacity"] = (0.3, 0.5)

    table = torch.tensor([taught.get(name, (0.0, 0.0)) for name in TASKS])
    return table[:, 0], table[:, 1] * WEIGHT


def interest(case: Case) -> float:
    """How often an image is drawn: normal films are many and alike, so the rare and the sure go first."""
    present = {name for name, value in (case.mined | case.expert).items() if value} - {"normal"}
    scarce = present & {"cardiomegaly", "consolidation", "edema", "mass", "nodule", "pneumothorax", "nodule_or_mass"}
    weight = 2.2 if scarce else 1.1 if present - {"opacity", "infiltrate"} else 0.7 if present else 0.5
    drawn_by_experts = any(box.finding != "opacity" for box in case.boxes)
    return weight * (1.6 if drawn_by_experts else 1.3 if "pneumothorax" in case.expert else 1.0)
