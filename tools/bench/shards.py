"""Times --shard on a million rows with one rank and with two, and projects the costs to more ranks."""

import json
import math
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.process import measure

BIN = Path(os.environ.get("FUNNEL_BUILD", "build")) / "bin"
ROWS, FEW_ROWS, REPEATS = 1_000_000, 100, 3
NETWORK_HOP_SECONDS = 25e-6  # assumed, as of TCP over Ethernet
MODEL = """data t, y
a ~ Normal(0, 1); b ~ Normal(0, 1); rate ~ LogNormal(0, 1); phase ~ Normal(0, 0.1); s ~ HalfNormal(1)
y ~ StudentT(4, a + b * Exp(-rate * t) * Cos(3 * t + phase), s)"""


@dataclass(frozen=True)
class Timing:
    gradient: float  # seconds each
    other: float  # seconds for all else: starting, reading, compiling and the summary
    gradients: int


def write_table(path: Path, rows: int) -> None:
    random = np.random.default_rng(1)
    t = random.uniform(0, 3, rows)
    y = 0.5 + np.exp(-t) * np.cos(3 * t) + 0.3 * random.standard_t(4, rows)
    np.savetxt(path, np.column_stack([t, y]), "%.7f", ",", header="t,y", comments="")


def time_run(table: Path, ranks: int) -> Timing:
    """The best of several runs. One rank is plain mcmc-run."""
    program = ["mpirun", "-n", ranks, BIN / "mcmc-run-mpi", "--shard"] if ranks > 1 else [BIN / "mcmc-run"]
    options = ["--chains", 1, "--warmup", 40, "--draws", 40, "--seed", 1, "--threads", 1, "--json"]
    start = ["--init", "a=0.5 b=1 rate=1 phase=0 s=0.3"]
    timings = []
    for _ in range(REPEATS):
        cost = measure([*program, "-e", MODEL, "--data", table, *start, *options], (0, 3))
        result = json.loads(cost.output)
        sampling = result["seconds"]["warmup"] + result["seconds"]["sample"]
        timings.append(Timing(sampling / result["gradients"], cost.wall - sampling, result["gradients"]))
    return Timing(min(t.gradient for t in timings), min(t.other for t in timings), timings[0].gradients)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        large, small = Path(folder, "large.csv"), Path(folder, "small.csv")
        write_table(large, ROWS)
        write_table(small, FEW_ROWS)
        one, two, exchange = time_run(large, 1), time_run(large, 2), time_run(small, 2).gradient
    print(f"Measured, at a load average of {os.getloadavg()[0]:.1f}:")
    for ranks, timing in enumerate((one, two), 1):
        print(
            f"  {ranks}: {1e3 * timing.gradient:.2f} ms x {timing.gradients} gradients + {timing.other:.2f} s"
        )
    print(f"  speed-up {one.gradient / two.gradient:.2f}; an exchange takes {1e6 * exchange:.1f} us")
    print("Projected speed-up per gradient, in shared memory and over a network:")
    for ranks in (4, 8, 16, 32, 64):
        levels = (exchange, exchange + 2 * NETWORK_HOP_SECONDS)
        gains = [one.gradient / (one.gradient / ranks + math.log2(ranks) * level) for level in levels]
        print(f"  {ranks:2}: {gains[0]:.1f}, {gains[1]:.1f}")


if __name__ == "__main__":
    main()
