"""Zig-Zag, the stereographic sampler and cut posteriors, against known answers."""

import json

import numpy as np
import pytest
from conftest import ROOT

EXAMPLES = ROOT / "models" / "methods"
MODULES = "data X, Y\nparam f\nX ~ Normal(f, 1)\nsuspect {\n t ~ Normal(0, 1)\n Y ~ Normal(f + t, 1)\n}"
MODULE_DATA = ["--set", "X=0", "--set", "Y=3"]


def sample(run, *arguments):
    """The summaries, and the columns of the draws."""
    result = run.json("mcmc-run", *arguments, "--seed", 1, "--csv", "draws.csv", "--overwrite")
    return result["variables"], np.genfromtxt(run.folder / "draws.csv", delimiter=",", names=True)


def assert_moments(found, mean, sd, tolerance=0.04):
    assert abs(found["mean"] - mean) < 4 * found["mcse"]
    assert found["sd"] == pytest.approx(sd, rel=tolerance)


def test_zigzag_flips_at_the_known_rate(run):
    found, draws = sample(run, "-e", "x ~ Normal(3, 100^2)", "--sampler", "zigzag", "--draws", 3000)
    assert_moments(found["x"], 3, 100)
    assert draws["flips__"].mean() / 2 == pytest.approx(0.3989, rel=0.02)
    assert draws["violations__"].sum() == 0


def test_the_zigzag_example(run):
    found, _ = sample(run, EXAMPLES / "zigzag.dsl", "--sampler", "zigzag", "--draws", 3000)
    assert_moments(found["y"], 0.5, 1.5**0.5, 0.07)


def test_zigzag_respects_jumps_and_walls(run):
    """The density is 1 on (-1, 0) and exp(-1) on (0, 1), and has no gradient anywhere."""
    found, _ = sample(run, "-e", "Theta(x) - Log(Theta(1 - x^2))", "--sampler", "zigzag 0.5:-1")
    mean = -np.tanh(0.5) / 2
    assert_moments(found["x"], mean, (1 / 3 - mean**2) ** 0.5)


def test_zigzag_reports_broken_bounds(run):
    spikes = [
        "-e",
        "x^2/2 + Exp(2000 (Cos(50 x) - 1))",
        "--sampler",
        "zigzag",
        "--draws",
        300,
        "--warmup",
        100,
    ]
    problems = run.json("mcmc-run", *spikes, "--seed", 1, status=3)["problems"]
    assert any("broke its bound" in problem for problem in problems)


def test_stereographic_accepts_everything_on_its_own_student(run):
    standard = ["-e", "param x[5]; 5 Log(1 + Sum(x^2) / 5)", "--warmup", 0]
    assert sample(run, *standard, "--sampler", "stereographic 10")[1]["rejection__"].max() == 0
    model = ["-e", "param x[5]; 5 Log(1 + Sum((x - 7)^2) / 5 / 0.01^2)"]
    found, draws = sample(run, *model, "--sampler", "repeat 3 stereographic")
    assert draws["rejection__"].mean() < 0.01, "warm-up finds the centre and the scale"
    assert found["x[1]"]["q95"] - 7 == pytest.approx(0.02015, rel=0.1)


def test_the_stereographic_example(run):
    found, _ = sample(run, EXAMPLES / "stereographic.dsl", "--sampler", "stereographic", "--keep", "x[1]")
    assert_moments(found["x[1]"], 0, (100 / 98) ** 0.5)
    assert found["x[1]"]["ess_bulk"] > 2000


@pytest.mark.parametrize("influence", [0, 0.3, 1])
def test_the_semi_modular_posterior(run, influence):
    found, draws = sample(run, "-e", MODULES, *MODULE_DATA, "--influence", influence, "--draws", 3000)
    mean, variance = 3 * influence / (1 + 2 * influence), (1 + influence) / (1 + 2 * influence)
    assert_moments(found["f"], mean, variance**0.5)
    assert_moments(found["t"], (3 - mean) / 2, (0.5 + variance / 4) ** 0.5)
    assert np.polyfit(draws["f"], draws["t"], 1)[0] == pytest.approx(-0.5, abs=0.03)


def test_inner_chains_catch_up_with_a_narrow_conditional(run):
    """Each new f moves the target of t by about 100 standard deviations. Both stages have sites."""
    model = """data Y; g ~ Normal(0, 0.5); f ~ Normal(g, 0.5)
        suspect { t ~ Normal(f, 100^2); k ~ Poisson(3); Y ~ Normal(f + t, sd=0.01); report sum = f + t }"""
    found, _ = sample(run, "-e", model, "--set", "Y=3", "--influence", 0)
    assert_moments(found["f"], 0, 1, 0.06)
    assert_moments(found["sum"], 3, 0.01, 0.06)
    assert_moments(found["k"], 3, 3**0.5, 0.06)


def test_the_cut_example_keeps_the_readings_from_the_level(run):
    example = [EXAMPLES / "cut.dsl", "--data", EXAMPLES / "cut.json"]
    careful = json.loads((EXAMPLES / "cut.json").read_text())["careful"]
    cut = sample(run, *example, "--influence", 0)[0]["level"]
    assert_moments(cut, sum(careful) / 10.01, 10.01**-0.5)
    assert sample(run, *example)[0]["level"]["mean"] > cut["mean"] + 3 * cut["sd"]


def test_a_cut_run_resumes_exactly(run):
    model = ["-e", MODULES, *MODULE_DATA, "--influence", 0.5, "--seed", 1]
    whole = run.json("mcmc-run", *model, "--draws", 600)
    run("mcmc-run", *model, "--draws", 300, "--output", "cut.run")
    assert run.json("mcmc-run", "--resume", "cut.run", "--draws", 600)["variables"] == whole["variables"]
    assert "ordinary posterior" in run("mcmc-compare", "cut.run", "cut.run", status=1).stderr


def test_suspect_is_still_a_name(run):
    run("mcmc-check", "-e", "suspect {suspect} # ~\nsuspect ~ Normal(0, 1)")


@pytest.mark.parametrize(
    ("model", "influence", "status", "message"),
    [
        ("suspect { t ~ Normal(0, 1) }; f ~ Normal(t, 1)", 0, 1, "`t` belongs to the `suspect` block"),
        ("suspect { t ~ Normal(0, 1); t^2 }", 0, 1, "whether this term is likelihood or prior"),
        ("suspect { t ~ Normal(0, 1) }; suspect { s ~ Normal(0, 1) }", 0, 1, "already has a `suspect` block"),
        ("for i in 1:2 { suspect { t[i] ~ Normal(0, 1) } }", 0, 1, "cannot stand inside"),
        ("suspect { param t; loglik -t^2 }", 0, 1, "t needs a proper prior"),
        ("t ~ Normal(0, 1)", 0, 2, "needs a model with a `suspect"),
        ("suspect { t ~ Normal(0, 1) }", 1.5, 2, "from 0 to 1"),
    ],
)
def test_mistakes_with_suspect(run, model, influence, status, message):
    assert message in run("mcmc-run", "-e", model, "--influence", influence, status=status).stderr
