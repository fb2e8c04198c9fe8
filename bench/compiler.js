// Times the TypeScript stages on large programs: node bench/compiler.js
//
// Each run is a new `dbuild build --dry-run`, which parses and generates code, but starts no compiler and stores
// nothing. The baseline is the same for a short program, which is mostly the time that dbuild takes to start.

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DBUILD, ENV } from "../test/support/dbuild.js";

const RUNS = 9;
const VOLUME = "NRRD0004\ntype: float\ndimension: 3\nsizes: 1 1 1\nspacings: 1 1 1\nencoding: ascii\n\n0\n";

function program(globals, update) {
  return `#version 2.0
field#4(3)[] F = c4hexic ⊛ load_image("a.nrrd");
field#4(3)[] G = bspln5 ⊛ load_image("b.nrrd");
${globals}
strand S(int i) { output vec3 p = [i, 1, 2]; update {
${update}
stabilize; } }
create_array { S(i) | i in 0..99 }`;
}

/** Ten lines for each function, with its input and its call. One function in `probing` probes a field. */
function shading(lines, probing) {
  const probes = (k) => k % probing === 0;
  const each = (make) => Array.from({ length: lines / 10 }, (_, k) => make(k)).join("\n");
  const definition = (k) => `input real level${k} ("an isovalue") = ${k}.5;
function vec3 shade${k}(vec3 p) {
  if (${probes(k) ? "!inside(p, F)" : "|p| > 9"}) return p;
  vec3 normal = -normalize(${probes(k) ? "∇F(p)" : "p"});
  real alpha = clamp(0, 1, 1 - |${probes(k) ? "F(p)" : "p[0]"} - level${k}|/0.25);
  real light = max(0, normal • [1, 2, ${k}])^2;
  foreach (int j in 0..2) { light += 0.1*sin(light*j); }
  return lerp(p, light*normal, alpha);
}`;
  return program(
    each(definition),
    each((k) => `p = shade${k}(p);`),
  );
}

const PROGRAMS = {
  "50 lines": () => shading(50, 1),
  "5,000 lines with 50 gradients": () => shading(5000, 10),
  "5,000 lines with 500 gradients": () => shading(5000, 1),
  "fourth derivatives of a product": () => program("", "p = (∇⊗∇⊗∇⊗∇(F*G*F)(p) : (p⊗p)) • p;"),
};

const scratch = mkdtempSync(join(tmpdir(), "dbuild-bench-"));

function dryRun(cwd) {
  const env = { ...ENV, DBUILD_CACHE_DIR: join(scratch, "cache") };
  const began = performance.now();
  const done = spawnSync(process.execPath, [DBUILD, "build", "--dry-run", "--json"], { cwd, env, encoding: "utf8" });
  const ms = performance.now() - began;
  const reached = JSON.parse(done.stdout).actions.map(({ stage, would }) => `${would} ${stage}`);
  if (!["run parse", "run codegen", "run object"].every((step) => reached.includes(step))) throw new Error(done.stderr);
  return ms;
}

try {
  const rows = Object.entries(PROGRAMS).map(([name, source]) => {
    const folder = join(scratch, name);
    mkdirSync(folder);
    writeFileSync(join(folder, "program.diderot"), source());
    for (const image of ["a.nrrd", "b.nrrd"]) writeFileSync(join(folder, image), VOLUME);
    dryRun(folder);
    return { name, folder, times: [] };
  });
  for (let run = 0; run < RUNS; run++) for (const { folder, times } of rows) times.push(dryRun(folder));
  const medians = rows.map(({ times }) => times.sort((a, b) => a - b)[RUNS >> 1]);
  for (const [at, ms] of medians.entries()) {
    const beyond = `${(ms - medians[0]).toFixed(0)} ms more than the baseline`;
    console.log(`${rows[at].name}: ${ms.toFixed(0)} ms, ${(ms / medians[0]).toFixed(1)}×, ${beyond}`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
