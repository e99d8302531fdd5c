"""Compute the synthetic sample: a composite of many normal training films, which shows no one.

Usage: python -m tools.make_sample, after `python -m quantize` has filled the work folder.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, PngImagePlugin
from torch import Tensor
from torch.nn import functional as F

from quantize.augment import resize
from quantize.canvases import SIDE
from quantize.encoder import resample
from quantize.recipe import Recipe

#: The most typical `FILMS` of the first `CANDIDATES` normal ones are averaged.
CANDIDATES, FILMS = 400, 48
SAMPLE_SIDE = 640


def blurred(image: Tensor) -> Tensor:
    return resize(resize(image, 24), SIDE, "bicubic")


def registered(films: Tensor, target: Tensor) -> Tensor:
    """Each film bent smoothly onto `target`, so that ribs and vessels survive the average."""
    axis = (torch.arange(SIDE) + 0.5) / SIDE * 2 - 1
    identity = torch.stack(torch.meshgrid(axis, axis, indexing="xy"), -1)
    shifts = torch.zeros(len(films), 2, 24, 24, requires_grad=True)
    optimizer = torch.optim.Adam([shifts], 0.004)
    detail = torch.stack([film - 0.8 * blurred(film) for film in [*films, target]])

    def bent(images: Tensor) -> Tensor:
        grid = identity + F.interpolate(shifts, (SIDE, SIDE), mode="bilinear").permute(0, 2, 3, 1)
        return F.grid_sample(images[:, None], grid, padding_mode="border", align_corners=False)[:, 0]

    for _ in range(30):
        roughness = shifts.diff(dim=2).square().mean() + shifts.diff(dim=3).square().mean()
        optimizer.zero_grad()
        torch.autograd.backward((bent(detail[:-1]) - detail[-1]).square().mean() + 2 * roughness)
        optimizer.step()
    return bent(films).detach()


def composite(recipe: Recipe) -> Tensor:
    cases, layout = recipe.cases, recipe.layout
    normal = [
        i
        for i, case in enumerate(cases)
        if case.split == "train"
        and case.view == "PA"
        and case.pixels >= SIDE
        and case.mined
        and not any(case.mined.values())
        and layout.heart_ratios[i] < 0.46
    ][:CANDIDATES]
    crops = layout.crops[normal]
    frames = torch.cat([crops[:, :2] - 0.04 * crops[:, 2:], crops[:, 2:] * torch.tensor([1.08, 1.1])], 1)
    whole = ((frames[:, :2] > -0.03) & (frames[:, :2] + frames[:, 2:] < 1.03)).all(1)
    canvases = torch.stack([recipe.canvases.pixels(i) for i in torch.tensor(normal)[whole].tolist()])
    films = resample(canvases, frames[whole], SIDE)
    films = films[(films - films.mean(0)).square().mean((1, 2)).argsort()[:FILMS]]
    mean = registered(films, registered(films, films.mean(0)).mean(0)).mean(0)
    return (mean + 0.5 * (mean - blurred(mean))).clamp(0, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default="../shared/data")
    parser.add_argument("--work", type=Path, default="work")
    parser.add_argument("--out", type=Path, default="models/sample/chest.png")
    args = parser.parse_args()
    recipe = Recipe(
        Path("target/release/overread"), args.data / "xray", args.data / "anatomy", args.work, "facebook/dinov2-small"
    )
    pixels = resize(composite(recipe), SAMPLE_SIDE, "bicubic").clamp(0, 1)
    image = Image.fromarray((pixels.numpy() * 255).round().astype(np.uint8))
    ImageDraw.Draw(image).text((10, 8), "SYNTHETIC", fill=230, font_size=16)
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Description", f"Synthetic: the registered mean of {FILMS} NIH ChestX-ray14 films. Not a patient.")
    image.save(args.out, pnginfo=notes, optimize=True)


if __name__ == "__main__":
    main()
