// What watching a step's reads costs, and how quickly a build of many Python steps finds that it has nothing to do.
// Needs Debian's python3-numpy. Usage: node bench/watching.js [REPEATS]

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DBUILD, digest, ENV, ROOT } from "../test/support/dbuild.js";
import { median } from "./timing.js";

const PYTHON = "/usr/bin/python3";
const STEPS = 100;
const repeats = Number(process.argv[2] ?? 21);
const folder = mkdtempSync(join(tmpdir(), "dbuild-bench-"));
const [cwd, home] = ["workspace", "home"].map((name) => join(folder, name));
const tracer = join(
  ROOT,
  "dist",
  readdirSync(join(ROOT, "dist")).find((name) => name.startsWith("tracer-")),
);
const settings = join(folder, "settings");

function run(argv, env) {
  const began = performance.now();
  const { status, stdout, stderr } = spawnSync(argv[0], argv.slice(1), { cwd, env, encoding: "utf8" });
  if (status !== 0) throw new Error(`${argv.join(" ")} failed:\n${stderr}`);
  return { ms: performance.now() - began, stdout };
}

/** The median of the times that each gives, taken in turns so that a change in the machine's load hits all alike. */
function medians(...measures) {
  const rounds = Array.from({ length: repeats }, (_, round) => measures.map((measure) => measure(round)));
  return measures.map((_, at) => median(rounds.map((times) => times[at])));
}

function show(title, ms, baseline, goal) {
  const ratio = (ms / baseline).toFixed(2) + (goal ? ` (goal: ${goal})` : "");
  console.log(`${title.padEnd(56)} ${ms.toFixed(0).padStart(5)} ms / ${baseline.toFixed(0).padStart(5)} ms = ${ratio}`);
}

const env = { ...ENV, DBUILD_CACHE_DIR: join(folder, "cache") };
const build = (...args) => run([process.execPath, DBUILD, "build", ...args], env);

/** `edited` makes the step run again. Its time in a build includes making the scratch folder and reading the report. */
function compare(title, argv, edited, name, stage) {
  const plain = { PATH: process.env.PATH, LC_ALL: "C", HOME: home };
  const inBuild = (round) => {
    writeFileSync(join(cwd, edited.name), edited.text(round));
    return digest(build("--json", name).stdout).actions.find((action) => action.stage === stage).ms;
  };
  const [bare, ptrace, notify, built] = medians(
    () => run(argv, plain).ms,
    ...["ptrace", "notify"].map((method) => () => run([tracer, method, settings, ...argv], plain).ms),
    inBuild,
  );
  show(`${title}, watched`, ptrace, bare, 1.25);
  show(`${title}, watched where ptrace is forbidden`, notify, bare, 1.25);
  show(`${title}, with its scratch folder and report`, built, bare);
}

try {
  for (const path of [cwd, home]) mkdirSync(path);
  writeFileSync(settings, `${[join(folder, "report"), folder, home, process.env.HOME, "/nowhere"].join("\0")}\0`);
  const script = {
    name: "step.py",
    text: (round) => `import sys, numpy\nopen(sys.argv[1], "w").write(str(numpy.arange(${round}).sum()))\n`,
  };
  const source = {
    name: "main.cpp",
    text: (round) => `#include <iostream>\n#include <string>\n#include <vector>\nint main() { return ${round}; }\n`,
  };
  for (const { name, text } of [script, source]) writeFileSync(join(cwd, name), text(0));
  writeFileSync(
    join(cwd, "dbuild.toml"),
    `host.main.sources = ["main.cpp"]
    [command.step]
    matrix = { n = [${Array.from({ length: STEPS }, (_, at) => at)}] }
    args = ["${PYTHON}", "step.py", "{outputs}"]
    outputs = ["gen/{n}.txt"]`,
  );
  compare("Python with NumPy", [PYTHON, "step.py", "out.txt"], script, "step-0", "command");
  const compile = [
    "g++",
    "-std=gnu++17",
    "-O2",
    "-pthread",
    "-fno-canonical-system-headers",
    "-pipe",
    "-c",
    "main.cpp",
  ];
  compare("A C++ compile", compile, source, "main", "object");

  build("step");
  if (digest(build("--json", "step").stdout).ran.length > 0) throw new Error("the second build ran steps");
  const [noOp, node] = medians(
    () => build("step").ms,
    () => run([process.execPath, "-e", "0"], env).ms,
  );
  show(`Nothing to do in ${STEPS} Python steps, to a start of Node`, noOp, node, 2);
} finally {
  rmSync(folder, { recursive: true });
}
