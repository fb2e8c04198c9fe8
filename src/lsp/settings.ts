// How a document would be compiled: with its program's options and working folder, if a workspace has it.

import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type CompileOptions, DEFAULT_COMPILE_OPTIONS, type ImageLookup } from "../compiler/api.ts";
import { describeImage } from "../nrrd/image.ts";
import { needsRuntimeReader, pathOf } from "../nrrd/names.ts";
import { findRootManifest } from "../workspace/discover.ts";
import { formatProblem, loadWorkspace, type Workspace } from "../workspace/index.ts";

export interface Settings {
  readonly options: CompileOptions;
  readonly images: ImageLookup;
  /** A warning for the user, if a build may use other settings than these. */
  readonly caveat?: string;
}

export function settingsFor(uri: string): Settings {
  // An unsaved document has no folder of its own.
  if (!uri.startsWith("file:")) return { options: DEFAULT_COMPILE_OPTIONS, images: imagesIn(process.cwd()) };
  const file = fileURLToPath(uri);
  // Without a manifest, loading would search the whole folder for sources, at each keystroke and to no purpose.
  const loaded = findRootManifest(dirname(file)) && loadWorkspace(dirname(file));
  if (loaded?.ok === false) {
    const [problem] = formatProblem(loaded.problems[0], dirname(file)).split("\n");
    const caveat = `this file is checked without the manifest, which has a mistake: ${problem}`;
    return { options: DEFAULT_COMPILE_OPTIONS, images: imagesIn(dirname(file)), caveat };
  }
  const workspace = loaded?.value;
  const program = workspace?.programs.find(({ source }) => resolve(workspace.root, source) === file);
  if (!workspace || !program) return { options: DEFAULT_COMPILE_OPTIONS, images: imagesIn(dirname(file), workspace) };
  return {
    options: program.options[program.targets[0] ?? "parallel"],
    images: imagesIn(resolve(workspace.root, program.workdir), workspace),
  };
}

export function imagesIn(folder: string, workspace?: Workspace): ImageLookup {
  return (name) => {
    const path = resolve(folder, pathOf(name));
    const maker = [...(workspace?.runs ?? []), ...(workspace?.commands ?? [])].find(({ outputs }) =>
      outputs.some((output) => resolve(workspace?.root ?? folder, output) === path),
    );
    if (maker && !existsSync(path))
      return { problem: `it is not made yet; run 'dbuild build ${maker.name}'`, pending: true };
    if (needsRuntimeReader(name, path))
      return { problem: "only a build reads its format; give it to a variable with a type", pending: true };
    return describeImage(path);
  };
}
