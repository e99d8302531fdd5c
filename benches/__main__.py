"""Runs the speed comparisons side by side, and prints them as Markdown.

From the repository's root, on idle cores, in a virtual environment of its own:
    pip install -r benches/requirements.txt; python -m benches
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from benches import program
from benches.inputs import Inputs
from benches.program import Bench


def networks(_: Bench) -> str:
    # Imported here, so that the other sections do not wait for PyTorch and onnxruntime.
    from benches.networks import table

    return table()


def stages(bench: Bench) -> str:
    command = ["cargo", "bench", "-q", "--bench", "stages", "--", "--image", bench.inputs.pngs[0]["image"]]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


SECTIONS: dict[str, Callable[[Bench], str]] = {
    "batch": program.batch,
    "http": program.http,
    "start": program.start,
    "load": program.load,
    "scaling": program.scaling,
    "stages": stages,
    "networks": networks,
}


def build() -> str:
    command = ["cargo", "build", "--release", "--locked", "--message-format", "json-render-diagnostics"]
    messages = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return str(next(filter(None, (json.loads(line).get("executable") for line in messages))))


def machine() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cores, busy = len(os.sched_getaffinity(0)), os.getloadavg()[0]
    return f"{name[1] if name else os.uname().machine}, {cores} cores; load average {busy:.1f} at the start."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--overread", metavar="FILE", help="a binary to time instead of building one")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="holds xray/originals and openi")
    parser.add_argument("--seconds", type=float, default=3, help="the length of one timing (default: 3)")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"no section is named {', '.join(sorted(unknown))}")

    overread = args.overread or build()
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(overread, Inputs(args.data, Path(folder)), args.seconds)
        for name in args.sections or SECTIONS:
            print(f"\n## {name}\n\n{SECTIONS[name](bench)}", flush=True)


if __name__ == "__main__":
    main()
