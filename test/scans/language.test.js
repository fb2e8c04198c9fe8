// The builtins for work on scans, on each kind of generated code. `judge.py` makes the inputs and judges the results.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import test from "ava";
import { project } from "../support/dbuild.js";
import { DEVICE_ENV, hasNvidiaGpu, testWithNvcc } from "../support/devices.js";

const FOLDER = fileURLToPath(new URL(".", import.meta.url));
const FULL = process.env.DBUILD_TEST_SWEEP === "full";
const BUILDS = [
  ["--target=parallel", ["voxels", "chance"]],
  ["--target=opencl", ["voxels", "chance"]],
  ["--target=sequential --scalar --double --long-int", ["chance"]],
  ["--target=sequential --scalar", []],
  ["--target=parallel --double", []],
  ["--target=parallel --cpu=portable", []],
  ["--target=parallel --no-optimize", []],
];
/** What `judge.py` prints. For `chance` it is a digest of the numbers, which no target, precision or release may change. */
const PRINTED = { voxels: "", chance: "3e47d14d528ce812\n" };

async function judge(t, name, flags, runs = true) {
  const folder = project(t, { "program.diderot": readFileSync(`${FOLDER}${name}.diderot`, "utf8") }, DEVICE_ENV);
  t.like(await folder.diderotc(["--exec", ...flags.split(" "), "program.diderot"]), { stderr: "", status: 0 });
  if (!runs) return;
  const judged = await folder.exec(["/usr/bin/python3", `${FOLDER}judge.py`, name, "./program"]);
  t.like(judged, { stderr: "", stdout: PRINTED[name], status: 0 });
}

for (const [flags, sample] of BUILDS) {
  for (const name of FULL ? Object.keys(PRINTED) : sample) {
    test.serial(`${name} with ${flags} agrees with SciPy`, (t) => judge(t, name, flags));
  }
}

for (const name of Object.keys(PRINTED)) {
  testWithNvcc(`${name} compiles for cuda, and agrees if there is a GPU`, (t) =>
    judge(t, name, "--target=cuda", hasNvidiaGpu),
  );
}
