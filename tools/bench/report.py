# mypy: disable-error-code="import-not-found, import-untyped"
"""Tables in Markdown, a chart, and their places in the documentation."""

import os
import re
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

from bench.compare import Row
from bench.samplers import SAMPLERS

Figure = float | None


def number(x: Figure, unit: str = "") -> str:
    if x is None:
        return "-"
    return f"{float(f'{x:.3g}'):,.0f}{unit}" if x >= 100 else f"{x:.3g}{unit}"


def table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *lines))


def ratio(a: Figure, b: Figure) -> Figure:
    return a / b if a and b else None


def rate(row: Row, sampler: str, clock: str) -> Figure:
    return row.median(sampler, lambda run: run.rate(clock))


def gains(row: Row, clock: str) -> list[Figure]:
    """Funnel over CmdStan by gradient and by ESS per second, and over the best other peer."""
    ours = rate(row, "funnel", clock)
    others = [rate(row, name, clock) or 0 for name in row.runs if name not in ("funnel", "cmdstan")]
    return [
        ratio(row.gradient_ns.get("cmdstan"), row.gradient_ns.get("funnel")),
        ratio(ours, rate(row, "cmdstan", clock)),
        ratio(ours, max(others, default=None)),
    ]


def summary_lines(columns: list[list[Figure]]) -> list[list[str]]:
    lines = [["**geometric mean**"], ["**least**"]]
    for column in columns:
        known = [x for x in column if x]
        part = f" ({len(known)} of {len(column)})" if known and len(known) < len(column) else ""
        lines[0].append(number(statistics.geometric_mean(known) if known else None, "x") + part)
        lines[1].append(number(min(known, default=None), "x"))
    return lines


def gains_table(rows: list[Row], clock: str, both_clocks: bool) -> str:
    other = "wall" if clock == "cpu" else "cpu"
    figures = [gains(row, clock) + ([gains(row, other)[1]] if both_clocks else []) for row in rows]
    header = ["Funnel's gain", "gradient, on CmdStan", "ESS/s, on CmdStan", "ESS/s, on the best other peer"]
    lines = [[row.case, *(number(x, "x") for x in line)] for row, line in zip(rows, figures, strict=True)]
    columns = [list(column) for column in zip(*figures, strict=True)]
    header += [f"ESS/s on CmdStan, by {other} time"] if both_clocks else []
    return table(header, lines + summary_lines(columns))


def rate_cell(row: Row, sampler: str, clock: str) -> str:
    runs = row.runs[sampler]
    good = sum(not run.fault for run in runs)
    if not good:
        return "-" if not runs else "no match" if any(run.cpu for run in runs) else "failed"
    variant = f" {runs[0].variant}" if len(SAMPLERS[sampler].variants) > 1 else ""
    return (
        number(rate(row, sampler, clock))
        + variant
        + (f" ({good} of {len(runs)})" if good < len(runs) else "")
    )


def rates_table(rows: list[Row], names: list[str], clock: str) -> str:
    lines = ([row.case, *(rate_cell(row, name, clock) for name in names)] for row in rows)
    return table([f"ESS per second of {clock} time", *(SAMPLERS[name].title for name in names)], lines)


def times_table(rows: list[Row], clock: str) -> str:
    pair = ("funnel", "cmdstan")
    header = [f"{SAMPLERS[name].title} {what}" for what in ("gradient, ns", "run, ms") for name in pair]
    lines = (
        [
            row.case,
            *(number(row.gradient_ns.get(name)) for name in pair),
            *(number(row.median(name, lambda run: 1e3 * getattr(run, clock))) for name in pair),
        ]
        for row in rows
    )
    return table(["time", *header], lines)


def footing_table(rows: list[Row], names: list[str]) -> str:
    lines = []
    for name in names:
        runs = [run for row in rows for run in row.runs[name]]
        seconds = [run.compile_seconds for run in runs if run.compile_seconds]
        median = statistics.median(seconds) if seconds else None
        lines.append(
            [SAMPLERS[name].title, f"{sum(not run.fault for run in runs)} of {len(runs)}", number(median)]
        )
    return table(["sampler", "runs that count", "median compile time, s"], lines)


def tables(rows: list[Row], clock: str, one_sitting: bool) -> str:
    """Wall times from different days, under different loads, are not worth comparing."""
    names = [name for name in SAMPLERS if any(row.runs.get(name) for row in rows)]
    parts = [rates_table(rows, names, clock), times_table(rows, clock), footing_table(rows, names)]
    return "\n\n".join([gains_table(rows, clock, one_sitting), *parts] if "funnel" in names else parts)


def hardware() -> str:
    cpu = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", cpu)
    vectors = "AVX-512" if "avx512f" in cpu else "AVX2" if "avx2" in cpu else "neither AVX-512 nor AVX2"
    return f"one core of {model[1] if model else os.uname().machine}, with {vectors}"


def chart(rows: list[Row], clock: str, path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure as Canvas

    ordered = sorted(rows, key=lambda row: gains(row, clock)[1] or 0)
    canvas = Canvas(figsize=(7.5, 1.5 + 0.26 * len(rows)), layout="constrained")
    axes = canvas.subplots()
    for (name, sampler), marker in zip(SAMPLERS.items(), "o|^svD", strict=True):
        x = [ratio(rate(row, name, clock), rate(row, "cmdstan", clock)) or float("nan") for row in ordered]
        if any(row.runs.get(name) for row in rows):
            size = 60 if name in ("funnel", "cmdstan") else 20
            axes.scatter(x, [row.case for row in ordered], size, marker=marker, label=sampler.title, zorder=2)
    axes.set(xscale="log", xlabel="least effective sample size per second, as a multiple of CmdStan's")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.grid(color="0.9")
    canvas.legend(loc="outside upper center", ncols=len(SAMPLERS), frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "funnel"}):
        canvas.savefig(path, metadata={"Date": None})


def place(page: Path, section: str, text: str) -> None:
    """Replaces what lies between a section's two markers, which are added at the end if they are missing."""
    start, end = f"<!-- make bench: {section} -->", f"<!-- end: {section} -->"
    before, _, rest = (page.read_text() if page.exists() else "").partition(start)
    page.write_text(f"{before}{start}\n\n{text}\n\n{end}{rest.partition(end)[2] or chr(10)}")
