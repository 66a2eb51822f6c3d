"""When writing fails: a clear message, the right exit status, and nothing lost."""

import csv
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from conftest import BUILD, HANG_SECONDS, Commands

MODEL = ["-e", "data g, y; a[1:Max(g)] ~ Normal(0, 1); y ~ Normal(a[g], 1)", "--data", "data.csv"]
LABELS = ["=1+1", "@SUM(1)", "+x", "b;=1+1", "c,=1+1", 'd",=1+1', "e\n=1+1"]
ENDLESS = ["mcmc-run", "-e", "x^2", "--draws", "1e9", "--thin", 1000]
NOBODY = 65534

# Each ends with the file that it writes.
WRITERS = {
    "run --csv": ["mcmc-run", *MODEL, "--seed", 1, "--overwrite", "--csv", "out.csv"],
    "run --report": ["mcmc-run", *MODEL, "--seed", 1, "--overwrite", "--report", "out.html"],
    "export": ["mcmc-export", "fit.run", "--overwrite", "-o", "out.csv"],
    "export npy": ["mcmc-export", "fit.run", "--overwrite", "-o", "out.npy"],
    "report": ["mcmc-report", "fit.run", "--overwrite", "-o", "out.html"],
    "plot": ["mcmc-report", "fit.run", "--plot", "a", "--overwrite", "-o", "out.svg"],
    "predict": ["mcmc-predict", "fit.run", "--overwrite", "--csv", "out.csv"],
    "fake": ["mcmc-predict", "fit.run", "--overwrite", "--fake", "out.csv"],
    "compile": ["mcmc-compile", *MODEL, "-o", "out.so"],
    "draw": ["mcmc-draw", *MODEL, "--overwrite", "--csv", "out.csv"],
}
STORERS = {
    "run": ["mcmc-run", *MODEL, "--overwrite", "-o", "fit.run"],
    "resume": ["mcmc-run", "--draws", 3000, "--resume", "fit.run"],
    "dist-spec": ["dist-spec", "log", "x^4"],
    "dist-mc": ["dist-mc", "log", 5000],
}
PRINTERS = {
    "run": ["mcmc-run", *MODEL, "--seed", 1],
    "summary": ["mcmc-summary", "fit.run"],
    "export": ["mcmc-export", "fit.run"],
    "predict": ["mcmc-predict", "fit.run"],
    "evidence": ["mcmc-evidence", "fit.run", "--se", 1, "--seed", 1],
    "dist-tbl": ["dist-tbl", "tx", "log"],
    "help": ["mcmc-run", "--help"],
}
READERS = [
    ["mcmc-summary", "fit.run"],
    ["mcmc-run", "--resume", "fit.run"],
    ["mcmc-run", "-e", "x^2", "--overwrite", "-o", "fit.run"],
    ["mcmc-export", "fit.run", "-o", "out.csv"],
    ["mcmc-report", "fit.run", "-o", "out.html"],
    ["mcmc-predict", "fit.run"],
    ["mcmc-evidence", "fit.run"],
    ["mcmc-compare", "fit.run"],
    ["dist-mc", "fit.run", 10],
    ["dist-spec", "fit.run", "x^2"],
]


def each(*tables):
    cases = [pytest.param(line, id=name) for table in tables for name, line in table.items()]
    return pytest.mark.parametrize("line", cases)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    make = Commands(tmp_path_factory.mktemp("originals"))
    with open(make.folder / "data.csv", "w", newline="") as file:
        csv.writer(file).writerows([("g", "y"), *((label, 1) for label in LABELS)])
    make("mcmc-run", *MODEL, "--seed", 1, "-o", "fit.run")
    make("dist-spec", "log", "x^2")
    make("mc-spec", "log", "slice-1", 1)
    make("dist-mc", "log", 100)
    return make.folder


@pytest.fixture(autouse=True)
def folder(originals, tmp_path):
    return shutil.copytree(originals, tmp_path, dirs_exist_ok=True)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@contextmanager
def unchanged(folder):
    before = contents(folder)
    yield
    assert contents(folder) == before


