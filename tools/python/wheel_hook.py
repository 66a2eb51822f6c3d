"""Hatchling's build hook: runs make, and puts the library and the commands into the wheel."""

import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class MakeHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        subprocess.run(["make", "wheel-files", f"PYTHON={sys.executable}"], cwd=self.root, check=True)
        staged = Path(self.root, "build", "wheel")
        build_data["pure_python"] = False
        build_data["tag"] = "cp311-abi3-" + sysconfig.get_platform().replace("-", "_")
        build_data["force_include"].update(
            {str(path): f"funnel/{path.name}" for path in (staged / "funnel").iterdir()}
        )
        build_data["shared_scripts"].update({str(path): path.name for path in (staged / "bin").iterdir()})
