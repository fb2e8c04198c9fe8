// The actions for device code: nvcc's, and the embedding of a fat binary or of OpenCL source in an object.

import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Action, Artifact, Input, Invocation, Label } from "../src/engine/actions/action.ts";
import type { Context } from "../src/engine/tasks/task.ts";
import { RUNTIME_FOLDER } from "../src/installation.ts";
import type { Cuda } from "../src/toolchain/cuda.ts";
import type { Cxx } from "../src/toolchain/cxx.ts";
import { OBJECT } from "./cxx.ts";

export const RUNTIME_MOUNT = { runtime: RUNTIME_FOLDER };

/** A main file that has the same real path on every machine. The source is included ahead of it. */
const EMPTY_SOURCE = "/dev/null";
/** The file that `runtime/embed.s` includes. */
const DEVICE_CODE = "device-code";
const EMBEDDER = { "embed.s": { file: join(RUNTIME_FOLDER, "embed.s") } };

export interface Nvcc {
  readonly label: Label;
  readonly source: string;
  readonly inputs?: Readonly<Record<string, Input>>;
  readonly flags: readonly string[];
}

/** Host and device code of the runtime. */
export function cudaObjectAction(cuda: Cuda, compile: Nvcc): Action {
  // Without the first flag, the names of nvcc's temporary files, which hold its process id, end up in the object.
  return nvccAction(cuda, compile, ["--objdir-as-tempdir", "-c", "-o", OBJECT], []);
}

/** A program's kernels. nvcc is given device code only, which spares it most of its work. */
export function fatBinaryAction(cxx: Cxx, cuda: Cuda, compile: Nvcc): Action {
  const inputs = { ...compile.inputs, ...EMBEDDER };
  return nvccAction(cuda, { ...compile, inputs }, ["-fatbin", "-o", DEVICE_CODE], [embedding(cxx)]);
}

function nvccAction(cuda: Cuda, compile: Nvcc, output: readonly string[], then: readonly Invocation[]): Action {
  const { label, source, inputs = {}, flags } = compile;
  const args = [
    ...["-ccbin", cuda.hostCompiler, "-std=c++17", "-Iruntime", "-Wno-deprecated-gpu-targets"],
    ...[...flags, ...cuda.flags, ...output],
    // nvcc names what is `static` after its main file's real path, which would differ from build to build.
    ...["--pre-include", source, "-x", "cu", EMPTY_SOURCE],
  ];
  // nvcc passes the names of its temporary files through a shell, so they must not hold the cache's path.
  const work = {
    commands: [{ tool: cuda.nvcc, args }, ...then],
    env: { TMPDIR: "." },
    mounts: RUNTIME_MOUNT,
  };
  return { label, work, inputs, outputs: [OBJECT] };
}

/** The device compiles the source when the program runs, so it must hold the runtime's headers. */
export async function openClAction(
  context: Context,
  cxx: Cxx,
  label: Label,
  source: Artifact,
  macros: Macros,
): Promise<Action> {
  const definitions = Object.entries(macros).map(([name, value]) => `#define ${name} ${value}\n`);
  const text = definitions.join("") + withHeaders(context, await context.text(source), RUNTIME_FOLDER, []);
  const inputs = { "generated.cl": source, [DEVICE_CODE]: { text }, ...EMBEDDER };
  return { label, work: { commands: [embedding(cxx)] }, inputs, outputs: [OBJECT] };
}

type Macros = Readonly<Record<string, string>>;

function embedding(cxx: Cxx): Invocation {
  return { tool: cxx.compiler, args: ["-c", "embed.s", "-o", OBJECT] };
}

/** Replaces each `#include` by the header's text. Guards deal with repeats; `open` stops a header including itself. */
function withHeaders(context: Context, text: string, folder: string, open: readonly string[]): string {
  return text.replace(/^[ \t]*#[ \t]*include[ \t]+"([^"]+)".*$/gm, (line, name: string) => {
    const path = [join(folder, name), join(RUNTIME_FOLDER, name)].find((candidate) => context.stat(candidate));
    if (!path) return line;
    return open.includes(path) ? "" : withHeaders(context, readFileSync(path, "utf8"), dirname(path), [...open, path]);
  });
}
