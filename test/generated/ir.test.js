// What must hold of the IR of any program.

import test from "ava";
import { DEFAULT_COMPILE_OPTIONS } from "../../src/compiler/api.ts";
import { compile, compileIr } from "../../src/compiler/index.ts";
import { verify } from "../../src/ir/verify/index.ts";
import { generateFieldProgram } from "./fields.js";
import { generateProgram } from "./programs.js";
import { Random, seeds } from "./random.js";
import { GAP } from "./statements.js";

function images(path) {
  const dimension = { line: 1, volume: 3 }[path.split("-")[0]] ?? 2;
  const components = path.includes("-rgb") ? 3 : path.includes("-u") ? dimension : 1;
  return { dimension, components, matrix: false, sample: "real" };
}

function irOf(t, source, options = {}) {
  const { output, diagnostics } = compile(source, { ...DEFAULT_COMPILE_OPTIONS, ...options }, images, verify);
  t.deepEqual(
    diagnostics.filter(({ severity }) => severity === "error"),
    [],
  );
  return output.ir;
}

function survivesPrinting(t, source, seed) {
  for (const optimize of [true, false]) {
    const ir = irOf(t, source, { optimize, double: seed % 2 === 0, longInt: seed % 3 === 0 });
    const again = compileIr(ir);
    t.deepEqual(again.diagnostics, []);
    t.true(again.output.ir === ir, `optimize: ${optimize}`);
  }
}

const UNUSED = [
  "{ real idle = |g_real * ∇F(g_vec2)|; }",
  "{ int[] idle = g_int__ @ 1; foreach (int each in idle) { idle = idle @ each; } }",
  "if (g_int > 1) { mat3 idle = inv(g_mat3); }",
];

/** Edits that should not reach the IR. */
const EDITS = {
  comments: (source) => source.replaceAll(GAP, '/* ∇ "\n*/ // strand\n'),
  layout: (source) =>
    source
      .replaceAll(GAP, "\t")
      .replaceAll(", ", "\r\n,")
      .replace(/([;{}])\n/g, "$1"),
  "renamed locals": (source) => source.replace(/\b([vf])(\d+)\b/g, (_, kind, number) => `α${kind}${9999 - number}'`),
  "unused code": (source, random) =>
    source
      .replaceAll(GAP, () => (random.chance(20) ? random.pick(UNUSED) : ""))
      .replace("strand S", "vec2 spare = ∇F(g_vec2); function int never(int n) { print(n); return n; }\nstrand S")
      .replace("int age = 0;", "real dormant = g_real*id; int age = 0;"),
};

for (const seed of seeds(6, 300)) {
  test(`program ${seed} verifies after each pass, and survives printing and parsing`, (t) => {
    survivesPrinting(t, generateProgram(seed).source, seed);
  });

  test(`program ${seed} keeps its IR through edits that mean nothing`, (t) => {
    const { source } = generateProgram(seed);
    const ir = irOf(t, source);
    for (const [name, edit] of Object.entries(EDITS)) {
      const edited = edit(source, new Random(seed));
      t.not(edited, source);
      t.true(irOf(t, edited) === ir, name);
    }
  });
}

for (const seed of seeds(3, 60)) {
  test(`the fields of program ${seed} verify after each pass, and survive printing and parsing`, (t) => {
    survivesPrinting(t, generateFieldProgram(seed, 6), seed);
  });
}
