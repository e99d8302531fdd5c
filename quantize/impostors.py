"""Pictures that are not frontal chest radiographs, made from ones that are.

No lateral, abdominal or limb film is trained on, so those measure how well the refusal carries over.
"""

import torch
from numpy.random import Generator
from torch import Tensor

from .augment import AXIS, affine, clouds, warp


def impostor(image: Tensor, rng: Generator) -> Tensor:
    maker = (close_up, below_the_chest, one_lung, one_lung, abstract)[rng.integers(5)]
    made = maker(image, rng)
    made = made.flip(1) if rng.random() < 0.5 else made
    return (made - made.min()) / (made.max() - made.min() + 1e-6)


def close_up(image: Tensor, rng: Generator) -> Tensor:
    """A shoulder, a neck or some ribs."""
    width, height = rng.uniform(0.15, 0.4, 2)
    x, y = rng.uniform(-0.38, 0.38, 2)
    return warp(
        image[None], affine(rng.uniform(-180, 180) * rng.integers(2), width, height, x, y), padding="reflection"
    )[0]


def below_the_chest(image: Tensor, rng: Generator) -> Tensor:
    """The lung bases at most, above a long spine and pockets of gas."""
    top = rng.uniform(0.55, 0.8)
    height = rng.uniform(1 - top, 0.7)
    belly = warp(
        image[None], affine(0, rng.uniform(0.7, 1.1), height, 0, top + height / 2 - 0.5), padding="reflection"
    )[0]
    return belly * (1 - rng.uniform(0, 0.5) * torch.sigmoid(4 * clouds(int(rng.integers(8, 24))) - 3))


def one_lung(image: Tensor, rng: Generator) -> Tensor:
    """Both lungs laid over each other in one body outline, as on a lateral view."""
    halves = [
        warp(
            image[None],
            affine(
                rng.normal(0, 10),
                flip * rng.uniform(0.45, 0.8),
                rng.uniform(0.9, 1.2),
                flip * rng.uniform(0.15, 0.27),
                rng.normal(0, 0.05),
            ),
            padding="border",
        )[0]
        for flip in (1, -1)
    ]
    body = torch.lerp(halves[0], halves[1].flip(1) if rng.random() < 0.5 else halves[1], rng.uniform(0, 1))
    across = (AXIS - 0.5 - rng.normal(0, 0.05) + 0.04 * clouds(3)).abs()
    return body * torch.sigmoid((rng.uniform(0.27, 0.45) - across) * rng.uniform(15, 80))


def abstract(_: Tensor, rng: Generator) -> Tensor:
    """Clouds, hard-edged shapes and grain, standing in for photographs and documents."""
    layers = [clouds(int(rng.choice([2, 3, 5, 9, 20, 60, 320]))) for _ in range(rng.integers(1, 5))]
    return torch.stack([(layer.sign() if rng.random() < 0.4 else layer) * rng.random() for layer in layers]).sum(0)
