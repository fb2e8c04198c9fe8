import { once } from "node:events";
import * as fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import test from "ava";
import { collect } from "../../cache/gc.ts";
import { criticalPath } from "../../src/cli/timeline.ts";
import { all } from "../../src/engine/tasks/task.ts";
import { workerScript } from "../../src/installation.ts";
import { codeDigest } from "../../src/version.ts";
import { project } from "../support/dbuild.js";
import { shell, taskOf, testEngine } from "../support/engine.js";
import { program } from "../support/stand-in.js";

const copying = (rig, name = "copy") =>
  taskOf(shell(name, "cat in > out", { inputs: { in: { file: rig.workspace.path("in") } } }));

/** A task that runs the actions in turn, each on the output of the one before. */
const chain = (id, actions) => ({
  id,
  async run(context) {
    let previous = {};
    for (const action of actions)
      previous = { in: (await context.run({ ...action, inputs: { ...action.inputs, ...previous } })).outputs.out };
    return context.text(previous.in);
  },
});

test("an action whose output is unchanged stops the rebuild there", async (t) => {
  const rig = await testEngine(t, { in: "a 1" });
  const first = shell("first", "cut -c1 in > out", { inputs: { in: { file: rig.workspace.path("in") } } });
  const goal = chain("both", [first, shell("second", "cat in in > out")]);
  t.deepEqual((await rig.build([goal])).started, ["first", "second"]);
  rig.workspace.write({ in: "a 2" });
  t.deepEqual((await rig.build([goal])).outcomes, { first: "ran", second: "fresh" });
  t.deepEqual((await rig.build([goal])).actions, []);
});

/** Joins two parts, each of which reads the header of its name and would prefer one in the folder `first`. */
function joining(rig) {
  const mounts = { headers: rig.workspace.root };
  const part = (name) => {
    const action = shell(name, `cat headers/first/${name}.h > out 2>/dev/null || cat headers/${name}.h > out`);
    return { ...action, work: { ...action.work, mounts } };
  };
  const whole = shell("whole", "cat a b > out", { parts: { a: part("a"), b: part("b") } });
  return taskOf({ ...whole, work: { ...whole.work, mounts } });
}

test("an action's parts are looked at only when a file that one of them read or sought has changed", async (t) => {
  const rig = await testEngine(t, { "a.h": "1", "b.h": "2" });
  const build = async () => {
    const { values, outcomes } = await rig.build([joining(rig)], { thorough: true });
    return [values[0], outcomes];
  };
  t.deepEqual(await build(), ["12", { a: "ran", b: "ran", whole: "ran" }]);
  t.deepEqual(await build(), ["12", { whole: "fresh" }]);
  rig.workspace.write({ "b.h": "3" });
  t.deepEqual(await build(), ["13", { a: "fresh", b: "ran", whole: "ran" }]);
  rig.workspace.write({ "b.h": "2" });
  t.deepEqual(await build(), ["12", { whole: "restored" }]);
  rig.workspace.write({ "first/a.h": "4" });
  t.deepEqual(await build(), ["42", { a: "ran", b: "restored", whole: "ran" }]);
});

test("an action is not stored if a file changed under one of its parts", async (t) => {
  const rig = await testEngine(t, { "a.h": "1", "b.h": "2" });
  rig.after = async ({ label }) => {
    if (label.name !== "b") return;
    rig.workspace.write({ "b.h": "3" });
    // Long enough for the save to look old to the whole, which starts later.
    await sleep(50);
  };
  t.deepEqual((await rig.build([joining(rig)])).values, ["12"]);
  rig.after = undefined;
  t.deepEqual((await rig.build([joining(rig)])).values, ["13"]);
});

/** Prints `a.h`, in which a name stands for that file. */
function including(rig) {
  const action = shell("include", 'cat "headers/$(cat headers/a.h)" > out');
  return taskOf({ ...action, work: { ...action.work, mounts: { headers: rig.workspace.root } } });
}

test("going back to a header that included other files runs nothing", async (t) => {
  const rig = await testEngine(t, { one: "1", two: "2", three: "3" });
  const build = async (name) => {
    rig.workspace.write({ "a.h": name });
    const { values, started } = await rig.build([including(rig)]);
    return [values[0], started.length];
  };
  for (const runs of [1, 0]) {
    t.deepEqual(await build("one"), ["1", runs]);
    t.deepEqual(await build("two"), ["2", runs]);
    t.deepEqual(await build("three"), ["3", runs]);
  }
  rig.workspace.write({ one: "4" });
  t.deepEqual(await build("one"), ["4", 1]);
});

