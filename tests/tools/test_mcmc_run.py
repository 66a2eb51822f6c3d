import os
import pty
import select
import signal
import subprocess

import numpy as np
import pandas as pd
import pytest
from conftest import HANG_SECONDS

NORMAL = ["-e", "x ~ Normal(1, 2^2)"]
CONJUGATE = ["-e", "data y; mu ~ Normal(0, 1); y ~ Normal(mu, 1)", "--set", "y=[1, 2, 3]"]


def test_json_holds_the_posterior_and_the_run(run):
    result = run.json("mcmc-run", *CONJUGATE, "--seed", 7)
    mu = result["variables"]["mu"]
    assert set(mu) == {"mean", "sd", "mcse", "q5", "q50", "q95", "rhat", "ess_bulk", "ess_tail"}
    assert abs(mu["mean"] - 1.5) < 4 * mu["mcse"]
    assert mu["sd"] == pytest.approx(0.5, rel=0.1)
    assert (result["trusted"], result["problems"], result["seed"]) == (True, [], 7)
    assert result["gradients"] > 4000
    assert {"compile", "warmup", "sample", "total"} <= set(result["seconds"])


def test_the_csv_holds_the_summarised_draws(run, tmp_path):
    options = ["--seed", 1, "--chains", 2, "--draws", 2000, "--csv", "draws.csv"]
    result = run.json("mcmc-run", "-e", "x[1:2, 1:2] ~ Normal(0, 1)", *options)
    draws = pd.read_csv(tmp_path / "draws.csv")
    assert list(draws.columns[:5]) == [".chain", ".iteration", ".draw", "x[1,1]", "x[1,2]"]
    assert len(draws) == 4000
    assert draws["x[2,1]"].mean() == pytest.approx(result["variables"]["x[2,1]"]["mean"], abs=1e-12)


def test_the_shown_seed_repeats_the_run_on_any_number_of_threads(run):
    first = run.json("mcmc-run", *NORMAL, "--threads", 1, status=(0, 3))
    again = run.json("mcmc-run", *NORMAL, "--threads", 3, "--seed", first["seed"], status=(0, 3))
    other = run.json("mcmc-run", *NORMAL, status=(0, 3))
    assert first["variables"] == again["variables"] != other["variables"]


def test_the_table_shows_labels_and_shortens_long_arrays(run, tmp_path):
    rows = [f"{i / 10},g{i:02}" for i in range(1, 31)] + ["1,a\x1b[2Jb"]
    (tmp_path / "d.csv").write_text("\n".join(["y,group", *rows]))
    model = [
        "-e",
        "data y, group; a[1:Max(group)] ~ Normal(0, 1); y ~ Normal(a[group], 1)",
        "--data",
        "d.csv",
    ]
    short = run("mcmc-run", *model, "--seed", 1).stdout
    assert "a[g01]" in short and "a[g30]" in short and "a[g15]" not in short
    assert "24 more" in short and "█" in short and "Trusted" in short and "\x1b" not in short
    assert "a[g15]" in run("mcmc-run", *model, "--seed", 1, "--all").stdout


@pytest.mark.parametrize(("mean", "sd"), [(0, 1e-9), (5e12, 1e11), (1000, 0.001)])
def test_the_table_keeps_the_digits_that_matter(run, mean, sd):
    table = run("mcmc-run", "-e", f"x ~ Normal({mean}, sd={sd})", "--seed", 1).stdout
    shown = np.array(table.splitlines()[1].split()[1:7], dtype=float)
    assert (shown[[0, 3, 5]] - mean) / sd == pytest.approx([0, -1.645, 1.645], abs=0.2)


def test_a_run_that_is_too_short_is_written_but_not_trusted(run, tmp_path):
    done = run("mcmc-run", *NORMAL, "--draws", 10, "--csv", "draws.csv", status=3)
    assert "NOT TO BE TRUSTED" in done.stdout
    assert len(pd.read_csv(tmp_path / "draws.csv")) == 40


@pytest.mark.parametrize("point", ["x=30 y = 1", "start.json"])
def test_starting_values_are_used(run, tmp_path, point):
    (tmp_path / "start.json").write_text('{"x": 30}')
    two_modes = "-LogSumExp(-(x - 30)^2, -x^2) + y^2"
    result = run.json("mcmc-run", "-e", two_modes, "--init", point, "--seed", 1, status=(0, 3))
    assert result["variables"]["x"]["q50"] == pytest.approx(30, abs=0.3)


def test_a_model_can_come_from_standard_input(run):
    assert "x" in run.json("mcmc-run", "-", "--seed", 1, input="x^2")["variables"]


def test_a_resumed_run_equals_an_unbroken_one(run):
    run("mcmc-run", *CONJUGATE, "--seed", 1, "--draws", 500, "--output", "a.run", status=(0, 3))
    resumed = run.json("mcmc-run", "--resume", "a.run", "--draws", 1500)
    assert resumed["variables"] == run.json("mcmc-run", *CONJUGATE, "--seed", 1, "--draws", 1500)["variables"]


