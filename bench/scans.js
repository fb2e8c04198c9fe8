// Renders a sparse scan of real size, over the direct version, with and without skipping empty space.
//
//     node bench/scans.js [parallel] [cuda] [512] [1024] [uint16] [float]     (default: parallel, 512, both types)
//
// A float scan of 1024³ takes 4 GB of disk, and its direct version 9 GB of memory.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { readNrrd } from "../test/support/nrrd.js";
import { median } from "./timing.js";

const HERE = import.meta.dirname;
const ROUNDS = Number(process.env.ROUNDS ?? 3);
/** The two versions round differently, which moves a few rays across a threshold. */
const MOST_MEAN_DIFFERENCE = 1e-4;
const TARGETS = { parallel: { direct: "sparse-vr-cpu", pixels: 800 }, cuda: { direct: "sparse-vr-gpu", pixels: 2000 } };

function asked(choices, usual) {
  const named = choices.filter((choice) => process.argv.includes(choice));
  return named.length > 0 ? named : usual;
}

const folder = mkdtempSync(join(tmpdir(), "dbuild-bench-"));
const start = (program, args, env = {}) =>
  execFileSync(program, args, { cwd: folder, env: { ...process.env, ...env }, encoding: "utf8" });

/** The medians of what `-t` prints, in ms, with the contenders taking turns. */
function runTimes(contenders, args) {
  const rounds = Array.from({ length: ROUNDS }, () =>
    contenders.map(([program, output, env]) => {
      return 1000 * Number(/usr=(\S+)/.exec(start(program, [...args, "-t", "-o", output], env))[1]);
    }),
  );
  return contenders.map((_, at) => median(rounds.map((times) => times[at])));
}

function checkOutputs() {
  if (!readFileSync(join(folder, "skipping.nrrd")).equals(readFileSync(join(folder, "plain.nrrd"))))
    throw new Error("skipping changed the picture");
  const [ours, theirs] = ["skipping.nrrd", "direct.nrrd"].map((name) => readNrrd(join(folder, name)).values);
  const difference = ours.reduce((sum, value, at) => sum + Math.abs(value - theirs[at]), 0) / theirs.length;
  if (!(difference <= MOST_MEAN_DIFFERENCE)) throw new Error(`the pictures differ by ${difference} on average`);
}

function measure(target, size, type) {
  const { direct, pixels } = TARGETS[target];
  const contenders = [
    [`./${direct}`, "direct.nrrd"],
    [`./${target}`, "skipping.nrrd", { DBUILD_SKIP_EMPTY: "auto" }],
    [`./${target}`, "plain.nrrd", { DBUILD_SKIP_EMPTY: "never" }],
  ];
  const [theirs, ...ours] = runTimes(contenders, ["-size", String(pixels), "-samples", String(2 * size)]);
  checkOutputs();
  const ratios = ours.map((ms) => `${(ms / theirs).toFixed(2)} (${ms.toFixed(0)} ms)`);
  console.log(`| \`${target}\` | ${size}³, ${type} | ${ratios.join(" | ")} |`);
}

try {
  const targets = asked(Object.keys(TARGETS), ["parallel"]);
  start("g++", ["-O2", "-o", "make-scan", join(HERE, "make-scan.cpp")]);
  start("./make-scan", ["scan.nrrd", "16"]);
  for (const target of targets) {
    const flags = ["--exec", `--target=${target}`, "-o", target];
    start(process.execPath, [join(HERE, "../dist/diderotc.cjs"), ...flags, join(HERE, "sparse-vr.diderot")]);
    start("make", ["-C", join(HERE, "direct"), `BUILD=${folder}`, "GPU=native", join(folder, TARGETS[target].direct)]);
  }
  console.log(`| ${availableParallelism()} cores | Scan | Run | Without skipping |\n| --- | --- | --- | --- |`);
  for (const size of asked(["512", "1024"], ["512"])) {
    for (const type of asked(["uint16", "float"], ["uint16", "float"])) {
      start("./make-scan", ["scan.nrrd", size, ...(type === "float" ? [type] : [])]);
      for (const target of targets) measure(target, Number(size), type);
    }
  }
} finally {
  rmSync(folder, { recursive: true });
}
