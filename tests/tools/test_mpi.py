"""mcmc-run-mpi, with every rank on this machine."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import BUILD, HANG_SECONDS, ROOT

pytestmark = pytest.mark.skipif(not (BUILD / "bin" / "mcmc-run-mpi").exists(), reason="built without MPI")

ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}
FACTORS = (ROOT / "models" / "factors.dsl", "--data", ROOT / "models" / "factors.csv")
PRIORS = "data x, y, g; b ~ Normal(0, 1); s ~ HalfNormal(1); a[1:Max(g)] ~ Normal(0, sd=s)\n"
SHORT = ("--chains", 1, "--warmup", 40)  # ranks that share a core wait for it at each gradient
GROUPS = PRIORS + "y ~ Normal(a[g] + b * x / Max(x), 1)"


def start(run, ranks, *arguments):
    return subprocess.Popen(
        ["mpirun", "-n", str(ranks), *run.line("mcmc-run-mpi", *arguments)],
        cwd=run.folder,
        env=os.environ | ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def mpirun(run, ranks, *arguments, status=(0,)):
    process = start(run, ranks, *arguments)
    output, messages = process.communicate(timeout=HANG_SECONDS)
    assert process.returncode in status and "Sanitizer" not in messages, output + messages
    return output if process.returncode in (0, 3) else output + messages


@pytest.fixture
def table(tmp_path):
    """Sorted, so that no share has every group."""
    random = np.random.default_rng(1)
    codes, x = np.sort(random.integers(0, 5, 600)), random.normal(size=600)
    frame = pd.DataFrame(
        {"x": x, "y": codes / 4 + x / 3 + random.normal(size=600), "g": np.array(list("edcba"))[codes]}
    )
    frame.to_csv(tmp_path / "table.csv", index=False, lineterminator="\r\n", encoding="utf-8-sig")
    return frame


@pytest.mark.parametrize(
    "ranks, arguments",
    [
        (3, (*FACTORS, "--chains", 5)),
        (2, ("-e", "v ~ Normal(0, 9); x ~ Normal(0, Exp(v)); k ~ Poisson(4)", "--init", "v=1", "--thin", 2)),
        (2, (*FACTORS, "--sampler", "slice-1 1 nuts", "--draws", 100)),
    ],
)
def test_chains_give_the_draws_of_threads(run, tmp_path, ranks, arguments):
    run("mcmc-run", *arguments, "--seed", 5, "--csv", "threads.csv", status=(0, 3))
    mpirun(run, ranks, *arguments, "--seed", 5, "--csv", "ranks.csv", status=(0, 3))
    assert (tmp_path / "ranks.csv").read_text() == (tmp_path / "threads.csv").read_text()


def test_shards_have_the_density_of_one_process(run, tmp_path, table):
    arguments = ("-e", GROUPS, "--data", "table.csv", "--seed", 1, "--json")
    whole = json.loads(run("mcmc-run", *arguments).stdout)["variables"]
    shared = json.loads(mpirun(run, 3, *arguments, "--shard", *SHORT, "--draws", 100, status=(0, 3)))[
        "variables"
    ]
    for name, summary in whole.items():
        assert abs(shared[name]["mean"] - summary["mean"]) < 4 * np.hypot(
            shared[name]["mcse"], summary["mcse"]
        )
        assert shared[name].get("label") == summary.get("label")

    # With no warm-up the coordinates stay non-centred, and the log density has a closed form.
    mpirun(
        run,
        2,
        *arguments,
        "--shard",
        "--warmup",
        0,
        "--chains",
        1,
        "--draws",
        4,
        "--csv",
        "draws.csv",
        status=(3,),
    )
    for _, draw in pd.read_csv(tmp_path / "draws.csv", float_precision="round_trip").iterrows():
        a = draw.filter(like="a[").to_numpy()
        residuals = table.y - a[table.g.map("abcde".index)] - draw.b * table.x / table.x.max()
        standard = np.concatenate([residuals, a / draw.s, [draw.b, draw.s]])
        exact = -(standard @ standard + len(standard) * np.log(2 * np.pi)) / 2 + np.log(2 * draw.s)
        assert draw.lp__ == pytest.approx(exact, rel=1e-12)


@pytest.mark.parametrize(
    "likelihood, cause",
    [
        ("y ~ Normal(a[g] + b * (x - Mean(x)), 1)", "no sum"),
        ("for i in 1:Min(Length(y), 5000) { y[i] ~ Normal(b * x[i], 1) }", "number of rows"),
        ("n = Length(y); for i in 1:n - 5000 { y[i] ~ Normal(b * x[i], 1) }", "number of rows"),
        ("c[1] = Sum(x); y ~ Normal(If(c[1] > 5000, a[g], b * x), 1)", "number of rows"),
        ("y ~ Normal(a[g] + b * x[1], 1)", "order"),
        ("for i in 1:Length(y) { y[i] ~ Normal(a[g[i]] + b * (i > 150), 1) }", "place in the table"),
        ("y[150:] ~ Normal(b * x[150:], 1)", "place in the table"),
        ("e[1:Length(y)] ~ Normal(b * x, 1); y ~ Normal(a[g] + e, 1)", "size of e"),
        ("y ~ Normal(a[g] + b * x, 1); report total = Sum(b * x)", "value of total"),
    ],
)
def test_a_model_that_is_no_sum_over_rows_is_refused(run, table, likelihood, cause):
    assert cause in mpirun(run, 2, "-e", PRIORS + likelihood, "--data", "table.csv", "--shard", status=(1,))


def test_a_length_may_multiply_a_term_and_a_header_differ_in_case(run, tmp_path, table):
    table.rename(columns=str.upper).to_csv(tmp_path / "table.csv", index=False)
    likelihood = "n = Length(y); loglik -n * Log(s) - Sum((y[1:n] - b * x)^2) / (2 * s^2)"
    arguments = ("-e", PRIORS + likelihood, "--data", "table.csv", "--shard", *SHORT, "--draws", 20)
    assert "b " in mpirun(run, 2, *arguments, status=(0, 3))


def test_a_mistake_is_told_once_and_ends_every_rank(run, tmp_path, table):
    assert mpirun(run, 2, "--bogus", status=(2,)).count("cannot make out") == 1
    assert mpirun(run, 2, "-e", "x ~ Normal(0, 1); Log(-x^2)", status=(1,)).count("no starting point") == 1
    with open(tmp_path / "table.csv", "a") as file:
        file.write("1,2\n")
    assert "share 2 of 2" in mpirun(run, 2, "-e", GROUPS, "-d", "table.csv", "--shard", status=(1,))


def descendants(pid):
    children = [
        int(child)
        for task in Path(f"/proc/{pid}/task").iterdir()
        for child in (task / "children").read_text().split()
    ]
    return children + [further for child in children for further in descendants(child)]


@pytest.mark.parametrize("sharing", [(), ("--shard", *SHORT)])
def test_killing_a_rank_leaves_a_run_that_resumes(run, tmp_path, table, sharing):
    arguments = ("-e", GROUPS, "--data", "table.csv", "--seed", 1, *(sharing or ("--thin", 100)))
    process = start(run, 2, *arguments, "--draws", 1e6, "-o", "fit.run")
    saved, deadline = 0, time.monotonic() + HANG_SECONDS
    while not saved and process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.3)
        saved = len(run("mcmc-export", "fit.run", "--to", 1, status=(0, 1, 2)).stdout.splitlines()[1:])
    os.kill(descendants(process.pid)[-1], signal.SIGKILL)
    process.communicate(timeout=HANG_SECONDS)
    assert process.returncode != 0
    draws = run.json("mcmc-summary", "fit.run", status=3)["draws"] + 20
    mpirun(run, 2, "--resume", "fit.run", "--draws", draws, "--csv", "resumed.csv", status=(0, 3))
    mpirun(run, 2, *arguments, "--draws", draws, "--csv", "unbroken.csv", status=(0, 3))
    assert (tmp_path / "resumed.csv").read_text() == (tmp_path / "unbroken.csv").read_text()
    if sharing:
        assert "mcmc-run-mpi" in run("mcmc-run", "--resume", "fit.run", status=1).stderr
        table[1:].to_csv(tmp_path / "table.csv", index=False)
        assert "has changed" in mpirun(run, 2, "--resume", "fit.run", status=(1,))
