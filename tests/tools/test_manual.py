"""Runs the examples of the manual, each page in order in a folder of its own.

| a fenced block of | must |
| sh, python | succeed; a run gets a seed if it has none, and must be trusted |
| c | compile and succeed, as the body of main() |
| json | be read as a data file |
| text | be part of what the page has printed so far |
| no language | be a model that compiles, with a column of 1, 2, 3 for each name in its `data` statements |

FUNNEL_PICTURES=1 also copies the pictures that the tutorial draws into docs/tutorial.
"""

import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import BUILD, HANG_SECONDS, ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "models/README.md", *sorted(DOCS.glob("*.md"))]
TUTORIAL = DOCS / "tutorial.md"

BLOCKS_LEFT_OUT = {
    "#SBATCH": "needs Slurm",
    "import bridgestan": "needs PyPI; `make test-packages` makes the same calls",
    "--grammar/-->": "a picture",
    "x = w (m + b s^2)": "a formula",
}
LINES_LEFT_OUT = {
    r"(sudo )?make (setup|install)|pip install": "installs; CI, test_install.py and test_packages.py do that",
    r"make bench": "times Funnel against its peers",
    r".* -m pytest": "runs this suite",
}

SHELL_START = f"""
seeded() {{ case "$*" in *--seed* | *--resume*) command "$@" ;; *) command "$@" --seed 1 ;; esac; }}
for name in run abc approximate compare draw evidence predict; do
    eval "mcmc-$name() {{ seeded mcmc-$name \\"\\$@\\"; }}"
done
mpirun() {{ shift 2; [ ! -e '{BUILD}/bin/mcmc-run-mpi' ] || seeded mpirun -n 1 "$@"; }}
pkg-config() {{ echo -I{ROOT}/runtime/include -L{BUILD}/lib -Wl,-rpath,{BUILD}/lib -lfunnel; }}
cc() {{ command {os.environ.get("FUNNEL_CC", "cc")} "$@"; }}
python() {{ env PYTHONPATH='{BUILD}/python' {os.environ.get("FUNNEL_PYTHON", sys.executable)} "$@"; }}
"""
C_START = "#include <funnel.h>\n#include <string.h>\nint main(void) {\n"


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def shell(folder, script):
    done = subprocess.run(
        ["bash", "-e", "-c", SHELL_START + re.sub(r"^build/bin/", "", script, flags=re.MULTILINE)],
        cwd=folder,
        env=os.environ | {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}", "OMPI_ALLOW_RUN_AS_ROOT": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=HANG_SECONDS,
    )
    assert done.returncode == 0, f"{script}\n{done.stdout[-2000:]}\n{done.stderr}"
    return done.stdout


def script_for(language, text, folder):
    if language == "sh":
        return re.sub(f"^({'|'.join(LINES_LEFT_OUT)}).*", "", text, flags=re.MULTILINE)
    (folder / f"block.{language or 'dsl'}").write_text(C_START + text + "}\n" if language == "c" else text)
    declared = ",".join(re.findall(r"^data ([\w, ]+)", text, re.MULTILINE))
    return {
        "python": "python -W error::UserWarning block.python",
        "c": "cc -Werror block.c $(pkg-config) -o block; ./block",
        "json": "mcmc-check -e 'data y; m ~ Normal(0, 1)' --data block.json --dump model",
        "": "mcmc-check block.dsl --dump model"
        + "".join(f" --set {name}=[1,2,3]" for name in re.findall(r"\w+", declared)),
    }[language]


def run_page(page, folder):
    for name in ("models", "tools"):
        (folder / name).symlink_to(ROOT / name)
    printed = ""
    for language, text in blocks(page):
        if language == "text":
            assert text.strip() in printed
        elif not any(mark in text for mark in BLOCKS_LEFT_OUT):
            printed += shell(folder, script_for(language, text, folder))
    return printed


@pytest.mark.parametrize(
    "page", [p for p in PAGES if p != TUTORIAL and blocks(p)], ids=lambda page: page.stem
)
def test_the_examples_run(page, tmp_path):
    run_page(page, tmp_path)


def test_the_tutorial_says_what_happens(run, tmp_path):
    shutil.copy(DOCS / "tutorial/moths.csv", tmp_path)
    assert "level[Quarry]" in run_page(TUTORIAL, tmp_path)
    for picture in re.findall(r"tutorial/(\w+\.png)", TUTORIAL.read_text()):
        if os.environ.get("FUNNEL_PICTURES"):
            shutil.copy(tmp_path / picture, DOCS / "tutorial")
        assert (tmp_path / picture).read_bytes()[:24] == (DOCS / "tutorial" / picture).read_bytes()[:24]
    poisson, negbin = (
        run.json("mcmc-summary", f"{name}.run")["variables"]["percent_per_degree"]
        for name in ("poisson", "negbin")
    )
    assert negbin["q5"] < 10.5 < negbin["q95"] and poisson["sd"] < negbin["sd"] / 2


def test_options_in_running_text_exist(run):
    helps = {name: run(name, "--help").stdout for name in run("funnel", "--list").stdout.split()}
    for page in PAGES:
        for command, rest in re.findall(r"`(mcmc-[a-z]+) ([^`\n]*)`", page.read_text()):
            for option in re.findall(r"--[a-z-]+", rest):
                assert option in helps[command].split(), f"{page.name}: {command} {option}"


def test_links_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"`[^`]*`", "", page.read_text().replace("```", "`"))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in anchors, f"{page.name}: {path}#{anchor}"
