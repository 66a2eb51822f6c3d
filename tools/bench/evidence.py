# mypy: disable-error-code="import-not-found, import-untyped"
"""mcmc-evidence against peers. Funnel is asked for the standard error that the peer reached."""

import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench import cases, samplers
from bench.draws import CHAINS, KEPT
from bench.judge import effective_size
from bench.process import Unavailable, measure
from bench.report import number, table

Array = NDArray[Any]
BRIDGED = ("eight_schools", "wells", "counts")
BRIDGE_ROUNDS = 100


def bridge_error(drawn: Array, proposed: Array) -> float:
    """Meng and Wong's iteration, on the log ratios at the chains' draws and at the proposal's."""
    log_z = np.median(drawn)
    for _ in range(BRIDGE_ROUNDS):
        above, below = 1 / (1 + np.exp(log_z - proposed)), 1 / (1 + np.exp(drawn - log_z))
        log_z += np.log(above.mean() / below.mean())
    terms = ((above, above.size), (below, effective_size(below.reshape(CHAINS, -1), "mean")))
    return float(np.sqrt(sum(x.var() / x.mean() ** 2 / count for x, count in terms)))


def cmdstan_and_bridge(case: cases.Case, seed: int) -> tuple[float, float]:
    return min(bridge_after_cmdstan(case, metric, seed) for metric in ("diag", "dense"))


def bridge_after_cmdstan(case: cases.Case, metric: str, seed: int) -> tuple[float, float]:
    """As R's bridgesampling, in NumPy on stanli's density. Gives seconds and the standard error."""
    import stanli

    model = stanli.bridgestan_model(stan_file=str(case.twin), data=str(case.stan_data))
    with tempfile.TemporaryDirectory() as scratch:
        sample = samplers.run_cmdstan(case, metric, seed, Path(scratch))
    start = time.process_time()
    values = np.stack(list(sample.draws.values())[: model.param_num()], axis=-1)
    halves = np.split(
        np.apply_along_axis(model.param_unconstrain, -1, np.ascontiguousarray(values)), [KEPT // 2], axis=1
    )
    first, second = (half.reshape(-1, half.shape[-1]) for half in halves)
    mean, factor = first.mean(axis=0), np.linalg.cholesky(np.cov(first.T))
    proposals = mean + np.random.default_rng(seed).normal(size=second.shape) @ factor.T

    def log_ratios(points: Array) -> Array:
        distances = np.square(np.linalg.solve(factor, (points - mean).T)).sum(axis=0)
        return np.array([model.log_density(point) for point in points] + distances / 2)

    error = bridge_error(log_ratios(second), log_ratios(proposals))
    return sample.cpu + time.process_time() - start, error


def dynesty_on_ten_means(seed: int) -> tuple[float, float]:
    import dynesty
    from scipy.special import ndtri

    start = time.process_time()
    constant, rng = 5 * np.log(2 * np.pi), np.random.default_rng(seed)
    sampler = dynesty.NestedSampler(
        lambda t: -t @ t / 2 - constant, lambda u: 10 * ndtri(u), 10, nlive=1000, rstate=rng
    )
    sampler.run_nested(print_progress=False)
    return time.process_time() - start, float(sampler.results.logzerr[-1])


def line(
    title: str, arguments: list[object], peer: Callable[[int], tuple[float, float]], seeds: list[int]
) -> list[str]:
    runs = []
    for seed in seeds:
        seconds, error = peer(seed)
        options = ["--se", error, "--seed", seed, "--threads", 1, "--json"]
        cost = measure([samplers.funnel_command("mcmc-evidence"), *arguments, *options])
        runs.append((seconds, error, cost.cpu, json.loads(cost.output)["se"], seconds / cost.cpu))
    *figures, gain = (statistics.median(column) for column in zip(*runs, strict=True))
    return [title, *map(number, figures), number(gain, "x")]


def tables(chosen: Callable[[str], bool], seeds: list[int]) -> str:
    contests: list[tuple[str, list[object], Callable[[int], tuple[float, float]]]] = [
        (
            f"{case.name}: default against CmdStan and a bridge",
            case.funnel_arguments,
            partial(cmdstan_and_bridge, case),
        )
        for case in cases.generated("generated")
        if case.name in BRIDGED and chosen(case.name)
    ]
    if chosen("ten_means"):
        nested: list[object] = [cases.MODELS / "ten_means.dsl", "--method", "nested"]
        contests.append(("ten_means: nested against dynesty", nested, dynesty_on_ten_means))
    lines = []
    for title, arguments, peer in contests:
        try:
            lines.append(line(title, arguments, peer, seeds))
        except (ImportError, Unavailable) as error:
            print(f"{title}: {error}", file=sys.stderr)
    return (
        table(["log evidence", "peer, s", "peer's se", "Funnel, s", "Funnel's se", "gain"], lines)
        if lines
        else ""
    )
