"""Writes the data of the examples in this folder."""

import json
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent


def write_table(name: str, **columns: list[float]) -> None:
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    (FOLDER / f"{name}.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


def write_arrays(name: str, **arrays: object) -> None:
    (FOLDER / f"{name}.json").write_text(json.dumps(arrays) + "\n")


def main() -> None:
    rng = np.random.default_rng(1)
    depth = rng.uniform(20, 40, 60).round(1)
    write_table("approximate", depth=depth.tolist(), catch=rng.poisson(np.exp(4 - 0.06 * depth)).tolist())

    rate, service, leaves = 0.2, 3, [0.0]
    for comes in rng.exponential(1 / rate, 50).cumsum():
        leaves.append(max(leaves[-1], comes) + service * rng.uniform(0.5, 1.5))
    write_table("abc", gap=rng.normal(np.diff(leaves), 0.05).round(2).tolist())

    level, bias = 5, 2
    careful, reading = rng.normal(level, 1, 10), rng.normal(level + bias, 1, 100)
    write_arrays("cut", careful=careful.round(2).tolist(), reading=reading.round(2).tolist())

    cycle = np.roll(np.eye(4, dtype=int), 1, 0) + np.roll(np.eye(4, dtype=int), -1, 0)
    rows = rng.multivariate_normal(np.zeros(4), np.linalg.inv(2.5 * np.eye(4) - cycle), 40, method="cholesky")
    write_arrays("graphical", y=rows.round(2).tolist(), cycle=cycle.tolist())


if __name__ == "__main__":
    main()
