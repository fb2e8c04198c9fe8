#!/usr/bin/env python3
"""Times the cuda, opencl and parallel targets against the direct versions, and checks their results.

    bench/run-times.py build DIR --gpu-arch sm_90 --cpu sapphirerapids    on a machine with dbuild's tools, and no GPU
    DIR/run-times.py run                                                  on the GPU machine, which needs only Python

With `--tables cpu` on both commands, neither needs nvcc or a GPU. Nor does `double`, which times `--double` in SIMD lanes
against one strand at a time.

"Run" is what -t prints. For the direct CUDA versions that is the median of five warm runs of their kernels; for dbuild's
programs it is the one cold run. "Process" is the wall time of a run that writes its output to a temporary file.
Each figure is the median over --repeats processes, with the contenders taking turns.
"""
from __future__ import annotations

import argparse
import hashlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "scripts"))
import gpu_folder  # noqa: E402

EXPECTED = json.loads((HERE / "expected.json").read_text())
MEAN_OF = ["shaded-vr", "curvature-vr", "lic", "ridges"]
TABLES = ["gpu", "cpu", "double", "schedulers"]
DOUBLES = {"scalar": ["--double", "--scalar"], "lanes": ["--double"]}
SCHEDULERS = {
    "steps": ["--cuda-steps"],
    "batch": ["--cuda-batch"],
    "permute": ["--cuda-permute"],
    "batch-permute": ["--cuda-batch", "--cuda-permute"],
    "global-queue": ["--cuda-global-queue"],
}


def names_at(size: str, args: argparse.Namespace) -> list[str]:
    """Some benchmarks have no direct CUDA version, and so no `gpu` size."""
    return [name for name in args.names if size in EXPECTED[name]]


def build(args: argparse.Namespace) -> bool:
    folder = args.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "fibres.nrrd").exists():
        subprocess.run([sys.executable, HERE / "make-data.py", folder], check=True)
    variants: dict[str, list[str]] = {}
    if "gpu" in args.tables:
        variants |= {"cuda": ["--target=cuda"], "opencl": ["--target=opencl"]}
    parallel = ["--target=parallel", f"--cpu={args.cpu}"]
    if "cpu" in args.tables:
        variants["parallel"] = parallel
    if "double" in args.tables:
        variants |= {name: [*parallel, *flags] for name, flags in DOUBLES.items()}
    if "schedulers" in args.tables:
        variants |= {name: ["--target=cuda", *flags] for name, flags in SCHEDULERS.items()}
    for variant, flags in variants.items():
        for name in names_at("cpu" if "--target=parallel" in flags else "gpu", args):
            product = folder / f"{name}-{variant}"
            command = [*gpu_folder.compile_command(args.gpu_arch), "--exec", *flags, "-o", product, HERE / f"{name}.diderot"]
            subprocess.run(command, cwd=folder, check=True)
    direct = [folder / f"{name}-{kind}" for kind in ("gpu", "cpu") if kind in args.tables for name in names_at(kind, args)]
    if direct:
        subprocess.run(["make", "-s", "-C", HERE / "direct", f"BUILD={folder}", f"CPU={args.cpu}", f"GPU={args.gpu_arch}", *direct], check=True)
    gpu_folder.pack(folder, Path(__file__), product)
    for name in ("expected.json", "summarize.py"):
        shutil.copy(HERE / name, folder)
    for intermediate in [*folder.glob("*.o"), *folder.glob("*.cxx")]:
        intermediate.unlink()
    return True


