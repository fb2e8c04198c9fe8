"""What the GPU check and the GPU benchmark share: each is built into a folder that then runs without Node or Teem."""
from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Every machine has these, and its own must be used.
SYSTEM_LIBRARIES = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|OpenCL)\.so")


def compile_command(gpu_arch: str | None) -> list[str]:
    """`dbuild compile` of this checkout."""
    tool = ROOT / json.loads((ROOT / "package.json").read_text())["bin"]["dbuild"]
    return ["node", str(tool), "compile", *([f"--gpu-arch={gpu_arch}"] if gpu_arch else [])]


def pack(folder: Path, script: Path, program: Path) -> None:
    """Copies the script, this file, and the shared libraries that a built program needs."""
    for path in (script, Path(__file__)):
        shutil.copy(path, folder)
    (folder / "lib").mkdir(exist_ok=True)
    needed = subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
    for name, path in re.findall(r"(\S+) => (/\S+)", needed):
        if not SYSTEM_LIBRARIES.match(name):
            shutil.copyfile(path, folder / "lib" / name)


def use_libraries(folder: Path) -> None:
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, [str(folder / "lib"), os.environ.get("LD_LIBRARY_PATH")]))
