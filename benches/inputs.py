"""The studies that are timed: NIH's 1,024 px test images with Open-i's reports. No model was fitted on either."""

import json
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import TypedDict

import numpy as np
from PIL import Image
from pydicom import Dataset, uid

FILMS = 3
FILM_SIDE_PX = 3000
FILM_BITS = 14
# A detector's noise, in stored levels. An enlarged picture without it would compress far better than a film does.
FILM_NOISE = 16


class Study(TypedDict):
    image: str
    report: str


def film(png: Path) -> Dataset:
    """A picture enlarged to a computed radiograph, in 16-bit cells."""
    large = Image.open(png).convert("F").resize((FILM_SIDE_PX, FILM_SIDE_PX), Image.Resampling.BICUBIC)
    top = 2**FILM_BITS - 1
    levels = np.asarray(large) * (top / 255) + np.random.default_rng(0).normal(0, FILM_NOISE, large.size)
    dataset = Dataset()
    dataset.SOPClassUID = uid.ComputedRadiographyImageStorage
    dataset.Modality = "CR"
    dataset.WindowCenter, dataset.WindowWidth = (top + 1) // 2, top + 1
    dataset.set_pixel_data(levels.clip(0, top).astype(np.uint16), "MONOCHROME2", FILM_BITS)
    return dataset


class Inputs:
    def __init__(self, data: Path, folder: Path) -> None:
        self.folder = folder
        self.images = sorted((data / "xray/originals").resolve().glob("*.png"))
        if not self.images:
            raise SystemExit(f"{data / 'xray/originals'} holds no PNG; name the data folder with --data")
        with (data / "openi/reports.jsonl").open() as lines:
            self.reports: list[str] = [json.loads(line)["report"] for line in lines]
        self.pngs = self.studies(self.images)

    def studies(self, images: list[Path]) -> list[Study]:
        return [{"image": str(image), "report": report} for image, report in zip(cycle(images), self.reports)]

    def dicoms(self, name: str, syntax: uid.UID) -> list[Study]:
        paths = [self.folder / f"{name}-{index}.dcm" for index in range(FILMS)]
        for png, path in zip(self.images, paths, strict=False):
            dataset = film(png)
            if syntax.is_compressed:
                dataset.compress(syntax)
            dataset.save_as(path, enforce_file_format=True)
        return self.studies(paths)

    @cached_property
    def uncompressed(self) -> list[Study]:
        return self.dicoms("uncompressed", uid.ExplicitVRLittleEndian)

    @cached_property
    def jpeg2000(self) -> list[Study]:
        return self.dicoms("jpeg2000", uid.JPEG2000Lossless)
