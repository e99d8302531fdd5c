"""Train both networks, quantize them, and write a calibrated bundle."""

import argparse
import logging
import subprocess
from pathlib import Path

import torch

from .cases import convert_nih
from .recipe import Recipe


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m quantize", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument(
        "--xray", type=Path, default="../shared/data/xray", help="a labelled folder, or NIH's official download"
    )
    parser.add_argument("--anatomy", type=Path, default="../shared/data/anatomy", help="a folder of outlined films")
    parser.add_argument("--backbone", default="facebook/dinov2-small", help="a DINOv2 model, by hub name or folder")
    parser.add_argument(
        "--binary", type=Path, default="target/release/overread", help="prepares images, makes pairs and calibrates"
    )
    parser.add_argument(
        "--work", type=Path, default="work", help="for checkpoints; use a new one for other data or settings"
    )
    parser.add_argument("--out", type=Path, default="work/bundle", help="where the bundle goes")
    parser.add_argument("--name", default="chest-2", help="the bundle's name")
    parser.add_argument("--length", type=float, default=1.0, help="multiplies the number of training steps")
    parser.add_argument("--no-contrastive", action="store_true", help="leave out the contrastive loss")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads(), help="CPU threads")
    args = parser.parse_args()

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("quantize").setLevel(logging.INFO)
    torch.set_num_threads(args.threads)
    args.work.mkdir(parents=True, exist_ok=True)
    xray = args.xray
    if not (xray / "images.csv").exists():
        xray = args.work / "nih"
        convert_nih(args.xray, xray)

    recipe = Recipe(
        args.binary.resolve(), xray, args.anatomy, args.work, args.backbone, args.length, not args.no_contrastive
    )
    uncalibrated = args.work / "uncalibrated"
    recipe.export(recipe.train_findings(), args.name, uncalibrated)
    subprocess.run(
        [recipe.binary, "calibrate", xray, "--split", "val,test", "--model", uncalibrated, "--out", args.out],
        check=True,
    )


if __name__ == "__main__":
    main()
