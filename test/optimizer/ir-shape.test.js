// What the optimiser makes of a program, seen in its IR. The generated programs check that it stays right.

import test from "ava";
import { DEFAULT_COMPILE_OPTIONS } from "../../src/compiler/api.ts";
import { compile } from "../../src/compiler/index.ts";
import { verify } from "../../src/ir/verify/index.ts";
import { imageByName, program } from "../support/front.js";

const FIELD = 'field#2(3)[] F = bspln3 ⊛ load_image("3d.nrrd");';

function compiled(parts) {
  return compile(program(parts), DEFAULT_COMPILE_OPTIONS, imageByName, verify);
}

function irOf(parts) {
  const { output, diagnostics } = compiled(parts);
  if (!output) throw new Error(JSON.stringify(diagnostics));
  return output.ir;
}

/** Each instruction of a block of the IR: its operation, after one dot for each level of nesting. */
function operations(parts, name = "update") {
  const [, body] = irOf(parts).match(new RegExp(`^${name}.*\n((?:  .*\n)*)`, "m"));
  const found = [...body.matchAll(/^ {2}( *)(?:%.* = )?([a-z]\w*)/gm)];
  return found.map(([, indent, op]) => ".".repeat(indent.length / 2) + op).filter((op) => !op.endsWith("yield"));
}

const count = (list, op) => list.filter((each) => each === op).length;

test("constants are folded through globals and functions", (t) => {
  const globals = "real two = sqrt(4.0); function real twice(real a) = two*a;";
  t.regex(irOf({ globals, update: "x = twice(3) + 1;" }), /^ {2}yield 1 7\.0$/m);
});

test("a product with zero stays, since the other factor may be NaN", (t) => {
  t.deepEqual(operations({ update: "x = 0*x + 0;" }), ["mul", "add"]);
});

test("a value, a gradient and a Hessian take ten probes at one position", (t) => {
  const update = "vec3 p = [x, 2*x, 3*x]; x = F(p) + |∇F(p)| + |∇⊗∇F(p)| + F(p)*trace(∇⊗∇F(p));";
  t.is(count(operations({ globals: FIELD, update }), "probe"), 10);
});

test("a probe that one branch needs is made in that branch", (t) => {
  const update = "vec3 p = [x, x, x]; vec3 slope = ∇F(p); if (F(p) > 1) x = |slope|;";
  const found = operations({ globals: FIELD, update });
  t.deepEqual([count(found, "probe"), count(found, ".probe")], [1, 3]);
});

test("what a loop does not change is computed before it", (t) => {
  const found = operations({ update: "real y = x; foreach (int k in 0..id) { x += sin(y)*k; }" });
  t.deepEqual(found, ["sin", "for", ".real", ".mul", ".add"]);
});

test("what is the same for all strands is computed once, unless a global block changes it", (t) => {
  const parts = {
    globals: "input real a = 1; real b = 2;",
    update: "x += exp(a) + sin(b);",
    after: "update { b += 1; }",
  };
  t.true(operations(parts, "initialize").includes("exp"));
  t.deepEqual(
    operations(parts).filter((op) => op === "exp" || op === "sin"),
    ["sin"],
  );
});

test("state, loads and functions that reach no output are dropped", (t) => {
  const idle = {
    globals: `${FIELD} function real idle(real a) = F([a, a, a]);`,
    state: "real unseen = 0;",
    update: "unseen += idle(x); x += 1;",
  };
  t.is(irOf(idle), irOf({ update: "x += 1;" }));
});

test("a call that prints, and a division that may fail, stay although their results are unused", (t) => {
  const globals = 'function int loud(int a) { print("!"); return a; }';
  const found = operations({ globals, update: "int unused = loud(1) / id;" });
  t.deepEqual([count(found, "print"), count(found, "check")], [1, 1]);
});

test("a thousand early exits do not nest a thousand deep", (t) => {
  const update = Array.from({ length: 1000 }, (_, k) => `real y${k} = sin(x); if (y${k} > 0.5) die; x += y${k};`);
  const depth = Math.max(...operations({ update: update.join("\n") }).map((op) => op.lastIndexOf(".") + 1));
  t.true(depth < 40, `${depth} deep`);
});

test("where there are no queries, a loop over no strands reads no neighbour", (t) => {
  const loop = "S[] none = {}; foreach (S q in none) { print(q.x); }";
  t.notRegex(irOf({ update: loop }), /neighbour/);
  const elsewhere = { state: "real pos = id;", update: "x = length(sphere(1));", after: `update { ${loop} }` };
  t.notRegex(irOf(elsewhere), /neighbour/);
});

