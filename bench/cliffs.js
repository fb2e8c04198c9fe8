// Programs that could easily fall off a fast path, each over its baseline. Each file in `bench/slow/` says why.
//
//     node bench/cliffs.js [run] [compile]        (default: both)

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { race } from "./timing.js";

const HERE = import.meta.dirname;
const folder = mkdtempSync(join(tmpdir(), "dbuild-bench-"));
const env = { ...process.env, DBUILD_CACHE_DIR: join(folder, "cache") };
const start = (program, args) =>
  execFileSync(program, args, { cwd: folder, env, stdio: ["ignore", "ignore", "inherit"] });
const compile = (source, product, flags) =>
  start(process.execPath, [join(HERE, "../dist/diderotc.cjs"), "--exec", ...flags, "-o", product, source]);
const row = (label, baseline, { ours, theirs }) =>
  console.log(`| ${label} | ${baseline} | ${(ours / theirs).toFixed(2)} (${ours.toFixed(0)} ms) |`);

const SCALAR = "--scalar";
const SEQUENTIAL = "--target=sequential";
const CASES = [
  { name: "progress-print", baseline: SCALAR },
  { name: "progress-print", flags: ["--long-int"], baseline: SCALAR },
  { name: "tensor-rays", flags: ["--double"], runs: ["-side 280"], baseline: SCALAR },
  { name: "varied-particles", baseline: SCALAR },
  {
    name: "short-steps",
    runs: ["-size 64 -steps 500000", "-size 1000 -steps 50000", "-size 16000 -steps 3000"],
    baseline: SEQUENTIAL,
  },
];

async function runTimes() {
  start("python3", [join(HERE, "make-data.py"), folder]);
  copyFileSync(join(HERE, "slow/tensors.nrrd"), join(folder, "tensors.nrrd"));
  for (const { name, flags = [], runs = [""], baseline } of CASES) {
    const source = join(HERE, "slow", `${name}.diderot`);
    compile(source, "ours", ["--target=parallel", ...flags]);
    compile(source, "theirs", [...(baseline === SEQUENTIAL ? [] : ["--target=parallel"]), ...flags, baseline]);
    for (const options of runs) {
      const args = [...options.split(" ").filter(Boolean), "-o", "out.nrrd"];
      const times = await race(3, { ours: () => start("./ours", args), theirs: () => start("./theirs", args) });
      row(`\`${[name, ...flags, options].join(" ").trim()}\``, `\`${baseline}\``, times);
    }
  }
}

/** `large-state`, with matrices of another size. */
function withSize(size) {
  const vector = (name) => `[${Array.from({ length: size }, (_, k) => `${name}(x*${k}.0)`).join(", ")}]`;
  return readFileSync(join(HERE, "slow/large-state.diderot"), "utf8")
    .replace("[24,24]", `[${size},${size}]`)
    .replace(/\[(sin|cos)\(.*\)\]/g, (_, name) => vector(name));
}

async function compileTimes() {
  writeFileSync(join(folder, "headers.cpp"), "#include <iostream>\n#include <vector>\n#include <string>\n");
  compile(join(HERE, "slow/short-steps.diderot"), "warm", ["--target=parallel"]);
  let edits = 0;
  for (const size of [24, 48]) {
    const ours = () => {
      writeFileSync(join(folder, "large.diderot"), withSize(size).replace("0.001", `0.001${++edits}`));
      compile("large.diderot", "large", ["--target=parallel"]);
    };
    const times = await race(3, { ours, theirs: () => start("g++", ["-O3", "-c", "headers.cpp"]) });
    row(`compiling \`large-state\`, ${size}×${size}`, "compiling three headers", times);
  }
}

try {
  const asked = process.argv.length > 2 ? process.argv.slice(2) : ["run", "compile"];
  console.log(`| Case | Over | ${availableParallelism()} cores |\n| --- | --- | --- |`);
  if (asked.includes("run")) await runTimes();
  if (asked.includes("compile")) await compileTimes();
} finally {
  rmSync(folder, { recursive: true });
}
