"""Writes the examples' data, and in truth.json the values that it was simulated from."""

import csv
import json
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

Example = tuple[Mapping[str, ArrayLike], Mapping[str, float]]  # columns, and true values


def regression(rng: Generator) -> Example:
    rain, fertiliser = rng.normal(40, 8, 60).round(1), rng.integers(0, 6, 60)
    crop = rng.normal(3 + 0.25 * rain + 1.2 * fertiliser, 2).round(1)
    truth = {"intercept": 3, "slope[1]": 0.25, "slope[2]": 1.2, "sigma": 2}
    return {"yield": crop, "Rain (cm)": rain, "fertiliser": fertiliser}, truth


def hierarchy(rng: Generator) -> Example:
    level = rng.normal(55, 6, 12).round(2)
    school = np.repeat(np.arange(12), rng.integers(2, 14, 12))
    truth = {"mu": 55, "tau": 6, "sigma": 8} | {f"level[{j + 1}]": float(x) for j, x in enumerate(level)}
    return {"school": school + 1, "score": rng.normal(level[school], 8).round().astype(int)}, truth


def glm(rng: Generator) -> Example:
    log_dose, exposed = np.linspace(-1, 2.5, 8), rng.integers(40, 60, 8)
    dead = rng.binomial(exposed, 1 / (1 + np.exp(1.2 - 1.5 * log_dose)))
    truth = {"alpha": -1.2, "beta": 1.5, "median_lethal_dose": 2.2255}
    return {"log_dose": log_dose, "exposed": exposed, "dead": dead}, truth


def mixture(rng: Generator) -> Example:
    first = rng.random(150) < 0.35
    y = np.where(first, rng.normal(-2, 0.7, 150), rng.normal(3, 1.2, 150)).round(2)
    return {"y": y}, {"mu[1]": -2, "mu[2]": 3, "sigma[1]": 0.7, "sigma[2]": 1.2, "weight[1]": 0.35}


def hmm(rng: Generator) -> Example:
    stay, states = (0.9, 0.8), [0]
    for chance in rng.random(199):
        states.append(states[-1] if chance < stay[states[-1]] else 1 - states[-1])
    truth = {"log_rate[1]": 0.5, "log_rate[2]": 2.3, "move[1,1]": stay[0], "move[2,2]": stay[1]}
    return {"count": rng.poisson(np.exp(0.5 + 1.8 * np.array(states)))}, truth


def time_series(rng: Generator) -> Example:
    shocks = rng.normal(0, 0.8, 150)
    y = 5 + shocks
    for t in range(1, 150):
        y[t] += 0.6 * (y[t - 1] - 5) + 0.3 * shocks[t - 1]
    return {"y": y.round(2)}, {"mu": 5, "phi": 0.6, "theta": 0.3, "sigma": 0.8}


def survival(rng: Generator) -> Example:
    treated = np.arange(100) % 2
    life, follow_up = np.exp(3 + 0.5 * treated) * rng.weibull(1.5, 100), rng.uniform(15, 45, 100)
    months, died = np.minimum(life, follow_up).round(2), (life < follow_up).astype(int)
    return {"months": months, "died": died, "treated": treated}, {"shape": 1.5, "baseline": 3, "effect": 0.5}


def gaussian_process(rng: Generator) -> Example:
    x = np.sort(rng.uniform(0, 10, 30)).round(2)
    covariance = 1.5**2 * np.exp(-((x[:, None] - x) ** 2) / 2) + 0.3**2 * np.eye(30)
    y = np.linalg.cholesky(covariance) @ rng.normal(size=30)
    return {"x": x, "y": y.round(2)}, {"reach": 1, "height": 1.5, "noise": 0.3}


def missing(rng: Generator) -> Example:
    x = rng.normal(2, 1.5, 60).round(2)
    y = rng.normal(1 + 0.8 * x, 0.7).round(2)
    row = np.arange(60)
    columns = {
        "x": np.where(row % 9 == 4, "NA", x.astype(str)),
        "y": np.where(row % 18 == 7, "NA", y.astype(str)),
    }
    return columns, {"x_mean": 2, "x_spread": 1.5, "alpha": 1, "beta": 0.8, "sigma": 0.7}


def factors(rng: Generator) -> Example:
    variety, water = np.arange(54) % 3, np.arange(54) // 18
    weight = rng.normal(np.array([9, 12, 10.5])[variety] + np.array([0, 1.5, 4])[water], 1).round(1)
    columns = {
        "variety": np.array(["Desiree", "Maris", "Vivaldi"])[variety],
        "water": np.array(["low", "medium", "high"])[water],
        "weight": weight,
    }
    return columns, {"variety_mean[1]": 9, "variety_mean[2]": 12, "gain[1]": 1.5, "gain[2]": 4, "sigma": 1}


def change_point(rng: Generator) -> Example:
    accidents = rng.poisson(np.where(np.arange(1, 61) < 25, 4, 1.2))
    return {"accidents": accidents}, {"before": 4, "after": 1.2}


def occupancy(rng: Generator) -> Example:
    forest, visits = rng.normal(0, 1, 120).round(2), rng.integers(3, 7, 120)
    present = rng.random(120) < 1 / (1 + np.exp(-0.3 - forest))
    truth = {"alpha": 0.3, "beta": 1, "detection": 0.35, "occupied_sites": int(present.sum())}
    return {"forest": forest, "visits": visits, "sightings": rng.binomial(visits, 0.35 * present)}, truth


EXAMPLES: list[Callable[[Generator], Example]] = [
    regression,
    hierarchy,
    glm,
    mixture,
    hmm,
    time_series,
    survival,
    gaussian_process,
    missing,
    factors,
    change_point,
    occupancy,
]


def main() -> None:
    folder, truths = Path(__file__).parent, {}
    for seed, example in enumerate(EXAMPLES):
        columns, truths[example.__name__] = example(np.random.default_rng(seed))
        with (folder / f"{example.__name__}.csv").open("w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(columns)
            writer.writerows(zip(*map(np.asarray, columns.values()), strict=True))
    (folder / "truth.json").write_text(json.dumps(truths, indent=1) + "\n")


if __name__ == "__main__":
    main()
