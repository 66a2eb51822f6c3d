"""FBM's commands, held against closed forms."""

import math
import re
import shlex
import subprocess
import time

import numpy as np
import pytest

FUNNEL = "v~Normal(0,3^2)" + "".join(f" + x{j}~Normal(0,Exp(v))" for j in range(1, 10))
CASES = [0.5, 1.5, -0.3, 2.1, 1.2]
LOG_EVIDENCE = -9.427986  # of u ~ N(0, 10^2) and t ~ N(u, 1) for these cases
POSTERIOR_MEAN = sum(CASES) / (len(CASES) + 0.01)


@pytest.fixture
def script(run):
    """Runs a command for each line, and returns the last."""

    def run_lines(text, **options):
        *first, last = [shlex.split(line) for line in text.strip().splitlines()]
        for words in first:
            run(*words)
        return run(*last, **options)

    return run_lines


@pytest.fixture
def bayes(script, tmp_path):
    (tmp_path / "cases").write_text("".join(f"{t}\n" for t in CASES))
    script("""dist-spec log s=10 "u~Normal(0,s^2)" "t~Normal(u,1)"
              data-spec log 0 1 / cases .""")
    return script


def table(done):
    return np.loadtxt(done.stdout.splitlines(), ndmin=2)


def estimate(done, label):
    return map(float, re.search(label + r":\s+(\S+)\s+\(standard error (\S+)\)", done.stdout).groups())


def test_slice_sampling_gets_the_funnel_right(script):
    done = script(f"""dist-spec log "{FUNNEL}"
                      mc-spec log repeat 120 slice-1 1
                      dist-mc log 600
                      dist-tbl ve log""")
    v, evaluations = table(done).T
    assert np.mean(v < -4) == pytest.approx(0.0912, abs=0.05)
    assert np.median(evaluations) > 6


def test_metropolis_on_the_funnel_is_warned_of(script):
    done = script(f"""dist-spec log "{FUNNEL}"
                      mc-spec log repeat 10000 metropolis 1
                      dist-mc log 2000""")
    assert "low v is not being reached" in done.stderr.lower()


def test_columns_are_as_in_fbm(script):
    script("""dist-spec log "x^2/2 + (y1-2)^2/2 + y^2/2"
              dist-initial log x=-1 y1=3
              mc-spec log metropolis 1
              dist-mc log 12""")
    assert script("dist-tbl -h q0q1E log 0:0").stdout == (
        "         q0              q1               E     \n-1.00000000e+00  3.00000000e+00  1.00000000e+00 \n"
    )
    assert script("dist-plt t xy1 log 0:0").stdout == (
        "      0.00000000e+00      -1.00000000e+00\n\n      0.00000000e+00       3.00000000e+00\n"
    )
    assert table(script("dist-tbl t log 5:12%3")).ravel().tolist() == [6, 9, 12]
    assert script("dist-hist t 0 10 2 log").stdout == "+2.500000e+00      4\n+7.500000e+00      5\n"
    assert "y1 = 3\n" in script("dist-display log 0").stdout


def test_a_run_in_parts_equals_one_run(script):
    def draws(*ends):
        script("""dist-spec log "x^2/2 + (x-y)^2"
                  rand-seed log 7
                  mc-spec log heatbath 0.9 hybrid 3 0.3 negate adaptive-met""")
        for end in ends:
            script(f"dist-mc log {end}")
        return script("dist-tbl txyp0 log").stdout

    assert draws(200) == draws(70, 71, 200)


def test_a_posterior_and_its_quantities(bayes):
    bayes("""dist-stepsizes log u=2
             mc-spec log repeat 5 metropolis 0.5
             dist-mc log 4000""")
    mean, error = estimate(bayes("dist-est u log 100:"), "Mean")
    assert mean == pytest.approx(POSTERIOR_MEAN, abs=5 * error)
    u, prior, mean_energy, step, *rest = table(bayes("dist-tbl uPls0l@t0@ log 9:9"))[0]
    energies = (np.array(CASES) - u) ** 2 / 2 + math.log(2 * math.pi) / 2
    assert prior == pytest.approx(-(u**2) / 200 - math.log(200 * math.pi) / 2)
    assert [mean_energy, step, *rest] == pytest.approx([energies.mean(), 2, *energies, *CASES])


