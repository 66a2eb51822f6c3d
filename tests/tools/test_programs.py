"""Sampler programs on compiled models, and the verdict on models that deserve none of our trust."""

import math

import pytest

FUNNEL = "v ~ Normal(0, 3^2); x[1:9] ~ Normal(0, Exp(v))"

# Given the data, rate is Gamma(10, 4), p is Beta(5, 6), and theta[j] is N(j/2, 1/2).
CONJUGATE = """data counts, y
rate ~ Gamma(2, 1); counts ~ Poisson(rate)
p ~ Beta(2, 2); loglik 3 Log(p) + 4 Log(1 - p)
theta[1:12] ~ Normal(0, 1); y ~ Normal(theta, 1)"""
CONJUGATE_DATA = ["--set", "counts=[1,3,4]", "--set", f"y={list(range(1, 13))}"]
TRUTH = {
    "rate": (2.5, math.sqrt(10) / 4),
    "p": (5 / 11, math.sqrt(30 / 121 / 12)),
    "theta[3]": (1.5, math.sqrt(0.5)),
}


@pytest.mark.parametrize(
    "program",
    [
        "gibbs",
        "slice-1 2",
        "nuts on theta gibbs on rate,p",
        "repeat 50 adaptive-met",
        "temp-sched 0.8 slice-1 2 temp-trans met-1 1",
        "gibbs on theta repeat 4 mh { rate_new ~ Gamma(4, 4/rate) } mh { p_new ~ Beta(2, 4) }",
        "gibbs on p repeat 20 mh { rate_new ~ Normal(rate, 1); theta_new ~ Normal(theta, sd=0.4) }",
    ],
)
def test_a_program_finds_the_posterior(run, program):
    result = run.json("mcmc-run", "-e", CONJUGATE, *CONJUGATE_DATA, "--sampler", program, "--seed", 1)
    for name, (mean, sd) in TRUTH.items():
        summary = result["variables"][name]
        assert summary["mean"] == pytest.approx(mean, abs=4.5 * summary["mcse"])
        assert summary["sd"] == pytest.approx(sd, rel=0.08)


@pytest.mark.parametrize(
    "program", ["temp-sched 0.01:10 slice-1 1 temp-trans slice-1 3", "temp-sched 0.01:30 AIS slice-1 3"]
)
def test_tempering_weighs_separate_modes(run, program):
    model = "x ~ Normal(0, 10^2); loglik LogSumExp(-2 (x + 6)^2, Log(3) - 2 (x - 6)^2); report right = x > 0"
    right = run.json("mcmc-run", "-e", model, "--sampler", program, "--seed", 1)["variables"]["right"]
    assert right["mean"] == pytest.approx(0.75, abs=4.5 * right["mcse"])


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("met on v", "x[1]: no operation updates it"),
        ("met mh { w_new ~ Normal(0, 1) }", "w_new is not NAME_new"),
        ("met mh { x_new ~ Normal(0, 1) }", "x_new has 1 elements, but x has 9"),
        ("met mh { v_new ~ Normal(v, 1); logprior v_new }", "only `~`"),
        ("met mh { v ~ Normal(4, 1); v_new ~ Normal(v, 1) }", "v is the current value"),
        ("met mh { x[1] ~ Normal(4, 1); v_new ~ Normal(v, 1) }", "x is the current value"),
        ("met mh { param v_new }", "every element of v_new needs"),
        ("met mh { param x_new[9]; x_new[1] ~ Normal(0, 1) }", "every element of x_new needs"),
    ],
)
def test_a_mistake_in_a_program_is_named(run, program, words):
    assert words in run("mcmc-run", "-e", FUNNEL, "--sampler", program, status=2).stderr


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        (FUNNEL, ["--sampler", "repeat 1000 metropolis 1", "--draws", 500], ["low v is not being reached"]),
        ("param a, b; a ~ Normal(0, 1)", [], ["along b", "improper"]),
        ("param b; loglik Log(Logistic(b))", [], ["of b have run off", "improper"]),
        ("param a, b; loglik -(a + b - 3)^2 / 2", [], ["a + b"]),
        ("param m; loglik -50 (m^2 - 4)^2", ["--chains", 8], ["separate modes of m"]),
    ],
)
def test_a_wrong_run_is_not_trusted(run, model, options, words):
    problems = run.json("mcmc-run", "-e", model, *options, "--seed", 1, status=3)["problems"]
    assert all(word in " ".join(problems).lower() for word in words), problems
