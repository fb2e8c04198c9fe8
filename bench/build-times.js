// How quickly dbuild answers, as ratios to baselines that are measured in turn with it in the same run.
//
//     node bench/build-times.js [edits] [idle] [watch] [scale]        (default: all but scale, which takes minutes)
//
// `edits` uses the real compilers. The others use the tests' stand-in for the C++ compiler, so that a thousand
// programs are built in a minute; what they time runs no compiler. Ninja and Bazel are compared if they are installed.

import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { bazelIn } from "../test/support/bazel.js";
import { quickProject } from "../test/support/builds.js";
import { DBUILD, digest, project, temporaryFolder } from "../test/support/dbuild.js";
import { image, program } from "../test/support/stand-in.js";
import { findTool } from "../test/support/tools.js";
import { median, race, timed } from "./timing.js";

const cleanups = [];
/** Stands in for a test, for the helpers that clean up after one. */
const owner = { teardown: (cleanup) => cleanups.unshift(cleanup) };

function run(workspace, argv, env = {}) {
  const done = spawnSync(argv[0], argv.slice(1), {
    cwd: workspace.root,
    env: { ...workspace.env, ...env },
    encoding: "utf8",
    maxBuffer: 2 ** 30,
  });
  if (done.status !== 0) throw new Error(`${argv.join(" ")} failed:\n${done.stderr}`);
  return done;
}

const build = (workspace, args = [], env = {}) => run(workspace, [process.execPath, DBUILD, "build", ...args], env);

function row(what, figure, note = "") {
  console.log(`| ${what} | ${figure} | ${note} |`);
}

function ratio(what, ms, baseline, note) {
  row(what, `${(ms / baseline).toFixed(2)} (${ms.toFixed(0)} ms / ${baseline.toFixed(0)} ms)`, note);
}

function peakMegabytes(workspace) {
  workspace.write({ ".peak.cjs": 'process.on("exit", () => console.error(process.resourceUsage().maxRSS));' });
  const measure = () => run(workspace, [process.execPath, "--require=./.peak.cjs", DBUILD, "build"]).stderr;
  measure();
  return Number(measure().trim().split("\n").at(-1)) / 1024;
}

function expectRan(line, stage) {
  if (!digest(line).ran.some((action) => action.startsWith(stage))) throw new Error(`no ${stage} ran: ${line}`);
}

async function edits() {
  const source = readFileSync(new URL("shaded-vr.diderot", import.meta.url), "utf8");
  const files = {
    "shaded-vr.diderot": source,
    "solid.nrrd": image({ sizes: [4, 4, 4] }),
    "baseline.cpp": "#include <iostream>\n#include <vector>\n#include <string>\nint main() {}\n",
    "baseline.cu": "__global__ void kernel() {}\n",
  };
  const workspace = project(owner, files, { DBUILD_CACHE_DIR: temporaryFolder(owner), DBUILD_CXXFLAGS: "" });
  let count = 0;
  const edit = () => workspace.write({ "shaded-vr.diderot": source.replace("0.15 + 0.8", `0.15${++count}1 + 0.8`) });
  const gxx = () => run(workspace, ["g++", "-O3", "-c", "baseline.cpp", "-o", "/dev/null"]);
  const rebuild = (target) => () => expectRan(build(edit(), ["--json", "--target", target]).stdout, "link");

  const cold = await race(7, { gxx, first: () => build(workspace, [], { DBUILD_CACHE_DIR: temporaryFolder(owner) }) });
  ratio("first `parallel` build ever, over `g++ -O3 -c` of three standard headers", cold.first, cold.gxx, "at most 12");
  build(workspace);
  const cpu = await race(11, { gxx, edit: rebuild("parallel") });
  ratio("code edit to `parallel` binary, over the same", cpu.edit, cpu.gxx, "at most 1.2");

  const watch = workspace.start(["watch", "--json"]);
  await watch.line();
  const warm = await race(11, { gxx, edit: async () => edit() && expectRan(await watch.line(), "link") });
  ratio("the same in watch mode", warm.edit, warm.gxx, "push for 0.6");
  await watch.stop();

  if (!findTool("nvcc")) return row("code edit to `cuda` binary", "not measured", "no nvcc");
  build(workspace, ["--target", "cuda"]);
  const gpu = await race(7, {
    nvcc: () => run(workspace, ["nvcc", "-c", "baseline.cu", "-o", "/dev/null"]),
    edit: rebuild("cuda"),
  });
  ratio("code edit to `cuda` binary, over `nvcc -c` of an empty kernel", gpu.edit, gpu.nvcc, "at most 0.8");
}

const built = new Map();
const nameOf = (at) => `p${at}`;

/** A workspace of `count` programs in one folder, after its first build. All sources differ; ten share their code. */
async function many(count) {
  if (!built.has(count)) {
    const source = (at) => program({ factor: 2 + Math.floor(at / 10), comment: nameOf(at) });
    const sources = Array.from({ length: count }, (_, at) => [`${nameOf(at)}.diderot`, source(at)]);
    const workspace = quickProject(owner, Object.fromEntries(sources));
    built.set(count, Object.assign(workspace, { coldMs: await timed(() => build(workspace)) }));
  }
  return built.get(count);
}

