// Programs that strain a device's buffers and index must show exactly what they show on threads: status, text and files.

import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import test from "ava";
import PQueue from "p-queue";
import { project } from "../support/dbuild.js";
import { DEVICE_ENV, testOnCuda } from "../support/devices.js";

const read = (name) => readFileSync(new URL(name, import.meta.url), "utf8");
const { schedulers, programs } = JSON.parse(read("trials.json"));
const queue = new PQueue({ concurrency: availableParallelism() });

/** PoCL takes seconds for each pair. `DBUILD_TEST_SWEEP=full` runs them all. */
const SAMPLE = {
  trails: Object.keys(schedulers),
  faults: ["steps", "batch"],
  colony: ["steps", "global-queue"],
  census: ["steps"],
  flock: ["batch-permute"],
  drift: ["steps"],
  swarm: ["steps"],
  lattice: ["steps"],
};

async function observe(t, name, target, flags = []) {
  const folder = project(t, { "program.diderot": read(`programs/${name}.diderot`) }, DEVICE_ENV);
  const built = await folder.diderotc([
    "--exec",
    `--target=${target}`,
    ...programs[name].compile,
    ...flags,
    "program.diderot",
  ]);
  t.is(built.status, 0, built.stderr);
  const seen = [];
  for (const [index, args] of programs[name].runs.entries()) {
    folder.write({ [`run${index}/empty`]: "" });
    const done = await folder.exec(["../program", ...args], { cwd: `run${index}` });
    seen.push({
      ...done,
      files: folder.list(`run${index}`).map((file) => [file, folder.read(`run${index}/${file}`, "base64")]),
    });
  }
  return seen;
}

const matchesThreads = (t, name, target, scheduler) =>
  queue.add(async () => {
    const expected = await observe(t, name, "parallel");
    t.true(expected.every(({ stdout, files }) => stdout !== "" || files.length > 1));
    t.deepEqual(await observe(t, name, target, schedulers[scheduler]), expected);
  });

for (const name of Object.keys(programs)) {
  for (const scheduler of process.env.DBUILD_TEST_SWEEP === "full" ? Object.keys(schedulers) : SAMPLE[name]) {
    const title = `${name} under the scheduler ${scheduler} gives the bytes of the parallel target`;
    test(`on opencl, ${title}`, (t) => matchesThreads(t, name, "opencl", scheduler));
    testOnCuda(`on cuda, ${title}`, (t) => matchesThreads(t, name, "cuda", scheduler));
  }
}

for (const other of ["--cuda-batch", "--cuda-permute"]) {
  test(`the global queue with ${other} is an error that says why`, async (t) => {
    const folder = project(t, { "program.diderot": read("programs/huge.diderot") });
    const { status, stderr } = await folder.diderotc([
      "--target=cuda",
      "--cuda-global-queue",
      other,
      "program.diderot",
    ]);
    t.is(status, 1);
    t.regex(stderr, /cannot be combined with .*: \w+/);
  });
}
