// The commands that work on a workspace, with the stand-in compiler.

import * as fs from "node:fs";
import test from "ava";
import { codeEdit, quickProject, snapshot } from "../support/builds.js";
import { DBUILD, project, temporaryFolder } from "../support/dbuild.js";
import { image, program } from "../support/stand-in.js";

const PIPELINE = {
  "dbuild.toml": `[program.maker]
source = "maker.diderot"
[run.volume]
program = "maker"
args = ["-o", "gen/volume.nrrd"]
outputs = ["gen/volume.nrrd"]
[program.viewer]
source = "viewer.diderot"
`,
  "maker.diderot": program({ factor: 3, image: "data/head.nhdr" }),
  "data/head.nhdr": "NRRD0004\ntype: float\ndimension: 2\nsizes: 1 1\nencoding: ascii\ndata file: ../raw/samples.txt\n",
  "raw/samples.txt": "1",
  "viewer.diderot": program({ factor: 5, image: "gen/volume.nrrd" }),
};

async function builtPipeline(t) {
  const workspace = quickProject(t, PIPELINE);
  const { ok, stderr } = await workspace.build();
  t.true(ok, stderr);
  return workspace;
}

test.serial("a run reruns for the data file of a detached header, and what it printed is replayed", async (t) => {
  const workspace = await builtPipeline(t);
  const before = workspace.read("gen/volume.nrrd");
  t.is((await workspace.dbuild(["build"])).stdout, "ran with -o gen/volume.nrrd\nup to date\n");
  workspace.write({ "raw/samples.txt": "2" });
  t.deepEqual((await workspace.build()).ran, ["run volume parallel"]);
  t.not(workspace.read("gen/volume.nrrd"), before);
});

test.serial("the same sources in a folder with an odd name hit every action", async (t) => {
  const workspace = await builtPipeline(t);
  const odd = `a b#$&:'"é`;
  const other = project(
    t,
    Object.fromEntries(Object.entries(PIPELINE).map(([path, text]) => [`${odd}/${path}`, text])),
    workspace.env,
  );
  const result = await other.build([], { cwd: odd });
  t.deepEqual([result.ran, result.named("restored").includes("run volume parallel")], [[], true]);
  t.is(other.read(`${odd}/build/parallel/viewer`), workspace.read("build/parallel/viewer"));
});

test.serial("an output that is deleted or altered is restored, and the cache's copy is unharmed", async (t) => {
  const workspace = await builtPipeline(t);
  const right = snapshot(workspace, "build", "gen");
  for (const _ of [1, 2]) {
    fs.appendFileSync(workspace.path("build/parallel/viewer"), "altered");
    workspace.remove("gen/volume.nrrd");
    const result = await workspace.build();
    t.deepEqual([result.ran, result.named("restored")], [[], ["link viewer parallel", "run volume parallel"]]);
    t.deepEqual(snapshot(workspace, "build", "gen"), right);
  }
});

test.serial("a mistake gives its place and a caret, status 1, and leaves the last good product", async (t) => {
  const workspace = quickProject(t, { "sub/a.diderot": program(), "b.diderot": program({ factor: 3 }) });
  await workspace.build();
  const good = workspace.read("build/parallel/a");
  workspace
    .edit("sub/a.diderot", "value = scaled", "value = /* ∇ */\ttrue")
    .write({ "b.diderot": program({ factor: 4 }) });
  const result = await workspace.build(["--keep-going"]);
  t.is(result.status, 1);
  t.regex(result.stderr, /^sub\/a.diderot:9:21: error: .*\n {4}value = \/\* ∇ \*\/\ttrue;\n {19}\t\^~~~\n$/m);
  t.deepEqual(
    [result.named("failed"), result.named("skipped"), result.ran],
    [["parse a"], ["link a parallel"], codeEdit("b")],
  );
  t.is(workspace.read("build/parallel/a"), good);
});

test.serial("warnings are replayed on every hit, with today's line numbers", async (t) => {
  const source = program().replace("stabilize;", "real idle = 1.0; stabilize;");
  const workspace = quickProject(t, { "a.diderot": source });
  const warnedLine = async () => /^a.diderot:(\d+):\d+: warning: .*idle/.exec((await workspace.build()).stderr)?.[1];
  t.deepEqual([await warnedLine(), await warnedLine()], ["10", "10"]);
  workspace.edit("a.diderot", "strand", "\n\nstrand");
  t.is(await warnedLine(), "12");
  workspace.write({ "a.diderot": source });
  t.is(await warnedLine(), "10");
});