test.serial("an action that reads a header right after the build has written it is stored", async (t) => {
  const rig = await testEngine(t, { "a.h": "made" });
  const make = shell("make", "echo 1 > out", { deliver: { out: rig.workspace.path("made") } });
  const goal = { id: "both", run: (context) => context.run(make).then(() => context.need(including(rig))) };
  t.deepEqual((await rig.build([goal])).started, ["make", "include"]);
  t.deepEqual((await rig.build([goal])).started, []);
});

test("identical actions run once", async (t) => {
  const rig = await testEngine(t, { in: "same" });
  const result = await rig.build(["a", "b", "c"].map((name) => copying(rig, name)));
  t.is(result.started.length, 1);
  t.deepEqual(result.values, ["same", "same", "same"]);
});

test("an edit that keeps the size and the modification time is seen", async (t) => {
  const rig = await testEngine(t);
  for (const letter of ["a", "b", "c"]) {
    rig.workspace.write({ in: letter.repeat(100_000) });
    fs.utimesSync(rig.workspace.path("in"), 1e9, 1e9);
    t.is((await rig.build([copying(rig)])).values[0][0], letter);
  }
});

test("an input that is saved while its action runs is not what the action reads, and the next build reruns", async (t) => {
  const rig = await testEngine(t, { in: "old" });
  rig.during = () => rig.workspace.write({ in: "new" });
  t.deepEqual((await rig.build([copying(rig)])).values, ["old"]);
  rig.during = undefined;
  t.like(await rig.build([copying(rig)]), { values: ["new"], started: ["copy"] });
  rig.workspace.write({ in: "old" });
  t.deepEqual((await rig.build([copying(rig)])).values, ["old"]);
});

test("a file that is read in place, changed and reverted meanwhile, leaves no result under its key", async (t) => {
  const rig = await testEngine(t, { in: "right" });
  const file = rig.workspace.path("in");
  const goal = taskOf(shell("read", `cat '${file}' > out`, { inputs: { [file]: { file } } }));
  rig.during = () => rig.workspace.write({ in: "wrong" });
  rig.after = () => rig.workspace.write({ in: "right" });
  await rig.build([goal]);
  rig.during = rig.after = undefined;
  t.like(await rig.build([goal]), { values: ["right"], started: ["read"] });
});

test("an input that changes while its action waits for its turn leaves no result under the old key", async (t) => {
  const rig = await testEngine(t, { in: "right" }, { jobs: 1 });
  const blocker = taskOf(shell("blocker", "echo > out", { chainMs: 1000 }));
  rig.during = ({ label }) => rig.workspace.write({ in: label.name === "blocker" ? "wrong" : "right" });
  await rig.build([blocker, copying(rig)]);
  rig.during = undefined;
  t.deepEqual((await rig.build([copying(rig)])).values, ["right"]);
});

test("a link that is pointed at another file is followed", async (t) => {
  const rig = await testEngine(t, { one: "1", two: "2" });
  for (const [name, text] of [
    ["one", "1"],
    ["two", "2"],
  ]) {
    fs.rmSync(rig.workspace.path("in"), { force: true });
    fs.symlinkSync(name, rig.workspace.path("in"));
    t.deepEqual((await rig.build([copying(rig)])).values, [text]);
  }
});

test("an action sees only its declared variables and files, and cannot harm its inputs", async (t) => {
  const rig = await testEngine(t, { in: "mine", other: "" });
  const inputs = { in: { file: rig.workspace.path("in") } };
  const [seen] = (
    await rig.build([taskOf(shell("look", "{ ls; env | cut -d= -f1 | sort; } > out; echo > in", { inputs }))])
  ).values;
  const names = seen.trim().split("\n");
  t.deepEqual(
    names.filter((name) => !/^(PWD|SHLVL|_|.*CACHE_.*)$/.test(name)),
    ["in", "out", "HOME", "LC_ALL", "PATH", "TMPDIR"],
  );
  t.is(rig.workspace.read("in"), "mine");
});

