import os
import random
import shutil
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from scipy import stats

MODEL = """data y, site
a[1:Max(site)] ~ Normal(0, 1)
m[1:2, 1:3] ~ Normal(0, 1)
mu = a[site]
y ~ Normal(mu, 1)
report gap = a[2] - a[1]
"""
DATA = "site,y,patient\nEly,1,Ann Smith\nAda,2,Bo Jones\nEly,3,Cy Brown\n"


@pytest.fixture
def fitted(run, tmp_path):
    """What mcmc-run printed as it made fit.run and draws.csv, from files that are then deleted."""
    (tmp_path / "model.dsl").write_text(MODEL)
    (tmp_path / "data.csv").write_text(DATA)
    options = ["--seed", 1, "--draws", 1000, "-o", "fit.run", "--csv", "draws.csv"]
    result = run.json("mcmc-run", "model.dsl", "--data", "data.csv", *options)
    (tmp_path / "model.dsl").unlink()
    (tmp_path / "data.csv").unlink()
    return result


def read_draws(path):
    return pd.read_csv(path, float_precision="round_trip", comment="#")


def test_the_summary_is_that_of_the_run(run, fitted, tmp_path):
    assert run.json("mcmc-summary", "fit.run")["variables"] == fitted["variables"]
    assert "a[Ely]" in run("mcmc-summary", "fit.run").stdout
    assert run("mcmc-summary", "fit.run", "--model").stdout == MODEL
    assert b"Smith" not in (tmp_path / "fit.run").read_bytes()


def test_a_zero_among_tiny_figures_is_short(run, fitted):
    assert "e+00" not in run("mcmc-summary", "fit.run", "--expect", "1e-20 * (gap > 0)").stdout


def test_a_message_cannot_steer_the_terminal(run):
    line = ["-e", "data y; y ~ Normal(m, 1); m ~ Normal(0, 1)", "--data", "/dev/stdin"]
    assert '"?[2Jx" is no number' in run("mcmc-run", *line, input="y\n1\n\x1b[2Jx\n", status=1).stderr


def test_a_range_is_summarised(run, fitted, tmp_path):
    part = run.json(
        "mcmc-summary", "fit.run", "--from", 11, "--to", 30, "--thin", 2, "--keep", "gap", status=3
    )
    draws = read_draws(tmp_path / "draws.csv")
    assert list(part["variables"]) == ["gap"]
    assert part["variables"]["gap"]["mean"] == pytest.approx(
        draws.gap[draws[".iteration"].isin(range(11, 31, 2))].mean()
    )
    assert "1000 draws" in run("mcmc-summary", "fit.run", "--to", 1001, status=1).stderr


def test_expressions_are_estimated(run, fitted, tmp_path):
    expressions = ["a[1] < 0", "gap^2", "Sum(y - mu)", "2 * a"]
    found = run.json("mcmc-summary", "fit.run", *(f"--expect={text}" for text in expressions))["expectations"]
    draws = read_draws(tmp_path / "draws.csv")
    assert abs(found["a[1] < 0"]["mean"] - stats.norm.cdf(0, 1, 0.5**0.5)) < 4 * found["a[1] < 0"]["mcse"]
    assert found["gap^2"]["mean"] == pytest.approx((draws.gap**2).mean())
    assert found["Sum(y - mu)"]["mean"] == pytest.approx((6 - draws["a[1]"] - 2 * draws["a[2]"]).mean())
    assert found["(2 * a)[2]"]["mean"] == pytest.approx(2 * draws["a[2]"].mean())


def test_an_expression_cannot_use_what_was_not_saved(run):
    run(
        "mcmc-run",
        "-e",
        "v ~ Normal(0, 1); x[1:3] ~ Normal(0, 1)",
        "--keep",
        "v x[1] x[2]",
        "--seed",
        1,
        "-o",
        "a.run",
    )
    assert run.json("mcmc-summary", "a.run", "--expect", "v < 0")["expectations"]["v < 0"][
        "mean"
    ] == pytest.approx(0.5, abs=0.05)
    for expression in ["Sum(x) < 0", "w < 0", "v <"]:
        assert expression in run("mcmc-summary", "a.run", "--expect", expression, status=1).stderr


def test_new_rows_find_labels_that_look_like_numbers(run, tmp_path):
    (tmp_path / "old.csv").write_text("g,y\n" + "007,50\nA1,-50\n01,0\n1,0\n" * 5)
    model = "data g, y; a[1:Max(g)] ~ Normal(0, 100^2); y ~ Normal(a[g], 1)"
    run("mcmc-run", "-e", model, "--data", "old.csv", "--seed", 1, "-o", "fit.run")
    new = ["fit.run", "--data", "/dev/stdin", "--seed", 1]
    found = run.json("mcmc-predict", *new, input="g\n007\n")["variables"]
    assert found["y[1]"]["mean"] == pytest.approx(50, abs=0.2)
    assert "several of its labels" in run("mcmc-predict", *new, input="g\n01\n", status=1).stderr


