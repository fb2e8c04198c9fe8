// Strands that are created in lanes, and maps that never leave them, must do what they would do one at a time.

import { readdirSync, readFileSync } from "node:fs";
import test from "ava";
import { lineOf } from "../support/nrrd.js";
import { build } from "../support/programs.js";

const files = { "line.nrrd": lineOf([1, 2, 4, 8, 3]) };
const hasAvx2 = /\bavx2\b/.test(readFileSync("/proc/cpuinfo", "utf8"));

/** All its reals are exact, so no rounding can differ. Rows of 37 leave some groups of lanes astride two. */
const programWith = ({ ending, creation = "create_array", global = "", far = 1000 }) => `#version 2.0
field#0(1)[] F = tent ⊛ clamp(load_image("line.nrrd"));
input int divisor = 1;
strand S(int i, int j, int k) {
  real probed = F(k / 8.0 - 1);
  int hidden = 3 * j - i;
  int age = 0;
  output vec3 place = [probed, j, k];
  output int[5] ints = {i, j, k, i * k, 0};
  output bool odd = k % 2 == 1;
  start { hidden += 5; if (j == 2 && k == 7) stabilize; }
  update {
    age += 1;
    place += [F(j / 4.0), 0, age];
    ints = {ints[0], ints[1], ints[2], ints[3], hidden / divisor};
    ${ending}
  }
  stabilize { place *= 2; odd = !odd || age == 0; }
}
${global}
${creation} { S(i, j, k) | i in ${far}..${far + 2}, j in -20..19, k in -3..33 }`;

const MAP = { ending: "stabilize;" };
const FILTER = { ending: "if (probed > 3.5) die; stabilize;", creation: "create_collection" };
const LOOP = { ending: "if (age > k % 3) stabilize;" };

async function resultsOf({ run, path }, args) {
  const { status, stderr } = await run(args);
  const outputs = readdirSync(path(".")).filter((name) => name.endsWith(".nrrd"));
  return { status, stderr, files: outputs.map((name) => [name, readFileSync(path(name), "base64")]) };
}

for (const [title, shape, header, flags, cpu, args = []] of [
  ["a map", MAP, "lane-maps", [], "native"],
  ["a map with a snapshot before its step", MAP, "lane-maps", ["--snapshot"], "portable", ["-s", "1"]],
  ["a map with 64-bit ints", { ...MAP, far: -(2 ** 40) }, "lane-maps", ["--long-int"], "native"],
  ["a map in which strands die", FILTER, "lane-maps", hasAvx2 ? ["--double"] : [], hasAvx2 ? "haswell" : "native"],
  ["a program with many steps", LOOP, "lane-supply", [], "portable"],
  ["a program with global steps", { ...LOOP, global: "update { divisor += 1; }" }, "lane-supply", [], "native"],
]) {
  test.serial(`${title} equals --scalar`, async (t) => {
    const scalar = await build(t, programWith(shape), { flags: [...flags, "--scalar"], files });
    const lanes = await build(t, programWith(shape), { flags: [...flags, `--cpu=${cpu}`], files });
    t.true(readFileSync(lanes.path("program.cxx"), "utf8").includes(header));
    const expected = await resultsOf(scalar, args);
    t.is(expected.status, 0);
    for (const threads of ["1", "7"]) t.deepEqual(await resultsOf(lanes, [...args, "-n", threads]), expected);
    const failure = await scalar.run(["-divisor", "0"]);
    t.like(await lanes.run(["-divisor", "0"]), { status: 1, stderr: failure.stderr });
  });
}
