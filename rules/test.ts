// A test is a cached run, and a comparison of what it wrote with stored files.

import { readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { compareFiles } from "../src/compare/compare.ts";
import { type Label, STDOUT } from "../src/engine/actions/action.ts";
import type { Context, Task } from "../src/engine/tasks/task.ts";
import { companionsOf } from "../src/nrrd/names.ts";
import { membersOf } from "../src/system/walk.ts";
import type { TargetName, Test } from "../src/workspace/model.ts";
import type { Plan } from "./plan.ts";
import { runAction } from "./run.ts";
import { unpackerTask } from "./unpacker.ts";

/** A stored file that the run did not reproduce. */
export interface Mismatch {
  /** Absolute. */
  readonly stored: string;
  /** Completes a sentence about the stored file. */
  readonly difference: string;
  /** What would have matched. */
  readonly actual: { readonly file: string } | { readonly text: string };
}

export function testLabel(test: Test, target: TargetName): Label {
  return { stage: "run", name: `test.${test.name}`, program: test.program, target };
}

export function testTask(plan: Plan, test: Test, target: TargetName): Task<Mismatch[]> {
  const label = testLabel(test, target);
  return plan.task(label, label.name, async (context) => {
    const action = await runAction(context, plan, { ...test, target }, label);
    // The outputs are kept apart from the workspace's, where they can be looked at after a failure.
    const folder = join(plan.root, plan.workspace.buildDir, "tests", target, test.name);
    const actual = test.outputs.map((path) => join(folder, path));
    const { outputs } = await context.run({
      ...action,
      deliver: Object.fromEntries(action.outputs.map((name, at) => [name, actual[at]])),
      describe: ({ ok, stderr }) => (ok || stderr === "" ? [] : [{ kind: "stderr", text: stderr }]),
    });

    const mismatches: Mismatch[] = [];
    const check = async (path: string, result: Mismatch["actual"], compare: Comparison): Promise<void> => {
      const stored = plan.absolute(path);
      await plan.need(context, stored);
      if (context.isUnknown(stored) || ("file" in result && context.isUnknown(result.file))) return;
      const difference = exists(context, stored) ? await compare(stored) : "does not exist; --update creates it";
      if (difference !== undefined) mismatches.push({ stored, difference, actual: result });
    };
    for (const [at, path] of test.expected.entries()) {
      const file = actual[at];
      await check(path, { file }, async (stored) => {
        const difference = await compareFiles(stored, file, () => context.need(unpackerTask(plan)), test.tolerance);
        return difference && `${difference} (the run's file is ${relative(plan.root, file)})`;
      });
    }
    if (test.printed !== undefined) {
      const text = outputs[STDOUT] ? await context.text(outputs[STDOUT]) : "";
      await check(test.printed, { text }, async (stored) => compareText(stored, text));
    }
    return mismatches;
  });
}

type Comparison = (stored: string) => Promise<string | undefined>;

/** Whether a stored file exists. Asking makes the verdict depend on it, and on all that belongs to it. */
function exists(context: Context, path: string): boolean {
  const stats = context.stat(path);
  if (stats?.isDirectory()) for (const member of membersOf(path, "follow links")) context.stat(join(path, member.path));
  if (stats?.isFile()) for (const name of companionsOf(path, path)) context.stat(resolve(path, "..", name));
  return stats !== undefined;
}

function compareText(stored: string, printed: string): string | undefined {
  const [expected, actual] = [new TextDecoder().decode(readFileSync(stored)), printed].map((text) =>
    text.split(/\r?\n/),
  );
  const longer = expected.length > actual.length ? expected : actual;
  const at = longer.findIndex((_, line) => expected[line] !== actual[line]);
  const show = (line?: string): string => (line === undefined ? "nothing" : JSON.stringify(line));
  return at < 0 ? undefined : `has ${show(expected[at])} on line ${at + 1}, but the run printed ${show(actual[at])}`;
}
