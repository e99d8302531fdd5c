"""The labelled images to train on, from a labelled folder or NIH's official download."""

import csv
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

#: Where expert sources disagree, a later one here wins; any other source ranks below them.
PRECEDENCE = ("nabulsi2021", "majkowska2020")
NIH_NAMES = {"effusion": "pleural_effusion", "infiltration": "infiltrate"}
NIH_FINDINGS = [
    "atelectasis",
    "cardiomegaly",
    "consolidation",
    "edema",
    "pleural_effusion",
    "emphysema",
    "fibrosis",
    "hernia",
    "infiltrate",
    "mass",
    "nodule",
    "pleural_thickening",
    "pneumonia",
    "pneumothorax",
]
NIH_SIDE_PX = 1024


@dataclass(frozen=True)
class Box:
    finding: str
    xywh: tuple[float, ...]
    source: str


@dataclass
class Case:
    image: Path
    split: str
    view: str
    pixels: int
    mined: dict[str, bool] = field(default_factory=dict)
    expert: dict[str, bool] = field(default_factory=dict)
    boxes: list[Box] = field(default_factory=list)


def rows(path: Path) -> Iterator[dict[str, str]]:
    """The rows of a CSV file; none if there is no such file."""
    if path.exists():
        with path.open(newline="", encoding="utf-8-sig") as file:
            yield from csv.DictReader(file)


def read_folder(folder: Path) -> list[Case]:
    """A folder with `images/`, `images.csv` and any of the label files."""
    cases = {
        row["file"]: Case(
            folder / "images" / row["file"], row["split"], row.get("view", ""), int(row.get("pixels") or NIH_SIDE_PX)
        )
        for row in rows(folder / "images.csv")
    }
    if not cases:
        raise ValueError(f"{folder} has no images.csv, or it lists no images")
    for row in rows(folder / "labels-mined.csv"):
        case = cases[row.pop("file")]
        case.mined = {finding: value == "1" for finding, value in row.items() if value}

    def rank(row: dict[str, str]) -> int:
        return PRECEDENCE.index(row["source"]) if row.get("source") in PRECEDENCE else -1

    for row in sorted(rows(folder / "labels-expert.csv"), key=rank):
        cases[row["file"]].expert[row["finding"]] = row["present"] == "1"
    for row in rows(folder / "boxes.csv"):
        xywh = tuple(float(row[key]) for key in "xywh")
        cases[row["file"]].boxes.append(Box(row["finding"], xywh, row.get("source", "")))
    return list(cases.values())


def convert_nih(download: Path, folder: Path) -> None:
    """Lays NIH's official ChestX-ray14 download out as a labelled folder, linking its images.

    NIH's test list is `test`; a tenth of the other patients are `val`.
    """
    entries = next(download.glob("Data_Entry_2017*.csv"), None)
    if entries is None:
        raise ValueError(f"{download} has no Data_Entry_2017*.csv")
    found = {path.name: path for path in download.rglob("*.png")}
    test = set((download / "test_list.txt").read_text().split())
    (folder / "images").mkdir(parents=True, exist_ok=True)

    def ours(name: str) -> str:
        return NIH_NAMES.get(name.lower(), name.lower())

    images = [["file", "patient", "split", "pixels", "view", "age", "sex"]]
    labels = [["file", *NIH_FINDINGS]]
    for row in rows(entries):
        name, patient = row["Image Index"], row["Patient ID"]
        if name not in found:
            continue
        link = folder / "images" / name
        if not link.is_symlink():
            link.symlink_to(found[name].resolve())
        split = "test" if name in test else "val" if zlib.crc32(patient.encode()) % 10 == 0 else "train"
        sex = row.get("Patient Sex") or row.get("Patient Gender", "")
        images.append(
            [name, patient, split, str(NIH_SIDE_PX), row["View Position"], row["Patient Age"].rstrip("Y"), sex]
        )
        present = {ours(label) for label in row["Finding Labels"].split("|")}
        labels.append([name, *(str(int(finding in present)) for finding in NIH_FINDINGS)])

    boxes = [["file", "finding", "x", "y", "w", "h", "source"]]
    for row in rows(download / "BBox_List_2017.csv"):
        name, finding, *xywh = list(row.values())[:6]
        if name in found:
            boxes.append([name, ours(finding), *(str(float(v) / NIH_SIDE_PX) for v in xywh), "wang2017"])
    for name, table in (("images", images), ("labels-mined", labels), ("boxes", boxes)):
        with (folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(table)
