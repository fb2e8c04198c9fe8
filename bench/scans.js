// Renders a sparse scan of real size, over the direct version, with and without skipping empty space.
//
//     node bench/scans.js [parallel] [cuda] [512] [1024]        (default: parallel and 512)
//
// The scan has 16-bit samples, which a program holds as floats unless it is built with `--narrow-images`.
// At 1024³ it takes 2 GB of disk, and the direct version 10 GB of memory.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { readNrrd } from "../test/support/nrrd.js";
import { median } from "./timing.js";

const HERE = import.meta.dirname;
const ROUNDS = 3;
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
  const bytesOf = (name) => readFileSync(join(folder, name));
  for (const other of ["narrow.nrrd", "plain.nrrd"]) {
    if (!bytesOf(other).equals(bytesOf("skipping.nrrd"))) throw new Error(`${other} has other bytes`);
  }
  const [ours, theirs] = ["skipping.nrrd", "direct.nrrd"].map((name) => readNrrd(join(folder, name)).values);
  const difference = ours.reduce((sum, value, at) => sum + Math.abs(value - theirs[at]), 0) / theirs.length;
  if (!(difference <= MOST_MEAN_DIFFERENCE)) throw new Error(`the pictures differ by ${difference} on average`);
}

function measure(target, size) {
  const { direct, pixels } = TARGETS[target];
  const contenders = [
    [`./${direct}`, "direct.nrrd"],
    [`./${target}`, "skipping.nrrd", { DBUILD_SKIP_EMPTY: "auto" }],
    [`./${target}-narrow`, "narrow.nrrd", { DBUILD_SKIP_EMPTY: "auto" }],
    [`./${target}`, "plain.nrrd", { DBUILD_SKIP_EMPTY: "never" }],
  ];
  const [theirs, ...ours] = runTimes(contenders, ["-size", String(pixels), "-samples", String(2 * size)]);
  checkOutputs();
  const ratios = ours.map((ms) => `${(ms / theirs).toFixed(2)} (${ms.toFixed(0)} ms)`);
  console.log(`| \`${target}\` | ${size}³ | ${ratios.join(" | ")} | ${measureProjection(target, size)} |`);
}

/** The projection has no direct version, so this gives its time with skipping over that without. */
function measureProjection(target, size) {
  const contenders = ["auto", "never"].map((policy) => [
    `./${target}-mip`,
    `${policy}.nrrd`,
    { DBUILD_SKIP_EMPTY: policy },
  ]);
  const ratios = ["600", "0"].map((darkest) => {
    const args = ["-size", String(TARGETS[target].pixels), "-samples", String(2 * size), "-darkest", darkest];
    const [skipping, plain] = runTimes(contenders, args);
    const [one, other] = contenders.map(([, name]) => readFileSync(join(folder, name)));
    if (!one.equals(other)) throw new Error("skipping changed the projection");
    return `${(skipping / plain).toFixed(2)} (${skipping.toFixed(0)} ms) from ${darkest}`;
  });
  return ratios.join(", ");
}

try {
  const targets = asked(Object.keys(TARGETS), ["parallel"]);
  start("g++", ["-O2", "-o", "make-scan", join(HERE, "make-scan.cpp")]);
  start("./make-scan", ["scan.nrrd", "16"]);
  for (const target of targets) {
    const compile = [
      join(HERE, "../dist/diderotc.cjs"),
      "--exec",
      `--target=${target}`,
      join(HERE, "sparse-vr.diderot"),
    ];
    start(process.execPath, [...compile, "-o", target]);
    start(process.execPath, [...compile, "-o", `${target}-narrow`, "--narrow-images"]);
    start(process.execPath, [...compile.with(-1, join(HERE, "sparse-mip.diderot")), "-o", `${target}-mip`]);
    start("make", ["-C", join(HERE, "direct"), `BUILD=${folder}`, "GPU=native", join(folder, TARGETS[target].direct)]);
  }
  console.log(
    `| ${availableParallelism()} cores | Scan | Floats | 16 bits | Floats, without skipping | \`sparse-mip\` |`,
  );
  console.log("| --- | --- | --- | --- | --- | --- |");
  for (const size of asked(["512", "1024"], ["512"])) {
    start("./make-scan", ["scan.nrrd", size]);
    for (const target of targets) measure(target, Number(size));
  }
} finally {
  rmSync(folder, { recursive: true });
}
