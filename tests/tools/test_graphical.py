"""mcmc-evidence --graphical, against closed forms and plain Monte Carlo."""

import json

import numpy as np
import pytest
from conftest import ROOT
from scipy.special import multigammaln

EXAMPLES = ROOT / "models" / "methods"


def evidence(run, prior, settings, rows, *options, status=0):
    (run.folder / "y.json").write_text(json.dumps({"y": rows.tolist()}))
    model = ["-e", f"data y; report observations = y; {settings}", "--data", "y.json"]
    return run.json("mcmc-evidence", *model, "--graphical", prior, "--seed", 1, *options, status=status)


@pytest.mark.parametrize(("p", "n", "se"), [(5, 10, 0.03), (25, 50, 0.3)])
def test_telescoping_matches_the_wishart(run, p, n, se):
    rows, df, scale = np.random.default_rng(p).normal(size=(n, p)), 3 * p, 0.1
    exact = multigammaln((df + n) / 2, p) - multigammaln(df / 2, p) - n * p / 2 * np.log(np.pi / scale)
    exact -= (df + n) / 2 * np.linalg.slogdet(np.eye(p) + scale * rows.T @ rows)[1]
    settings = f"report df = {df}; report scale = {scale} Identity({p})"
    found = evidence(run, "wishart", settings, rows, "--estimator", "all", "--se", se)["methods"]
    assert found["exact"]["log_evidence"] == pytest.approx(exact, rel=1e-12)
    assert found["telescoping"]["trusted"]
    assert abs(found["telescoping"]["log_evidence"] - exact) < 3 * found["telescoping"]["se"] <= 3 * se


def test_the_estimators_agree_on_a_cycle(run):
    example = [EXAMPLES / "graphical.dsl", "--data", EXAMPLES / "graphical.json", "--graphical", "g-wishart"]
    found = run.json("mcmc-evidence", *example, "--estimator", "all", "--se", 0.03, "--seed", 1)["methods"]
    one, other = found["atay-kayis"], found["telescoping"]
    assert one["trusted"] and other["trusted"]
    assert abs(one["log_evidence"] - other["log_evidence"]) < 3 * np.hypot(one["se"], other["se"]) < 0.15


@pytest.mark.parametrize("prior", ["lasso", "horseshoe"])
def test_shrinkage_priors_match_draws_from_them(run, prior):
    rng, p, n, count, rate = np.random.default_rng(1), 3, 4, 100_000, 2
    rows, shape = rng.normal(size=(n, p)) @ np.triu(np.ones((p, p))) / 2, (count, p, p)
    mixed = (
        rng.laplace(size=shape) if prior == "lasso" else rng.normal(size=shape) * rng.standard_cauchy(shape)
    )
    lower = np.tril(mixed, -1) / rate
    k = lower + lower.transpose(0, 2, 1) + np.eye(p) * rng.exponential(2 / rate, (count, 1, p))
    k = k[(np.linalg.det(k[:, :2, :2]) > 0) & (np.linalg.det(k) > 0)]
    likelihood = (np.linalg.det(k) / (2 * np.pi) ** p) ** (n / 2) * np.exp(
        -(k * (rows.T @ rows)).sum((1, 2)) / 2
    )
    found = evidence(run, prior, f"report lambda = {rate}", rows, "--se", 0.03)
    error = np.hypot(found["se"], likelihood.std() / likelihood.mean() / len(k) ** 0.5)
    assert abs(found["log_evidence"] - np.log(likelihood.mean())) < 3.5 * error < 0.15
    assert found["log_prior_mass"] == pytest.approx(np.log(len(k) / count), abs=0.08)


@pytest.mark.parametrize(
    ("prior", "settings", "message"),
    [
        ("wishart", "report df = 0.5", "df must be above 1"),
        ("wishart", "report df = 3; report scale = -Identity(2)", "positive definite"),
        ("lasso", "report df = 3", "report `lambda`"),
        ("g-wishart", "report df = 3; report graph = Identity(3)", "report `graph` as a matrix"),
        ("g-wishart", "report df = 3; report graph = Columns(Vector(0, 1), 0)", "both 0 or both 1"),
        ("wishart", "report df = 3; x ~ Normal(0, 1)", "but it has x"),
    ],
)
def test_mistakes(run, prior, settings, message):
    model = ["-e", f"report observations = Identity(2); {settings}"]
    assert message in run("mcmc-evidence", *model, "--graphical", prior, status=1).stderr
