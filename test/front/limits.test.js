// Input past a limit is refused, and input just within it gets through the whole compiler.

import test from "ava";
import { DEFAULT_COMPILE_OPTIONS } from "../../src/compiler/api.ts";
import { compile } from "../../src/compiler/index.ts";
import { LIMITS, TOO_DEEP } from "../../src/compiler/limits.ts";
import { imageByName, program } from "../support/front.js";

function errorsOf(source) {
  const { diagnostics } = compile(source, DEFAULT_COMPILE_OPTIONS, imageByName);
  return diagnostics.filter(({ severity }) => severity === "error").map(({ message }) => message);
}

const FIELD = 'field#2(2)[] F = bspln3 ⊛ load_image("2d.nrrd"); function real f(real y) = y*y;';

const NESTINGS = {
  parentheses: (n) => `x = ${"(".repeat(n)}x${")".repeat(n)};`,
  sums: (n) => `x = x${" + x*id".repeat(n)};`,
  "sums of fields": (n) => `x = |∇(F${" + x*F".repeat(n)})([x, x])|;`,
  powers: (n) => `x = x${"^x".repeat(n)};`,
  negations: (n) => `x = ${"- ".repeat(n)}x;`,
  calls: (n) => `x = ${"f(".repeat(n)}x${")".repeat(n)};`,
  brackets: (n) => `x = ${"[".repeat(n)}x${"]".repeat(n)};`,
  subscripts: (n) => `x = x${"[0]".repeat(n)};`,
  conjunctions: (n) => `if (x > 0${" && f(x) > id".repeat(n)}) x = 1;`,
  conditionals: (n) => `x = ${"sin(x) if x > id else ".repeat(n)}x;`,
  "else if": (n) => `${"if (x > id) print(x); else ".repeat(n)}x = 1;`,
  blocks: (n) => `${"{".repeat(n)}x = 1;${"}".repeat(n)}`,
};

for (const [name, nest] of Object.entries(NESTINGS)) {
  test(`${name} may be nested up to the limit, and no further`, (t) => {
    t.deepEqual(errorsOf(program({ globals: FIELD, update: nest(LIMITS.nesting - 10) })), []);
    for (const depth of [LIMITS.nesting + 1, 30_000]) {
      t.deepEqual(errorsOf(program({ globals: FIELD, update: nest(depth) })), [TOO_DEEP]);
    }
  });
}

test("a long program is not a deep one", (t) => {
  const update = Array.from(
    { length: 2000 },
    (_, k) => `real y${k} = x*x + ${k}; if (y${k} < id) continue; x = y${k};`,
  );
  t.deepEqual(errorsOf(program({ update: update.join("\n") })), []);
});

test("an oversized source, tensor or sequence is refused", (t) => {
  t.deepEqual(errorsOf(program({ update: " ".repeat(LIMITS.sourceCharacters) })), [
    "the file is longer than the limit of 4000000 characters",
  ]);
  const tensor = "this tensor has more than the limit of 4096 components";
  t.deepEqual(errorsOf(program({ update: "x = |identity[64]*x|;" })), []);
  t.deepEqual(errorsOf(program({ update: "x = |identity[2000000000]|;" })), [tensor]);
  t.deepEqual(errorsOf(program({ update: "x = |zeros[65] ⊗ zeros[65]|;" })), [tensor]);
  t.deepEqual(errorsOf(program({ globals: "input int[0][2000000000] s;" })), [
    "this fixed sequence holds more than the limit of 16384 scalars; load a dynamic one from a file",
  ]);
});

test("the list of errors is cut short", (t) => {
  for (const fault of ["$", "x = ;", "x = y;"]) {
    const errors = errorsOf(program({ update: `${fault}\n`.repeat(1000) }));
    t.is(errors.length, LIMITS.errors + 1);
    t.is(errors.at(-1), "too many errors; only the first 50 are shown");
  }
});
