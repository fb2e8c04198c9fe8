// A GPU thread that keeps a window in its registers reads the right samples as it moves, across the borders too.

import { readFileSync } from "node:fs";
import test from "ava";
import { DEVICE_ENV, testOnCuda } from "../support/devices.js";
import { readNrrd } from "../support/nrrd.js";
import { build } from "../support/programs.js";

// Small whole samples, and positions in halves of a voxel, make every sum exact on any target.
const SOURCE = `#version 2.0
field#1(3)[] F = ctmr ⊛ mirror(load_image("solid.nrrd"));
field#1(2)[2] G = ctmr ⊛ wrap(load_image("flat.nrrd"));
strand Walker(int i) {
  vec3 p = [i % 3, i % 4 - 2, i % 9];
  int n = 0;
  output vec3 total = [0, 0, 0];
  update {
    vec2 g = G([p[2], p[0]]);
    total += [F(p), g[0], g[1]];
    p += [n % 2, i % 2, -(i % 3)] / 2.0;
    n += 1;
    if (n == 40) stabilize;
  }
}
create_array { Walker(i) | i in 0..299 }`;

function image(components, sizes) {
  const count = sizes.reduce((all, size) => all * size, components);
  const samples = Array.from({ length: count }, (_, at) => ((at * at * 7 + at * 3) % 11) - 5);
  const kinds = ["vector", ...sizes.map(() => "space")].join(" ");
  const axes = `dimension: ${sizes.length + 1}\nsizes: ${components} ${sizes.join(" ")}\nkinds: ${kinds}`;
  return `NRRD0005\ntype: float\n${axes}\nencoding: ascii\n\n${samples.join(" ")}\n`;
}

async function totalsOn(t, target) {
  const files = { "flat.nrrd": image(2, [9, 7]), "solid.nrrd": image(1, [9, 8, 10]) };
  const { run, path } = await build(t, SOURCE, { target, files, env: DEVICE_ENV });
  t.like(await run(["-o", "out.nrrd"], { env: DEVICE_ENV }), { status: 0 });
  return { values: readNrrd(path("out.nrrd")).values, code: readFileSync(path("program.cxx"), "utf8") };
}

async function matchesThreads(t, target) {
  const [expected, actual] = await Promise.all([totalsOn(t, "parallel"), totalsOn(t, target)]);
  t.regex(actual.code, /DD_KEPT_IMAGE/);
  t.true(new Set(expected.values).size > 50);
  t.deepEqual(actual.values, expected.values);
}

test("on opencl, kept windows give the values of the parallel target", (t) => matchesThreads(t, "opencl"));
testOnCuda("on cuda, kept windows give the values of the parallel target", (t) => matchesThreads(t, "cuda"));
