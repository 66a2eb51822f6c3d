"""How Funnel's costs grow with the data. No peer takes part."""

import json
import os
import tempfile
import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from bench import simulate
from bench.cases import MODELS, write_data
from bench.process import measure
from bench.report import number, table
from bench.samplers import NOT_TRUSTED, funnel_command, funnel_timing
from bench.stan_build import cache

ROWS, COLUMNS, GROUPS, STEPS = 1_000_000, 20, 100_000, 100_000
DATA_BYTES = ROWS * (COLUMNS + 1) * 8

SIZES: dict[str, tuple[str, dict[int, simulate.Simulator]]] = {
    "logistic": ("rows", {n: partial(simulate.logistic, rows=n, columns=COLUMNS) for n in (1000, ROWS)}),
    "groups": ("groups", {n: partial(simulate.groups, count=n) for n in (1000, 10_000, GROUPS)}),
    "hmm": ("steps", {n: partial(simulate.hmm, steps=n) for n in (100, STEPS)}),
}


def arguments(model: str, size: int) -> list[object]:
    path = cache() / "data" / f"{model}-{size}.json"
    if not path.exists():
        # In a process of its own, because a child's peak memory is at least its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_data, SIZES[model][1][size], path).result()
    return [MODELS / f"{model}.dsl", "--data", path]


def seconds_to_read() -> float:
    x = np.ones(DATA_BYTES // 8)
    return min(min(timeit.repeat(read, number=1, repeat=10)) for read in (x.max, partial(np.dot, x, x)))


def logistic_lines(gradient_ns: float) -> list[list[str]]:
    with ProcessPoolExecutor(1) as pool:
        read = pool.submit(seconds_to_read).result()
    brief = ["--chains", 1, "--warmup", 2, "--draws", 2, "--seed", 1]
    peak = measure(
        [funnel_command("mcmc-run"), *arguments("logistic", ROWS), *brief], (0, NOT_TRUSTED)
    ).peak_bytes
    return [
        [
            f"logistic: gradient over one read of the data ({number(1e3 * read)} ms)",
            number(gradient_ns / 1e9 / read, "x"),
        ],
        [
            f"logistic: peak memory over the data ({number(DATA_BYTES / 1e6)} MB)",
            number(peak / DATA_BYTES, "x"),
        ],
    ]


def threads_line() -> list[str]:
    """One chain's gradients, by the clock on the wall. The rest of the benchmark keeps to one core."""
    pinned = os.sched_getaffinity(0)
    os.sched_setaffinity(0, range(os.cpu_count() or 1))
    seconds = []
    for threads in (1, 2):
        options = ["--chains", 1, "--warmup", 30, "--draws", 30, "--seed", 1, "--threads", threads, "--json"]
        cost = measure([funnel_command("mcmc-run"), *arguments("logistic", ROWS), *options], (0, NOT_TRUSTED))
        times = json.loads(cost.output)["seconds"]
        seconds.append(times["warmup"] + times["sample"])
    os.sched_setaffinity(0, pinned)
    return ["logistic: one chain's speed on two threads, over one", number(seconds[0] / seconds[1], "x")]


def groups_lines() -> list[list[str]]:
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--keep", "mu beta tau", "--threads", 1, "--seed", 1, "--csv", Path(scratch) / "draws.csv"]
        command = [funnel_command("mcmc-run"), *arguments("groups", GROUPS), *options, "--json"]
        cost = measure(command, (0, NOT_TRUSTED))
    verdict = "trusted" if json.loads(cost.output)["trusted"] else "not trusted"
    return [[f"groups: a whole run, {verdict}", number(cost.cpu, " s")]]


def tables(models: list[str], quick: bool) -> str:
    growth, largest = [], []
    for model in models:
        unit, sizes = SIZES[model]
        for size in sizes:
            timing = funnel_timing(arguments(model, size))
            figures = (
                timing["compile_ms"],
                timing["bind_ms"],
                timing["jit_ns"] / 1e3,
                timing["jit_ns"] / size,
            )
            growth.append([f"{model}, {size:,} {unit}", *map(number, figures)])
        if model == "logistic":
            largest += [*logistic_lines(timing["jit_ns"]), threads_line()]
        if model == "groups" and not quick:
            largest += groups_lines()
    header = ["model", "compile, ms", "bind data, ms", "gradient, µs", "ns per row, group or step"]
    return table(header, growth) + ("\n\n" + table(["at the largest size", ""], largest) if largest else "")
