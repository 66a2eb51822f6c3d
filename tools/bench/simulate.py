"""Data for the models in models/. Each function takes a generator and gives arrays by name."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Data = dict[str, NDArray[Any]]
Simulator = Callable[[Generator], Data]


def coin(rng: Generator, logit: NDArray[Any]) -> NDArray[Any]:
    return (rng.logistic(size=logit.shape) < logit).astype(int)


def funnel(rng: Generator) -> Data:
    return {}


def eight_schools(rng: Generator) -> Data:
    sigma = rng.uniform(9, 18, 8)
    return {"y": rng.normal(rng.normal(6, 4, 8), sigma), "sigma": sigma}


def wells(rng: Generator) -> Data:
    dist, arsenic, educ = rng.gamma(2, 25, 3000), 0.5 + rng.exponential(1, 3000), rng.integers(0, 18, 3000)
    switched = coin(rng, -0.2 - 0.009 * dist + 0.5 * arsenic + 0.04 * educ)
    return {"switched": switched, "dist": dist, "arsenic": arsenic, "educ": educ}


def radon(rng: Generator) -> Data:
    county, floor = rng.integers(0, 85, 2000), rng.integers(0, 2, 2000)
    mean = rng.normal(1.4, 0.4, 85)[county] + rng.normal(-0.7, 0.3, 85)[county] * floor
    return {"log_radon": rng.normal(mean, 0.7), "floor_measure": floor, "county_idx": county + 1}


def hmm(rng: Generator, steps: int = 100) -> Data:
    state = np.cumsum(rng.random(steps) < 0.2) % 2
    return {"y": rng.normal(3 + 7 * state)}


def mixture(rng: Generator) -> Data:
    return {"y": rng.normal(np.where(rng.random(1000) < 0.6, -2.7, 2.8))}


def volatility(rng: Generator) -> Data:
    level = np.zeros(500)
    for t in range(1, len(level)):
        level[t] = rng.normal(0.9 * level[t - 1], 0.35)
    return {"y": rng.normal(0, np.exp((level - 1) / 2))}


def counts(rng: Generator) -> Data:
    x = rng.normal(size=(2000, 8))
    return {"y": rng.poisson(np.exp(1 + x @ rng.normal(0, 0.2, 8)) * rng.gamma(4, 1 / 4, 2000)), "X": x}


def occupancy(rng: Generator) -> Data:
    forest, wind = rng.normal(size=400), rng.normal(size=(400, 4))
    y = coin(rng, 0.3 + forest)[:, None] * coin(rng, -0.2 - 0.7 * wind)
    return {"y": y, "forest": forest, "wind": wind}


def robust(rng: Generator) -> Data:
    x, w = rng.normal(size=(1500, 5)), rng.normal(size=1500)
    return {"y": 1 + x @ rng.normal(size=5) + np.exp(0.4 * w) * rng.standard_t(4, 1500), "X": x, "w": w}


def league(rng: Generator) -> Data:
    home, away = np.tile(np.nonzero(1 - np.eye(20)), 3)
    attack, defence = rng.normal(0, 0.25, (2, 20))
    return {
        "home": home + 1,
        "away": away + 1,
        "home_goals": rng.poisson(np.exp(0.4 + attack[home] - defence[away])),
        "away_goals": rng.poisson(np.exp(0.1 + attack[away] - defence[home])),
    }


def choice(rng: Generator) -> Data:
    x = np.column_stack([np.ones(800), rng.normal(size=(800, 4))])
    utility = x @ rng.normal(0, 0.6, (5, 4)) + rng.gumbel(size=(800, 4))
    return {"y": utility.argmax(axis=1) + 1, "X": x}


def dosing(rng: Generator) -> Data:
    subject, time = np.repeat(np.arange(24), 8), np.tile([0.25, 0.5, 1, 2, 4, 8, 12, 24], 24)
    rate, volume = rng.lognormal(-2, 0.3, 24), rng.lognormal(0, 0.25, 24)
    expected = 10 / volume[subject] * np.exp(-rate[subject] * time) * -np.expm1(-1.5 * time)
    return {"conc": rng.lognormal(np.log(expected), 0.15), "time": time, "subject": subject + 1}


def capture(rng: Generator) -> Data:
    mass = rng.normal(size=300)
    alive = coin(rng, np.tile(1.2 + 0.5 * mass[:, None], 7)).cumprod(axis=1)
    y = alive * (rng.random((300, 7)) < rng.uniform(0.3, 0.7, 7))
    return {"y": y, "last": (y * np.arange(1, 8)).max(axis=1), "mass": mass}


def disease(rng: Generator) -> Data:
    grid = np.arange(225).reshape(15, 15)
    left, right = np.append(grid[:-1], grid[:, :-1]), np.append(grid[1:], grid[:, 1:])
    field = 0.3 * (np.sin(grid // 15 / 3) + np.cos(grid % 15 / 2)).ravel()
    expected, x = rng.gamma(4, 4, 225), rng.normal(size=225)
    cases = rng.poisson(expected * np.exp(0.2 * x + field))
    return {"cases": cases, "expected": expected, "x": x, "left": left + 1, "right": right + 1}


def trials(rng: Generator) -> Data:
    size, base, effect = rng.integers(30, 400, 40), rng.normal(-1.5, 0.6, 40), rng.normal(-0.4, 0.3, 40)
    control, treated = rng.binomial(size, 1 / (1 + np.exp(-np.stack([base, base + effect]))))
    return {"control": control, "treated": treated, "size": size}


def epidemic(rng: Generator) -> Data:
    susceptible, infectious, infected = 10_000.0, 10.0, np.zeros(100)
    for day in range(100):
        infected[day] = susceptible * -np.expm1(-0.3 * infectious / 10_000)
        susceptible, infectious = susceptible - infected[day], 0.85 * infectious + infected[day]
    return {"cases": rng.poisson(infected * rng.gamma(10, 1 / 10, 100))}


def exposure(rng: Generator) -> Data:
    level = rng.normal(0.5, 1, 400)
    first, second = rng.normal(level, 0.6, (2, 400))
    return {"y": coin(rng, level - 0.5), "first": first, "second": second}


def pupils(rng: Generator) -> Data:
    school, x = rng.integers(0, 38, 1978), rng.normal(size=(1978, 8))
    intake, band = rng.normal(size=1978), rng.integers(0, 2, 1978)
    a = rng.normal([-0.5, 0.3, 0.9], [0.3, 0.1, 0.2], (38, 3))[school]
    mean = a[:, 0] + a[:, 1] * intake + a[:, 2] * band + x @ rng.normal(0, 0.2, 8)
    y = rng.normal(mean, np.exp(0.05 * intake - 0.3))
    return {"y": y, "X": x, "intake": intake, "band": band, "school": school + 1}


def hospitals(rng: Generator) -> Data:
    operations, logit = rng.integers(40, 800, 12), rng.normal(-2.5, 0.4, 12)
    return {"deaths": rng.binomial(operations, 1 / (1 + np.exp(-logit))), "operations": operations}


def pigments(rng: Generator) -> Data:
    return {"y": rng.normal(536.7 + 12 * (rng.random(48) < 0.4), 3.5)}


def remission(rng: Generator) -> Data:
    dose = np.repeat([-0.5, 0.5], 21)
    failures = rng.random((42, 17)) < 0.07 * np.exp(1.5 * dose)[:, None]
    patient, period = np.nonzero(failures.cumsum(axis=1) - failures == 0)
    return {"failed": failures[patient, period].astype(int), "period": period + 1, "dose": dose[patient]}


def plant(rng: Generator) -> Data:
    x = rng.normal(size=(21, 3))
    return {"y": rng.laplace(17 + x @ [7, 2.5, -0.5], 2), "X": x}


def logistic(rng: Generator, rows: int, columns: int) -> Data:
    x = rng.normal(size=(rows, columns)).round(3)
    return {"y": coin(rng, x @ rng.normal(0, 0.3, columns)), "X": x}


def groups(rng: Generator, count: int) -> Data:
    group = rng.permutation(np.repeat(np.arange(count), 5))
    x = rng.normal(size=group.size).round(3)
    return {"y": coin(rng, rng.normal(-0.3, 0.8, count)[group] + 0.5 * x), "x": x, "group": group + 1}


SUITES: dict[str, list[Simulator]] = {
    "generated": [counts, eight_schools, funnel, hmm, mixture, radon, volatility, wells],
    "varied": [capture, choice, disease, dosing, epidemic, exposure, league, occupancy, robust, trials],
    "untuned": [hospitals, pigments, plant, pupils, remission],
}
