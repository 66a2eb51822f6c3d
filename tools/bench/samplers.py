"""Runs Funnel and each peer on a case."""

import csv
import importlib.util
import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from bench import stan_build
from bench.cases import Case
from bench.draws import CHAINS, KEPT, WARMUP, Draws, from_columns
from bench.process import Unavailable, measure

NOT_TRUSTED = 3
NO_TWIN = 75  # the exit status of bench.library_peers for a model that a peer lacks


@dataclass(frozen=True)
class Sample:
    draws: Draws
    cpu: float
    wall: float
    compile_seconds: float
    fault: str = ""


@dataclass(frozen=True)
class Sampler:
    title: str
    variants: tuple[str, ...]  # the best on the first seed stands for the sampler
    run: Callable[[Case, str, int, Path], Sample]


def funnel_command(name: str) -> Path:
    return Path(os.environ.get("FUNNEL_BUILD", "build")).resolve() / "bin" / name


def read_csv(path: Path) -> tuple[list[str], np.typing.NDArray[np.float64]]:
    header, *rows = (line for line in path.read_text().splitlines() if not line.startswith("#"))
    return next(csv.reader([header])), np.loadtxt(rows, delimiter=",", ndmin=2)


def run_funnel(case: Case, variant: str, seed: int, scratch: Path) -> Sample:
    path = scratch / "draws.csv"
    options = ["--seed", seed, "--threads", 1, "--csv", path, "--json"]
    cost = measure([funnel_command("mcmc-run"), *case.funnel_arguments, *options], (0, NOT_TRUSTED))
    result = json.loads(cost.output)
    names, table = read_csv(path)
    chain = table[:, names.index(".chain")]
    draws = from_columns(names, np.stack([table[chain == number] for number in np.unique(chain)]))
    fault = "" if result["trusted"] else "not trusted: " + " ".join(result["problems"])
    return Sample(draws, cost.cpu, cost.wall, result["seconds"]["compile"], fault)


def funnel_timing(arguments: list[object]) -> dict[str, float]:
    return dict(json.loads(measure([funnel_command("mcmc-check"), *arguments, "--bench", "--json"]).output))


def cmdstan_command(case: Case, method: str, seed: int, scratch: Path) -> list[object]:
    files = ["data", f"file={case.stan_data}", "output", f"file={scratch / 'draws.csv'}", "refresh=0"]
    return [stan_build.cmdstan_program(case.twin).path, *method.split(), "random", f"seed={seed}", *files]


def run_cmdstan(case: Case, metric: str, seed: int, scratch: Path, kept: int = KEPT) -> Sample:
    method = (
        f"sample num_chains={CHAINS} num_warmup={WARMUP} num_samples={kept} algorithm=hmc metric={metric}_e"
    )
    cost = measure(cmdstan_command(case, method, seed, scratch))
    chains = [read_csv(scratch / f"draws_{chain + 1}.csv") for chain in range(CHAINS)]
    draws = from_columns(chains[0][0], np.stack([table for _, table in chains]))
    return Sample(draws, cost.cpu, cost.wall, stan_build.cmdstan_program(case.twin).seconds)


def cmdstan_gradient_ns(case: Case, scratch: Path) -> float:
    """One leapfrog step of static HMC: the difference that a long trajectory makes to the process's time."""
    step = 2.0**-40

    def seconds(steps: int) -> float:
        method = "sample num_warmup=0 num_samples=1 adapt engaged=0 algorithm=hmc metric=unit_e "
        method += f"stepsize={step} engine=static int_time={steps * step} init=0.5"
        return measure(cmdstan_command(case, method, 1, scratch)).cpu

    idle, steps = min(seconds(1) for _ in range(3)), 1000
    while seconds(steps) < idle + 0.1:
        steps *= 3
    return 1e9 * (min(seconds(steps) for _ in range(3)) - idle) / steps


def run_library(package: str, case: Case, variant: str, seed: int, scratch: Path) -> Sample:
    if not importlib.util.find_spec(package):
        raise Unavailable(f"{package} is not installed")
    library = stan_build.bridgestan_library(case.twin) if package == "nutpie" else None
    job = {
        "name": case.name,
        "program": str(library.path if library else case.twin),
        "data": str(case.stan_data),
        "variant": variant,
        "seed": seed,
    }
    path = scratch / "draws.npz"
    cost = measure(
        [sys.executable, "-m", "bench.library_peers", package, json.dumps(job), path], (0, NO_TWIN)
    )
    if not path.exists():
        raise Unavailable(f"no {package} version of this model")
    times = json.loads(cost.output.splitlines()[-1])
    with np.load(path) as saved:
        return Sample(
            dict(saved), times["cpu"], times["wall"], library.seconds if library else times["compile"]
        )


SAMPLERS = {
    "funnel": Sampler("Funnel", ("default",), run_funnel),
    "cmdstan": Sampler("CmdStan", ("dense", "diag"), run_cmdstan),
    "nutpie": Sampler("nutpie", ("low-rank", "diag"), partial(run_library, "nutpie")),
    "stanli": Sampler("stanli", ("dense", "diag"), partial(run_library, "stanli")),
    "walnutpie": Sampler("walnutpie", ("default", "deep"), partial(run_library, "walnutpie")),
    "numpyro": Sampler("NumPyro", ("dense", "diag"), partial(run_library, "numpyro")),
}
