// No command destroys a file that dbuild did not write, and the record of what it wrote stays with the workspace.

import * as fs from "node:fs";
import test from "ava";
import { quickProject } from "../support/builds.js";
import { DBUILD, Project, temporaryFolder } from "../support/dbuild.js";
import { keptIn, shellStep } from "../support/kept.js";
import { program } from "../support/stand-in.js";

const MASK = shellStep("mask", "cat in > gen/mask", { inputs: ["in"], outputs: ["gen/mask"] });
const TILES = shellStep("tiles", "mkdir tiles/deep; cat in > tiles/deep/a", { inputs: ["in"], outputs: ["tiles/"] });
const RUN = '[program.p]\n[run.r]\nprogram = "p"\nargs = ["-o", "v.nrrd"]\noutputs = ["v.nrrd"]\n';

test("a foreign file and each edit of an output are moved aside once, and outlive clean", async (t) => {
  const workspace = quickProject(t, { "dbuild.toml": MASK, in: "made", "gen/mask": "foreign" });
  await workspace.build(["--dry-run"]);
  t.deepEqual([workspace.read("gen/mask"), workspace.exists(".dbuild")], ["foreign", false]);
  const { stderr } = await workspace.dbuild(["build"]);
  const [, place] = /^gen\/mask: warning: .*dbuild did not write it, so it was moved to (\S+)$/m.exec(stderr);
  t.deepEqual([workspace.read(place), workspace.read("gen/mask")], ["foreign", "made"]);
  t.is((await workspace.dbuild(["build"])).stderr, "");

  for (const edit of ["edit 1", "edit 2"]) {
    t.regex((await workspace.write({ "gen/mask": edit }).build()).stderr, /was changed after dbuild wrote it/);
  }
  t.is((await workspace.write({ in: "made anew" }).build()).stderr, "");
  const { stdout } = await workspace.write({ "gen/mask": "edit 3" }).dbuild(["clean"]);
  t.is(stdout, "kept gen/mask, which was changed after dbuild wrote it\nremoved 0 files\n");
  t.is(workspace.read("gen/mask"), "edit 3");
  t.deepEqual(keptIn(workspace), ["gen/mask: edit 1", "gen/mask: edit 2", "gen/mask: foreign"]);
});

test("what was moved aside is no input and no program", async (t) => {
  const workspace = quickProject(t, {
    "dbuild.toml": `[workspace]\nprograms = ["**/*.diderot"]\n${[
      shellStep("a", "echo made > a.txt; echo > old/notes", { outputs: ["a.txt", "old/"] }),
      shellStep("all", "cat $(find . -name '*.txt') > all", { inputs: ["**/*.txt"], outputs: ["all"] }),
    ].join("")}`,
    "a.txt": "foreign",
    "old/p.diderot": "no program",
  });
  await workspace.build();
  t.like(await workspace.build(), { ok: true, ran: [] });
  t.deepEqual([workspace.read("all"), keptIn(workspace)], ["made\n", ["a.txt: foreign", "old/p.diderot: no program"]]);
});

test("a folder or a link in an output's place is moved, and a pipe is an error", async (t) => {
  const workspace = quickProject(t, { "dbuild.toml": MASK, in: "made", "gen/mask/inner": "mine", scan: "precious" });
  t.regex((await workspace.build()).stderr, /this folder is where an output goes/);
  for (const target of [workspace.path("scan"), workspace.path("in")]) {
    workspace.remove("gen/mask");
    fs.symlinkSync(target, workspace.path("gen/mask"));
    t.regex((await workspace.build()).stderr, /this link is where an output goes/);
  }
  t.deepEqual(keptIn(workspace), ["gen/mask/inner: mine", "gen/mask: made", "gen/mask: precious"]);
  t.deepEqual([workspace.read("scan"), workspace.read("gen/mask")], ["precious", "made"]);

  workspace.remove("gen/mask");
  await workspace.exec(["mkfifo", "gen/mask"]);
  t.regex((await workspace.build()).stderr, /^gen\/mask: error: .*a device, pipe or socket is there/);
});

test("the user's files in an output folder are moved aside by a build and spared by clean", async (t) => {
  const workspace = quickProject(t, { "dbuild.toml": TILES, in: "made" });
  await workspace.build();
  await workspace.write({ "tiles/notes/n": "note", "tiles/deep/a": "edit", "tiles/deep/.b": "hidden" }).build();
  t.deepEqual(keptIn(workspace), ["tiles/deep/.b: hidden", "tiles/deep/a: edit", "tiles/notes/n: note"]);
  t.deepEqual([workspace.list("tiles"), workspace.read("tiles/deep/a")], [["deep/a"], "made"]);
  await workspace.write({ "tiles/mine": "" }).dbuild(["clean"]);
  t.deepEqual(fs.readdirSync(workspace.path("tiles")), ["mine"]);
});

