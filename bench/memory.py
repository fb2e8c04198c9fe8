#!/usr/bin/env python3
"""Peak memory and growth: bench/memory.py DIR [parallel|opencl]

Each program runs at two sizes, the second with about ten times the strands. Its peak resident memory, less that of an
empty program, is compared with what it must hold: its images as reals, its output, and one copy of the strands' state
(two where strands read each other). Needs GNU time.

`opencl` runs on a CPU device, where the device's buffers count as resident memory. `cuda` asks for the same buffers.
"""
from __future__ import annotations

import math
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "scripts"))
import gpu_folder  # noqa: E402

EMPTY = "#version 2.0\nstrand S(int i) { output int x = i; update { stabilize; } }\ncreate_array { S(i) | i in 0..0 }\n"
# The two values of -size, the power of it that counts the strands, and options that keep the runs short.
WORKLOADS = {
    "shaded-vr": (400, 1265, 2, ["-samples", "100"]),
    "curvature-vr": (360, 1138, 2, ["-samples", "100"]),
    "lic": (640, 2024, 2, ["-steps", "8"]),
    "ridges": (64, 138, 3, []),
    "particles": (160, 506, 2, ["-steps", "20"]),
}
TARGET_OPTIONS = {"parallel": [], "opencl": ["--device", "cpu"]}
MB = 2**20


def build(folder: Path, source: Path, target: str) -> Path:
    product = folder / f"{source.stem}-memory"
    command = [*gpu_folder.compile_command(None), "--exec", f"--target={target}", "-o", product, source]
    subprocess.run(command, cwd=folder, check=True)
    return product


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(program: Path, args: list[str]) -> tuple[float, int, int]:
    """The least CPU seconds of five runs, the peak bytes, and the bytes of output. A run before them compiles any kernels."""
    times, peaks = [], []
    with tempfile.NamedTemporaryFile(suffix=".nrrd") as output:
        for _ in range(6):
            # GNU time cuts seconds off at hundredths, which is too coarse for the small size.
            before = cpu_seconds_of_children()
            command = ["time", "-f", "%M", program, *args, "-o", output.name]
            done = subprocess.run(command, cwd=program.parent, capture_output=True, text=True, check=True)
            times.append(cpu_seconds_of_children() - before)
            peaks.append(int(done.stderr) * 1024)
        return min(times[1:]), max(peaks[1:]), Path(output.name).stat().st_size


def image_bytes(folder: Path, source: Path) -> int:
    headers = [(folder / name).read_bytes().split(b"\n\n")[0].decode() for name in re.findall(r'image\("(.*?)"\)', source.read_text())]
    return sum(4 * math.prod(map(int, re.search(r"sizes: (.*)", header)[1].split())) for header in headers)


def state_bytes(program: Path) -> int:
    macros = dict(re.findall(r"#define (DD_\w+) (\d+)", program.with_name(f"{program.name}.cxx").read_text()))
    return int(macros["DD_STATE_BYTES"]) * (1 if macros["DD_QUERY_DIMENSION"] == "0" else 2)


def main(folder: Path, target: str = "parallel") -> None:
    if not (folder / "palette.nrrd").exists():
        subprocess.run([sys.executable, HERE / "make-data.py", folder], check=True)
    (folder / "empty.diderot").write_text(EMPTY)
    _, floor, _ = measure(build(folder, folder / "empty.diderot", target), TARGET_OPTIONS[target])
    print(f"\nPeak memory above an empty program on {target}, in MB, and growth at ten times the strands\n")
    print("| | peak | must hold | peak at 10× | must hold at 10× | CPU time grows by | memory grows by |", "| --- " * 7 + "|", sep="\n")
    for name, (small, large, power, options) in WORKLOADS.items():
        source = HERE / f"{name}.diderot"
        program = build(folder, source, target)
        times, peaks, cells = [], [], []
        for size in (small, large):
            seconds, peak, output = measure(program, ["-size", str(size), *options, *TARGET_OPTIONS[target]])
            needed = image_bytes(folder, source) + output + size**power * state_bytes(program)
            times.append(seconds)
            peaks.append(peak - floor)
            cells += [(peak - floor) / MB, needed / MB]
        cells += [times[1] / times[0], peaks[1] / peaks[0]]
        print(f"| {name} | {' | '.join(f'{cell:.1f}' for cell in cells)} |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3) or not set(sys.argv[2:]) <= set(TARGET_OPTIONS):
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), *sys.argv[2:])
