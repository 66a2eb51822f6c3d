"""mcmc-evidence, mcmc-compare and mcmc-draw on compiled models whose answers are known."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

FIVE = np.array([0.5, 1.5, -0.3, 2.1, 1.2])
X = np.array([-2.0, -1, 0, 1, 3])
EFFECTS, ERRORS = np.array([25, 9, -4, 6, -2, 2, 19, 11]), np.array([14, 10, 15, 12, 9, 11, 10, 17])
MEAN = "data y; t ~ Normal(0, 10^2); y ~ Normal(t, 1)"
LINE = "data y, x; b[1:2] ~ Normal(0, 10^2); y ~ Normal(b[1] + b[2]*x, 1)"


def model(text, **data):
    return [
        "-e",
        text,
        *(word for name, x in data.items() for word in ("--set", f"{name}={np.array(x).tolist()}")),
    ]


def log_normal(y, covariance):
    return stats.multivariate_normal(np.zeros(len(y)), covariance).logpdf(y)


def schools():
    def given(tau):
        return math.exp(30 + log_normal(EFFECTS, 25 + np.diag(ERRORS**2 + tau**2))) * stats.halfcauchy.pdf(
            tau, 0, 5
        )

    return math.log(integrate.quad(given, 0, np.inf)[0]) - 30


def labels():
    def given(w):
        return np.prod(w * stats.norm.pdf(FIVE) + (1 - w) * stats.norm.pdf(FIVE, 2))

    return math.log(integrate.quad(given, 0, 1)[0])


def half_prior():
    precision = len(FIVE) + 0.01
    return log_normal(FIVE, 100 + np.eye(5)) + math.log(2 * stats.norm.cdf(FIVE.sum() / math.sqrt(precision)))


KNOWN = {
    "mean": (model(MEAN, y=FIVE), -9.427986),
    "funnel": (model("v ~ Normal(0, 3^2); x[1:10] ~ Normal(0, Exp(v))"), 0),
    "schools": (
        model(
            "data y, s; mu ~ Normal(0, 5^2); tau ~ HalfCauchy(5)\n"
            "t[1:8] ~ Normal(mu, sd=tau); y ~ Normal(t, sd=s)",
            y=EFFECTS,
            s=ERRORS,
        ),
        schools(),
    ),
    "conjugate regression": (
        model(
            "data y, x; v ~ InvGamma(3, 2); b[1:2] ~ Normal(0, 4 v); y ~ Normal(b[1] + b[2]*x, v)",
            y=FIVE,
            x=X,
        ),
        stats.multivariate_t(np.zeros(5), 2 / 3 * (np.eye(5) + 4 + 4 * np.outer(X, X)), 6).logpdf(FIVE),
    ),
    "beta-binomial": (
        model("data y; p ~ Beta(2, 3); y ~ Binomial(20, p)", y=4),
        stats.betabinom.logpmf(4, 20, 2, 3),
    ),
    "labels": (
        model(
            "data y; w ~ Uniform(0, 1); for i in 1:5 { z[i] ~ Bernoulli(1 - w); y[i] ~ Normal(2 z[i], 1) }",
            y=FIVE,
        ),
        labels(),
    ),
    "tighter constraint": (model("param t in (0, Inf); " + MEAN, y=FIVE), half_prior()),
    "energy as a prior": (model("data y; param t; t^2/200; y ~ Normal(t, 1)", y=FIVE), -9.427986),
    "flat on a range": (model("data y; param p in (0, 1); y ~ Binomial(20, p)", y=4), -math.log(21)),
    "ordered prior": (
        model("data y; param t[4] ordered; t ~ Normal(0, 1); y ~ Normal(Sum(t), 1)", y=1),
        stats.norm.logpdf(1, 0, 5**0.5),
    ),
    "bare energy": (model("x^4"), math.log(2 * special.gamma(1.25))),
    "nothing continuous": (
        model("data y; z ~ Bernoulli(0.3); y ~ Normal(z, 1)", y=1),
        math.log(stats.norm.pdf([0, 1]) @ [0.3, 0.7]),
    ),
}


@pytest.mark.parametrize("name", KNOWN)
def test_the_default_is_trusted_precise_and_right(run, name):
    arguments, truth = KNOWN[name]
    result = run.json("mcmc-evidence", *arguments, "--seed", 1)
    assert result["trusted"] and result["se"] < 0.02
    assert abs(result["log_evidence"] - truth) < 4 * result["se"]


@pytest.mark.parametrize("name", ["funnel", "schools", "labels", "tighter constraint"])
def test_every_trusted_method_is_right(run, name):
    arguments, truth = KNOWN[name]
    methods = run.json("mcmc-evidence", *arguments, "--method", "all", "--se", 0.1, "--seed", 1)["methods"]
    trusted = {name: found for name, found in methods.items() if found["trusted"]}
    assert {"bridge", "thames", "chib", "smc", "ais", "nested"} <= set(trusted) and "harmonic" not in trusted
    for method, found in trusted.items():
        assert abs(found["log_evidence"] - truth) < 4 * found["se"], method


@pytest.mark.parametrize("prior", ["param s in (0, Inf)", "param s in (0, Inf); logprior -Log(s)", "param s"])
def test_an_improper_prior_is_refused_by_name(run, prior):
    done = run(
        "mcmc-evidence",
        *model(f"data y; t ~ Normal(0, 1); {prior}; y ~ Normal(t, 1 + s^2)", y=FIVE),
        status=1,
    )
    assert "the prior of s is improper" in done.stderr


@pytest.mark.parametrize("method", ["default", "smc", "nested"])
def test_an_infinite_integral_is_never_trusted(run, method):
    assert "may be infinite" in " ".join(
        run("mcmc-evidence", "-e", "(x-y)^2", "--method", method, "--seed", 1, status=3).stdout.split()
    )


def test_a_ridge_without_end_is_never_trusted(run):
    assert not run.json("mcmc-evidence", "-e", "(x y)^2", "--seed", 9, status=3)["trusted"]


def test_the_harmonic_mean_is_never_trusted(run):
    assert (
        "NOT TO BE TRUSTED"
        in run("mcmc-evidence", *model(MEAN, y=FIVE), "--method", "harmonic", status=3).stdout
    )


def store(run, name, text, *options, y=FIVE):
    run(
        "mcmc-run",
        *model(text, y=y, **({"x": X} if "x" in text else {})),
        "--seed",
        1,
        "--output",
        name,
        *options,
    )


def test_a_run_file_gives_its_model(run):
    store(run, "a.run", MEAN)
    assert run.json("mcmc-evidence", "a.run")["log_evidence"] == pytest.approx(-9.427986, abs=1e-3)


def test_compare_matches_closed_forms(run):
    store(run, "a.run", MEAN)
    store(run, "b.run", LINE)
    mean, line = run.json("mcmc-compare", "a.run", "b.run", "--seed", 1)["runs"]
    covariance = np.eye(5) + 100 + 100 * np.outer(X, X)
    log_factor = log_normal(FIVE, covariance) + 9.427986
    assert line["evidence"]["log_bayes_factor"] == pytest.approx(log_factor, abs=0.01)
    assert mean["evidence"]["probability"] == pytest.approx(special.expit(-log_factor), abs=0.001)
    precision = np.linalg.inv(covariance)
    exact = stats.norm.logpdf(precision @ FIVE / np.diag(precision), 0, np.diag(precision) ** -0.5)
    assert mean["loo"]["elpd"] == pytest.approx(-7.300244, abs=0.1)
    assert line["loo"]["pointwise"] == pytest.approx(exact, abs=0.15)
    assert line["loo"]["elpd_difference"] == pytest.approx(line["loo"]["elpd"] - mean["loo"]["elpd"])


def test_compare_refuses_other_observed_values(run):
    store(run, "a.run", MEAN, y=FIVE + 1)
    store(run, "b.run", "data y; t ~ Normal(0, 10^2); logged = Log(y); logged ~ Normal(t, 1)", y=FIVE + 1)
    assert "observed value 1 is 1.5 in a.run" in run("mcmc-compare", "a.run", "b.run", status=1).stderr


def test_compare_needs_every_parameter_but_no_proper_prior(run):
    store(run, "part.run", LINE, "--keep", "b[1]")
    assert "did not keep b[2]" in run("mcmc-compare", "part.run", status=1).stderr
    store(run, "flat.run", "data y; param t; y ~ Normal(t, 1)")
    (flat,) = run.json("mcmc-compare", "flat.run")["runs"]
    assert "improper" in flat["evidence"]["refused"] and flat["loo"]["trusted"]


def test_a_likelihood_of_one_term_leaves_nothing_out(run):
    store(run, "a.run", "data y; t ~ Normal(0, 1); y ~ MultiNormal(Fill(t, 5), Identity(5))")
    assert "single term" in run("mcmc-compare", "a.run", status=3).stdout


def test_smc_samples_a_hierarchy(run):
    arguments = [*KNOWN["schools"][0], "--seed", 1]
    smc, nuts = (run.json("mcmc-run", *arguments, *more)["variables"] for more in (["--sampler", "smc"], []))
    for name, found in smc.items():
        assert abs(found["mean"] - nuts[name]["mean"]) < 5 * math.hypot(found["mcse"], nuts[name]["mcse"])


def test_draws_from_the_prior_ignore_the_data(run):
    run("mcmc-draw", *model(MEAN + "; report twice = 2 t", y=FIVE), "--seed", 1, "--csv", "draws.csv")
    draws = pd.read_csv(run.folder / "draws.csv")
    assert stats.kstest(draws["t"], stats.norm(0, 10).cdf).pvalue > 0.001 and np.allclose(
        draws["twice"], 2 * draws["t"]
    )


@pytest.mark.parametrize("envelope", [[], ["--envelope", 0]])
def test_draws_by_a_proposal_follow_the_posterior(run, envelope):
    arguments = [*KNOWN["beta-binomial"][0], "--proposal", "p ~ Uniform(-1, 1)", "--seed", 1]
    assert "envelope is broken" in run("mcmc-draw", *arguments, "--envelope", -2, status=3).stdout
    result = run.json("mcmc-draw", *arguments, *envelope, "--csv", "draws.csv")
    assert stats.kstest(pd.read_csv(run.folder / "draws.csv")["p"], stats.beta(6, 19).cdf).pvalue > 0.001
    assert abs(result["log_integral"] - KNOWN["beta-binomial"][1]) < 4 * result["se"]


@pytest.mark.parametrize("proposal", ["Exponential(1)", "Uniform(-2, 2)"])
def test_a_proposal_must_cover_the_posterior(run, proposal):
    arguments = ["-e", "x^2/2 + y^2/2", "--seed", 1, "--draws", 500, "--proposal"]
    narrow = run("mcmc-draw", *arguments, f"y ~ {proposal}; x ~ StudentT(4, 0, 1)", status=3)
    assert "values of y that the proposal never gives" in narrow.stdout
    run("mcmc-draw", *arguments, "y ~ Uniform(-7, 7); x ~ StudentT(4, 0, 1)")


def test_a_proposal_must_fit_the_model(run):
    assert (
        "no `~` for y"
        in run("mcmc-draw", "-e", "x^2 + y^2", "--proposal", "x ~ Normal(0, 1)", status=1).stderr
    )
    narrow = run(
        "mcmc-draw", "-e", "x^2/2", "--proposal", "x ~ Normal(0, 0.1)", "--draws", 10, "--seed", 1, status=3
    )
    assert "heavy tail" in narrow.stdout
