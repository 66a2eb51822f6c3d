"""Times FBM's five funnel runs under Funnel's commands, and under FBM's own if they are built."""

import argparse
import os
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path

PROGRAMS = [
    "repeat 10000 metropolis 1",
    "repeat 1300 met-1 1",
    "repeat 10000 metropolis 1:-6",
    "repeat 120 slice-1 1",
    "repeat 4000 slice 1",
]
ENERGY = "v~Normal(0,3^2)" + "".join(f" + x{j}~Normal(0,Exp(v))" for j in range(1, 10))
COLUMNS = ["CPU s", "P(v<-4)", "P(v<-6)", "P(v>7)", "r", "e"]


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def experiment(folders: list[Path], program: str, seed: int) -> list[float]:
    environment = {"PATH": os.pathsep.join(str(folder.resolve()) for folder in folders)}
    with tempfile.TemporaryDirectory() as scratch:

        def call(*words: str) -> str:
            return subprocess.run(
                words, cwd=scratch, env=environment, check=True, capture_output=True, text=True
            ).stdout

        start = cpu_seconds()
        call("dist-spec", "log", ENERGY)
        call("rand-seed", "log", str(seed))
        call("dist-initial", "log", "v=0", *(f"x{j}=1" for j in range(1, 10)))
        call("mc-spec", "log", *program.split())
        call("dist-mc", "log", "2000")
        rows = [
            [float(cell) for cell in line.split()] for line in call("dist-tbl", "vre", "log").splitlines()
        ]
        seconds = cpu_seconds() - start
    figures = [(v < -4, v < -6, v > 7, r, e) for v, r, e in rows]
    return [seconds, *map(statistics.fmean, zip(*figures, strict=True))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="Funnel's commands")
    parser.add_argument("--fbm", type=Path, help="a copy of FBM with util, mc and dist built")
    parser.add_argument("--seeds", type=int, default=5, help="figures are means over this many")
    options = parser.parse_args()
    systems = {"Funnel": [options.bin]}
    if options.fbm:
        systems["FBM"] = [options.fbm / folder for folder in ("util", "mc", "dist")]
    print(" " * 37 + "".join(f"{column:>9}" for column in COLUMNS))
    for program in PROGRAMS:
        for name, folders in systems.items():
            runs = [experiment(folders, program, seed + 1) for seed in range(options.seeds)]
            means = map(statistics.fmean, zip(*runs, strict=True))
            print(f"{program:30}{name:7}" + "".join(f"{mean:9.4f}" for mean in means), flush=True)


if __name__ == "__main__":
    main()
