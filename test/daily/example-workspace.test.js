// The example workspace draws the README's pictures.

import { cpSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import test from "ava";
import { decode } from "fast-png";
import { project, ROOT } from "../support/dbuild.js";

/** In the order of the README's strip. */
const PICTURES = ["render", "curvature", "flow"];
const CELLS = 16;

/** The mean colours of a square of a picture, cut into cells. */
function cellsOf({ data, width, height, channels }, left = 0) {
  const sums = new Array(CELLS * CELLS * 3).fill(0);
  const cell = (at) => Math.floor((at * CELLS) / height);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < height; x++) {
      for (let part = 0; part < 3; part++) {
        sums[3 * (cell(y) * CELLS + cell(x)) + part] += data[channels * (y * width + left + x) + part];
      }
    }
  }
  return sums.map((sum) => sum / (height / CELLS) ** 2);
}

test("its pictures are those that the README shows", async (t) => {
  const p = project(t);
  const filter = (path) => !["build", "gen", "out"].includes(basename(path));
  cpSync(join(ROOT, "example-workspace"), p.root, { recursive: true, filter });
  t.like(await p.build(PICTURES.map((name) => `run.${name}`)), { ok: true, diagnostics: undefined });

  const strip = decode(readFileSync(join(ROOT, "docs/images/examples.png")));
  for (const [index, name] of PICTURES.entries()) {
    const shown = cellsOf(strip, index * strip.height);
    const drawn = cellsOf(decode(p.read(`out/${name}.png`, null)));
    const worst = Math.max(...drawn.map((mean, at) => Math.abs(mean - shown[at])));
    t.true(worst < 5, `a part of ${name}.png is off by ${worst} of 255`);
  }
});
