// A few cases of each kind under the sanitizers; DBUILD_TEST_SWEEP=full runs them all.

import test from "ava";
import { CASES, passes } from "../support/conformance.js";
import { lineOf } from "../support/nrrd.js";
import { build, example, sanitizerEnv } from "../support/programs.js";

const SAMPLE = [
  "image-border-3d",
  "nrrd-big-endian",
  "seq-inherited-by-children",
  "seq-taken-from-neighbours",
  "seq-values-not-shared",
  "strand-sphere-crowd",
];
const FULL = process.env.DBUILD_TEST_SWEEP === "full";
const IN_LANES = [["drifters"], ["settlers"], ["settlers", "--double"], ...(FULL ? [["drifters", "--double"]] : [])];

for (const sanitizers of ["address,undefined", "thread"]) {
  const env = sanitizerEnv(sanitizers);

  test.serial(`a swarm on seven threads is clean under -fsanitize=${sanitizers}`, async (t) => {
    const { run } = await build(t, example("swarm"), { flags: ["--runtime-log"], env });
    t.like(await run(["-n", "7"], { env }), { status: 0, stderr: "" });
  });

  for (const [name, ...flags] of FULL || sanitizers !== "thread" ? IN_LANES : []) {
    test.serial(`${[name, ...flags].join(" ")} in lanes are clean under -fsanitize=${sanitizers}`, async (t) => {
      const { run } = await build(t, example(name), { flags, files: { "line.nrrd": lineOf([1, 2, 4, 8, 3]) }, env });
      t.like(await run(["-n", "7", ...(name === "drifters" ? ["-longest", "30000"] : [])], { env }), {
        status: 0,
        stderr: "",
      });
    });
  }

  const sample = sanitizers === "thread" ? ["seq-taken-from-neighbours", "fault-index"] : SAMPLE;
  for (const name of FULL ? CASES.filter((other) => !other.startsWith("reject")) : sample) {
    test(`${name} is clean under -fsanitize=${sanitizers}`, (t) => passes(t, name, "parallel", { env }));
  }
}