test("a long chain of calls compiles", (t) => {
  const links = Array.from({ length: 3000 }, (_, k) => `function real f${k + 1}(real a) = sin(f${k}(a));`);
  t.regex(irOf({ globals: `function real f0(real a) = a; ${links.join(" ")}`, update: "x = f3000(x);" }), /call/);
});

test("passing a large sequence on counts toward the limit, though it makes no operations", (t) => {
  const globals =
    "function real f(real[16384] all, int i) { real total = 0; READS return total; } input real[16384] table;";
  const source = {
    globals: globals.replace("READS", "total += all[i];".repeat(3000)),
    update: "x = f(table, int(x));",
  };
  t.like(compiled(source).diagnostics.at(-1), {
    message: "the program expands to more than 2000000 scalar operations",
  });
});

test("a program that expands without bound is refused, not run out of memory", (t) => {
  const level = (k) => `function real f${k + 1}(field#2(3)[] G, real a) = f${k}(G, a) + f${k}(G, a + 1);`;
  const globals = `${FIELD} function real f0(field#2(3)[] G, real a) = a; ${Array.from({ length: 40 }, (_, k) => level(k)).join(" ")}`;
  const errors = compiled({ globals, update: "x = f40(F, x);" }).diagnostics.filter(
    ({ severity }) => severity === "error",
  );
  t.deepEqual(
    errors.map(({ message }) => message),
    ["the program expands to more than 2000000 scalar operations"],
  );
});

test("one probe that would take all memory to write out is refused as it passes the limit", (t) => {
  const level = (k) => `field#4(3)[3,3] M${k + 1} = inv(M${k} • M${k} + M0) • M${k};`;
  const first = 'field#4(3)[3,3] M0 = c4hexic ⊛ load_image("3d-9m.nrrd");';
  const globals = `${first} ${Array.from({ length: 400 }, (_, k) => level(k)).join(" ")}`;
  t.like(compiled({ globals, update: "x = |∇⊗∇⊗∇⊗∇⊗M400([x, x, x])|;" }).diagnostics.at(-1), {
    message: "the program expands to more than 2000000 scalar operations",
  });
});

test("a fault in a pass is reported as a bug, with the pass's name", (t) => {
  const sabotage = (_program, pass) => {
    if (pass === "fold") throw new Error("broken");
  };
  const { diagnostics } = compile(program({}), DEFAULT_COMPILE_OPTIONS, imageByName, sabotage);
  t.regex(diagnostics.at(-1).message, /^internal compiler error in the pass "fold": broken\. This is a bug in dbuild/);
});

test("a long literal sequence is copied from a table", (t) => {
  const globals = `real[] list = {${Array.from({ length: 3000 }, (_, k) => k - 9).join()}};`;
  const found = operations({ globals, update: "x = list[id];" }, "initialize");
  t.deepEqual(found.slice(0, 5), ["empty", "for", ".pick", ".append", "set"]);
});

test("a long program is not inlined into one huge method", (t) => {
  const each = (make) => Array.from({ length: 500 }, (_, k) => make(k)).join(" ");
  const globals = `${FIELD} ${each((k) => `function real f${k}(real a) = |∇F([a, a, ${k}])|;`)}`;
  const found = operations({ globals, update: each((k) => `x = f${k}(x);`) });
  t.true(found.length < 10_000 && count(found, "call") > 0, `${found.length} operations`);
});

test("a global block copies no table that it leaves alone, and any other once for each assignment", (t) => {
  const globals = "input real[6] table; real total = 0;";
  const reads = "foreach (int k in 0..5) { print(table[k], table[0]); } print(table[1]);";
  const copies = (body) =>
    operations({ globals, after: `update { ${body} }` }, "globalUpdate").filter((op) => op.endsWith("get"));
  t.deepEqual(copies(reads), []);
  t.deepEqual(copies(`${reads} table = {1, 2, 3, 4, 5, table[2]};`), ["get"]);
});

test("a loop does not copy a table in each round for the functions that it calls", (t) => {
  const globals = "input real[6] table; function real at(int k) = table[k]; function real twice(int k) = 2*at(k);";
  const after = "update { table = {1, 2, 3, 4, 5, 6}; print(sum{ twice(k) | k in 0..5 }); }";
  const copies = operations({ globals, after }, "globalUpdate").filter((op) => op.endsWith("get"));
  t.deepEqual(copies, ["get"]);
});
