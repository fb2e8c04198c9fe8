// A GPU thread that keeps windows in its registers reads the right samples as it moves, across the borders too.

import { readFileSync } from "node:fs";
import test from "ava";
import { DEVICE_ENV, testOnCuda } from "../support/devices.js";
import { readNrrd } from "../support/nrrd.js";
import { build } from "../support/programs.js";

// Small whole samples, and positions in quarters of a voxel, make every sum exact on any target.
const SOURCE = `#version 2.0
field#1(2)[2] F = ctmr ⊛ mirror(load_image("flat.nrrd"));
field#0(3)[3] G = tent ⊛ wrap(load_image("solid.nrrd"));
strand Walker(int i) {
  vec2 p = [i % 7 - 3, i % 5 - 2];
  vec3 q = [i % 3, i % 4 - 2, i % 9];
  int n = 0;
  output tensor[5] total = zeros[5];
  update {
    vec2 f = F(p) - F(p + [0.25, 0.5]);
    vec3 g = G(q);
    total += [f[0], f[1], g[0], g[1], g[2]];
    p += [i % 3, 1] / 4.0;
    q += [1, i % 2, -(i % 3)] / 4.0;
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
  const files = { "flat.nrrd": image(2, [9, 7]), "solid.nrrd": image(3, [5, 6, 4]) };
  const { run, path } = await build(t, SOURCE, { target, files, env: DEVICE_ENV });
  t.like(await run(["-o", "out.nrrd"], { env: DEVICE_ENV }), { status: 0 });
  return { values: readNrrd(path("out.nrrd")).values, code: readFileSync(path("program.cxx"), "utf8") };
}

async function matchesThreads(t, target) {
  const [expected, actual] = await Promise.all([totalsOn(t, "parallel"), totalsOn(t, target)]);
  t.regex(actual.code, /DD_KEPT_WINDOWS 2/);
  t.true(new Set(expected.values).size > 100);
  t.deepEqual(actual.values, expected.values);
}

test("on opencl, kept windows give the values of the parallel target", (t) => matchesThreads(t, "opencl"));
testOnCuda("on cuda, kept windows give the values of the parallel target", (t) => matchesThreads(t, "cuda"));
