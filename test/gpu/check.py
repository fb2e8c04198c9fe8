#!/usr/bin/env python3
"""The check of the cuda and opencl targets on a real GPU.

    test/gpu/check.py build DIR     on a machine with dbuild's tools; it needs no GPU
    DIR/check.py run                on the GPU machine, which needs only Python, and NumPy and SciPy for the numerics

It runs every conformance case, the strand cases under each scheduler, the programs of programs/ against what the
parallel target gave, the programs of test/numerics and test/scans against those, libraries, a huge output, the errors of devices, and
compute-sanitizer where that is installed.
"""
from __future__ import annotations

import argparse
import array
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent.parent / "scripts"))
import gpu_folder  # noqa: E402

TRIALS = json.loads((HERE / "trials.json").read_text())
PARTS = ["conformance", "schedulers", "programs", "numerics", "libraries", "limits", "sanitizer"]
SCANS = ["voxels", "chance"]
NUMERICS = {f"{name}-{bits}": (name, bits) for name in ("eigen", "scales", "sums", "anisotropy") for bits in ("32", "64")}
SANITIZER = ["compute-sanitizer", "--error-exitcode=99"]


def execute(command: list, folder: Path, **options) -> subprocess.CompletedProcess:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600, **options)


def fingerprint(program: Path, arguments: list[str]) -> dict:
    """All that a run shows: its status, its text and its files."""
    with tempfile.TemporaryDirectory() as scratch:
        done = execute([program, *arguments], Path(scratch))
        files = {path.name: path.read_bytes() for path in Path(scratch).iterdir()} | {"stdout": done.stdout.encode()}
    return {"status": done.returncode, "stderr": done.stderr} | {
        name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


def suites(args: argparse.Namespace) -> list[tuple[str, str, list[str], str]]:
    """The runs of the conformance script: a folder's name, a target, more flags, and the cases."""
    found = [(target, target, [], "*") for target in args.targets if "conformance" in args.parts]
    if "schedulers" in args.parts and "cuda" in args.targets:
        found += [(f"cuda-{name}", "cuda", flags, "strand-*") for name, flags in TRIALS["schedulers"].items()]
    return found


def run_suite(folder: Path, suite: tuple, jobs: int, more: list[str]) -> bool:
    name, target, _, cases = suite
    print(f"{name} {cases}: ", end="", flush=True)
    command = [sys.executable, folder / "conformance/run.py", "--target", target, "--work", folder / name, "-j", str(jobs)]
    return subprocess.run([*command, *more, cases]).returncode == 0


def build(args: argparse.Namespace) -> bool:
    folder = args.folder.resolve()
    compiler = gpu_folder.compile_command(args.gpu_arch)
    shutil.copytree(HERE.parent / "conformance", folder / "conformance", dirs_exist_ok=True)
    shutil.copy(HERE / "trials.json", folder)
    shutil.copy(HERE.parent / "numerics/compare.py", folder)
    shutil.copy(HERE.parent / "scans/judge.py", folder)

    def make(name: str, variant: str, flags: list[str]) -> Path:
        product = folder / "programs" / variant / name
        product.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([*compiler, *flags, "-o", product, f"{name}.diderot"], cwd=HERE / "programs", check=True)
        return product

    def make_numerics(target: str, variant: str) -> None:
        name, bits = NUMERICS[variant]
        product = folder / "numerics" / target / variant
        product.parent.mkdir(parents=True, exist_ok=True)
        flags = ["--exec", f"--target={target}", *(["--double"] if bits == "64" else [])]
        subprocess.run([*compiler, *flags, "-o", product, f"{name}.diderot"], cwd=HERE.parent / "numerics", check=True)

    def make_scans(target: str, name: str) -> None:
        product = folder / "scans" / target / name
        product.parent.mkdir(parents=True, exist_ok=True)
        flags = ["--exec", f"--target={target}"]
        subprocess.run([*compiler, *flags, "-o", product, f"{name}.diderot"], cwd=HERE.parent / "scans", check=True)

    def make_library(target: str, kind: str, flags: list[str]) -> None:
        base = make("sprouts", f"{target}-{kind}", [f"--target={target}", "--snapshot", "--debugger", *flags])
        if kind == "shared":
            link = ["cc", HERE / "host.c", "./sprouts.so", "-Wl,-rpath,$ORIGIN"]
        elif target == "cuda":
            link = [os.environ.get("NVCC", "nvcc"), HERE / "host.c", "sprouts.o"]
        else:
            link = ["cc", HERE / "host.c", "sprouts.o", "-lstdc++", "-lm", "-lOpenCL"]
        subprocess.run([*link, "-I.", "-lteem", "-o", "host"], cwd=base.parent, check=True)

    def record(name: str, trial: dict) -> None:
        reference = make(name, "parallel", ["--exec", "--target=parallel", *trial["compile"]])
        reference.with_suffix(".json").write_text(json.dumps([fingerprint(reference, run) for run in trial["runs"]]))

    # One program comes first, so that the runtime is not compiled by several jobs at once.
    for target in args.targets:
        gpu_folder.pack(folder, Path(__file__), make("huge", target, ["--exec", "--snapshot", f"--target={target}"]))
    jobs = [partial(record, name, trial) for name, trial in TRIALS["programs"].items() if "programs" in args.parts]
    for target in args.targets:
        if "programs" in args.parts:
            jobs += [partial(make, name, f"{target}-{scheduler}", ["--exec", f"--target={target}", *flags, *trial["compile"]])
                     for name, trial in TRIALS["programs"].items() for scheduler, flags in TRIALS["schedulers"].items()]
        if "numerics" in args.parts:
            jobs += [partial(make_numerics, target, variant) for variant in NUMERICS]
            jobs += [partial(make_scans, target, name) for name in SCANS]
        if "libraries" in args.parts:
            jobs += [partial(make_library, target, "shared", []), partial(make_library, target, "static", ["--static"])]
    with ThreadPoolExecutor(args.jobs) as pool:
        list(pool.map(lambda job: job(), jobs))
    built = [run_suite(folder, suite, args.jobs, ["--build-only", "--compiler", shlex.join(compiler + suite[2])])
             for suite in suites(args)]
    for intermediate in [*folder.rglob("*.o"), *folder.rglob("*.cxx")]:
        intermediate.unlink()
    return all(built)


# Each of the following checks gives what is wrong, or nothing.

def matches_parallel(program: Path) -> str | None:
    expected = json.loads((HERE / "programs/parallel" / f"{program.name}.json").read_text())
    for arguments, want in zip(TRIALS["programs"][program.name]["runs"], expected):
        got = fingerprint(program, arguments)
        differing = sorted(key for key in got | want if got.get(key) != want.get(key))
        if differing:
            return f"with {arguments}, these differ from the parallel target's: {differing} {got['stderr']}"
    return None


def matches_numpy(program: Path) -> str | None:
    name, bits = NUMERICS[program.name]
    done = execute([sys.executable, HERE / "compare.py", name, program, bits], HERE)
    return None if done.returncode == 0 else done.stdout + done.stderr


def matches_scipy(program: Path) -> str | None:
    with tempfile.TemporaryDirectory() as scratch:
        done = execute([sys.executable, HERE / "judge.py", program.name, program], Path(scratch))
    return None if done.returncode == 0 else done.stdout + done.stderr


def host_works(host: Path) -> str | None:
    done = execute([host], host.parent)
    return None if (done.returncode, done.stdout) == (0, "ok\n") else f"exited {done.returncode}: {done.stdout}{done.stderr}"


def writes_huge_output(program: Path) -> str | None:
    with tempfile.TemporaryDirectory() as scratch:
        done = execute([program], Path(scratch))
        if done.returncode != 0:
            return done.stderr
        with open(Path(scratch) / "row.nrrd", "rb") as file:
            for strand in (0, 2**24 - 1, 2**24, 16_999_999):
                file.seek((strand - 17_000_000) * 128, os.SEEK_END)
                if list(array.array("f", file.read(128))) != [strand % 1000, *[0] * 30, strand // 1000]:
                    return f"strand {strand} is wrong"
    return None


def refuses(program: Path, arguments: list[str], reason: str) -> str | None:
    done = execute([program, "-o", os.devnull, *arguments], HERE)
    is_clear = done.returncode == 1 and reason in done.stderr and done.stderr.count("\n") == 1
    return None if is_clear else f"exited {done.returncode}: {done.stderr}"


def defaults_to_gpu(program: Path) -> str | None:
    listing = execute([program, "--list-devices"], HERE).stdout
    return None if any("(gpu," in line and line.endswith("the default") for line in listing.splitlines()) else f"lists: {listing}"


def is_sanitary(program: Path, arguments: list[str]) -> str | None:
    done = execute([*SANITIZER, program, *arguments], program.parent)
    return None if "ERROR SUMMARY: 0 errors" in done.stdout else (done.stdout + done.stderr)[-1500:]


def checks_of(part: str, target: str) -> list[partial]:
    programs = HERE / "programs"
    huge = programs / target / "huge"
    if part == "programs":
        return [partial(matches_parallel, programs / f"{target}-{scheduler}" / name)
                for name in TRIALS["programs"] for scheduler in TRIALS["schedulers"]]
    if part == "numerics":
        scans = [partial(matches_scipy, HERE / "scans" / target / name) for name in SCANS]
        return [partial(matches_numpy, HERE / "numerics" / target / variant) for variant in NUMERICS] + scans
    if part == "libraries":
        return [partial(host_works, programs / f"{target}-{kind}" / "host") for kind in ("shared", "static")]
    if part == "limits":
        return [partial(writes_huge_output, huge), partial(defaults_to_gpu, huge),
                partial(refuses, huge, ["-size", "2147483647", "-s", "1"], "too little device memory"),
                partial(refuses, huge, ["--device", "abacus"], "no device matches")]
    if part == "sanitizer" and target == "cuda":
        if not shutil.which(SANITIZER[0]):
            print("sanitizer: skipped, since compute-sanitizer is not installed")
            return []
        cases = [case for pattern in ("strand-*", "seq-*", "image-border-*", "probe-*") for case in (HERE / "conformance/cases").glob(pattern)]
        found = [(HERE / "cuda" / case.name / "program", json.loads((case / "case.json").read_text()).get("run", [])) for case in cases]
        found += [(programs / "cuda-batch" / name, []) for name in TRIALS["programs"]]
        return [partial(is_sanitary, program, arguments) for program, arguments in found if program.exists()]
    return []


def run(args: argparse.Namespace) -> bool:
    gpu_folder.use_libraries(HERE)
    results = [run_suite(HERE, suite, args.jobs, ["--run-only"]) for suite in suites(args)]
    with ThreadPoolExecutor(args.jobs) as pool:
        for part, target in ((part, target) for part in args.parts for target in args.targets):
            checks = checks_of(part, target)
            problems = list(pool.map(lambda check: check(), checks))
            for check, problem in zip(checks, problems):
                if problem is not None:
                    print(f"FAIL {check.func.__name__} {check.args[0].relative_to(HERE)}: {problem}")
            if checks:
                print(f"{target} {part}: {problems.count(None)} of {len(checks)} passed", flush=True)
            results += [problem is None for problem in problems]
    return bool(results) and all(results)


def main() -> int:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--targets", nargs="+", choices=["cuda", "opencl"], default=["cuda", "opencl"])
    common.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    common.add_argument("-j", "--jobs", type=int, default=min(os.cpu_count() or 1, 16))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    builder = commands.add_parser("build", parents=[common])
    builder.add_argument("folder", type=Path)
    builder.add_argument("--gpu-arch", help="such as sm_90; without it, the driver compiles PTX for any GPU")
    builder.set_defaults(action=build)
    commands.add_parser("run", parents=[common]).set_defaults(action=run)
    args = parser.parse_args()
    succeeded = args.action(args)
    print("all passed" if succeeded else "FAILED")
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