def size_limit(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def start(run, line, **streams):
    return subprocess.Popen(run.line(*line), cwd=run.folder, text=True, **streams)


def finish(run, line, **streams):
    """The exit status and the messages."""
    with start(run, line, stderr=subprocess.PIPE, **streams) as process:
        messages = process.communicate(timeout=HANG_SECONDS)[1]
    return process.returncode, messages


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@each(WRITERS)
def test_a_size_limit_leaves_the_old_file(run, folder, line):
    (folder / line[-1]).write_text("\x7fELF, or any earlier file")
    with unchanged(folder):
        assert ": File too large" in run(*line, status=1, **size_limit(50)).stderr


@each(STORERS)
def test_a_size_limit_leaves_the_old_run(run, folder, line):
    with unchanged(folder):
        assert ": File too large" in run(*line, status=1, **size_limit(4096)).stderr


@each(WRITERS)
def test_a_full_device_is_reported(run, folder, line):
    (folder / line[-1]).symlink_to("/dev/full")
    assert f"cannot write {line[-1]}: No space left" in run(*line, status=1).stderr


@pytest.mark.parametrize("output", [["--csv", "/dev/full"], ["--csv", ""], ["--report", "absent/a.html"]])
def test_a_long_run_fails_at_its_start(run, output):
    assert "write" in run(*ENDLESS, *output, status=(1, 2)).stderr


def test_a_run_goes_on_after_its_disk_filled(run, folder):
    """On a small file system that only this test sees."""
    (folder / "disk").mkdir()
    mount = ["unshare", "-rm", "sh", "-ec", 'mount -t tmpfs -o size=300k small disk; eval "$0"']
    if not shutil.which("unshare") or subprocess.run([*mount, "true"], cwd=folder).returncode:
        pytest.skip("this machine allows no private mount")
    script = f"""PATH={BUILD / "bin"}:$PATH
        mcmc-run -e x^2 --seed 1 --draws 20000 -o disk/a.run || echo $?
        cat /dev/zero > disk/filler 2> /dev/null || true
        mcmc-run -e x^2 --draws 10 --thin 1e9 --csv disk/a.csv || echo $?
        ls disk; cp disk/a.run ."""
    done = subprocess.run([*mount, script], cwd=folder, capture_output=True, text=True, timeout=HANG_SECONDS)
    assert done.stdout.split() == ["1", "1", "a.run", "filler"]
    assert "a.run: No space left" in done.stderr and "--resume" in done.stderr
    assert "a.csv: No space left" in done.stderr
    whole = run.json("mcmc-run", "-e", "x^2", "--seed", 1, "--draws", 20000)
    assert run.json("mcmc-run", "--resume", "a.run")["variables"] == whole["variables"]


@each(PRINTERS)
def test_printing_to_a_full_disk_is_an_error(run, line):
    with open("/dev/full", "w") as full:
        status, messages = finish(run, line, stdout=full)
    assert status == 1 and "cannot write the output: No space left" in messages


@each(PRINTERS)
def test_a_closed_pipe_ends_a_command_quietly(run, closed_pipe, line):
    assert finish(run, line, stdout=closed_pipe) == (-signal.SIGPIPE, "")


@pytest.mark.parametrize(
    "line",
    [WRITERS["run --report"], ["mcmc-draw", "-e", "x[1:200] ~ Normal(0, 1)", "--all", "--csv", "out.csv"]],
)
def test_a_closed_pipe_costs_no_file(run, folder, closed_pipe, line):
    assert finish(run, line, stdout=closed_pipe) == (-signal.SIGPIPE, "")
    assert (folder / line[-1]).stat().st_size > 1000


def test_a_closed_pipe_in_place_of_a_file_is_an_error(run, closed_pipe):
    line = ["mcmc-export", "fit.run", "-o", "/dev/stdout"]
    status, messages = finish(run, line, stdout=closed_pipe)
    assert status == 1 and "Broken pipe" in messages


def test_nothing_is_printed_into_a_run_file(run):
    line = ["mcmc-run", "-e", "x[1:200] ~ Normal(0, 1)", "--seed", 1, "--all", "-o", "new.run"]
    status, messages = finish(run, line, preexec_fn=lambda: os.close(1))
    assert status == 1 and "cannot write the output" in messages
    assert len(run.json("mcmc-summary", "new.run")["variables"]) == 200


@pytest.fixture(scope="module")
def read_only(originals):
    """Runs commands as an ordinary user, in a folder that cannot be written although its files can."""
    with tempfile.TemporaryDirectory() as name, open(BUILD / "bin/funnel", "rb") as program:
        place = shutil.copytree(originals, Path(name), dirs_exist_ok=True)
        for path in place.iterdir():
            path.chmod(0o666)
        place.chmod(0o555)
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
        number = program.fileno()  # that user may be unable to reach the build
        yield Commands(place), {"executable": f"/proc/self/fd/{number}", "pass_fds": [number], **user}
        place.chmod(0o700)


@each(WRITERS, STORERS, {"new run": [*ENDLESS, "-o", "new.run"]})
def test_a_read_only_folder_is_reported(read_only, line):
    run, options = read_only
    with unchanged(run.folder):
        messages = run(*line, status=1, **options).stderr
    assert "cannot write" in messages and ("Permission denied" in messages or "read-only" in messages)


def test_a_run_is_read_in_a_read_only_folder(read_only):
    run, options = read_only
    assert run.json("mcmc-summary", "fit.run", **options)["trusted"]


@pytest.mark.parametrize("line", READERS, ids=lambda line: line[0])
def test_a_newer_or_cut_run_file_is_refused_and_kept(run, folder, line):
    whole = (folder / "fit.run").read_bytes()
    with closing(sqlite3.connect(folder / "fit.run")) as database:
        database.execute("PRAGMA user_version = 1000")
    with unchanged(folder):
        assert "newer Funnel" in run(*line, status=1).stderr
    for size in [len(whole) // 2, len(whole) - 1]:
        (folder / "fit.run").write_bytes(whole[:size])
        with unchanged(folder):
            assert "fit.run is damaged or cut short" in run(*line, status=1).stderr


@each(WRITERS)
def test_no_output_replaces_a_run_file(run, folder, line):
    shutil.copy(folder / "fit.run", folder / line[-1])
    with unchanged(folder):
        assert "is a run file" in run(*line, status=(1, 2)).stderr


def test_a_second_writer_is_refused_and_a_killed_run_tells_what_it_did(run):
    with start(run, [*ENDLESS, "-o", "busy.run"], stdout=subprocess.DEVNULL) as first:
        try:
            while '"mean": "NaN"' in (
                run("mcmc-summary", "busy.run", "--json", status=(1, 3)).stdout or '"mean": "NaN"'
            ):
                assert first.poll() is None
                time.sleep(0.1)
            for line in [
                ["mcmc-run", "--resume", "busy.run"],
                ["mcmc-run", "-e", "x^2", "--overwrite", "-o", "./busy.run"],
                ["dist-mc", "busy.run", 10],
            ]:
                assert "being written by another run" in run(*line, status=1).stderr
            assert first.poll() is None
        finally:
            first.kill()
    killed = run.json("mcmc-summary", "busy.run", status=3)
    assert killed["draws"] > 0 and not killed["complete"]
    assert killed["warmup"] > 0 and killed["gradients"] >= 4000 * killed["draws"]


def test_a_run_whose_file_is_moved_stops(run, folder):
    line = [*ENDLESS, "-o", "busy.run"]
    with start(run, line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        try:
            while run("mcmc-summary", "busy.run", "--model", status=(0, 1)).returncode:
                assert process.poll() is None
                time.sleep(0.02)
            (folder / "busy.run").rename(folder / "moved.run")
            assert "moved or deleted" in process.communicate(timeout=HANG_SECONDS)[1]
        finally:
            process.kill()
    assert process.returncode == 1


@pytest.mark.parametrize("separator", ",;\t")
def test_no_label_becomes_a_formula(run, separator):
    text = run("mcmc-export", "fit.run", "--labels", "--to", 1).stdout
    heading = text[: text.index("lp__")]
    assert heading.count("=1+1") == 5
    cells = [
        cell for row in csv.reader(heading.splitlines(keepends=True), delimiter=separator) for cell in row
    ]
    assert not [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))]