test("an edit that is made while the step runs is not lost", async (t) => {
  const gate = temporaryFolder(t);
  const script = `cat in > out; grep -q slow in && until [ -e ${gate}/open ]; do sleep 0.02; done; true`;
  const workspace = quickProject(t, { "dbuild.toml": shellStep("c", script, { inputs: ["in"], outputs: ["out"] }) });
  await workspace.write({ in: "quick" }).build();
  const build = workspace.write({ in: "slow" }).start(["build", "-v"]);
  await build.until(({ stdout, stderr }) => (stdout + stderr).includes("sleep 0.02"));
  workspace.write({ out: "edit" });
  fs.writeFileSync(`${gate}/open`, "");
  await build.done;
  t.deepEqual([workspace.read("out"), keptIn(workspace)], ["slow", ["out: edit"]]);
});

test("watch mode moves an edit aside", async (t) => {
  const workspace = quickProject(t, { "dbuild.toml": MASK, in: "made" });
  const watcher = workspace.start(["watch", "--json"]);
  await watcher.line();
  fs.appendFileSync(workspace.path("gen/mask"), ", corrected");
  await watcher.until(({ stderr }) => stderr.includes("was moved to"));
  t.deepEqual(keptIn(workspace), ["gen/mask: made, corrected"]);
});

test("a hand-edited product and a foreign file under build/ are not lost", async (t) => {
  const workspace = quickProject(t, { "p.diderot": program(), "q.diderot": program(), "build/parallel/p": "mine" });
  await workspace.build();
  await workspace.write({ "build/parallel/p": "patched" }).build();
  t.deepEqual(keptIn(workspace), ["build/parallel/p: mine", "build/parallel/p: patched"]);
  workspace.write({ "build/parallel/p": "patched", "build/parallel/q": "patched", "build/trace.json": "mine" });
  workspace.remove("q.diderot");
  await workspace.dbuild(["clean"]);
  t.deepEqual(workspace.list("build"), ["parallel/p", "parallel/q", "trace.json"]);
});

test("dbuild run moves an edited output aside, and replaces its own", async (t) => {
  const workspace = quickProject(t, { "dbuild.toml": RUN, "p.diderot": program(), "v.nrrd": "edit" });
  t.regex((await workspace.dbuild(["run", "r"])).stderr, /v\.nrrd: .* was moved to/);
  t.notRegex((await workspace.dbuild(["run", "r", "--", "-gain", "2"])).stderr, /moved/);
  const byHand = workspace.read("v.nrrd").trim();
  await workspace.build();
  t.notRegex((await workspace.dbuild(["run", "r"])).stderr, /moved/);
  t.deepEqual(keptIn(workspace), [`v.nrrd: ${byHand}`, "v.nrrd: edit"]);
});

test("reports and updated results replace only what dbuild wrote", async (t) => {
  const workspace = quickProject(t, {
    "dbuild.toml": '[program.p]\n[test.t]\nprogram = "p"\nargs = ["-o", "v"]\nexpected = { v = "want" }\n',
    "p.diderot": program(),
    want: "reference",
    report: "thesis",
    trace: "notes",
    "build/tests/parallel/t/v": "mine",
  });
  for (const factor of [3, 4]) {
    workspace.write({ "p.diderot": program({ factor }) });
    t.is((await workspace.dbuild(["test", "--update", "--junit", "report"])).status, 0);
    t.is((await workspace.dbuild(["build", "--trace", "trace"])).status, 0);
  }
  await workspace.dbuild(["test", "--junit", "report"], { env: { DBUILD_CACHE_DIR: temporaryFolder(t) } });
  t.deepEqual(keptIn(workspace), [
    "build/tests/parallel/t/v: mine",
    "report: thesis",
    "trace: notes",
    "want: reference",
  ]);

  await workspace.exec(["sh", "-c", '"$@" > log', "sh", process.execPath, DBUILD, "build", "--trace", "/dev/stdout"]);
  t.regex(workspace.read("log"), /traceEvents/);
  t.regex((await workspace.dbuild(["build", "--trace", "build"])).stderr, /build: it is a folder/);
});

test("init and cache export write over nothing", async (t) => {
  const workspace = quickProject(t, { "out/dbuild-export": "mine" });
  t.is((await workspace.dbuild(["cache", "export", "out"])).status, 2);
  t.is(workspace.read("out/dbuild-export"), "mine");
  fs.symlinkSync("gone", workspace.path("dbuild.toml"));
  t.regex((await workspace.dbuild(["init"])).stderr, /dbuild.toml exists already; nothing was written/);
});