def test_every_export_holds_the_same_draws(run, fitted, tmp_path):
    assert run("mcmc-export", "fit.run").stdout == (tmp_path / "draws.csv").read_text()
    assert run("mcmc-export", "fit.run", "--labels").stdout.startswith(
        ".chain,.iteration,.draw,a[Ada],a[Ely],"
    )
    draws = read_draws(tmp_path / "draws.csv")

    run("mcmc-export", "fit.run", "-o", "fit.npy")
    names = (tmp_path / "fit.columns.txt").read_text().splitlines()[1:]
    assert np.array_equal(np.load(tmp_path / "fit.npy"), draws[names].to_numpy().reshape(4, 1000, -1))

    run("mcmc-export", "fit.run", "--format", "cmdstan", "-o", "fit.csv")
    third = read_draws(tmp_path / "fit_3.csv")
    assert third.columns[0] == "lp__"
    assert np.array_equal(third["m.2.1"], draws["m[2,1]"][draws[".chain"] == 3])


def test_a_run_file_is_not_lost_by_a_slip(run, fitted):
    assert "--overwrite" in run("mcmc-run", "-e", "x^2", "-o", "fit.run", status=1).stderr
    run("mcmc-export", "fit.run", "-o", "./fit.run", "--overwrite", status=2)
    run("mcmc-run", "-e", "Log(-1 - x^2)", "-o", "fit.run", "--overwrite", status=1)
    assert run.json("mcmc-summary", "fit.run")["variables"] == fitted["variables"]


def test_a_finished_run_is_extended(run, fitted, tmp_path):
    run("mcmc-run", "--resume", "fit.run", "--draws", 1500, "--threads", 1)
    assert run.json("mcmc-summary", "fit.run")["draws"] == 1500
    assert run("mcmc-export", "fit.run", "--to", 1000).stdout == (tmp_path / "draws.csv").read_text()


@pytest.mark.parametrize(
    "stored", sorted((ROOT / "tests/fixtures").glob("*.run")), ids=lambda path: path.name
)
def test_a_file_of_each_format_still_opens(run, tmp_path, stored):
    shutil.copy(stored, tmp_path / "old.run")
    assert run("mcmc-export", "old.run", "--labels").stdout == stored.with_suffix(".csv").read_text()
    found = run.json("mcmc-summary", "old.run", "--expect", "Sum(y - mu)", status=3)["expectations"]
    draws = read_draws(stored.with_suffix(".csv"))
    assert found["Sum(y - mu)"]["mean"] == pytest.approx((6 - draws["a[Ada]"] - 2 * draws["a[Ely]"]).mean())


def test_a_run_of_the_first_release_goes_on(run, tmp_path):
    stored = ROOT / "tests/fixtures/release-0.1.0.run"
    shutil.copy(stored, tmp_path / "old.run")
    found = run.json("mcmc-run", "--resume", "old.run", "--draws", 2000)["variables"]["a[2]"]
    assert abs(found["mean"] - 4 / 3) < 4 * found["mcse"]
    earlier = run("mcmc-export", "old.run", "--labels", "--to", 8).stdout
    assert earlier == stored.with_suffix(".csv").read_text()


@pytest.mark.parametrize("sampler", [[], ["--sampler", "slice-1 1"]], ids=["default", "program"])
def test_kills_at_random_moments_change_no_draw(run, tmp_path, sampler):
    """FUNNEL_KILLS sets their number. The clock picks the moments only; any moment must pass."""
    kills = int(os.environ.get("FUNNEL_KILLS", 3))
    model = "v ~ Normal(0, 1); x[1:100] ~ Normal(0, Exp(v))"
    start = ["-e", model, "--seed", 1, "--draws", 300 if kills < 10 else 15000, *sampler]
    started = time.monotonic()
    run("mcmc-run", *start, "-o", "whole.run", status=(0, 3))
    seconds = time.monotonic() - started
    run("mcmc-export", "whole.run", "-o", "whole.npy")
    moments, broken = random.Random(1), tmp_path / "broken.run"

    def next_command():
        has_run = run("mcmc-summary", broken, "--model", status=(0, 1)).returncode == 0
        return ["--resume", broken] if has_run else [*start, "-o", broken]

    while kills > 0:
        broken.unlink(missing_ok=True)
        for _ in range(2):
            with subprocess.Popen(
                run.line("mcmc-run", *next_command()), stdout=subprocess.DEVNULL
            ) as process:
                try:
                    process.wait(moments.uniform(0, seconds))
                except subprocess.TimeoutExpired:
                    process.kill()
                    kills -= 1
        run("mcmc-run", *next_command(), status=(0, 3))
        run("mcmc-export", broken, "-o", "broken.npy")
        assert np.array_equal(
            np.load(tmp_path / "broken.npy"), np.load(tmp_path / "whole.npy"), equal_nan=True
        )
