"""mcmc-approximate and mcmc-abc, against known answers."""

import numpy as np
import pytest
from conftest import ROOT

EXAMPLES = ROOT / "models" / "methods"
CORRELATED = "x ~ Normal(0, 1); (y - 0.9 x)^2 / 0.38"
ONE_DATUM = ["-e", "data y; t ~ Normal(0, 1); y ~ Normal(t, 1); report s = y", "--set", "y=0"]


def example(name):
    return [EXAMPLES / f"{name}.dsl", "--data", EXAMPLES / f"{name}.csv"]


def approximate(run, method, *arguments, status=0):
    return run.json("mcmc-approximate", *arguments, "--method", method, "--seed", 1, status=status)


def abc(run, *arguments, status=0):
    return run.json("mcmc-abc", *arguments, "--seed", 1, status=status)


def assert_moments(found, mean, sd, tolerance=0.06):
    assert abs(found["mean"] - mean) < 4 * found["mcse"]
    assert found["sd"] == pytest.approx(sd, rel=tolerance)


@pytest.mark.parametrize("method", ["laplace", "advi-full"])
def test_a_normal_is_fitted_exactly_in_any_units(run, method):
    result = approximate(run, method, "-e", "x ~ Normal(1000, 1e-6); (y / 1e4 - 900 (x - 1000))^2 / 0.38")
    assert result["elbo"] == pytest.approx(np.log(1e4 * (0.38 * np.pi) ** 0.5), abs=1e-3)
    assert result["centre"]["x"] == pytest.approx(1000, abs=1e-5)
    assert_moments(result["variables"]["y"], 0, 1e4)


def test_mean_field_shrinks_variances_and_is_not_trusted(run):
    result = approximate(run, "advi", "-e", CORRELATED, status=3)
    assert [v["sd"] ** 2 for v in result["variables"].values()] == pytest.approx([0.19, 0.19], rel=0.1)
    assert result["elbo"] == pytest.approx(np.log((0.38 * np.pi * 0.19) ** 0.5), abs=0.04)
    assert result["k_hat"] > 0.7


def test_laplace_finds_the_mode_and_the_weights_correct_the_skew(run):
    result = approximate(run, "laplace", "-e", "x ~ Gamma(20, 2)")
    assert result["centre"]["x"] == pytest.approx(10, rel=1e-6)
    assert_moments(result["variables"]["x"], 10, 5**0.5)
    assert abs(result["log_integral"]) < 4 * result["se"]


@pytest.mark.parametrize("method", ["laplace", "advi", "advi-full"])
@pytest.mark.parametrize(
    "model",
    [
        "v^2/18 + x^2 Exp(-v)/2 + y^2 Exp(-v)/2 + v",
        "x ~ Cauchy(0, 1)",
        "-LogSumExp(-(x - 1)^2 * 200, -(x + 1)^2 * 200)",
        "x^2 + 0 y",
    ],
    ids=["funnel", "tails", "modes", "improper"],
)
def test_a_misfit_is_not_trusted(run, method, model):
    assert approximate(run, method, "-e", model, status=3)["problems"]


def test_the_regression_example_matches_quadrature(run):
    depth, catch = np.loadtxt(EXAMPLES / "approximate.csv", delimiter=",", skiprows=1).T
    middle, slope = np.meshgrid(np.linspace(1.8, 2.6, 81), np.linspace(-0.11, -0.01, 81))
    log_mean = middle[..., None] + slope[..., None] * (depth - 30)
    log_p = (catch * log_mean - np.exp(log_mean)).sum(-1) - (middle - 30 * slope) ** 2 / 50 - slope**2 / 2
    weight = np.exp(log_p - log_p.max())
    mean = np.average(slope, weights=weight)
    sd = np.average((slope - mean) ** 2, weights=weight) ** 0.5
    for method in ("laplace", "advi-full"):
        assert_moments(approximate(run, method, *example("approximate"))["variables"]["slope"], mean, sd)
    approximate(run, "advi", *example("approximate"), status=3)