test("an output that would replace a source, a manifest or a stored result is an error in the manifest", async (t) => {
  const workspace = quickProject(t, { "src/p.diderot": "", "main.c": "", want: "", "lab/dbuild.toml": "", real: "" });
  fs.symlinkSync("real", workspace.path("q.diderot"));
  const steps = `[workspace]\nmembers = ["lab"]\n[program.p]\nsource = "src/p.diderot"\n[program.q]
    [host.h]\nsources = ["*.c"]\n[test.t]\nprogram = "p"\nexpected = { v = "want" }\n`;
  const reasons = {
    "src/p.diderot": "is the source of program.p",
    src: 'holds "src/p.diderot", the source of program.p',
    real: "is the source of program.q",
    "main.c": "is a source of host.h",
    want: "is a stored result of test.t",
    lab: 'holds "lab/dbuild.toml", a manifest',
    ".dbuild/x": "belongs to dbuild",
  };
  for (const [output, reason] of Object.entries(reasons)) {
    workspace.write({ "dbuild.toml": steps + shellStep("c", "true", { outputs: [output] }) });
    const { status, stderr } = await workspace.dbuild(["build"]);
    t.is(status, 2);
    t.true(stderr.startsWith(`dbuild.toml:13:13: error: the output "${output}" ${reason}`), stderr);
  }
});

test("a step may generate a program's source", async (t) => {
  const generate = shellStep("c", "cat template > p.diderot", { inputs: ["template"], outputs: ["p.diderot"] });
  const workspace = quickProject(t, { "dbuild.toml": `[program.p]\n${generate}` });
  for (const factor of [2, 3]) t.true((await workspace.write({ template: program({ factor }) }).build()).ok);
});

const writing = (name) =>
  shellStep("make", `echo ${name} > gen/${name}`, { outputs: [`gen/${name}`] }) +
  shellStep("use", "cat gen/* > all", { inputs: ["gen/*"], outputs: ["all"] });

for (const [event, script] of Object.entries({
  "the loss of the cache and of build/": 'rm -rf "$DBUILD_CACHE_DIR" "$0/build"; ln -s "$0" new',
  "a move": 'mv "$0" new',
  "a copy with new times": 'cp -r "$0" new',
  "a copy with rounded times": 'mkdir new; tar -C "$0" --format=ustar -c . | tar -C new -x',
})) {
  test(`a former output stays one after ${event}`, async (t) => {
    const original = quickProject(t, { "dbuild.toml": writing("a") });
    await original.build();
    const parent = new Project(t, temporaryFolder(t), original.env);
    await parent.exec(["sh", "-c", script, original.root]);
    const workspace = new Project(t, parent.path("new"), original.env).write({ "dbuild.toml": writing("b") });
    t.regex((await workspace.build()).stderr, /^gen\/a: error: a step reads this former output/);
    await workspace.exec(["touch", "gen/a"]);
    t.like(await workspace.build(), { ok: true, stderr: "" });
    await workspace.dbuild(["clean"]);
    t.deepEqual(workspace.list(), ["dbuild.toml", "gen/a"]);
  });
}

test("a record that is removed or cut short is made again from the outputs that are in place", async (t) => {
  const workspace = quickProject(t, { "dbuild.toml": MASK + TILES, in: "0" });
  const harms = [
    () => workspace.remove(".dbuild"),
    () => fs.appendFileSync(workspace.path(".dbuild/written.jsonl"), '["gen/mask",{"dig'),
  ];
  for (const [at, harm] of harms.entries()) {
    for (const _ of [1, 2]) await workspace.build();
    harm();
    await workspace.build();
    t.like(await workspace.write({ in: `${at + 1}` }).build(), { ok: true, stderr: "" });
  }
});

test("builds that run at once take none of each other's files for the user's", async (t) => {
  const many = shellStep("many", "for n in $(seq 200); do cat in > many/$n; done", {
    inputs: ["in"],
    outputs: ["many/"],
  });
  const workspace = quickProject(t, { "dbuild.toml": MASK + TILES + many });
  for (const round of ["1", "2", "3"]) {
    workspace.write({ in: round });
    for (const result of await Promise.all([1, 2, 3].map(() => workspace.build())))
      t.like(result, { ok: true, stderr: "" });
    t.deepEqual([workspace.list("many").length, workspace.read("many/200")], [200, round]);
  }
  await workspace.dbuild(["clean"]);
  t.deepEqual(workspace.list(), ["dbuild.toml", "in"]);
});
