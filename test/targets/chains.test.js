// Tables written as long chains of conditions, which is how a program turns a real into an index.

import test from "ava";
import { DEVICE_ENV } from "../support/devices.js";
import { readNrrd } from "../support/nrrd.js";
import { build } from "../support/programs.js";

const ENTRIES = 300;
const chain = (link) => Array.from({ length: ENTRIES }, (_, k) => link(k)).join("");

const SOURCE = `#version 2.0
  function int square(real x) { ${chain((k) => `if (x < ${k + 1}) return ${k * k}; else `)} return -1; }
  strand S(real x) {
    output int[4] out = {0, 0, 0, 0};
    update {
      int even = -1;
      int odd = -1;
      ${chain((k) => `if (x < ${k + 1}) ${k % 2 ? "odd" : "even"} = ${k}; else `)} { }
      out = {square(x), even, odd, ${chain((k) => `${3 * k} if x < ${k + 1} else `)} -1};
      stabilize;
    }
  }
  create_array { S(i + 0.5) | i in 0..${ENTRIES} }`;

const EXPECTED = Array.from({ length: ENTRIES + 1 }, (_, k) =>
  k < ENTRIES ? [k * k, k % 2 ? -1 : k, k % 2 ? k : -1, 3 * k] : [-1, -1, -1, -1],
).flat();

for (const [target, ...flags] of [["sequential"], ["sequential", "--scalar", "--no-optimize"], ["opencl"]]) {
  test.serial(`${ENTRIES} conditions in a chain work on ${[target, ...flags].join(" ")}`, async (t) => {
    const { run, path } = await build(t, SOURCE, { target, flags });
    t.like(await run([], { env: DEVICE_ENV }), { status: 0, stderr: "" });
    t.deepEqual(readNrrd(path("out.nrrd")).values, EXPECTED);
  });
}