class Trials:
    """Runs programs, and keeps each distinct output to be checked once the timing is over."""

    def __init__(self, scratch: Path, repeats: int):
        self.scratch, self.repeats = scratch, repeats
        self.outputs: dict[tuple[str, str, str], set[Path]] = defaultdict(set)

    def once(self, name: str, variant: str, size: str, flags: list[str]) -> tuple[str, float]:
        output = self.scratch / "output.nrrd"
        command = [HERE / f"{name}-{variant}", *EXPECTED[name][size]["args"].split(), "-o", output, *flags]
        start = time.perf_counter()
        printed = subprocess.run(command, cwd=HERE, stdout=subprocess.PIPE, text=True, check=True).stdout
        seconds = time.perf_counter() - start
        output = output.with_name(output.name + EXPECTED[name].get("written", ""))  # for sequences, -o is a prefix
        kept = output.replace(self.scratch / hashlib.sha1(output.read_bytes()).hexdigest())
        self.outputs[name, variant, size].add(kept)
        return printed, seconds

    def measure(self, name: str, variants: list[str], size: str) -> dict[str, dict[str, float]]:
        """The median seconds of each variant's run and process."""
        samples: dict[tuple[str, str], list[float]] = defaultdict(list)
        for variant in variants * self.repeats:
            printed, seconds = self.once(name, variant, size, ["-t"])
            samples["run", variant].append(float(re.search(r"usr=(\S+)", printed)[1]))
            # Under -t the direct CUDA versions run six times.
            samples["process", variant].append(self.once(name, variant, size, [])[1] if variant == "gpu" else seconds)
        return {what: {variant: statistics.median(samples[what, variant]) for variant in variants} for what in ("run", "process")}

    def problems(self) -> list[str]:
        def summarize(path: Path) -> dict[str, float]:
            words = subprocess.check_output([sys.executable, HERE / "summarize.py", path], text=True).split()
            return dict(zip(words[::2], map(float, words[1::2])))

        paths = list({min(outputs) for outputs in self.outputs.values()})
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            summaries = dict(zip(paths, pool.map(summarize, paths)))
        found = []
        for (name, variant, size), outputs in self.outputs.items():
            if len(outputs) > 1 and variant not in ("gpu", "cpu"):
                found.append(f"{name}-{variant}: runs gave different bytes")
            spec = EXPECTED[name]
            for figure, got in summaries[min(outputs)].items():
                want = spec[size].get(figure)
                allowed = want * spec.get("countTolerance", 0) if figure == "count" else spec["tolerance"]
                if want is not None and not abs(got - want) <= allowed:
                    found.append(f"{name}-{variant}: {figure} is {got}, expected {want}")
        return found


def print_table(title: str, rows: dict[str, dict[str, float]], ratios: list[tuple[str, str]]) -> None:
    labels = {"gpu": "direct CUDA", "cpu": "direct C++"}
    variants = list(next(iter(rows.values())))
    heads = [labels.get(variant, variant) for variant in variants] + [f"{a} / {labels.get(b, b)}" for a, b in ratios]
    lines = [["", *heads], ["---"] * (1 + len(heads))]
    for name, times in rows.items():
        lines.append([name, *(f"{1000 * times[v]:.1f}" for v in variants), *(f"{times[a] / times[b]:.2f}" for a, b in ratios)])
    if ratios and all(name in rows for name in MEAN_OF):
        means = [statistics.geometric_mean(rows[name][a] / rows[name][b] for name in MEAN_OF) for a, b in ratios]
        lines.append(["geometric mean of the first four", *[""] * len(variants), *(f"{mean:.2f}" for mean in means)])
    print(f"\n{title}, in ms\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def run(args: argparse.Namespace) -> bool:
    gpu_folder.use_libraries(HERE)
    plans = {
        "gpu": ("gpu", ["gpu", "cuda", "opencl"], [("cuda", "gpu"), ("opencl", "cuda")], ["run", "process"]),
        "cpu": ("cpu", ["cpu", "parallel"], [("parallel", "cpu")], ["run", "process"]),
        "double": ("cpu", list(DOUBLES), [("lanes", "scalar")], ["process"]),
        "schedulers": ("gpu", list(SCHEDULERS), [], ["run"]),
    }
    with tempfile.TemporaryDirectory() as scratch:
        trials = Trials(Path(scratch), args.repeats)
        for table in args.tables:
            size, variants, ratios, shown = plans[table]
            if table == "gpu":
                subprocess.run([HERE / f"{args.names[0]}-cuda", "--list-devices"], check=True)
                for name in names_at(size, args):
                    trials.once(name, "opencl", "cpu", [])  # fills the cache of device binaries
            results = {name: trials.measure(name, variants, size) for name in names_at(size, args)}
            for what in shown:
                title = f"{what.capitalize()} at {size} size, {len(os.sched_getaffinity(0))} cores"
                print_table(title, {name: result[what] for name, result in results.items()}, ratios)
        problems = trials.problems()
    print("", *problems or ["All results are right, and each of dbuild's programs gave the same bytes every time."], sep="\n")
    return not problems


def main() -> int:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--names", nargs="+", choices=list(EXPECTED), default=list(EXPECTED))
    common.add_argument("--tables", nargs="+", choices=TABLES, default=["gpu", "cpu"])
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    builder = commands.add_parser("build", parents=[common])
    builder.add_argument("folder", type=Path)
    builder.add_argument("--gpu-arch", default="sm_90")
    builder.add_argument("--cpu", default="native", help="the GPU machine's, as -march names it")
    builder.set_defaults(action=build)
    runner = commands.add_parser("run", parents=[common])
    runner.add_argument("--repeats", type=int, default=3)
    runner.set_defaults(action=run)
    args = parser.parse_args()
    return 0 if args.action(args) else 1


if __name__ == "__main__":
    sys.exit(main())