/** The same graph for other tools: for each program a parse, a codegen, three objects, and a link with the runtime. */
function steps(count) {
  const step = (output, ...inputs) => ({ output, inputs });
  const ofProgram = (name) => {
    const objects = ["strand", "global", "table"].map((part) => step(`${name}.${part}.o`, `${name}.cpp`));
    const link = step(`${name}.exe`, ...objects.map(({ output }) => output), "runtime.a");
    return [step(`${name}.ir`, `${name}.diderot`), step(`${name}.cpp`, `${name}.ir`), ...objects, link];
  };
  return [step("runtime.a", "p0.diderot"), ...Array.from({ length: count }, (_, at) => ofProgram(nameOf(at))).flat()];
}

async function rivals(count) {
  const graph = steps(count);
  const sources = Object.fromEntries(Array.from({ length: count }, (_, at) => [`${nameOf(at)}.diderot`, program()]));
  const contenders = {};
  if (findTool("ninja")) {
    const edges = graph.map(({ output, inputs }) => `build ${output}: join ${inputs.join(" ")}\n`);
    const workspace = project(owner, {
      ...sources,
      "build.ninja": `rule join\n  command = cat $in > $out\n${edges.join("")}`,
    });
    contenders.Ninja = () => run(workspace, ["ninja"]);
  }
  if (findTool("bazel")) {
    const rules = graph.map(
      ({ output, inputs }) =>
        `genrule(name = "_${output}", srcs = ${JSON.stringify(inputs)}, outs = ["${output}"], cmd = "cat $(SRCS) > $@")\n`,
    );
    const bazel = bazelIn(
      owner,
      project(owner, { ...sources, "MODULE.bazel": "", "BUILD.bazel": rules.join("") }).root,
    );
    contenders["Bazel, with a warm server"] = () => bazel("--spawn_strategy=local", "//:all");
  }
  await race(3, contenders);
  return contenders;
}

async function idle() {
  for (const [count, target] of [
    [1, "at most 2"],
    [1000, "at most 5; push for 2.5"],
  ]) {
    const workspace = await many(count);
    const node = () => run(workspace, [process.execPath, "-e", "0"]);
    const { baseline, dbuild, ...others } = await race(21, {
      baseline: node,
      dbuild: () => build(workspace),
      ...(await rivals(count)),
    });
    ratio(`no-op build of ${count}, over \`node -e 0\``, dbuild, baseline, target);
    for (const [name, ms] of Object.entries(others)) ratio(`the same graph in ${name}`, ms, baseline);
    row("dbuild's peak memory", `${peakMegabytes(workspace).toFixed(0)} MB`, "at most 200 MB");
  }
}

let comments = 0;
const editComment = (workspace) => workspace.write({ "p0.diderot": program({ factor: 2, comment: ++comments }) });

async function watch() {
  for (const count of [1, 1000]) {
    const workspace = await many(count);
    const watching = workspace.start(["watch", "--json"]);
    await watching.line();
    const resident = () =>
      Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${watching.child.pid}/status`, "utf8"))[1]) / 1024;
    const [times, memory] = [[], []];
    for (let edit = 0; edit < 1000; edit++) {
      await sleep(edit < 100 ? 100 : 0);
      times.push(await timed(async () => editComment(workspace) && expectRan(await watching.line(), "parse")));
      memory.push(resident());
    }
    const spaced = times.slice(0, 100).sort((a, b) => a - b);
    row(
      `watch: comment edit among ${count}, save to answer`,
      `${spaced[50].toFixed(0)} ms; 95th percentile ${spaced[95].toFixed(0)} ms`,
      "within 100 ms",
    );
    const quarters = [0, 250, 500, 750].map((start) => median(memory.slice(start, start + 250)).toFixed(0));
    row("its memory in each quarter of 1,000 edits", `${quarters.join(", ")} MB`, "flat");
    await watching.stop();
  }
}

async function scale() {
  const [small, large] = [await many(1000), await many(10_000)];
  const growth = "at most 10";
  ratio("10,000 programs over 1,000: first build", large.coldMs, small.coldMs, "about 10");
  const idle = await race(11, { small: () => build(small), large: () => build(large) });
  ratio("no-op build", idle.large, idle.small, growth);
  const edited = await race(5, { small: () => build(editComment(small)), large: () => build(editComment(large)) });
  ratio("build after a comment edit", edited.large, edited.small, growth);
  const [less, more] = [small, large].map(peakMegabytes);
  row(
    "peak memory of a no-op build",
    `${(more / less).toFixed(2)} (${more.toFixed(0)} MB / ${less.toFixed(0)} MB)`,
    growth,
  );
}

const SECTIONS = { edits, idle, watch, scale };
const chosen = process.argv.length > 2 ? process.argv.slice(2) : ["edits", "idle", "watch"];
if (!chosen.every((name) => name in SECTIONS)) throw new Error(`the sections are ${Object.keys(SECTIONS).join(", ")}`);
console.log("| What | Measured | Target |\n| --- | --- | --- |");
try {
  for (const name of chosen) await SECTIONS[name]();
} finally {
  for (const cleanup of cleanups) await cleanup();
}
