// An engine in the test's own process, whose actions are shell commands.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Store } from "../../cache/store.ts";
import { labelText } from "../../src/engine/actions/action.ts";
import { Engine } from "../../src/engine/engine.ts";
import { localExecutor } from "../../src/engine/execution/executor.ts";
import { FINE_TICK_MS } from "../../src/system/stamp.ts";
import { project, temporaryFolder } from "./dbuild.js";

const SHELL = { name: "sh", command: ["/bin/sh"], env: { PATH: process.env.PATH }, fingerprint: "sh", files: [] };

/** An action that runs `script`, and must write `out`. */
export function shell(name, script, rest = {}) {
  const work = { commands: [{ tool: SHELL, args: ["-c", script] }] };
  return { label: { stage: "command", name }, work, inputs: {}, outputs: ["out"], ...rest };
}

/** A task that runs one action, and gives the text of `out`. */
export function taskOf(action) {
  const run = async (context) => context.text((await context.run(action)).outputs.out);
  return { id: labelText(action.label), fingerprint: JSON.stringify(action), run };
}

/**
 * `during(job)` is awaited just before each process starts, and `after(job)` just after it ends.
 * A result's `started` names the actions whose processes started, in order.
 */
export async function testEngine(t, files = {}, options = {}) {
  const workspace = project(t, files);
  const warnings = [];
  const store = await Store.open(join(temporaryFolder(t), `cache $x "#&:',`), { warn: (text) => warnings.push(text) });
  const rig = { workspace, store, warnings, started: [] };
  const run = async (job) => {
    rig.started.push(job.label.name);
    await rig.during?.(job);
    const exit = await localExecutor.run(job);
    await rig.after?.(job);
    return exit;
  };
  const functions = { load: async () => ({}) };
  const engine = new Engine({
    store,
    executor: { run },
    jobs: 2,
    functions,
    version: "test",
    sizeLimit: 2 ** 30,
    ...options,
  });
  rig.engine = engine;
  t.teardown(() => engine.close());
  rig.build = async (goals, request = {}) => {
    // As long as it takes any user to get from saving a file to building. Timers and dates each round by up to 1 ms.
    await sleep(FINE_TICK_MS + 3);
    rig.started = [];
    const result = await engine.build(goals, { root: workspace.root, ...request });
    const outcomes = Object.fromEntries(
      result.actions.map(({ label, outcome }) => [label.name ?? label.part, outcome]),
    );
    return {
      ...result,
      outcomes,
      started: rig.started,
      errors: result.messages.filter(({ kind }) => kind === "error").map(({ text }) => text),
    };
  };
  return rig;
}