test("a failure, or a missing output, is reported and never cached", async (t) => {
  const rig = await testEngine(t);
  const goals = [taskOf(shell("fails", "echo why >&2; echo > out; exit 3")), taskOf(shell("lazy", "true"))];
  for (const _ of [1, 2]) {
    const result = await rig.build(goals, { keepGoing: true });
    t.deepEqual(result.outcomes, { fails: "failed", lazy: "failed" });
    t.deepEqual(result.errors.sort(), [
      "command fails failed: sh exited with status 3",
      "command lazy failed: it did not write its output out",
    ]);
    t.true(result.messages.some(({ kind, text }) => kind === "stderr" && text === "why\n"));
  }
});

test("after a failure nothing more starts, unless the build is to keep going", async (t) => {
  const rig = await testEngine(t, {}, { jobs: 1 });
  const goals = [taskOf(shell("fails", "false", { chainMs: 1000 })), taskOf(shell("other", "echo > out"))];
  t.deepEqual((await rig.build(goals)).started, ["fails"]);
  t.deepEqual((await rig.build(goals, { keepGoing: true })).started, ["fails", "other"]);
});

test("the longest chain starts first, by the times of the last build", async (t) => {
  const rig = await testEngine(t, { in: "1" }, { jobs: 1 });
  const inputs = { seed: { file: rig.workspace.path("in") } };
  const goals = [
    taskOf(shell("single", "cat seed > out", { inputs })),
    chain("chain", [shell("head", "cat seed seed > out", { inputs }), shell("tail", "cat in > out")]),
  ];
  // The tail is made to outlast the single action, however slow the machine is.
  const began = performance.now();
  rig.during = async ({ label }) => {
    if (label.name === "tail") await sleep(performance.now() - began + 50);
  };
  const first = await rig.build(goals);
  t.deepEqual(first.started, ["single", "head", "tail"]);
  t.deepEqual(
    criticalPath(first.actions).map(({ label }) => label.name),
    ["head", "tail"],
  );
  rig.during = undefined;
  rig.workspace.write({ in: "2" });
  t.deepEqual((await rig.build(goals)).started, ["head", "tail", "single"]);
});

test("no more than the given number of jobs run at once", async (t) => {
  const rig = await testEngine(t, {}, { jobs: 3 });
  let [running, most] = [0, 0];
  rig.during = () => (most = Math.max(most, ++running));
  rig.after = () => running--;
  await rig.build(Array.from({ length: 10 }, (_, at) => taskOf(shell(`job ${at}`, `echo ${at} > out`))));
  t.is(most, 3);
});

test("a cycle is reported with its members", async (t) => {
  const rig = await testEngine(t);
  const task = (name, next) => ({ id: name, name, run: (context) => context.need(tasks[next]) });
  const tasks = { entry: task("entry", "a"), a: task("a", "b"), b: task("b", "c"), c: task("c", "a") };
  t.deepEqual((await rig.build([tasks.entry])).errors, ["these steps need each other in a cycle: a -> b -> c -> a"]);
});

test("a blob that is damaged, or collected in the middle of a build, is made again", async (t) => {
  const rig = await testEngine(t, { in: "1" });
  const inputs = { seed: { file: rig.workspace.path("in") } };
  const actions = [shell("fixed", "echo fixed > out"), shell("joined", "cat in seed > out", { inputs })];
  await rig.build([chain("first", actions)]);
  for (const digest of rig.store.blobs.list()) {
    const path = rig.store.blobs.pathOf({ digest });
    fs.chmodSync(path, 0o644);
    fs.writeFileSync(path, "x".repeat(fs.statSync(path).size));
  }
  rig.workspace.write({ in: "2" });
  t.like(await rig.build([chain("first", actions)]), { ok: true, values: ["fixed\n2"], started: ["fixed", "joined"] });

  rig.workspace.write({ in: "3" });
  const onEvent = () => collect(rig.store, 0);
  t.like(await rig.build([chain("first", actions)], { onEvent }), { ok: true, values: ["fixed\n3"] });
});