@pytest.mark.parametrize("option", ["--csv", "--output"])
def test_output_does_not_replace_the_data(run, tmp_path, option):
    (tmp_path / "d.csv").write_text("y\n1\n")
    run("mcmc-run", *CONJUGATE[:2], "--data", "d.csv", option, "d.csv", status=(1, 2))
    assert (tmp_path / "d.csv").read_text() == "y\n1\n"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "give a model"),
        (["m.dsl", "d.csv"], 2, "after --data"),
        ([*NORMAL, "--chain-count", 2], 2, "--chain-count"),
        ([*NORMAL, "--draws"], 2, "needs a value"),
        ([*NORMAL, "--draws", "-5"], 2, "whole number"),
        ([*NORMAL, "--chains", "2.5"], 2, "whole number"),
        ([*NORMAL, "--engine", "fast"], 2, "jit|interp"),
        ([*NORMAL, *NORMAL], 2, "twice"),
        (["--resume", "a.run", "--seed", 1], 2, "stored"),
        (["absent.dsl"], 1, "absent.dsl"),
        (["."], 1, "directory"),
        ([*NORMAL, "--data", "absent.csv"], 1, "absent.csv"),
        ([*NORMAL, "--init", "q=1"], 1, "q"),
        ([*NORMAL, "--csv", "absent/d.csv"], 1, "absent/d.csv"),
        (["-e", "x ~ Normal(0, 1"], 1, "-e:1:11: error: "),
    ],
)
def test_a_mistake_has_a_status_and_a_message(run, arguments, status, message):
    done = run("mcmc-run", *arguments, status=status)
    assert message in done.stderr and not done.stdout


def test_a_failed_write_is_an_error(run):
    with open("/dev/full", "w") as full:
        done = subprocess.run(run.line("mcmc-run", *NORMAL), stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "cannot write" in done.stderr


def test_a_terminal_shows_progress_and_ctrl_c_gives_the_summary_so_far(run):
    screen, terminal = pty.openpty()
    line = run.line("mcmc-run", *NORMAL, "--draws", "1e6", "--thin", 1000, "--warmup", 100)
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=terminal, text=True) as process:
        os.close(terminal)
        try:
            shown = b""
            while shown.count(b"sampling [") < 2:
                assert select.select([screen], [], [], HANG_SECONDS)[0]
                shown += os.read(screen, 1000)
            process.send_signal(signal.SIGINT)
            table = process.communicate(timeout=HANG_SECONDS)[0]
            shown += os.read(screen, 4096)
        finally:
            process.kill()
            os.close(screen)
    assert process.returncode == 3
    assert "mean" in table and b"stopped before its end" in shown


def test_every_command_has_help_and_a_version(run):
    for command in run("funnel", "--list").stdout.split():
        assert run(command, "--help").stdout.startswith(f"Usage: {command} ")
        assert run("funnel", command, "--version").stdout.startswith(f"{command} (Funnel) ")


def test_a_csv_file_that_cannot_be_written_is_refused_before_the_run(run):
    assert "both" in run("mcmc-run", "-e", "x^2", "--csv", "./out", "-o", "out", status=2).stderr
    endless = ("mcmc-run", "-e", "x[1:1000] ~ Normal(0, 1)", "--draws", "1e9", "-o", "fit.run")
    assert "out.csv" in run(*endless, "--csv", "out.csv", status=1).stderr


def test_a_failed_link_leaves_the_earlier_library(run, tmp_path):
    (tmp_path / "ld").write_text('#!/bin/sh\nfor word; do :; done; rm -f "${word#--output=}"; exit 1\n')
    (tmp_path / "ld").chmod(0o755)
    run("mcmc-compile", "-e", "x^2", "-o", "model.so")
    library = (tmp_path / "model.so").read_bytes()
    run("mcmc-compile", "-e", "x^4", "-o", "model.so", status=1, env=os.environ | {"LD": "./ld"})
    assert (tmp_path / "model.so").read_bytes() == library


def test_a_file_is_not_written_under_the_name_of_another_format(run, tmp_path):
    run("mcmc-run", *NORMAL, "--seed", 1, "-o", "fit.run")
    assert "--resume" in run("mcmc-run", "fit.run", status=2).stderr
    for line in (
        ("mcmc-run", *NORMAL, "-o", "out.csv"),
        ("mcmc-run", *NORMAL, "--report", "out.png"),
        ("mcmc-report", "fit.run", "-o", "out.PDF"),
        ("mcmc-export", "fit.run", "-o", "out.xlsx"),
    ):
        assert "would be no" in run(*line, status=2).stderr
    assert not list(tmp_path.glob("out.*"))


@pytest.mark.parametrize("command", ["funnel", "mcmc-run", "dist-mc", "dist-tbl"])
def test_the_short_option_gives_help(run, command):
    assert run(command, "-h").stdout == run(command, "--help").stdout