def test_annealing_finds_the_evidence(bayes):
    done = bayes("""mc-temp-sched log 0.001:19
                    mc-spec log repeat 5 AIS slice-1 3
                    dist-mc log 4000
                    dist-est u log""")
    assert "sample points: 1000" in done.stdout
    for label, truth in ("Log of mean", LOG_EVIDENCE), ("Mean", POSTERIOR_MEAN):
        value, error = estimate(done, label)
        assert value == pytest.approx(truth, abs=4 * error) and error < 0.05
    assert "tempered or weighted" in " ".join(bayes("mcmc-summary log", status=3).stdout.split())


def test_the_prior_is_drawn_from(bayes):
    assert table(bayes("dist-gen log 2000\ndist-tbl u log")).std() == pytest.approx(10, rel=0.07)


def test_a_likelihood_counts_once_for_each_case(script, tmp_path):
    (tmp_path / "cases").write_text("1\n2\n3\n")
    done = script("""dist-spec log "u^2" "u"
                     data-spec log 0 1 / cases .
                     dist-initial log u=2
                     dist-tbl E0E1 log 0""")
    assert table(done).tolist() == [[4, 6]]


def test_items_are_picked_and_transformed(script, tmp_path):
    (tmp_path / "cases").write_bytes(b"\xef\xbb\xbfa,b,c\r\n1,,10\r\n3, 7,100\r\n\r\n")
    done = script("""dist-spec log "u^2" "(t-ui)^2"
                     data-spec log 1 1 / cases@2,1 ,3 / +@x2 / L
                     dist-initial log
                     dist-tbl i0@t0@ log 0""")
    assert table(done)[0] == pytest.approx([-2, 2, math.log(10), math.log(100)])


@pytest.mark.parametrize("line", ["1,5\t2,5", "1,5 2", "1,5;2,5"])
def test_a_decimal_comma_is_not_taken_for_a_separator(script, tmp_path, line):
    (tmp_path / "cases").write_text(f"1, 2\n3,4\n{line}\n")
    done = script("dist-spec log u^2 '(t - u*i)^2'\ndata-spec log 1 1 / cases .", status=1)
    assert "line 3" in done.stderr and "decimal mark" in done.stderr


def test_a_chain_that_is_stopped_says_so_in_its_status(run, script):
    script("dist-spec log u^2\nmc-spec log repeat 10000 met 1")
    chain = subprocess.Popen(run.line("dist-mc", "log", 10**9), cwd=run.folder, stderr=subprocess.PIPE)
    while chain.poll() is None and run("dist-display", "log", status=(0, 1)).returncode:
        time.sleep(0.2)
    chain.terminate()
    assert b"stopped after" in chain.communicate()[1] and chain.returncode == 3


@pytest.mark.parametrize(
    ("lines", "status", "words"),
    [
        ("dist-spec cases x^2", 1, "cases"),
        ("dist-spec new 'x^2 + a'", 1, "a"),
        ("dist-spec new 'u^2' 'u' -read-prior", 2, "-read-prior"),
        ("dist-mc -c other log 10", 2, "coupled"),
        ("dist-mc log 10", 1, "mc-spec"),
        ("dist-mc missing 10", 1, "missing"),
        ("mc-spec log spiral 1.1 5", 2, "spiral"),
        ("mc-spec log AIS\ndist-mc log 5", 2, "no tempering schedule"),
        ("mc-spec log met\ndist-mc log 5\ndist-initial log u=1", 1, "has iterations"),
        ("dist-initial log w=1", 1, "w is not one of the state variables"),
        ("data-spec log 1 1 / cases .", 1, "cases, line 1: there is no item 2"),
        ("data-spec log 0 1 2 / cases .", 1, "case 1 is 0.5"),
        ("data-spec log 0 1 / %cat .", 2, "external program"),
        ("dist-tbl w log", 1, "no quantity w"),
        ("dist-tbl u log 5:2", 2, "not a range"),
        ("dist-est w log", 1, "w is not one of the state variables"),
    ],
)
def test_mistakes_are_named_and_lose_nothing(bayes, tmp_path, lines, status, words):
    cases = (tmp_path / "cases").read_text()
    assert words in bayes(lines, status=status).stderr
    assert (tmp_path / "cases").read_text() == cases and not (tmp_path / "new").exists()
    assert "5 training cases" in bayes("data-spec log").stdout
