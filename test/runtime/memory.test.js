// Peak memory stays within the images, the outputs and one copy of the state, plus a tenth.

import { readFileSync, statSync } from "node:fs";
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

test.serial("a loop that rebuilds a sequence in each iteration holds only the last", async (t) => {
  const source = `#version 2.0
    input int n = 1;
    int[] countdown = {};
    function int[] histogram(int[] none) {
      int[] bins = none;
      int[] before = none;
      foreach (int k in 1..10*n) {
        before = bins;
        bins = { bins[j] + (1 if j == k % 250 else 0) | j in 0..249 };
      }
      return bins @ before @ none;
    }
    initialize { foreach (int k in 1..n) { countdown = k @ countdown; } }
    strand S() {
      output int out = 0;
      update {
        vec2[] path = {};
        foreach (int k in countdown) { foreach (int side in 0..1) { path = [k, side] @ path; } }
        print(sum(histogram({ 1 | j in 0..249 })), " ", sum{ countdown[j] * j % 7 | j in 0..n-1 }, " ", path[2*n - 1]);
        stabilize;
      }
    }
    create_array { S() | i in 0..0 }`;
  const folder = await build(t, source);
  const growth = (await peakOf(folder, "-n 8000 -print text")) - (await peakOf(folder, "-print /dev/null"));
  t.true(growth < 8e6, `${growth} bytes`);
  const residues = Array.from({ length: 8000 }, (_, j) => ((8000 - j) * j) % 7).reduce((a, b) => a + b);
  t.is(readFileSync(folder.path("text"), "utf8"), `${750 + 80_000 + 79_999} ${residues} [8000,0]`);
});
