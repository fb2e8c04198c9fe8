// The runtime stage: a target's folders of `runtime/` become one archive, once for each toolchain.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Action, Artifact } from "../src/engine/actions/action.ts";
import { all, type Context, type Task } from "../src/engine/tasks/task.ts";
import { RUNTIME_FOLDER } from "../src/installation.ts";
import type { Target } from "../src/targets/target.ts";
import { commonFlags, compileAction, optimizesAtLink } from "./cxx.ts";
import { cudaObjectAction, RUNTIME_MOUNT } from "./device.ts";
import { dicomDecoderAction } from "./dicom-decoder.ts";
import type { Toolchain, Toolchains } from "./toolchain.ts";

const ARCHIVE = "runtime.a";
const UNIT = "unit.cpp";
const COMMON_FOLDERS = ["core", "io", "io/formats", "cli", "capi"];
/** A module calls the runtime across shared objects. Libraries hide these symbols when they are linked. */
const VISIBLE = ["-fvisibility=default", "-fvisibility-inlines-hidden", "-fno-semantic-interposition"];
const WARNINGS = ["-Wall", "-Wextra"];
/** These leave any loop over strands or samples to other code. Optimising them in full would only slow the first build. */
const SELDOM_RUN =
  /^(cli|capi|module)\/|^runner\/(?!frames)|^io\/(?!chunked-reader|formats\/(vtk-data-array|zarr-codecs))|^core\/(budget|empty-space|faults|file-stamps|globals|image|image-axes|image-cache|inputs|log|paged-image|pages|results|run|session|spill.*|thresholds)\.cpp$/;
/** These take long enough to be worth a core of their own. */
const COMPILED_ALONE = /^(core\/window|cpu\/runner)\.cpp$|\.cu$/;

/** It is compiled for no particular CPU, so that it can tell the user when a program's CPU is missing. */
export function runtimeTask(toolchains: Toolchains, target: Target, gpuFlags: readonly string[]): Task<Artifact> {
  return {
    id: `runtime ${target.name} ${gpuFlags} ${toolchains.id} ${RUNTIME_FOLDER}`,
    selfContained: true,
    async run(context) {
      const [toolchain, ar, gdcm] = await all([
        context.need(toolchains.forToolkit(target.toolkit)),
        context.need(toolchains.binutil("ar")),
        context.need(toolchains.gdcm()),
      ]);
      const objects = runtimeObjects(context, toolchain, [...COMMON_FOLDERS, ...target.runtime], gpuFlags);
      objects.push(["dicom-decoder.o", dicomDecoderAction(toolchain.cxx, gdcm)]);
      const args = [...pluginFlags(toolchain), "rcsD", ARCHIVE, ...objects.map(([name]) => name)];
      const { outputs } = await context.run({
        label: { stage: "runtime", target: target.name, part: `${ARCHIVE} ${variantOf(gpuFlags)}`.trim() },
        work: { commands: [{ tool: ar, args }], mounts: RUNTIME_MOUNT },
        inputs: {},
        parts: Object.fromEntries(objects),
        outputs: [ARCHIVE],
        resources: { local: true },
        chainMs: 100,
      });
      return outputs[ARCHIVE];
    },
  };
}

/** Without a target `ar` loads every installed plugin for link-time optimisation, and LLVM's alone is 100 MB to hash. */
function pluginFlags({ cxx }: Toolchain): string[] {
  return optimizesAtLink(cxx) ? [] : ["--target=default"];
}

/** The actions that compile these folders of `runtime/`, by the names of their objects. */
export function runtimeObjects(
  context: Context,
  toolchain: Toolchain,
  folders: readonly string[],
  gpuFlags: readonly string[],
  macros: readonly string[] = [],
): [string, Action][] {
  const units = folders.flatMap((folder) => unitsOf(folder, sourcesIn(context, folder)));
  return units.map((unit) => {
    // Until a unit has been timed, its size is the best guess at how long it takes.
    const bytes = unit.sources.reduce(
      (sum, source) => sum + (context.stat(join(RUNTIME_FOLDER, source))?.size ?? 0),
      0,
    );
    const chainMs = bytes / 10 + (unit.name.endsWith(".cu") ? 20_000 : 500);
    const action = objectAction(toolchain, unit, gpuFlags, macros);
    return [`${unit.name.replaceAll("/", "-")}.o`, { ...action, chainMs, exclusive: true }];
  });
}

/** Sources that one run of the compiler takes together. */
interface CompileUnit {
  readonly name: string;
  readonly sources: readonly string[];
}

/** Starting the compiler and reading the headers costs as much as a small file, so a folder's files share that. */
function unitsOf(folder: string, sources: readonly string[]): CompileUnit[] {
  const nameOf = (source: string): string =>
    COMPILED_ALONE.test(source) ? source : `${folder}/${SELDOM_RUN.test(source) ? "seldom-run" : "often-run"}.cpp`;
  return [...new Set(sources.map(nameOf))].map((name) => ({
    name,
    sources: sources.filter((source) => nameOf(source) === name),
  }));
}

function variantOf(gpuFlags: readonly string[]): string {
  return gpuFlags.map((flag) => /,code=\[?(\w+)/.exec(flag)?.[1]).join(",");
}

function sourcesIn(context: Context, folder: string): string[] {
  context.stat(join(RUNTIME_FOLDER, folder));
  const names = readdirSync(join(RUNTIME_FOLDER, folder)).filter((name) => /^[^.].*\.(cpp|cu)$/.test(name));
  return names.sort().map((name) => `${folder}/${name}`);
}

/** A folder that several targets list is compiled once, unless it is the toolkit's own. */
function objectAction(
  { cxx, cuda }: Toolchain,
  { name: part, sources }: CompileUnit,
  gpuFlags: readonly string[],
  macros: readonly string[],
): Action {
  if (cuda && part.endsWith(".cu")) {
    const source = `runtime/${part}`;
    const hostFlags = [...commonFlags(cxx).filter((flag) => flag.startsWith("-f")), ...WARNINGS];
    const flags = ["-O2", ...gpuFlags, `-Xcompiler=${hostFlags.join(",")}`];
    return cudaObjectAction(cuda, {
      label: { stage: "runtime", part: `${part} ${variantOf(gpuFlags)}` },
      source,
      flags,
    });
  }
  const toolkitFolders = cuda && part.startsWith("gpu/host/cuda/") ? cuda.includeFolders : [];
  return compileAction(cxx, {
    label: { stage: "runtime", part },
    source: UNIT,
    inputs: { [UNIT]: { text: sources.map((source) => `#include "${source}"\n`).join("") } },
    mounts: RUNTIME_MOUNT,
    includeFolders: ["runtime", ...toolkitFolders],
    flags: [...commonFlags(cxx), ...VISIBLE, SELDOM_RUN.test(sources[0]) ? "-Og" : "-O2", ...WARNINGS, ...macros],
  });
}