test.serial("a build with nothing to do does not even open the cache, yet notices every kind of change", async (t) => {
  const workspace = quickProject(t, { "a.diderot": program() }, { DBUILD_CACHE_DIR: "cache" });
  await workspace.build();
  await workspace.build();
  const index = workspace.path("cache/index.sqlite");
  fs.renameSync(index, `${index}.away`);
  t.true((await workspace.build()).ok);
  t.false(fs.existsSync(index));
  fs.renameSync(`${index}.away`, index);
  workspace.write({ "new/b.diderot": program({ factor: 3 }) });
  t.true((await workspace.build()).ran.includes("link b parallel"));
  fs.appendFileSync(workspace.tools.compiler, "# another version\n");
  t.true((await workspace.build()).ran.includes("object a parallel strand.cpp"));
  t.true(
    (await workspace.build([], { env: { DBUILD_CXXFLAGS: "-DOTHER" } })).ran.includes("object a parallel strand.cpp"),
  );
});

test.serial("a missing compiler, library or toolkit gives the command that installs it", async (t) => {
  const workspace = project(t, { "a.diderot": program(), "no-teem": '#!/bin/sh\nexec g++ -nostdinc "$@"\n' });
  const complaint = async (env, args = []) => {
    const { status, stderr } = await workspace.build(args, { env });
    t.deepEqual([status, workspace.list("build"), stderr.split("\n").length], [1, [], 2]);
    return stderr;
  };
  t.regex(await complaint({ PATH: "/nowhere" }), /no C\+\+ compiler was found.*apt-get install g\+\+/);
  t.regex(await complaint({ CXX: "./no-teem" }), /Teem library was not found.*apt-get install libteem-dev/);
  t.regex(
    await complaint({ NVCC: "/nowhere/nvcc" }, ["--target=cuda"]),
    /was not found.*apt-get install nvidia-cuda-toolkit/,
  );
});

test.serial("a wrong command line, name or manifest has status 2", async (t) => {
  const workspace = quickProject(t, { "a.diderot": program() });
  for (const args of [
    ["biuld"],
    ["build", "--what"],
    ["build", "-j", "0"],
    ["build", "b"],
    ["build", "--target=gpu"],
    ["run"],
  ]) {
    const { status, stderr } = await workspace.dbuild(args);
    t.deepEqual([status, /error: /.test(stderr)], [2, true], args.join(" "));
  }
  t.like(await workspace.write({ "dbuild.toml": "[program" }).build(), { status: 2, ok: false });
});

test.serial("steps that need each other are named", async (t) => {
  const workspace = quickProject(t, { ...PIPELINE, "maker.diderot": program({ image: "gen/volume.nrrd" }) });
  const { status, stderr } = await workspace.build(["maker"]);
  t.deepEqual(
    [status, stderr],
    [1, "dbuild: error: these steps need each other in a cycle: program.maker -> run.volume -> program.maker\n"],
  );
});

test.serial(
  "a dry run and the graph show every action of a workspace that was never built, and write nothing",
  async (t) => {
    const workspace = quickProject(t, PIPELINE);
    const dry = await workspace.build(["--dry-run"]);
    const predicted = dry.named("skipped");
    const { nodes, edges } = JSON.parse((await workspace.dbuild(["graph", "--format", "json"])).stdout);
    const arrows = edges.map(({ from, to }) => `${from} > ${to}`);
    for (const arrow of [
      "raw/samples.txt > run volume (parallel)",
      "run volume (parallel) > gen/volume.nrrd",
      "gen/volume.nrrd > parse viewer",
    ]) {
      t.true(arrows.includes(arrow), arrow);
    }
    t.true(edges.every(({ from, to }) => [from, to].every((id) => nodes.some((node) => node.id === id))));
    t.regex((await workspace.dbuild(["graph"])).stdout, /^digraph.*"viewer.diderot" -> "parse viewer";.*}\n$/s);
    t.is((await workspace.dbuild(["graph", "--format=mermaid"])).stdout.match(/n\d+ --> n\d+/g).length, edges.length);
    t.deepEqual(workspace.list(), Object.keys(PIPELINE).sort());
    const real = await workspace.build();
    t.deepEqual(predicted, [...real.ran, ...real.named("restored")].sort());
  },
);

