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

async function compare(t, seed, [target, ...flags]) {
  const { source, files, runs, isNarrow, mustSkip } = caseOf(seed);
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
    const share = Number(/skipping empty space: (\d+)%/.exec(stderr)?.[1] ?? 0);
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

for (const seed of seeds(12, 200)) {
  const how = BUILDS[seed % BUILDS.length].filter((flag) => process.arch === "x64" || !flag.startsWith("--cpu"));
  test.serial(`random program ${seed}: ${how.join(" ")}`, (t) => compare(t, seed, how));
}
for (const seed of seeds(4, 40)) testOnCuda(`random program ${seed}: cuda`, (t) => compare(t, seed, ["cuda"]));
