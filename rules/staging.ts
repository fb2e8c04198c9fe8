// Lays a step's files out in the scratch folder as they lie in the workspace, so that relative paths mean the same.

import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import type { Action, Input } from "../src/engine/actions/action.ts";
import { BuildError } from "../src/engine/errors.ts";
import { all, type Context } from "../src/engine/tasks/task.ts";
import { companionsOf, pathOf } from "../src/nrrd/names.ts";
import { causeOf } from "../src/system/cause.ts";
import { statOf } from "../src/system/stamp.ts";
import { type Member, membersOf } from "../src/system/walk.ts";
import { contentsOf } from "./folders.ts";
import type { Plan } from "./plan.ts";

/** Paths are relative to the workspace's root, or absolute where a process will be given them that way. */
export interface StepFiles {
  readonly workdir: string;
  readonly inputs: readonly string[];
  readonly outputs: readonly string[];
  /** As in a step of the workspace. */
  readonly folders?: readonly string[];
  readonly notFolders?: readonly string[];
  /** Says, of an absolute path, that a Diderot program cannot write to it. Absent for a process that may do anything. */
  readonly onlyReads?: (file: string) => boolean;
}

export interface Staged extends Pick<Action, "inputs" | "outputs" | "folders" | "notFolders" | "deliver"> {
  readonly cwd: string;
  /** Where the workspace's root lies in the scratch folder. */
  readonly root: string;
}

const NOT_A_FOLDER = 'another step\'s pattern would look into this folder; end its name with "/" in `outputs`';

/**
 * Waits for the steps that write `inputs`, and gives the files: those in a folder that a step wrote, and those that belong
 * to an image among them too, such as a detached header's data.
 */
export async function needInputs(context: Context, plan: Plan, inputs: readonly string[]): Promise<string[]> {
  const need = (files: readonly string[]): Promise<unknown> =>
    all(files.map((path) => plan.need(context, plan.absolute(path))));
  await need(inputs);
  const paths = inputs.flatMap((path) => contentsOf(context, plan, path).files);
  const companions = new Set<string>();
  for (const path of paths) {
    // Each of an OME-TIFF image's many files names all the others.
    if (companions.has(path)) continue;
    for (const name of companionsOf(plan.absolute(path), context.readable(plan.absolute(path))))
      companions.add(isAbsolute(name) ? name : join(dirname(path), name));
  }
  const data = [...companions];
  await need(data);
  return [...paths, ...data.filter((path) => context.digest(plan.absolute(path)))];
}

export async function stage(context: Context, plan: Plan, step: StepFiles): Promise<Staged> {
  const folder = plan.absolute(step.workdir);
  if (statOf(folder)?.isFile() && context.stat(folder))
    throw new BuildError("a step's workdir must be a folder", folder);
  const inputs = await needInputs(context, plan, step.inputs);

  const workdir = relative(plan.root, folder);
  // The workspace's root is put so deep in the scratch folder that a path with `..` still stays inside.
  const depth = [workdir, ...inputs].reduce((most, path) => Math.max(most, path.split("/").lastIndexOf("..") + 1), 0);
  const placed = (path: string): string => (isAbsolute(path) ? path : join("files/".repeat(depth + 1), path));
  const inputAt = (file: string): Input => ({
    file,
    linkable: !step.onlyReads ? "unlessNoticed" : step.onlyReads(file) ? "always" : "unlessWritten",
  });
  const folders = [...(step.folders ?? []), ...step.inputs.flatMap((path) => contentsOf(context, plan, path).folders)];
  return {
    cwd: placed(workdir),
    root: placed("."),
    inputs: Object.fromEntries(inputs.map((path) => [placed(path), inputAt(plan.absolute(path))])),
    outputs: step.outputs.map(placed),
    folders: folders.filter((path) => !isAbsolute(path)).map(placed),
    notFolders: Object.fromEntries((step.notFolders ?? []).map((path) => [placed(path), NOT_A_FOLDER])),
    deliver: Object.fromEntries(step.outputs.map((path) => [placed(path), plan.absolute(path)])),
  };
}

/** A name that a process in `workdir` is given, as one of `StepFiles`' paths. */
export function fromWorkdir(plan: Plan, workdir: string, name: string): string {
  return isAbsolute(name) ? resolve(name) : relative(plan.root, resolve(plan.absolute(workdir), name));
}

/** What a process writes by an absolute path misses the scratch folder, so no cache could bring it back. */
export function absoluteOutputError(plan: Plan, step: string, workdir: string, word: string): BuildError {
  const isInside = resolve(word).startsWith(`${plan.root}/`);
  const advice = isInside ? `write "${relative(plan.absolute(workdir), word)}"` : "use a path inside the workspace";
  return new BuildError(
    `${step} names an output by the absolute path ${word}, but runs in a scratch folder; ${advice}`,
  );
}

/** A command's words, and the values of those like `--input=FILE`. */
export function wordsAndValues(words: readonly string[]): string[] {
  return words.flatMap((word) => [word, ...(/^[\w-]+=(.+)/s.exec(word)?.slice(1) ?? [])]);
}

/** Those of a step's words that name a file, or another step's output. */
export function filesNamed(context: Context, plan: Plan, step: StepFiles, words: readonly string[]): string[] {
  const outputs = step.outputs.map((path) => plan.absolute(path));
  const isWritten = (file: string): boolean => outputs.some((output) => `${file}/`.startsWith(`${output}/`));
  return words
    .map((word) => fromWorkdir(plan, step.workdir, word))
    .filter((path) => {
      const file = plan.absolute(path);
      return !isWritten(file) && (plan.producerOf(file) !== undefined || isFile(context, file));
    });
}

/**
 * The same for the words of a Diderot program. An image's name may end in choices, and may be a folder's, which then
 * stands for all files in it. One that is named by an absolute path is read in place, and keyed by being watched.
 */
export function imagesNamed(context: Context, plan: Plan, step: StepFiles, words: readonly string[]): string[] {
  const names = words.map(pathOf);
  const own = [step.workdir, ...step.outputs].map((path) => `${plan.absolute(path)}/`);
  const isSourceFolder = (folder: string): boolean =>
    statOf(folder)?.isDirectory() === true &&
    !plan.producerOf(folder) &&
    !own.some((path) => path.startsWith(join(folder, "/")));
  const folders = names.filter((name) => !isAbsolute(name)).map((name) => fromWorkdir(plan, step.workdir, name));
  const members = folders.flatMap((path) => (isSourceFolder(plan.absolute(path)) ? filesIn(context, plan, path) : []));
  return [...filesNamed(context, plan, step, names), ...members];
}

function filesIn(context: Context, plan: Plan, path: string): string[] {
  const folder = plan.absolute(path);
  context.stat(folder);
  let members: Member[];
  try {
    members = membersOf(folder, "follow links");
  } catch (error) {
    throw new BuildError(`a file in this folder cannot be read: ${causeOf(error)}`, folder);
  }
  for (const member of members) if (member.stats.isDirectory()) context.stat(join(folder, member.path));
  return members.flatMap((member) => (member.stats.isFile() ? join(path, member.path) : []));
}

/** A folder or a device that an argument happens to name is not watched: its stamp changes all the time. */
function isFile(context: Context, path: string): boolean {
  return statOf(path)?.isFile() !== false && context.stat(path)?.isFile() === true;
}
