// An action with parts, such as an archive of objects. Its key covers theirs, so a hit costs one look-up and not one
// for each part. Only after a miss are the parts brought up to date, and their outputs become its inputs.

import { type Access, fieldOf } from "../observation/access.ts";
import { all, type Context } from "../tasks/task.ts";
import type { Action, Discovered } from "./action.ts";
import { accessesIn } from "./discovery.ts";

export interface Assembly {
  /** An ordinary action, with the parts' outputs among its inputs. */
  readonly action: Action;
  /** All that its parts read, which its own key must hold too. */
  readonly inherited: readonly Access[];
  /** False if the result of a part was not kept. */
  readonly partsAreSound: boolean;
  /** Whether each part was made from the files as `found` has them. */
  agreesWith(found: Discovered): boolean;
}

export async function assemble({ parts = {}, ...whole }: Action, context: Context): Promise<Assembly> {
  const made = await all(
    Object.entries(parts).map(async ([path, part]) => {
      const { outputs, discovered, isSound } = await context.run(part);
      const accesses = discovered ? await accessesIn(discovered.list, context) : [];
      return { path, output: outputs[part.outputs[0]], isSound, accesses, record: discovered?.record ?? {} };
    }),
  );
  const inputs = { ...whole.inputs, ...Object.fromEntries(made.map(({ path, output }) => [path, output])) };
  return {
    action: { ...whole, inputs },
    inherited: made.flatMap(({ accesses }) => accesses),
    partsAreSound: made.every(({ isSound }) => isSound),
    agreesWith: (found) =>
      made.every(({ accesses, record }) => accesses.every((access) => agree(access, record, found.record))),
  };
}

/**
 * Whether a part saw a file as the whole action did. The whole records a file's content if any part read it, so for a
 * part that only asked about the file, just its presence can be compared.
 */
function agree(access: Access, part: Discovered["record"], whole: Discovered["record"]): boolean {
  const field = fieldOf(access);
  const onlyAsked = access[0] === "exists" || access[0] === "stat";
  return onlyAsked ? field in part === field in whole : part[field] === whole[field];
}
