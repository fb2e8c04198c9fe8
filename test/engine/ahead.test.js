// Work that is done ahead of its step: processes that wait for their inputs, and calls that are made during a save.

import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import test from "ava";
import { UNMADE } from "../../src/engine/actions/action.ts";
import { localExecutor } from "../../src/engine/execution/executor.ts";
import { project } from "../support/dbuild.js";
import { shell, taskOf, testEngine } from "../support/engine.js";
import { isRunning } from "../support/stand-in.js";

/** `events` says when each process starts and ends. `meanwhile` comes after the first step, and before the second. */
async function twoSteps(t, script, { first = "sleep 0.2; echo made > out", meanwhile, jobs = 2 } = {}) {
  const [events, pids] = [[], []];
  const run = async (job) => {
    events.push(`start ${job.label.name}`);
    const onProcess = (pid) => {
      if (pid) pids.push(pid);
      job.onProcess?.(pid);
    };
    const exit = await localExecutor.run({ ...job, onProcess });
    events.push(`end ${job.label.name}`);
    return exit;
  };
  const rig = await testEngine(t, {}, { executor: { run, allowsStandby: true }, jobs });
  const second = (input) => shell("second", script, { inputs: { in: input } });
  const goal = {
    id: "both",
    async run(context) {
      const made = await context.run(shell("first", first, { followedBy: async () => second(UNMADE) }));
      await meanwhile?.();
      return context.text((await context.run(second(made.outputs.out))).outputs.out);
    },
  };
  return { events, pids, build: (request) => rig.build([goal], request) };
}

test("a process that is started ahead meets its real input, by opening it or by its size", async (t) => {
  for (const [script, wanted] of [
    ["cat in > out", "made\n"],
    ["stat -c %s in > out", "5\n"],
  ]) {
    const { events, build } = await twoSteps(t, script);
    t.deepEqual((await build()).values, [wanted]);
    t.deepEqual(events, ["start first", "start second", "end first", "end second"]);
    t.deepEqual((await build({ thorough: true })).outcomes, { first: "fresh", second: "fresh" });
  }
});

test("with one job, no process is started ahead", async (t) => {
  const { events, build } = await twoSteps(t, "cat in > out", { jobs: 1 });
  await build();
  t.deepEqual(events, ["start first", "end first", "start second", "end second"]);
});

test("a result is not kept if a file changed after the waiting process had read it", async (t) => {
  const files = project(t, { word: "old\n" });
  const meanwhile = async () => {
    files.write({ word: "new\n" });
    await sleep(50);
  };
  let changes = 0;
  const { build } = await twoSteps(t, `cat ${files.path("word")} in > out`, {
    meanwhile: () => changes++ || meanwhile(),
  });
  t.false((await build()).reusable);
  t.like(await build(), { values: ["new\nmade\n"], reusable: true });
});

test("a waiting process ends with the build if its step never comes", async (t) => {
  const files = project(t);
  const { events, pids, build } = await twoSteps(t, `cat in && touch ${files.path("ran")}`, {
    first: "sleep 0.2; false",
  });
  t.like(await build(), { ok: false, outcomes: { first: "failed", second: undefined } });
  t.deepEqual(events, ["start first", "start second", "end first", "end second"]);
  t.deepEqual(pids.filter(isRunning), []);
  t.false(existsSync(files.path("ran")));
});

test("the failure of a process that was started ahead is its step's", async (t) => {
  const { build } = await twoSteps(t, "cat in >&2; exit 3");
  const { messages, errors } = await build();
  t.is(messages[0].text, "made\n");
  t.regex(errors[0], /second failed: sh exited with status 3/);
});

test("a build takes a rehearsed call's result only for the same text and argument", async (t) => {
  const calls = [];
  const repeat = (times, { source }) => {
    calls.push(source);
    return { ok: true, outputs: { out: source.repeat(times) } };
  };
  const rig = await testEngine(t, { source: "a" }, { functions: { load: async () => ({ repeat }) } });
  const file = rig.workspace.path("source");
  const build = async (argument) => {
    const work = { function: "repeat", argument };
    const action = { label: { stage: "parse" }, work, inputs: { source: { file } }, outputs: ["out"], rehearsed: true };
    return (await rig.build([taskOf(action)])).values[0];
  };
  const rehearse = async (source) => {
    rig.workspace.write({ source });
    await rig.engine.rehearse(file);
  };
  await build(2);
  await rehearse("b");
  t.deepEqual(calls, ["a", "b"]);
  t.is(await build(2), "bb");
  await rehearse("c");
  rig.workspace.write({ source: "d" });
  t.is(await build(2), "dd");
  await rehearse("e");
  t.is(await build(3), "eee");
  t.deepEqual(calls, ["a", "b", "c", "d", "e", "e"]);
});
