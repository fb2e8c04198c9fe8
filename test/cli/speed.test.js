// `dbuild speed`, which says how a program will run.

import test from "ava";
import { project } from "../support/dbuild.js";

const program = (statement) => `#version 2.0
strand S(int i) {
  output vec3 pos = [i, 1, 2];
  update {
    pos = inv([pos, [3, pos[1], 4], [5, pos[0], pos[2]]]) • normalize(pos) × pos;
    ${statement}
    stabilize;
  }
}
create_collection { S(i) | i in 0..9 }`;

const INDEPENDENT = "independent strands: yes, each runs to its end by itself\n";
const STEPPED = "independent strands: no, all wait for each other after each step\n";
const LANES = "lanes: yes, a strand in each SIMD lane\n";
const SCALAR = "lanes: no, one strand at a time\n";
const SPAWNS = `${STEPPED}  a.diderot:6: strands make new ones\n`;

test("it names the paths that a program gets, and the lines that keep it off the others", async (t) => {
  const workspace = project(t, {});
  for (const [statement, flags, stdout] of [
    ['if (7 % i == 0) print("!");', ["--long-int"], INDEPENDENT + LANES],
    ["", ["--scalar"], `${INDEPENDENT}${SCALAR}  --scalar turns lanes off\n`],
    [
      "int[] all = { k | k in 0..i }; pos *= all[i / 2];",
      [],
      `${INDEPENDENT}${SCALAR}  a.diderot:6: a dynamic sequence is built in a loop\n`,
    ],
    ["if (i < 0) new S(1);", ["--target=parallel"], SPAWNS + LANES],
    ["if (i < 0) new S(1);", ["--target=cuda"], SPAWNS],
  ]) {
    workspace.write({ "a.diderot": program(statement) });
    t.like(await workspace.dbuild(["speed", ...flags, "a.diderot"]), { status: 0, stdout, stderr: "" });
  }
  workspace.write({ "a.diderot": program("pos = unknown;") });
  const broken = await workspace.dbuild(["speed", "a.diderot"]);
  t.like(broken, { status: 1, stdout: "" });
  t.regex(broken.stderr, /a.diderot:6:.*unknown/);
});

const renderer = (statement) => `#version 2.0
input image(3)[] scan; input real low = 100; input real high = 300;
field#1(3)[] F = ctmr ⊛ scan;
strand Ray(int i) {
  vec3 p = [0, 0, -2];
  output real c = 0;
  update {
    real v = F(p); ${statement}
    if (c > high || p[2] > low) stabilize;
    p += [0, i, 1] / 100;
  }
}
create_array { Ray(i) | i in 0..9 }`;

test("it says whether a program skips empty space", async (t) => {
  const workspace = project(t, {});
  const shading = "if (a != 0) c += a * |∇F(p)|;";
  const leaps = /yes, strands leap across it\n$/;
  for (const [statement, flags, outcome] of [
    [`real a = clamp(0.0, 1.0, lerp(0.0, 1.0, low, v, high)); ${shading}`, [], leaps],
    [`real a = low * clamp(0.0, 1.0, (v - low) / (high - low)); ${shading}`, [], leaps],
    ["if (v > low) c += v; p *= 1.01;", [], /yes, one probe at a time\n$/],
    ["if (v > low) c += v;", ["--fast-math"], /space: no\n {2}--fast-math turns skipping off\n$/],
    ["c += v;", [], /space: no\n {2}a.diderot:8: a probe's value is needed/],
  ]) {
    workspace.write({ "a.diderot": renderer(statement) });
    t.regex((await workspace.dbuild(["speed", ...flags, "a.diderot"])).stdout, outcome, statement);
  }
});
