// What every stage may ask of a workspace: its settings, where products go, and who writes a file.
// `goals.ts` connects it to the stages, so that this file need not import them.

import { basename, dirname, join, relative, resolve } from "node:path";
import { digestOf } from "../cache/digest.ts";
import { type Label, labelText } from "../src/engine/actions/action.ts";
import { BuildError } from "../src/engine/errors.ts";
import type { Context, Task } from "../src/engine/tasks/task.ts";
import { PORTABLE_CPU } from "../src/toolchain/cxx.ts";
import type { Environment } from "../src/toolchain/environment.ts";
import type { BuildOptions, Host, Program, TargetName, Workspace } from "../src/workspace/model.ts";
import { isAmongProducts } from "../src/workspace/names.ts";
import { followLinks, writerAt } from "./links.ts";
import { PYTHON_MODULE_FILES, pythonModuleName } from "./python-module.ts";
import { Toolchains } from "./toolchain.ts";

/** What decides results, besides the workspace. */
export interface Settings {
  readonly environment: Environment;
  /** The user's folder, from which the paths in a host compiler's messages are made to start. */
  readonly cwd: string;
  /** Machines share results, so by default nothing is compiled for just this one. */
  readonly portable: boolean;
  /** From the command line. They replace the manifest's. */
  readonly cpu?: string;
  readonly gpuArchitectures?: readonly string[];
}

/** Absolute paths. */
export interface Products {
  readonly binary: string;
  readonly header?: string;
  readonly json?: string;
  /** The shared library that loads a module. */
  readonly runtime?: string;
  /** The generated code as one file, and the strands' object. */
  readonly listing?: string;
  readonly object?: string;
  /** A Python module's other files, by their paths in its folder. */
  readonly [file: `python/${string}`]: string;
}

const LEFTOVER =
  "a step reads this former output, which no step writes any more; remove it (`dbuild clean` removes them all), " +
  "or `touch` it to keep it as a source";
const OTHER_PRODUCT =
  "a step reads this file, which is left from another profile, a test or a former program; " +
  "a path that begins with {build}/ follows the profile";

const SUFFIXES = { executable: "", "shared-library": ".so", "static-library": ".o" };

export function runtimeLibraryName(target: string): string {
  return `libdiderot-${target}.so`;
}

/** The files of a product whose path, less any suffix, is `base`. */
export function productsAt(base: string, target: TargetName, { kind, json }: BuildOptions): Products {
  if (kind === "executable") return { binary: base };
  if (kind === "module") {
    const folder = `${base}.module`;
    const runtime = `${folder}/${runtimeLibraryName(target)}`;
    return { binary: `${folder}/program.so`, header: `${folder}/diderot.h`, runtime };
  }
  if (kind === "python-module") {
    const folder = join(dirname(base), pythonModuleName(basename(base)));
    const files = Object.fromEntries(PYTHON_MODULE_FILES.map((file) => [`python/${file}`, join(folder, file)]));
    return { binary: `${folder}/program.so`, runtime: `${folder}/${runtimeLibraryName(target)}`, ...files };
  }
  return { binary: base + SUFFIXES[kind], header: `${base}.h`, ...(json && { json: `${base}.json` }) };
}

export abstract class Plan {
  readonly root: string;
  readonly toolchains: Toolchains;
  private readonly programs: ReadonlyMap<string, Program>;
  private digest: string | undefined;

  constructor(
    readonly workspace: Workspace,
    readonly settings: Settings,
  ) {
    this.root = workspace.root;
    this.toolchains = new Toolchains(settings.environment);
    this.programs = new Map(workspace.programs.map((program) => [program.name, program]));
  }

  /** The task that writes each file, by absolute path, on whichever target. */
  abstract producers(): ReadonlyMap<string, () => Task<unknown>>;

  /** Also for a path in a folder that a step writes. */
  producerOf(path: string): (() => Task<unknown>) | undefined {
    return writerAt(this.producers(), path);
  }

  /** Waits for the step that writes a file, if there is one. Call it before looking at any file of the workspace. */
  async need(context: Context, path: string): Promise<void> {
    const producer = this.producerOf(path);
    if (producer) await context.need(producer());
    // A former output is refused, and not deleted: only the user knows whether a clean checkout has the file, and it
    // may have taken long to make.
    else if (context.wasBuilt(path) || context.wasBuilt(followLinks(path))) {
      throw new BuildError(isAmongProducts(relative(this.root, path)) ? OTHER_PRODUCT : LEFTOVER, path);
    }
  }

  /** A task whose code may read anything in this plan. `name` is how the manifest calls the step. */
  task<T>(label: Label, name: string | undefined, run: (context: Context) => Promise<T>): Task<T> {
    return { id: `${labelText(label)} in ${this.root}`, fingerprint: this.fingerprint(), name, label, run };
  }

  /** A digest of the whole plan, so that no task that reads it is answered from a trace of another. */
  fingerprint(): string {
    this.digest ??= digestOf(JSON.stringify(this.identity())).slice(0, 32);
    return this.digest;
  }

  program(name: string): Program {
    return this.programs.get(name) as Program;
  }

  absolute(path: string): string {
    return resolve(this.root, path);
  }

  products(program: Program, target: TargetName): Products {
    return productsAt(join(this.root, this.workspace.buildDir, target, program.name), target, program.options[target]);
  }

  hostBinary(host: Host, target: TargetName): string {
    return join(this.root, this.workspace.buildDir, target, host.name);
  }

  compileCommands(): string {
    return join(this.root, this.workspace.buildDir, "compile_commands.json");
  }

  /** What a library's JSON description says made it. */
  buildCommand(program: Program): string {
    return `dbuild build ${program.name}`;
  }

  cpuOf(options: BuildOptions): string {
    const name = this.settings.cpu ?? options.cpu ?? (this.settings.portable ? "portable" : "native");
    return name === "portable" ? PORTABLE_CPU : name;
  }

  gpuArchitecturesOf(options: BuildOptions): readonly string[] {
    return this.settings.gpuArchitectures ?? options.gpuArchitectures ?? (this.settings.portable ? [] : ["native"]);
  }

  protected identity(): unknown {
    return [this.workspace, this.settings];
  }
}
