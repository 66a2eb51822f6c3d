"""The default sampler on compiled models whose coordinates it must choose for itself."""

import json

import numpy as np
import pytest


def least_ess(result):
    return min(min(v["ess_bulk"], v["ess_tail"]) for v in result["variables"].values())


def sample(run, tmp_path, model, **data):
    (tmp_path / "data.json").write_text(json.dumps({name: value.tolist() for name, value in data.items()}))
    return run.json("mcmc-run", "-e", model, "--data", "data.json", "--seed", 1)


@pytest.mark.parametrize("count", [9, 99])
def test_a_funnel_is_sampled_as_a_gaussian(run, count):
    result = run.json("mcmc-run", "-e", f"v ~ Normal(0, 9); x[1:{count}] ~ Normal(0, Exp(v))", "--seed", 1)
    v = result["variables"]["v"]
    assert min(v["ess_bulk"], v["ess_tail"]) > 2000
    assert (v["q5"], v["q95"]) == pytest.approx((-4.935, 4.935), abs=0.45)


def test_a_gaussian_process_with_strong_data_is_cheap(run, tmp_path):
    """Only centred coordinates suit it."""
    model = """data x, k
        rho ~ Gamma(25, 4)
        alpha ~ HalfNormal(2)
        for i in 1:11 { for j in 1:11 {
            K[i, j] = alpha^2 * Exp(-((x[i] - x[j]) / rho)^2 / 2) + If(i == j, 1e-4, 0)
        } }
        f ~ MultiNormal(Fill(0, 11), K)
        k ~ Poisson(Exp(f))"""
    x = np.linspace(-10, 10, 11)
    result = sample(run, tmp_path, model, x=x, k=np.round(np.exp(3 + 1.5 * np.sin(x / 2.5))))
    assert least_ess(result) > 0.008 * result["gradients"]


def test_an_ill_conditioned_regression_gets_a_dense_metric(run, tmp_path):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(100, 60)) @ (rng.normal(size=(60, 60)) * np.logspace(0, -3, 60)[:, None])
    y = x @ rng.normal(size=60) + rng.normal(size=100)
    result = sample(run, tmp_path, "data y, X; b[1:60] ~ Normal(0, 100); y ~ Normal(X @ b, 1)", y=y, X=x)
    covariance = np.linalg.inv(x.T @ x + np.eye(60) / 100)
    for mean, variance, found in zip(
        covariance @ x.T @ y, np.diag(covariance), result["variables"].values(), strict=True
    ):
        assert found["mean"] == pytest.approx(mean, abs=4.5 * found["mcse"])
        assert found["sd"] == pytest.approx(variance**0.5, rel=0.07)
    assert least_ess(result) > 0.04 * result["gradients"]


@pytest.mark.parametrize("ordered", [False, True])
def test_a_mixture_is_trusted_only_if_its_labels_cannot_swap(run, tmp_path, ordered):
    """Two chains start in the same mode half of the time."""
    model = f"""data y
        param mu[2] {"ordered" if ordered else ""}
        mu ~ Normal(0, sd=5)
        w ~ Dirichlet(Vector(2, 2))
        for i in 1:Length(y) {{ z[i] ~ Categorical(w); y[i] ~ Normal(mu[z[i]], 1) }}"""
    y = np.random.default_rng(1).normal(np.repeat([-2, 3], [40, 60]))
    (tmp_path / "data.json").write_text(json.dumps({"y": y.tolist()}))
    for seed in range(1, 7):
        options = ["--data", "data.json", "--chains", 2, "--seed", seed]
        result = run.json("mcmc-run", "-e", model, *options, status=0 if ordered else 3)
        assert ordered or "separate modes" in result["problems"][0]
