"""Funnel and its peers, side by side on one core. docs/performance.md gives the method."""

import argparse
import os
import sys
from pathlib import Path

from bench import cases, commands, evidence, large, methods, report, simulate
from bench.compare import Comparison
from bench.process import Failed, Unavailable
from bench.samplers import SAMPLERS
from bench.stan_build import cache

SUITES = ["corpus", *simulate.SUITES, "large", "evidence", "methods", "commands"]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench BENCH=", description=__doc__)
    add = parser.add_argument
    add("--corpus", type=Path, help="a folder of cases, each with model.dsl, model.stan and reference.json")
    add("--suites", nargs="+", choices=SUITES, help="default: corpus if one is given, or else generated")
    add("--cases", nargs="+", metavar="NAME", help="default: all")
    add("--samplers", nargs="+", choices=list(SAMPLERS), default=list(SAMPLERS), help="default: all")
    add("--seeds", nargs="+", type=int, default=[1, 2, 3])
    add(
        "--keep",
        nargs="*",
        choices=list(SAMPLERS),
        help="reuse these samplers' stored figures (default: the peers')",
    )
    add("--quick", action="store_true", help="as --keep, but leave out what is not stored")
    add("--results", type=Path, default=cache() / "results", help="where figures are stored")
    add("--clock", choices=["cpu", "wall"], default="cpu", help="the time that the tables use")
    add("--core", type=int, default=max(os.sched_getaffinity(0)))
    add("--page", type=Path, help="write the tables into this Markdown page, and the charts beside it")
    options = parser.parse_args()
    options.suites = options.suites or ["corpus" if options.corpus else "generated"]
    if "corpus" in options.suites and not options.corpus:
        parser.error("the suite 'corpus' needs --corpus")
    if options.keep == [] or (options.quick and options.keep is None):
        options.keep = [name for name in SAMPLERS if name != "funnel"]
    return options


def run_suite(suite: str, options: argparse.Namespace) -> str:
    """Gives nothing if the suite has none of the chosen cases."""

    def chosen(name: str) -> bool:
        return not options.cases or name in options.cases

    if suite == "evidence":
        return evidence.tables(chosen, options.seeds[: 1 if options.quick else None])
    if suite == "methods":
        return methods.tables(chosen, options.seeds[: 1 if options.quick else None])
    if suite == "commands":
        return commands.tables(chosen)
    if suite == "large":
        models = list(filter(chosen, large.SIZES))
        return large.tables(models, options.quick) if models else ""
    keep = set(options.keep or [])
    comparison = Comparison(options.samplers, options.seeds, options.results, keep, not options.quick)
    every = cases.corpus(options.corpus) if suite == "corpus" else cases.generated(suite)
    rows = [comparison.row(case) for case in every if chosen(case.name)]
    if not rows:
        return ""
    text = report.tables(rows, options.clock, not keep)
    if kept := [SAMPLERS[name].title for name in options.samplers if name in keep]:
        text += f"\n\nStored figures from earlier runs on this machine stand for {', '.join(kept)}."
    if not options.page:
        return text
    picture = options.page.with_name(f"{options.page.stem}-{suite}.svg")
    report.chart(rows, options.clock, picture)
    return f"![Each sampler's speed as a multiple of CmdStan's]({picture.name})\n\n{text}"


def main() -> None:
    options = parse_options()
    os.sched_setaffinity(0, {options.core})
    ran = False
    for suite in options.suites:
        if text := run_suite(suite, options):
            ran = True
            text += f"\n\nMeasured on {report.hardware()}."
            print(f"## {suite}\n\n{text}\n", flush=True)
            if options.page:
                report.place(options.page, suite, text)
    if not ran:
        sys.exit("bench: no such case")


if __name__ == "__main__":
    try:
        main()
    except (Unavailable, Failed) as error:
        sys.exit(f"bench: {error}")
