// Times the TypeScript stages on large programs: node --import tsx bench/compiler.js
// Each row runs in a new process, as a user's build would, and is compared with a short program.

import { execFileSync } from "node:child_process";
import { DEFAULT_COMPILE_OPTIONS } from "../src/compiler/api.ts";
import { compile, referencedFiles } from "../src/compiler/index.ts";
import { parseIr } from "../src/ir/parse.ts";
import { TARGETS } from "../src/targets/index.ts";
import { DEFAULT_CODEGEN_OPTIONS } from "../src/targets/target.ts";

const RUNS = 3;
const volume = () => ({ dimension: 3, components: 1, matrix: false, sample: "real" });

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

const STAGES = {
  "parse and check": (source) => referencedFiles(source, DEFAULT_COMPILE_OPTIONS).length > 0,
  "text to IR": (source) => compile(source, DEFAULT_COMPILE_OPTIONS, volume).output,
  "text to C++": (source) =>
    TARGETS.parallel.generate(
      parseIr(compile(source, DEFAULT_COMPILE_OPTIONS, volume).output.ir),
      DEFAULT_CODEGEN_OPTIONS,
    ),
};

function measure(name, stage) {
  const source = PROGRAMS[name]();
  const start = performance.now();
  if (!STAGES[stage](source)) throw new Error(`${name} does not compile`);
  return performance.now() - start;
}

function leastOfRuns(name, stage) {
  const run = () => Number(execFileSync(process.execPath, [...process.execArgv, process.argv[1], name, stage]));
  return Math.min(...Array.from({ length: RUNS }, run));
}

if (process.argv.length > 2) {
  console.log(measure(process.argv[2], process.argv[3]));
} else {
  for (const stage of Object.keys(STAGES)) {
    const times = Object.keys(PROGRAMS).map((name) => [name, leastOfRuns(name, stage)]);
    for (const [name, ms] of times)
      console.log(`${stage}, ${name}: ${ms.toFixed(0)} ms (${(ms / times[0][1]).toFixed(1)}×)`);
  }
}