test.serial("explain names the input, option or flag that made each action run, before and after", async (t) => {
  const workspace = await builtPipeline(t);
  const explain = async (...names) => (await workspace.dbuild(["explain", ...names])).stdout;
  workspace.edit("viewer.diderot", "5.0", "6.0");
  t.regex(await explain(), /A build now:\n {2}parse viewer would run: input viewer.diderot changed\n/);
  await workspace.build();
  t.regex(
    await explain("viewer"),
    /object viewer \(parallel\) strand.cpp ran: input strand.cpp changed\n.*Everything is up to date/s,
  );
  t.notRegex(await explain("maker"), /viewer/);
  fs.appendFileSync(workspace.path("dbuild.toml"), "double = true\nmacros = { X = 1 }\n");
  await workspace.build();
  t.regex(
    await explain(),
    /parse viewer ran: option double changed from false to true\n.*the command changed: added -DX=1/s,
  );
  workspace.env.DBUILD_CXXFLAGS = "-DY";
  t.notRegex(await explain(), /changed from \w{64}/);
  await workspace.build();
  t.regex(await explain(), /runtime \S+\.cpp ran: the command changed: added -DY/);
});

test.serial("--verbose shows the commands, and --trace writes the critical path", async (t) => {
  const workspace = quickProject(t, PIPELINE);
  const { stdout } = await workspace.dbuild(["build", "--verbose", "--trace", "trace.json"]);
  t.regex(stdout, /^object viewer \(parallel\) strand.cpp: \S+c\+\+ .*-march=native .*-c strand.cpp -o object.o$/m);
  const slices = JSON.parse(workspace.read("trace.json")).traceEvents.filter(({ ph }) => ph === "X");
  const critical = slices.filter(({ cat }) => cat === "critical path");
  t.true(critical.some(({ name }) => name === "run volume (parallel)"));
  t.is(critical.at(-1).name, "link viewer (parallel)");
  t.true(critical.every(({ ts }, at) => at === 0 || ts >= critical[at - 1].ts + critical[at - 1].dur));
});

test.serial("clean removes what builds made, and no file of the user's, inside the workspace or out", async (t) => {
  const workspace = await builtPipeline(t);
  const outside = temporaryFolder(t);
  fs.writeFileSync(`${outside}/viewer`, "not dbuild's");
  fs.symlinkSync(outside, workspace.path("build/sequential"));
  workspace.write({ "build/notes.txt": "", "mine.nrrd": image() });
  fs.appendFileSync(workspace.path("dbuild.toml"), '[run.never]\nprogram = "maker"\noutputs = ["mine.nrrd"]\n');
  t.is((await workspace.dbuild(["clean"])).stdout, "removed 3 files\n");
  t.deepEqual(fs.readdirSync(workspace.path("build")).sort(), ["notes.txt", "sequential"]);
  t.deepEqual(
    [workspace.exists("gen"), workspace.exists("mine.nrrd"), fs.readdirSync(outside)],
    [false, true, ["viewer"]],
  );
  t.deepEqual((await workspace.build(["viewer"])).ran, []);
});

test.serial("run builds what the program reads, and gives it the arguments and standard output", async (t) => {
  const workspace = quickProject(t, PIPELINE);
  const { status, stdout } = await workspace.dbuild(["run", "viewer", "--", "-gain", "-2", "-o", "out.nrrd"], {
    cwd: "data",
  });
  t.deepEqual([status, stdout], [0, "ran with -gain -2 -o out.nrrd\n"]);
  t.true(workspace.exists("out.nrrd") && workspace.exists("gen/volume.nrrd"));
});

test.serial(
  "verify passes a sound workspace, and finds a damaged blob and an output that a clean build would not give",
  async (t) => {
    const workspace = await builtPipeline(t);
    t.regex(
      (await workspace.dbuild(["verify"])).stdout,
      /, 0 damaged\n3 outputs compared with a clean build, 0 differ\n$/,
    );
    const blobs = `${workspace.tools.cache}/blobs`;
    const blob = `${blobs}/${fs.readdirSync(blobs, { recursive: true }).find((name) => name.length > 64)}`;
    fs.chmodSync(blob, 0o644);
    fs.appendFileSync(blob, "x");
    const damaged = await workspace.dbuild(["verify"]);
    t.deepEqual([damaged.status, /, 1 damaged\n/.test(damaged.stdout)], [1, true]);
    fs.appendFileSync(workspace.tools.compiler, 'echo "# $$" >> "$output"\n');
    const unsteady = await workspace.dbuild(["verify", "maker"]);
    t.deepEqual([unsteady.status, unsteady.stdout.includes("build/parallel/maker differs")], [1, true]);
  },
);

