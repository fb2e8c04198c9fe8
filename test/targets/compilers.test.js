// Generated code calls the compilers' x86 builtins, which come and go. The oldest and newest compilers must take it.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import test from "ava";
import { DEFAULT_COMPILE_OPTIONS } from "../../src/compiler/api.ts";
import { compile } from "../../src/compiler/index.ts";
import { parseIr } from "../../src/ir/parse.ts";
import { parallel } from "../../src/targets/parallel/index.ts";
import { DEFAULT_CODEGEN_OPTIONS } from "../../src/targets/target.ts";
import { project } from "../support/dbuild.js";
import { imageByName } from "../support/front.js";
import { testWith } from "../support/servers.js";

const RUNTIME = fileURLToPath(new URL("../../runtime", import.meta.url));
const SOURCE = readFileSync(new URL("../../bench/particles.diderot", import.meta.url), "utf8");
const volume = () => imageByName("3d.nrrd");

const COMPILERS = {
  "gxx=11": "g++",
  gxx: "g++",
  "clangxx=12": "clang++",
  clangxx: "clang++",
};

async function takesTheCode(t, conda) {
  const folder = project(t, {});
  const installed = await folder.exec([
    "micromamba",
    "create",
    "-yqp",
    folder.path("tools"),
    "-c",
    "conda-forge",
    conda,
  ]);
  t.is(installed.status, 0, installed.stderr);
  for (const double of [false, true]) {
    const ir = parseIr(compile(SOURCE, { ...DEFAULT_COMPILE_OPTIONS, double }, volume).output.ir);
    const files = parallel.generate(ir, DEFAULT_CODEGEN_OPTIONS);
    folder.write(Object.fromEntries(files.map(({ name, text }) => [name, text])));
    t.regex(folder.read("strand.cpp"), /DD_IN_LANES 1/);
    for (const cpu of ["x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"]) {
      const flags = ["-std=c++17", "-O1", "-c", "-Wno-psabi", `-march=${cpu}`, `-I${RUNTIME}`];
      const command = [folder.path(`tools/bin/${COMPILERS[conda]}`), ...flags, ...files.map(({ name }) => name)];
      t.like(await folder.exec(command), { status: 0, stderr: "" }, `${cpu}, double: ${double}`);
    }
  }
}

if (process.env.DBUILD_TEST_SWEEP === "full" && process.arch === "x64") {
  for (const conda of Object.keys(COMPILERS)) {
    testWith("micromamba")(`conda-forge's ${conda} takes code for every width of vector`, (t) =>
      takesTheCode(t, conda),
    );
  }
} else {
  test.skip("other versions of the compilers take the code (they are large, so only with DBUILD_TEST_SWEEP=full on x86)", () => {});
}
