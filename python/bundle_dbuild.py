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
    "dist/resident.js",
    "runtime/**/*.*",
    "node_modules/better-sqlite3*/package.json",
    "node_modules/better-sqlite3*/LICENSE",
    "node_modules/better-sqlite3/build/Release/better_sqlite3.node",
    "node_modules/better-sqlite3-napi/prebuilds/linux-*.node",
]
# Fails where Node.js or the C library is too old for that binary.
LOAD_READY_SQLITE = """
if (process.versions.napi < 10) process.exit(1);
require(`./node_modules/better-sqlite3-napi/prebuilds/linux-${process.arch}.node`);
"""


def npm(*command: str) -> None:
    # Where SQLite has no binary to download, these make it compile in a fraction of the time.
    quick = {"CFLAGS": "-Og", "CXXFLAGS": "-Og", "JOBS": "max"}
    subprocess.run(["npm", *command], cwd=ROOT, env={**quick, **os.environ}, check=True)


def build_dbuild() -> None:
    if not shutil.which("npm"):
        raise SystemExit("Building diderot needs Node.js 20.11 or newer, with npm: see https://nodejs.org")
    if not (ROOT / "node_modules/esbuild").exists():
        # With scripts, npm would run node-gyp even for SQLite's ready binary, and drop that package if node-gyp fails.
        npm("ci", "--include=dev", "--no-audit", "--ignore-scripts")
        if subprocess.run(["node", "-e", LOAD_READY_SQLITE], cwd=ROOT, capture_output=True).returncode != 0:
            npm("rebuild", "better-sqlite3")
    npm("run", "--silent", "build", "--", "--if-stale")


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
