"""Puts dbuild itself into the wheel, so that an installed package needs only Node.js, Teem and a C++ compiler."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent.parent
# dbuild compiles its tracer on first use, for the machine that it is on.
FILES = [
    "package.json",
    "dist/*.cjs",
    "dist/*.bytecode",
    "dist/main.js",
    "runtime/**/*.*",
    "node_modules/better-sqlite3*/package.json",
    "node_modules/better-sqlite3*/LICENSE",
    "node_modules/better-sqlite3/build/Release/better_sqlite3.node",
    "node_modules/better-sqlite3-napi/prebuilds/linux-*.node",
]


def build_dbuild() -> None:
    if not shutil.which("npm"):
        raise SystemExit("Building diderot needs Node.js 20.11 or newer, with npm: see https://nodejs.org")
    is_installed = (ROOT / "node_modules/esbuild").exists()
    command = (
        ["run", "--silent", "build", "--", "--if-stale"] if is_installed else ["ci", "--include=dev", "--no-audit"]
    )
    # Where SQLite has no binary to download, these make it compile in a fraction of the time.
    quick = {"CFLAGS": "-Og", "CXXFLAGS": "-Og", "JOBS": "max"}
    subprocess.run(["npm", *command], cwd=ROOT, env={**quick, **os.environ}, check=True)


class BuildWithDbuild(build_py):
    def run(self) -> None:
        super().run()
        build_dbuild()
        if self.editable_mode:
            return
        bundled = Path(self.build_lib, "diderot", "dbuild")
        shutil.rmtree(bundled, ignore_errors=True)
        for file in (file for pattern in FILES for file in ROOT.glob(pattern)):
            copy = bundled / file.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
        # SQLite's binary ties the wheel to a platform, though not to a version of Python.
        wheel = self.distribution.get_command_obj("bdist_wheel")
        vars(wheel).update(plat_name=sysconfig.get_platform(), plat_name_supplied=True)
