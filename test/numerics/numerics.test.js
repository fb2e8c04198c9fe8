// The builtins at every scale. `compare.py` draws the inputs and judges the results, as it does on a GPU machine.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import test from "ava";
import { DEFAULT_COMPILE_OPTIONS } from "../../src/compiler/api.ts";
import { compile } from "../../src/compiler/index.ts";
import { project } from "../support/dbuild.js";
import { DEVICE_ENV } from "../support/devices.js";
import { imageByName, program } from "../support/front.js";
import { build } from "../support/programs.js";

const FOLDER = fileURLToPath(new URL(".", import.meta.url));
/** Debian's NumPy is installed for this one. */
const PYTHON = "/usr/bin/python3";
const ALL = ["eigen", "scales", "sums", "anisotropy"];
const FULL = process.env.DBUILD_TEST_SWEEP === "full";
const BUILDS = [
  ["--target=parallel", ALL],
  ["--target=opencl", ALL],
  ["--target=parallel --double", ["eigen", "scales"]],
  ["--target=sequential --scalar", ["scales"]],
  ["--target=parallel --cpu=portable", []],
  ["--target=opencl --double", []],
];

for (const [flags, sample] of BUILDS) {
  for (const name of FULL ? ALL : sample) {
    test.serial(`${name} with ${flags} agrees with NumPy`, async (t) => {
      const folder = project(t, { "program.diderot": readFileSync(`${FOLDER}${name}.diderot`, "utf8") }, DEVICE_ENV);
      t.like(await folder.diderotc(["--exec", ...flags.split(" "), "program.diderot"]), { status: 0 });
      const bits = flags.includes("--double") ? "64" : "32";
      const compared = await folder.exec([PYTHON, `${FOLDER}compare.py`, name, "program", bits]);
      t.like(compared, { stdout: "", stderr: "", status: 0 });
    });
  }
}

test.serial("--fast-math keeps long sums accurate, and norms in range", async (t) => {
  const globals = "input real tenth = 0.1; input real tiny = 1e-30;";
  const update = 'print(mean({ tenth + 0*k | k in 1..30000000 }), " ", |tiny*[x + 3, 4]|/tiny);';
  const { run } = await build(t, program({ globals, update }), { flags: ["--fast-math"] });
  const [mean, norm] = (await run()).stdout.split(" ").map(Number);
  t.true(Math.abs(mean - 0.1) < 1e-7 && Math.abs(norm - 5) < 1e-5, `${mean} ${norm}`);
});

const CONSTANTS = {
  "|1e-30*[3, 4]|": 5e-30,
  "|1e30*[3, 4]|": 5e30,
  "normalize(1e-30*[3, 4])[1]": 0.8,
  "det([[1e-30, 0, 0], [0, 1e25, 0], [0, 0, 2e25]])": 2e20,
  "inv(1e-20*[[2, 0, 0], [0, 4, 0], [0, 0, 1]])[1,1]": 2.5e19,
  "evals(1e-25*[[2, 1, 0], [1, 3, 1], [0, 1, 5]])[0]": 5.460505e-25,
  "evals([[1, 0, 0], [0, 0.9999, 0], [0, 0, 0]])[1]": 0.9999,
  "evecs(1e25*[[2, 1], [1, 3]])[1][0]": -0.850651,
};

test("the compiler's own arithmetic has the same range", (t) => {
  for (const [expression, wanted] of Object.entries(CONSTANTS)) {
    // A `const` is interpreted, and any other expression of constants is folded.
    for (const parts of [
      { globals: `const real c = ${expression};`, update: "x = c;" },
      { update: `x = ${expression};` },
    ]) {
      const { ir } = compile(program(parts), DEFAULT_COMPILE_OPTIONS, imageByName).output;
      const found = Number(ir.match(/^update.*\n {2}yield 1 (\S+)$/m)[1]);
      t.true(Math.abs(found / wanted - 1) < 1e-6, `${expression} is ${found}`);
    }
  }
});
