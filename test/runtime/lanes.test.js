// Strands in SIMD lanes must do what they would do one at a time, in vectors of every width.

import { readdirSync, readFileSync } from "node:fs";
import test from "ava";
import { lineOf } from "../support/nrrd.js";
import { build, example } from "../support/programs.js";
import { findTool } from "../support/servers.js";

const files = { "line.nrrd": lineOf([1, 2, 4, 8, 3]) };
const hasAvx2 = /\bavx2\b/.test(readFileSync("/proc/cpuinfo", "utf8"));
const VARIANTS = [
  { title: "this processor", flags: [] },
  { title: "any processor", flags: ["--cpu=portable"] },
  { title: "AVX2", flags: ["--cpu=haswell"], missing: hasAvx2 ? undefined : "this processor lacks it" },
  { title: "clang++", flags: [], env: { CXX: "clang++" }, missing: findTool("clang++") ? undefined : "not installed" },
];

async function resultsOf(t, { run, path }, args) {
  const { status, stdout, stderr } = await run(args);
  t.deepEqual([status, stderr], [0, ""]);
  const outputs = readdirSync(path(".")).filter((name) => name.endsWith(".nrrd"));
  return { stdout, bytes: Buffer.concat(outputs.map((name) => readFileSync(path(name)))) };
}

for (const [name, options, args] of [
  ["drifters", ["--CTALKS=false"], ["-longest", "30000"]],
  ["drifters", ["--CTALKS=true"], ["-longest", "30000"]],
  ["drifters", ["--CTALKS=true"], ["-l", "9"]],
  ["settlers", ["--CTALKS=false"], []],
  ["settlers", ["--CTALKS=true"], []],
  ["elders", [], []],
  ["drifters", ["--CTALKS=true", "--double"], ["-longest", "30000"]],
  ["settlers", ["--CTALKS=false", "--double"], []],
  ["elders", ["--double", "--long-int"], []],
]) {
  for (const { title, flags, env, ...variant } of VARIANTS) {
    const missing = options.includes("--double") && !hasAvx2 ? "doubles need AVX2" : variant.missing;
    const declare = missing ? test.serial.skip : test.serial;
    declare(
      `${[name, ...options, ...args].join(" ")} equals --scalar in lanes for ${title}${missing ? ` (${missing})` : ""}`,
      async (t) => {
        const expected = await resultsOf(
          t,
          await build(t, example(name), { flags: [...options, "--scalar"], files }),
          args,
        );
        const lanes = await build(t, example(name), { flags: [...options, ...flags], files, env });
        t.regex(readFileSync(lanes.path("program.cxx"), "utf8"), /#define DD_IN_LANES 1/);
        for (const threads of ["1", "7"]) {
          const { stdout, bytes } = await resultsOf(t, lanes, [...args, "-n", threads]);
          t.is(stdout, expected.stdout);
          t.true(bytes.equals(expected.bytes));
        }
      },
    );
  }
}
