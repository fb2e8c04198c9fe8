// Puts a value of each type, from each kind of source, in each kind of place, and has the C++ compilers judge the code.

import { fileURLToPath } from "node:url";
import test from "ava";
import { DEFAULT_COMPILE_OPTIONS } from "../../src/compiler/api.ts";
import { compile } from "../../src/compiler/index.ts";
import { parseIr } from "../../src/ir/parse.ts";
import { parallel } from "../../src/targets/parallel/index.ts";
import { DEFAULT_CODEGEN_OPTIONS } from "../../src/targets/target.ts";
import { project } from "../support/dbuild.js";
import { testWithNvcc } from "../support/devices.js";
import { imageByName, program } from "../support/front.js";
import { lineOf } from "../support/nrrd.js";
import { testWith } from "../support/servers.js";

const RUNTIME = fileURLToPath(new URL("../../runtime", import.meta.url));
const LITERALS = { bool: "true", int: "-2", real: "nan", string: '"a"' };

/** Statements that assign to the first source. They do not print, which would keep the code out of lanes. */
function usesOf(sources, list, index) {
  const [target] = sources;
  const pairs = sources.flatMap((a) => sources.map((b) => [a, b]));
  const uses = ([a, b]) => [
    `${a} if ${a} == ${b} else ${b}`,
    `{${a}, ${b}}[${index}]`,
    `{${a}, ${b}, ${a}, ${a}, ${b}}[${index}]`,
    `(${list} @ ${a})[${index}]`,
  ];
  const statement = (use, at) => `if (${index} == ${at}) ${target} = ${use};`;
  return pairs.flatMap(uses).map(statement).join("\n");
}

function partsFor([type, literal]) {
  const [given, changing, own, list] = ["given", "changing", "own", "list"].map((name) => `${name}_${type}`);
  return {
    globals: `input ${type} ${given}; input ${type}[] ${list}; ${type} ${changing} = ${literal};`,
    state: `${type} ${own} = ${given};`,
    update: `${usesOf([own, literal, given, changing], list, "id")}
      foreach (S q in sphere(1)) { if ({q.${own}, ${literal}, ${given}, ${changing}, ${own}}[id] == ${own}) x += 1; }`,
    after: usesOf([changing, literal, given], list, "numActive()"),
  };
}

const PARTS = Object.entries(LITERALS).map(partsFor);
const joined = (part) => PARTS.map((parts) => parts[part]).join("\n");
const SOURCE = program({
  globals: joined("globals"),
  state: `real pos = id; ${joined("state")}`,
  update: joined("update"),
  after: `update { ${joined("after")} }`,
});

for (const compiler of ["g++", "clang++"]) {
  testWith(compiler)(`${compiler} has nothing to say of the code, in lanes or not`, async (t) => {
    for (const { scalar = false, ...precision } of [
      {},
      { scalar: true },
      { double: true },
      { double: true, longInt: true },
    ]) {
      const ir = parseIr(compile(SOURCE, { ...DEFAULT_COMPILE_OPTIONS, ...precision }, imageByName).output.ir);
      const files = parallel.generate(ir, { ...DEFAULT_CODEGEN_OPTIONS, scalar });
      const folder = project(t, Object.fromEntries(files.map(({ name, text }) => [name, text])));
      t.is(folder.read("strand.cpp").includes("DD_IN_LANES 1"), !scalar);
      const command = [
        compiler,
        "-std=c++17",
        "-fsyntax-only",
        "-Wno-psabi",
        `-I${RUNTIME}`,
        ...files.map(({ name }) => name),
      ];
      t.like(await folder.exec(command), { status: 0, stderr: "" });
    }
  });
}

const ODD = `#version 2.0
  strand S(int i) {
    output int last = 0;
    output real far = i;
    update { foreach (int k in 0..i) { last = k; } if (!(i < i)) far /= 0; stabilize; }
  }
  create_array { S(i) | i in 0..3 }`;

async function isQuiet(t, target, env) {
  const folder = project(t, { "odd.diderot": ODD }, env);
  t.like(await folder.diderotc(["--exec", `--target=${target}`, "odd.diderot"]), { status: 0, stderr: "" });
}

test("g++ passes over vectors of doubles that are wider than the processor's", async (t) => {
  const source = `#version 2.0
    field#0(1)[] F = tent ⊛ load_image("line.nrrd");
    real first = F(0.5);
    strand S(int i) { output real x = first; update { x += F(i); stabilize; } }
    create_array { S(i) | i in 1..2 }`;
  const folder = project(t, { "wide.diderot": source, "line.nrrd": lineOf([1, 2, 4, 8, 3]) });
  t.like(await folder.diderotc(["--exec", "--double", "wide.diderot"]), { status: 0, stderr: "" });
});

testWithNvcc("nvcc passes over unread values and divisions by zero", (t) => isQuiet(t, "cuda"));
testWith("clang++")("clang++ passes over a comparison of a value with itself", (t) =>
  isQuiet(t, "sequential", { CXX: "clang++" }),
);

test("global code is optimised if it has a loop, unless that would take too long", (t) => {
  const isOptimized = (entries, total) => {
    const table = Array.from({ length: entries }, (_, k) => `${k}.5*gain`);
    const globals = `input real gain; real[${entries}] table = {${table}}; real total = ${total};`;
    const { ir } = compile(
      program({ globals, update: "x = total + table[id];" }),
      DEFAULT_COMPILE_OPTIONS,
      imageByName,
    ).output;
    const files = parallel.generate(parseIr(ir), DEFAULT_CODEGEN_OPTIONS);
    return files.some(({ text }) => text.includes("#define DD_OPTIMIZE 1"));
  };
  const loop = "sum{ sin(k*gain) | k in 0..9999 }";
  t.deepEqual([isOptimized(50, loop), isOptimized(50, "gain"), isOptimized(3000, loop)], [true, false, false]);
});

test("a table is laid out before a loop that reads it in a branch, unless the loop changes it", async (t) => {
  const source = `#version 2.0
    input int n = 3;
    strand S(int id) {
      output int x = 0;
      update {
        int[5] fixed = {id, n, 2, 3, 4};
        foreach (int j in 0..n) { if (j > 0) { foreach (int k in 0..j) { x += fixed[k] + {id, j, n, k, 1}[k]; } } }
        print(x);
        stabilize;
      }
    }
    create_array { S(i) | i in 10..10 }`;
  const { ir } = compile(source, DEFAULT_COMPILE_OPTIONS, imageByName).output;
  const files = parallel.generate(parseIr(ir), DEFAULT_CODEGEN_OPTIONS);
  const { text } = files.find((file) => file.text.includes("dd_update("));
  t.deepEqual(text.match(/table(?=\d+\[\])|for(?= \()/g), ["table", "for", "for", "table"]);
  const folder = project(t, { "a.diderot": source });
  await folder.diderotc(["--exec", "a.diderot"]);
  t.like(await folder.exec(["./a"]), { stdout: "91" });
});
