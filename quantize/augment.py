"""Random changes to a canvas: those that keep its meaning, and painted-in disease."""

import math

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from .canvases import SIDE

AXIS = (torch.arange(SIDE) + 0.5) / SIDE


def resize(image: Tensor, side: int, mode: str = "bilinear") -> Tensor:
    resized: Tensor = F.interpolate(image[None, None], (side, side), mode=mode, antialias=side < image.shape[-1])
    return resized[0, 0]


def clouds(cells: int, side: int = SIDE) -> Tensor:
    """Smooth noise of about unit spread."""
    return resize(torch.randn(cells, cells), side)


def retone(image: Tensor, rng: Generator, strength: float) -> Tensor:
    """Another scanner's contrast curve, shading, sharpening and noise."""
    image = image.clamp(1e-4, 1) ** math.exp(rng.normal(0, 0.3 * strength))
    image = image + clouds(3) * 0.03 * strength
    if rng.random() < 0.4:
        local = resize(resize(image, int(rng.choice([10, 20, 40, 80]))), SIDE)
        image = image + (image - local) * rng.uniform(-0.2, 0.8) * strength
    if rng.random() < 0.2:
        image = image + torch.randn_like(image) * rng.uniform(0, 0.012) * strength
    return image.clamp(0, 1)


def regrain(image: Tensor, rng: Generator) -> Tensor:
    """The same film by way of another resampling or compression: sharper or softer, with other grain."""
    soft = F.avg_pool2d(image[None], 3, 1, 1, count_include_pad=False)[0]
    grain = torch.randn_like(image) * rng.uniform(0, 0.015)
    return (image + (image - soft) * rng.uniform(-0.6, 0.8) + grain).clamp(0, 1)


def affine(degrees: float, width: float = 1, height: float = 1, x: float = 0, y: float = 0) -> Tensor:
    """A view of `width` x `height` canvases, turned, and centred `x`, `y` from the middle."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return torch.tensor([[cos * width, -sin * height, 2 * x], [sin * width, cos * height, 2 * y]], dtype=torch.float32)


def warp(planes: Tensor, view: Tensor, side: int = SIDE, mode: str = "bilinear", padding: str = "zeros") -> Tensor:
    grid = F.affine_grid(view[None], [1, 1, side, side], align_corners=False)
    return F.grid_sample(planes[None], grid, mode, padding, align_corners=False)[0]


def veil(image: Tensor, rng: Generator) -> Tensor:
    """Whitens a base or a whole side, so that outlines are found behind effusions and collapse."""
    x, y = rng.choice([0.25, 0.75]) + rng.normal(0, 0.04), rng.uniform(0.4, 0.85)
    distance = ((AXIS - x) / rng.uniform(0.15, 0.28)) ** 2 + ((AXIS[:, None] - y) / rng.uniform(0.15, 0.5)) ** 2
    cover = torch.sigmoid((1 - distance + 0.2 * clouds(12)) * rng.uniform(2, 8)) * rng.uniform(0.4, 0.92)
    return image + cover * (rng.uniform(0.65, 0.9) - image).relu()


def paint_lesion(image: Tensor, x: float, y: float, radius: float, rng: Generator) -> Tensor:
    """Adds the shadow of a lumpy ball of soft tissue, centred on `x`, `y`."""
    stretch = math.exp(rng.normal(0, 0.13))
    dx, dy = (AXIS - x) / (radius * stretch), (AXIS[:, None] - y) / (radius / stretch)
    cells = max(4, min(SIDE // 2, round(1.2 / radius)))
    distance = (dx**2 + dy**2) * (1 + clouds(cells) * rng.uniform(0.05, 0.3)).clamp(min=0.4)
    thickness = (1 - distance).relu() ** rng.uniform(0.4, 1.3)
    density = rng.uniform(0.55, 1.3) * (0.14 + 4.5 * radius)
    # Film saturates: the same tissue adds less over what is already bright.
    return image + thickness * min(density, 0.7) * (1 - image)