test("a dry run starts nothing and stores nothing, and lists what waits on a miss", async (t) => {
  const rig = await testEngine(t);
  const deliver = { out: rig.workspace.path("made") };
  const goal = chain("both", [shell("first", "echo > out"), shell("second", "cat in > out", { deliver })]);
  const dry = await rig.build([goal], { dryRun: true });
  t.deepEqual(
    dry.actions.map(({ would }) => would),
    ["run", "run"],
  );
  t.deepEqual([dry.started, rig.workspace.list(), rig.store.blobs.list()], [[], [], []]);
  t.deepEqual((await rig.build([goal])).started, ["first", "second"]);
});

test("the build after a cancelled one adopts the work that it still wants, and kills the rest", async (t) => {
  const rig = await testEngine(t);
  const waiting = (name) => taskOf(shell(name, `echo ${name} > out`));
  const [controller, jobs] = [new AbortController(), {}];
  rig.during = async (job) => {
    jobs[job.label.name] = job;
    if (jobs.kept && jobs.obsolete) controller.abort();
    // Both wait until the obsolete one is killed.
    while (!jobs.obsolete) await sleep(1);
    if (!jobs.obsolete.signal.aborted) await once(jobs.obsolete.signal, "abort");
  };
  t.true((await rig.build([waiting("kept"), waiting("obsolete")], { signal: controller.signal })).cancelled);
  const next = await rig.build([waiting("kept"), waiting("new")]);
  t.like(next, { values: ["kept\n", "new\n"], started: ["new"], outcomes: { kept: "ran", new: "ran" } });
  t.false(jobs.kept.signal.aborted);
});

/** Makes 40 slow calls, checks their results, and gives how many ran on the main thread. */
async function callsOnMainThread(t, script) {
  const { FUNCTIONS } = await import("../../rules/functions.ts");
  const { DEFAULT_COMPILE_OPTIONS } = await import("../../src/compiler/api.ts");
  let onMainThread = 0;
  const scan = (...args) => {
    onMainThread++;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
    return FUNCTIONS.scan(...args);
  };
  const rig = await testEngine(t, {}, { functions: { load: async () => ({ scan }), script } });
  const names = Array.from({ length: 40 }, (_, at) => `${at}.nrrd`);
  const goals = names.map((name) => ({
    id: name,
    async run(context) {
      const work = { function: "scan", argument: DEFAULT_COMPILE_OPTIONS };
      const inputs = { source: { text: program({ image: name }) } };
      const { outputs } = await context.run({ label: { stage: "parse", name }, work, inputs, outputs: [] });
      return JSON.parse(await context.text(outputs.files))[0].path;
    },
  }));
  t.deepEqual((await rig.build(goals)).values, names);
  return onMainThread;
}

test("calls move to worker threads when there are many, and give the same results", async (t) => {
  const count = await callsOnMainThread(t, workerScript(codeDigest()));
  t.true(count > 0 && count < 10, `${count} calls on the main thread`);
});

test.serial("calls stay on the main thread once another version has replaced this one", async (t) => {
  t.is(await callsOnMainThread(t, workerScript("former")), 40);
});

test.serial("a long call leaves the main thread, so that its build can be cancelled", async (t) => {
  const endless = () => {
    for (;;);
  };
  const folder = project(t, { "worker.cjs": `require("node:fs").writeFileSync(__filename + ".began", ""); for (;;);` });
  const functions = { load: async () => ({ endless }), script: folder.path("worker.cjs") };
  const rig = await testEngine(t, {}, { functions });
  const action = { label: { stage: "parse" }, work: { function: "endless", argument: null }, inputs: {}, outputs: [] };
  const controller = new AbortController();
  const building = rig.build([{ id: "long", run: (context) => context.run(action) }], { signal: controller.signal });
  while (!folder.exists("worker.cjs.began")) await sleep(20);
  controller.abort();
  t.true((await building).cancelled);
  t.true((await rig.build([])).ok, "the next build ends the thread, and waits for that");
});

test("an action that cannot start is reported, also beside one that fails", async (t) => {
  const rig = await testEngine(t);
  const actions = [
    shell("fails", "false"),
    shell("lacks", "true", { inputs: { in: { file: rig.workspace.path("in") } } }),
  ];
  const goal = { id: "both", run: (context) => all(actions.map((action) => context.run(action))) };
  t.deepEqual((await rig.build([goal], { keepGoing: true })).errors, [
    "command fails failed: sh exited with status 1",
    "there is no such file",
  ]);
});
