// This checkout's run times and build times over those of another built checkout, such as the last release.
//
//     node bench/against.js OTHER [parallel] [cuda] [opencl] [builds] [start]        (default: parallel, builds and start)

import { execFile, execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { median, race } from "./timing.js";

const HERE = import.meta.dirname;
const EXPECTED = JSON.parse(readFileSync(join(HERE, "expected.json"), "utf8"));
const [other, ...asked] = process.argv.slice(2);
const CHECKOUTS = { ours: resolve(HERE, ".."), theirs: resolve(other) };
const folder = mkdtempSync(join(tmpdir(), "dbuild-bench-"));

function runDbuild(side, [script, ...args], cwd, cache = `cache-${side}`) {
  const env = { ...process.env, DBUILD_CACHE_DIR: join(folder, cache) };
  return promisify(execFile)(process.execPath, [join(CHECKOUTS[side], "dist", script), ...args], { cwd, env });
}

function compile(side, source, product, flags) {
  return runDbuild(side, ["diderotc.cjs", "--exec", ...flags, "-o", product, source], folder);
}

const forBoth = (work) => ({ ours: () => work("ours"), theirs: () => work("theirs") });
const cell = ({ ours, theirs }) => `${(ours / theirs).toFixed(2)} (${ours.toFixed(0)} ms / ${theirs.toFixed(0)} ms)`;

async function runTimes(target) {
  const size = target === "parallel" ? "cpu" : "gpu";
  const names = Object.keys(EXPECTED).filter((name) => size in EXPECTED[name]);
  const build = (side, name) => compile(side, join(HERE, `${name}.diderot`), `${name}-${side}`, [`--target=${target}`]);
  await Promise.all(Object.keys(CHECKOUTS).flatMap((side) => names.map((name) => build(side, name))));
  console.log(`\n| \`${target}\` | Run | Process |\n| --- | --- | --- |`);
  for (const name of names) {
    const runs = { ours: [], theirs: [] };
    const args = [...EXPECTED[name][size].args.split(" "), "-t", "-o", "out.nrrd"];
    const start = (side) => {
      const printed = execFileSync(`./${name}-${side}`, args, { cwd: folder, encoding: "utf8" });
      runs[side].push(1000 * Number(/usr=(\S+)/.exec(printed)[1]));
    };
    const whole = await race(11, forBoth(start));
    console.log(`| \`${name}\` | ${cell({ ours: median(runs.ours), theirs: median(runs.theirs) })} | ${cell(whole)} |`);
  }
}

async function buildTimes() {
  const source = readFileSync(join(HERE, "shaded-vr.diderot"), "utf8");
  for (const side of Object.keys(CHECKOUTS)) {
    mkdirSync(join(folder, side));
    copyFileSync(join(folder, "solid.nrrd"), join(folder, side, "solid.nrrd"));
    writeFileSync(join(folder, side, "dbuild.toml"), '[program.vr]\ntargets = ["parallel"]\n');
  }
  const commands = {
    diderotc: ["diderotc.cjs", "--exec", "--target=parallel", "vr.diderot"],
    "dbuild build": ["dbuild.cjs", "build"],
  };
  let edits = 0;
  console.log("\n| Build of `shaded-vr` | Time |\n| --- | --- |");
  for (const [name, command] of Object.entries(commands)) {
    const build = (side, cache) => runDbuild(side, command, join(folder, side), cache);
    const edit = (side, cache) => {
      writeFileSync(join(folder, side, "vr.diderot"), source.replace("0.15 + 0.8", `0.15${++edits}1 + 0.8`));
      return build(side, cache);
    };
    const first = (side) => edit(side, `empty-${edits}`);
    console.log(`| \`${name}\` on an empty cache | ${cell(await race(5, forBoth(first)))} |`);
    console.log(`| after an edit | ${cell(await race(31, forBoth(edit)))} |`);
    console.log(`| with no change | ${cell(await race(101, forBoth(build)))} |`);
  }
}

/** A whole process that reads a small NRRD file and does next to nothing with it. */
async function startTime() {
  const source = `#version 2.0
    input image(2)[3] palette = load_image("palette.nrrd");
    strand S(int i) { output vec3 x = (tent ⊛ clamp(palette))([0.5, 0.5]); update { stabilize; } }
    create_array { S(i) | i in 0..0 }`;
  writeFileSync(join(folder, "start.diderot"), source);
  await Promise.all(Object.keys(CHECKOUTS).map((side) => compile(side, "start.diderot", `start-${side}`, [])));
  const start = (side) => execFileSync(`./start-${side}`, { cwd: folder });
  const { ours, theirs } = await race(501, forBoth(start));
  console.log(`\nA program's start: ${(ours / theirs).toFixed(2)} (${ours.toFixed(2)} ms / ${theirs.toFixed(2)} ms)`);
}

try {
  execFileSync("python3", [join(HERE, "make-data.py"), folder]);
  for (const part of asked.length > 0 ? asked : ["parallel", "builds", "start"]) {
    await ({ builds: buildTimes, start: startTime }[part] ?? runTimes)(part);
  }
} finally {
  rmSync(folder, { recursive: true });
}
