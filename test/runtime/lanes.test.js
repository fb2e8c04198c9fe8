// Strands in SIMD lanes must do what they would do one at a time, in vectors of every width.

import { readdirSync, readFileSync } from "node:fs";
import test from "ava";
import { lineOf, readNrrd } from "../support/nrrd.js";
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

for (const [kind, ending] of [
  ["that end at once", "stabilize;"],
  ["that end after a loop", "foreach (int k in 0..i % 3) turns += 1; stabilize;"],
  ["that take several steps", "turns += 1; if (turns > j % 5) stabilize;"],
]) {
  test(`strands ${kind} keep their places in a grid of any size`, async (t) => {
    const source = `#version 2.0
      input int rows = 1; input int columns = 1;
      strand S(int i, int j) {
        int turns = 0;
        output int place = 0;
        update { ${ending} }
        stabilize { place = i * columns + j if turns < 9 else -1; }
      }
      create_array { S(i, j) | i in 0..rows-1, j in 0..columns-1 }`;
    const { run, path } = await build(t, source);
    for (const size of ["4 4", "16 4", "64 5", "7 33", "130 16", "67 301", "5 2000"]) {
      const [rows, columns] = size.split(" ");
      for (const threads of ["1", "3"]) {
        t.like(await run(["-rows", rows, "-columns", columns, "-n", threads]), { status: 0 });
        const { values } = readNrrd(path("place.nrrd"));
        t.deepEqual(values, [...Array(rows * columns).keys()], `${size} on ${threads} threads`);
      }
    }
  });
}
