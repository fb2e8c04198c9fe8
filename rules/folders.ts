// Folders that one step writes and another reads. Which files they hold is known only once the first step is done.

import { join, relative } from "node:path";
import { all, type Context } from "../src/engine/tasks/task.ts";
import { membersOf } from "../src/system/walk.ts";
import type { Command } from "../src/workspace/model.ts";
import { asArgument } from "../src/workspace/steps.ts";
import { patternToRegExp } from "../src/workspace/tree.ts";
import type { Plan } from "./plan.ts";

export interface Contents {
  readonly files: readonly string[];
  readonly folders: readonly string[];
}

/** All that lies at `path`, once `plan.need` has waited for it. Any path but an output's folder counts as one file. */
export function contentsOf(context: Context, plan: Plan, path: string): Contents {
  const absolute = plan.absolute(path);
  const producer = plan.producerOf(absolute);
  const foreseen = producer && context.foreseen(absolute);
  const isFolder = producer && !foreseen && !context.isUnknown(absolute) && context.stat(absolute)?.isDirectory();
  const members = isFolder
    ? membersOf(absolute, "follow links").map(({ path, stats }) => ({ path, isFolder: stats.isDirectory() }))
    : foreseen;
  if (!members) return { files: [path], folders: [] };
  const named = (wanted: boolean): string[] =>
    members.flatMap((member) => (member.isFolder === wanted ? join(path, member.path) : [])).sort();
  const folders = named(true);
  for (const folder of folders) context.stat(plan.absolute(folder));
  return { files: named(false), folders };
}

/** The step with the files of other steps' folders in `{inputs}`, and with those that its patterns match there as inputs. */
export async function withFolderInputs<T extends Command>(context: Context, plan: Plan, step: T): Promise<T> {
  const { searched = [], inputsAt = [] } = step;
  const generated = step.inputs.filter((path) => plan.producerOf(plan.absolute(path)));
  if (searched.length === 0 && (inputsAt.length === 0 || generated.length === 0)) return step;
  await all(generated.map((path) => plan.need(context, plan.absolute(path))));

  const matchers = step.patterns.map(patternToRegExp);
  const isSearched = new Set(searched);
  const filesOf = (path: string): readonly string[] => {
    const { files } = contentsOf(context, plan, path);
    if (!isSearched.has(path) || context.isUnknown(plan.absolute(path))) return files;
    return files.filter((file) => matchers.some((matcher) => matcher.test(file)));
  };
  const isVisible = (file: string, folder: string): boolean => !/(^|\/)\./.test(relative(folder, file));
  const listed = step.inputs.flatMap((path) =>
    filesOf(path).filter((file) => isSearched.has(path) || isVisible(file, path)),
  );
  const words = [...new Set(listed)].map((path) => asArgument(plan.root, step.workdir, path));
  const args = inputsAt.reduceRight(
    (args, at) => [...args.slice(0, at), ...words, ...args.slice(at + step.inputs.length)],
    step.args,
  );
  return { ...step, args, inputs: step.inputs.flatMap((path) => (isSearched.has(path) ? filesOf(path) : path)) };
}