test.serial("the cache reports its size, keeps to its limit, and can be cleared", async (t) => {
  const workspace = await builtPipeline(t);
  const stats = async () => JSON.parse((await workspace.dbuild(["cache", "stats", "--json"])).stdout);
  const full = await stats();
  const limit = full.bytes >> 1;
  workspace.edit("viewer.diderot", "5.0", "6.0");
  t.true((await workspace.build([], { env: { DBUILD_CACHE_SIZE: String(limit) } })).ok);
  const trimmed = await stats();
  t.true(trimmed.bytes > 0 && trimmed.bytes <= limit);
  await workspace.dbuild(["cache", "clear"]);
  t.like(await stats(), { entries: 0, blobs: 0, bytes: 0 });
  t.true((await workspace.build()).ran.includes("link viewer parallel"));
});

test.serial("a dry run reads a proxy from the cache if only that is missing", async (t) => {
  const workspace = await builtPipeline(t);
  workspace.remove("gen");
  const { ok, actions } = await workspace.build(["--dry-run"]);
  t.deepEqual([ok, actions.flatMap(({ would, stage }) => (would ? `${would} ${stage}` : []))], [true, ["restore run"]]);
});

test.serial("a dry run finds a command's result though its tool would have to be restored", async (t) => {
  const workspace = quickProject(t, {
    "dbuild.toml": `program.a = {}
      command.c = { args = ["{build}/parallel/a", "-o", "gen/c.nrrd"], outputs = ["gen/c.nrrd"] }`,
    "a.diderot": program(),
  });
  await workspace.build();
  await workspace.dbuild(["clean"]);
  const { ok, actions } = await workspace.build(["--dry-run"]);
  const planned = actions.flatMap(({ would, stage }) => (would ? `${would} ${stage}` : []));
  t.deepEqual([ok, planned], [true, ["restore link", "restore command"]]);
});

test.serial("a step that reads another's output through a link waits for it, and sees each new version", async (t) => {
  const shot = '[run.shot]\nprogram = "viewer"\nargs = ["-o", "gen/shot.nrrd"]\noutputs = ["gen/shot.nrrd"]\n';
  const files = { "dbuild.toml": PIPELINE["dbuild.toml"] + shot, "viewer.diderot": program({ image: "link.nrrd" }) };
  const workspace = quickProject(t, { ...PIPELINE, ...files });
  fs.symlinkSync("gen/volume.nrrd", workspace.path("link.nrrd"));
  t.like(await workspace.build(["shot"]), { ok: true });
  for (const samples of ["2", "3"]) {
    workspace.write({ "raw/samples.txt": samples });
    t.deepEqual((await workspace.build(["shot"])).ran, ["run shot parallel", "run volume parallel"]);
    t.deepEqual((await workspace.build(["shot"])).ran, []);
  }
});

test.serial("a second workspace on one cache is up to date after its first build, runtime included", async (t) => {
  const files = { "a.diderot": program({ factor: 2 }) };
  const first = quickProject(t, files);
  await first.build();
  const second = quickProject(t, files, first.env);
  await second.build();
  t.deepEqual(JSON.parse((await second.dbuild(["explain", "--json"])).stdout).next, []);
});

test.serial("a folder with nothing to build, or one that has been removed, is said to be so", async (t) => {
  const workspace = quickProject(t, { "gone/file": "" });
  for (const attempt of ["first", "repeated"]) {
    t.regex((await workspace.build()).stderr, /^dbuild: warning: there is no program or step in /, attempt);
  }
  const script = 'cd gone; rm -r ../gone; exec "$@" build';
  const { status, stderr } = await workspace.exec(["sh", "-c", script, "sh", process.execPath, DBUILD]);
  t.deepEqual([status, stderr], [1, "dbuild: error: the current folder has been removed; change to one that exists\n"]);
});
