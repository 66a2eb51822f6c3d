"""Every model in models/ is trusted by default, and finds the values that its data was simulated from."""

import json

import numpy as np
import pytest
from conftest import ROOT
from scipy.special import gammaln, softmax

MODELS = ROOT / "models"
TRUTH = json.loads((MODELS / "truth.json").read_text())


def arguments(name):
    data = MODELS / f"{name}.csv"
    return [MODELS / f"{name}.dsl", *(["--data", data] if data.exists() else [])]


def summaries(run, name):
    return run.json("mcmc-run", *arguments(name), "--seed", 1)["variables"]


def test_every_model_has_a_test():
    assert {path.stem for path in MODELS.glob("*.dsl")} == {"funnel", "ring", *TRUTH}


@pytest.mark.parametrize("name", TRUTH)
def test_the_truth_is_recovered(run, name):
    found = summaries(run, name)
    for variable, truth in TRUTH[name].items():
        assert abs(found[variable]["mean"] - truth) < 3.5 * found[variable]["sd"], variable
        assert found[variable]["sd"] < 0.6 * abs(truth) + 0.5, f"the data should tell something of {variable}"


@pytest.mark.parametrize("name", ["funnel", "ring", *TRUTH])
def test_the_gradient_is_right(run, name):
    assert run.json("mcmc-check", *arguments(name), "--points", 3)["trusted"]


def test_the_funnel_has_its_exact_marginal(run):
    v = summaries(run, "funnel")["v"]
    assert abs(v["mean"]) < 4 * v["mcse"]
    assert [v["sd"], v["q5"], v["q95"]] == pytest.approx([3, -4.935, 4.935], rel=0.12)


def test_the_ring_matches_quadrature(run):
    along, across = np.meshgrid(np.linspace(-4, 4, 401), np.linspace(0, 20, 1001))
    squared = along**2 + across**2
    weight = across * np.exp(-squared / 2 - 3 * along**2 - 10000 / (1 + squared))
    radius = summaries(run, "ring")["radius"]
    assert abs(radius["mean"] - np.average(np.sqrt(squared), weights=weight)) < 4 * radius["mcse"]


def test_the_change_point_matches_enumeration(run):
    counts = np.loadtxt(MODELS / "change_point.csv", skiprows=1)

    def log_marginal(part):
        return gammaln(part.sum() + 1) - (part.sum() + 1) * np.log(len(part) + 0.2)

    chances = softmax([log_marginal(counts[:k]) + log_marginal(counts[k:]) for k in range(len(counts))])
    change = summaries(run, "change_point")["change"]
    assert abs(change["mean"] - chances @ np.arange(1, len(counts) + 1)) < 4 * change["mcse"]