@pytest.mark.parametrize(
    "command", [["mcmc-approximate", "-e", "x^2 + x^4", "--method", "advi"], ["mcmc-abc", *ONE_DATUM]]
)
def test_threads_change_nothing(run, command):
    one, three = (run.json(*command, "--seed", 1, "--threads", n, status=(0, 3)) for n in (1, 3))
    assert one == three


@pytest.mark.parametrize("method", ["rejection", "pmc"])
def test_abc_has_the_known_evidence(run, method):
    result = abc(run, *ONE_DATUM, "--method", method, "--tolerance", 0.1, "--draws", 20000)
    assert abs(result["log_acceptance"] - np.log(0.056372)) < 3.5 * result["se"] < 0.03
    assert abs(result["log_evidence"] - np.log(0.28186)) < 3.5 * result["se"]
    assert_moments(result["variables"]["t"], 0, 0.5**0.5)


def test_abc_matches_whole_numbers_exactly(run):
    result = abc(run, "-e", "data y; p ~ Beta(1, 1); y ~ Binomial(20, p); report s = y", "--set", "y=2")
    assert result["summaries"]["s"] == {"observed": 2, "reach": 0}
    assert abs(result["log_evidence"] + np.log(21)) < 3.5 * result["se"]
    assert_moments(result["variables"]["p"], 3 / 22, (3 * 19 / 22**2 / 23) ** 0.5)


def test_pmc_leaves_latent_variables_to_the_simulator(run):
    model = """data y; t ~ Normal(0, 100^2); z[1:4] ~ Normal(t, 1); y ~ Normal(z, 1)
        report centre = Mean(y); report is_high = t > 50; report miss = Mean(y) - t"""
    result = abc(run, "-e", model, "--set", "y=[4,5,6,5]", "--latent", "z")
    assert (list(result["summaries"]), list(result["variables"])) == (["centre"], ["t", "is_high"])
    assert_moments(result["variables"]["t"], 5, 0.5**0.5)
    exact = -(np.log(2 * np.pi * 10000.5) + 25 / 10000.5) / 2
    assert abs(result["log_evidence"] - exact) < 3.5 * result["se"]


def test_abc_does_not_trust_the_prior_for_want_of_simulations(run):
    model = ["-e", "data y; m ~ Normal(0, 1); y ~ Normal(Sin(9 m), 0.01); report s = y", "--set", "y=0.9"]
    assert "ran out" in abc(run, *model, "--tolerance", 0.01, "--simulations", 900, status=3)["problems"][0]


def test_abc_does_not_trust_a_wide_tolerance_or_unreachable_summaries(run):
    assert "blurs" in abc(run, *ONE_DATUM, "--tolerance", 2, status=3)["problems"][0]
    model = ["-e", "data y; t ~ Uniform(0, 1); y ~ Uniform(0, t); report s = y", "--set", "y=2"]
    abc(run, *model, "--simulations", 200000, status=3)


def test_the_queue_example(run):
    brief = ["--draws", 500, "--simulations", 300000]
    found = abc(run, *example("abc"), "--latent", "arrival work", *brief, status=(0, 3))["variables"]
    for name, truth in (("rate", 0.2), ("service", 3)):
        assert abs(found[name]["mean"] - truth) < 3 * found[name]["sd"] < truth


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("t ~ Normal(0, 1); y ~ Normal(t, 1)", [], "needs summaries"),
        ("param t; y ~ Normal(t, 1); report s = y", [], "t has no `~`"),
        ("t ~ Normal(0, 1); loglik -(y - t)^2; report s = y", [], "cannot be simulated"),
        ("t ~ Normal(0, 1); y ~ Normal(t, 1); report s = y", ["--latent", "q"], "no parameter q"),
        (
            "t ~ Normal(0, 1); y ~ Normal(t, 1); report s = y",
            ["--tolerance", 0, "--simulations", 20000],
            "within the tolerance",
        ),
    ],
)
def test_abc_refuses(run, model, options, message):
    assert message in run("mcmc-abc", "-e", f"data y; {model}", "--set", "y=1", *options, status=1).stderr
