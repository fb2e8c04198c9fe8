// The arithmetic of large tensors, which is written as loops over tables.

import { readFileSync } from "node:fs";
import test from "ava";
import { readNrrd } from "../support/nrrd.js";
import { build } from "../support/programs.js";

const list = (count, item) => Array.from({ length: count }, (_, index) => item(index));
const product = (a, b) => a.map((row) => b[0].map((_, j) => row.reduce((sum, entry, k) => sum + entry * b[k][j], 0)));
const transposed = (m) => m.map((_, i) => m.map((row) => row[i]));
const scaled = (m, factor) => m.map((row) => row.map((entry) => entry * factor));
const norm = (m) => Math.hypot(...m.flat());

/** Products in a loop and in a branch, a norm's guard between them, and a state variable that moves to another. */
const source = (size) => `#version 2.0
strand S(int i) {
  tensor[${size},${size}] m = identity[${size}] + [${list(size, (k) => `sin(i + ${k}.0)`)}] ⊗ [${list(size, (k) => `cos(${k}.0 * i)`)}];
  tensor[${size},${size}] old = identity[${size}];
  output real[3] seen = {0, 0, 0};
  int age = 0;
  update {
    tensor[${size},${size}] next = transpose(old);
    old = m;
    foreach (int k in 0..i % 2) next = (next • m) / |m|;
    m = transpose(next) if age == i % 3 else 2 * next - m;
    age += 1;
    seen = {trace(m), m[1,2], old[2,1]};
    if (age == 3) stabilize;
  }
}
create_array { S(i) | i in 0..10 }`;

function expected(size, i) {
  const matrix = (entry) => list(size, (row) => list(size, (column) => entry(row, column)));
  let m = matrix((row, column) => Number(row === column) + Math.sin(i + row) * Math.cos(column * i));
  let old = matrix((row, column) => Number(row === column));
  for (let age = 0; age < 3; age++) {
    let next = transposed(old);
    old = m;
    for (let k = 0; k <= i % 2; k++) next = scaled(product(next, m), 1 / norm(m));
    m = age === i % 3 ? transposed(next) : matrix((row, column) => 2 * next[row][column] - old[row][column]);
  }
  return [m.reduce((sum, row, at) => sum + row[at], 0), m[1][2], old[2][1]];
}

for (const [size, flags] of [
  [15, []],
  [15, ["--scalar", "--double"]],
]) {
  test.serial(`products of ${size}×${size} matrices are right in tables ${flags.join(" ")}`, async (t) => {
    const folder = await build(t, source(size), { flags });
    t.regex(readFileSync(folder.path("program.cxx"), "utf8"), /static const dd_u16 rows/);
    t.like(await folder.run(), { status: 0, stderr: "" });
    const wanted = list(11, (i) => expected(size, i)).flat();
    const { values } = readNrrd(folder.path("seen.nrrd"));
    const tolerance = flags.includes("--double") ? 1e-12 : 1e-4;
    t.is(values.length, wanted.length);
    t.deepEqual(
      values.filter((value, at) => !(Math.abs(value - wanted[at]) <= tolerance * Math.max(1, Math.abs(wanted[at])))),
      [],
    );
  });
}
