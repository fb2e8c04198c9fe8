// Skipping empty space changes no byte of any output, and no count of steps.

import { readFileSync } from "node:fs";
import test from "ava";
import { seeds } from "../generated/random.js";
import { DEVICE_ENV, testOnCuda } from "../support/devices.js";
import { build } from "../support/programs.js";
import { caseOf } from "./cases.js";

const BUILDS = [
  ["parallel"],
  ["parallel", "--scalar"],
  ["parallel"],
  ["opencl"],
  ["parallel", "--double"],
  ["sequential", "--cpu=x86-64"],
  ["parallel", "--long-int"],
  ["parallel", "--scalar", "--double", "--long-int"],
];

async function compare(t, seed, [target, ...flags], hasOwnThreshold = false) {
  const { source, files, runs, isNarrow, mustSkip } = caseOf(seed, hasOwnThreshold);
  const options = {
    target,
    files,
    env: DEVICE_ENV,
    flags: [...flags, "--snapshot", ...(isNarrow ? ["--narrow-images"] : [])],
  };
  const { run, path } = await build(t, source, options);
  const outcome = async (args, policy) => {
    const { status, stderr } = await run([...args, "-v", "-o", "out.nrrd"], {
      env: { ...DEVICE_ENV, DBUILD_SKIP_EMPTY: policy },
    });
    t.is(status, 0, stderr);
    const share = stderr.includes("by each strand's")
      ? 100
      : Number(/skipping empty space: (\d+)%/.exec(stderr)?.[1] ?? 0);
    return { share, steps: /done: (\d+) steps/.exec(stderr)[1], bytes: readFileSync(path("out.nrrd")) };
  };
  const shares = [];
  // Snapshots make the run pause, in the middle of leaps.
  for (const args of [...runs, [...runs[0], "-s", "37"]]) {
    const [plain, skipping] = [await outcome(args, "never"), await outcome(args, "always")];
    t.true(plain.bytes.equals(skipping.bytes), `${args.join(" ")}\n${source}`);
    t.is(skipping.steps, plain.steps);
    t.is(plain.share, 0);
    shares.push(skipping.share);
  }
  t.true(Math.max(...shares) > 10 || !mustSkip, `nothing was skipped: ${shares}\n${source}`);
}

for (const [kind, isOwn, chosen] of [
  ["program", false, seeds(12, 200)],
  ["program with a strand's own threshold", true, seeds(11, 120)],
]) {
  for (const seed of chosen) {
    const how = BUILDS[seed % BUILDS.length].filter((flag) => process.arch === "x64" || !flag.startsWith("--cpu"));
    test.serial(`random ${kind} ${seed}: ${how.join(" ")}`, (t) => compare(t, seed, how, isOwn));
  }
  for (const seed of chosen.slice(0, chosen.length / 3))
    testOnCuda(`random ${kind} ${seed}: cuda`, (t) => compare(t, seed, ["cuda"], isOwn));
}
