// Peak memory stays within the images, the outputs and one copy of the state, plus a tenth.

import { statSync } from "node:fs";
import test from "ava";
import { build } from "../support/programs.js";

const PEAK =
  "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss * 1024)";

async function peakOf({ shell }, args) {
  const { stdout, stderr } = await shell(`python3 -c '${PEAK}' ./program -n 2 ${args}`);
  if (stderr !== "") throw new Error(stderr);
  return Number(stdout);
}

test.serial("an image of doubles is never in memory beside its reals", async (t) => {
  const source = `#version 2.0
    input image(1)[] line;
    strand S() { output real out = (tent ⊛ line)(0.5); update { stabilize; } }
    create_array { S() | i in 0..0 }`;
  const header = (size) => `NRRD0005\ntype: double\ndimension: 1\nsizes: ${size}\nendian: little\nencoding: raw\n\n`;
  const folder = await build(t, source, { files: { small: header(2), large: header(25e6) } });
  await folder.shell("truncate -s +16 small; truncate -s +200000000 large");
  t.true((await peakOf(folder, "-line large")) - (await peakOf(folder, "-line small")) < 1.1 * 25e6 * 4);
});

test.serial("a population that doubles in its last step holds one copy of its state", async (t) => {
  const source = `#version 2.0
    input int steps = 1;
    int step = 0;
    strand S(real seed) {
      tensor[4,4] m = seed * identity[4];
      output real out = 0;
      update { m = m • m + identity[4] * seed; out = |m|; if (step < steps) new S(seed / 2); else stabilize; }
    }
    update { step += 1; }
    create_collection { S(0.01 * i) | i in 1..3 }`;
  const folder = await build(t, source);
  const empty = await peakOf(folder, "-steps 1");
  const peak = await peakOf(folder, "-steps 20");
  const strands = 3 * 2 ** 20;
  t.true(statSync(folder.path("out.nrrd")).size > 4 * strands);
  t.true(peak - empty < 1.1 * strands * (4 + 18 * 4), `${(peak - empty) / strands} bytes a strand`);
});
