"""Each special method on its example, beside what a user would run in its place."""

import json
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.process import measure
from bench.report import number, table
from bench.samplers import NOT_TRUSTED, funnel_command

EXAMPLES = Path(__file__).resolve().parents[2] / "models" / "methods"


@dataclass(frozen=True)
class Contest:
    example: str
    ours: list[str]
    other_title: str
    other: list[str]
    data: str = ""


def sampler(program: str, *options: str) -> list[str]:
    return ["mcmc-run", "--sampler", program, *options]


def approximation(method: str) -> Contest:
    return Contest("approximate", ["mcmc-approximate", "--method", method], "mcmc-run", ["mcmc-run"], "csv")


ABC = ["mcmc-abc", "--latent", "arrival work"]
G_WISHART = ["mcmc-evidence", "--graphical", "g-wishart", "--se", "0.02", "--estimator"]
CONTESTS = {
    "zigzag": Contest(
        "zigzag", sampler("zigzag", "--draws", "20000"), "default", ["mcmc-run", "--draws", "20000"]
    ),
    # 2.38 / sqrt(d) is the best size for a random walk here. Both keep nearly independent draws.
    "stereographic": Contest(
        "stereographic",
        sampler("stereographic", "--draws", "5000"),
        "tuned random walk",
        sampler("repeat 200 met 0.24", "--draws", "5000"),
    ),
    "laplace": approximation("laplace"),
    "advi": approximation("advi"),
    "advi-full": approximation("advi-full"),
    "abc-pmc": Contest("abc", ABC, "abc rejection", [*ABC, "--method", "rejection"], "csv"),
    "cut": Contest("cut", ["mcmc-run", "--influence", "0"], "ordinary Bayes", ["mcmc-run"], "json"),
    "telescoping": Contest(
        "graphical", [*G_WISHART, "telescoping"], "atay-kayis", [*G_WISHART, "atay-kayis"], "json"
    ),
}


def worth(result: dict[str, Any]) -> float:
    """The least bulk ESS, or for an evidence 1 / se^2."""
    if "variables" not in result:
        return float(result["se"] ** -2)
    return float(min(variable["ess_bulk"] for variable in result["variables"].values()))


def figures(contest: Contest, words: list[str], seeds: list[int]) -> tuple[float, float, str]:
    """The median seconds and worth per second, and how many runs were trusted."""
    data = ["--data", EXAMPLES / f"{contest.example}.{contest.data}"] if contest.data else []
    command = [funnel_command(words[0]), EXAMPLES / f"{contest.example}.dsl", *data, *words[1:]]
    costs = [
        measure([*command, "--seed", seed, "--threads", 1, "--json"], (0, NOT_TRUSTED)) for seed in seeds
    ]
    results = [json.loads(cost.output) for cost in costs]
    return (
        statistics.median(cost.cpu for cost in costs),
        statistics.median(worth(result) / cost.cpu for result, cost in zip(results, costs, strict=True)),
        f"{sum(result['trusted'] for result in results)} of {len(seeds)}",
    )


def tables(chosen: Callable[[str], bool], seeds: list[int]) -> str:
    lines = []
    for name, contest in CONTESTS.items():
        if not chosen(name):
            continue
        seconds, rate, trusted = figures(contest, contest.ours, seeds)
        _, other_rate, other_trusted = figures(contest, contest.other, seeds)
        cells = [
            number(seconds),
            number(rate),
            trusted,
            contest.other_title,
            number(other_rate),
            other_trusted,
        ]
        comparable = trusted == other_trusted == f"{len(seeds)} of {len(seeds)}"
        lines.append([name, *cells, number(rate / other_rate if comparable else None, "x")])
    header = ["method", "CPU, s", "ESS/s", "trusted", "against", "its ESS/s", "trusted", "gain"]
    return table(header, lines) if lines else ""
