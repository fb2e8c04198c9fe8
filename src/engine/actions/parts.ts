// An action with parts, such as an archive of objects. Its key covers theirs, so a hit costs one look-up and not one
// for each part. Only after a miss are the parts brought up to date, and their outputs become its inputs.

import { all, type Context } from "../tasks/task.ts";
import type { Action, Discovered, Processes } from "./action.ts";
import { namesIn } from "./discovery.ts";
import { DISCOVERED } from "./key.ts";

export interface Assembly {
  /** An ordinary action, which discovers all that its parts did. */
  readonly action: Action;
  /** Whether each part was made from the files as `found` has them. */
  agreesWith(found: Discovered): boolean;
}

export async function assemble({ parts, ...whole }: Action, context: Context): Promise<Assembly> {
  if (!parts) return { action: whole, agreesWith: () => true };
  const made = await all(
    Object.entries(parts).map(async ([path, part]) => {
      const { outputs, discovered, isSound } = await context.run(part);
      const names = discovered ? await namesIn(discovered.list, context) : [];
      return { path, output: outputs[part.outputs[0]], isSound, names, record: discovered?.record ?? {} };
    }),
  );
  const inputs = { ...whole.inputs, ...Object.fromEntries(made.map(({ path, output }) => [path, output])) };
  const work: Processes = {
    ...(whole.work as Processes),
    discover: () => ({ read: [], sought: made.flatMap(({ names }) => names) }),
  };
  return {
    action: { ...whole, inputs, work },
    agreesWith: (found) =>
      made.every(
        ({ isSound, names, record }) =>
          isSound && names.every((name) => record[DISCOVERED + name] === found.record[DISCOVERED + name]),
      ),
  };
}
