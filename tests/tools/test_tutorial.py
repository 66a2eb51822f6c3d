"""Runs the commands of docs/tutorial.md, and checks what it says of them.

FUNNEL_PICTURES=1 also copies the pictures that they draw into docs/tutorial.
"""

import os
import re
import shutil
import subprocess

from conftest import BUILD, HANG_SECONDS, ROOT

DOCS = ROOT / "docs"


def test_the_tutorial(run, tmp_path):
    text = (DOCS / "tutorial.md").read_text()
    shutil.copy(DOCS / "tutorial" / "moths.csv", tmp_path)
    done = subprocess.run(
        ["bash", "-e", "-c", "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{BUILD / 'bin'}:{os.environ['PATH']}"},
        capture_output=True,
        encoding="utf-8",
        timeout=HANG_SECONDS,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    for shown in re.findall(r"```text\n(.*?)\n```", text, re.DOTALL):
        assert shown in done.stdout
    for picture in re.findall(r"tutorial/(\w+\.png)", text):
        if os.environ.get("FUNNEL_PICTURES"):
            shutil.copy(tmp_path / picture, DOCS / "tutorial")
        assert (tmp_path / picture).read_bytes()[:24] == (DOCS / "tutorial" / picture).read_bytes()[:24]

    poisson, negbin = (
        run.json("mcmc-summary", f"{name}.run")["variables"]["percent_per_degree"]
        for name in ("poisson", "negbin")
    )
    assert negbin["q5"] < 10.5 < negbin["q95"] and poisson["sd"] < negbin["sd"] / 2
    assert "level[Quarry]" in done.stdout
