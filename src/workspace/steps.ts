// Turns the tables of a workspace's manifests into steps. Those of programs are in `programs.ts`.

import { isAbsolute, normalize, relative, resolve } from "node:path";
import { BUILD, complain, type Declaration, pathIn } from "./declaration.ts";
import type { DeclaredProcess } from "./definition.ts";
import { MANIFEST_NAME } from "./manifest.ts";
import { fill, Matrices } from "./matrix.ts";
import type { Command, Host, Run, Selection, TargetName, Test, Workspace } from "./model.ts";
import { Names, whyNotWritable } from "./names.ts";
import { applyLayers } from "./options.ts";
import { type KnownProgram, programsOf } from "./programs.ts";
import { chosenTargets, type Scope } from "./scope.ts";
import { type KeyPath, suggestion } from "./shapes.ts";
import { outputsOverSources } from "./sources.ts";
import { StepFiles } from "./step-files.ts";
import type { Tree } from "./tree.ts";

const HOST_SOURCE = /\.(c|cc|cpp|cxx|C)$/;

export type Expanded = Selection & Pick<Workspace, "tables" | "globs">;

type Kind = "run" | "command" | "test" | "host";
type TableOf<K extends Kind> = NonNullable<Scope["manifest"]["data"][K]>[string];

export class Steps {
  private readonly names = new Names();
  private readonly files: StepFiles;
  private readonly matrices: Matrices;
  private readonly programs = new Map<string, KnownProgram>();

  constructor(
    private readonly scopes: readonly Scope[],
    private readonly tree: Tree,
    private readonly isGenerated: (path: string) => boolean,
  ) {
    this.matrices = new Matrices(tree);
    this.files = new StepFiles(tree, this.names);
  }

  /** The outputs come first, since patterns match them, and then the programs, since other steps name them. */
  expand(): Expanded {
    const withOutputs = <T extends DeclaredProcess>(step: Declaration<T>, written?: readonly string[]) =>
      [step, this.files.outputs(step, written)] as const;
    const runs = this.declarations("run").map((run) => withOutputs(run, withDataFiles(run.table.outputs)));
    const commands = this.declarations("command").map((command) => withOutputs(command, command.table.outputs));
    const programs = this.scopes.flatMap((scope) => programsOf(scope, this.files, this.names, this.matrices));
    for (const known of programs) this.programs.set(known.program.name, known);
    const steps = {
      programs: programs.map(({ program }) => program),
      runs: runs.flatMap(([run, outputs]) => this.run(run, outputs) ?? []),
      commands: commands.map(([command, outputs]) =>
        this.process(command, pathIn(command, command.table.workdir ?? "."), outputs),
      ),
      tests: this.declarations("test").flatMap((test) => this.test(test) ?? []),
      hosts: this.declarations("host").map((host) => this.host(host)),
    };
    this.matrices.refuseOutputs(this.names);
    const manifests = this.scopes.map(({ manifest }) => manifest.path(MANIFEST_NAME));
    for (const { output, reason } of outputsOverSources(this.tree, manifests, steps, this.names, this.isGenerated)) {
      this.files.refuse(output, reason);
    }
    const constrained = <T extends Command>(step: T): T => ({
      ...step,
      notFolders: step.outputs.filter((path) => this.files.mustBeFile(path)),
    });
    return {
      ...steps,
      runs: steps.runs.map(constrained),
      commands: steps.commands.map(constrained),
      tables: this.matrices.pathsOf("table"),
      globs: this.matrices.pathsOf("glob"),
    };
  }

  private declarations<K extends Kind>(kind: K): Declaration<TableOf<K>>[] {
    return this.scopes.flatMap((scope) =>
      Object.entries<TableOf<Kind>>(scope.manifest.data[kind] ?? {}).flatMap(([group, table]) => {
        const at = [kind, group] as const;
        return this.matrices.variants(scope.manifest, at, table).map((variant) => {
          // Hosts and programs are built into the same folder.
          this.names.claim(kind === "host" ? "program" : kind, variant.name, scope.manifest, at);
          return { scope, at, variant, table: table as TableOf<K> };
        });
      }),
    );
  }

  /** `{outputs}` stands for the first `declaredCount`. The others are data files that come with them. */
  private process(
    step: Declaration<DeclaredProcess>,
    workdir: string,
    outputs: readonly string[],
    declaredCount = step.table.outputs?.length,
  ): Command {
    const { table, variant, scope } = step;
    checkVariables(step);
    const { files: inputs, ...found } = this.files.inputs(step, "inputs", table.inputs, outputs);
    const { root } = scope.manifest;
    const word = (path: string): string => asArgument(root, workdir, path);
    const words = (table.args ?? []).map((arg) => {
      if (arg.startsWith(BUILD)) return [word(pathIn(step, arg))];
      if (arg === "{inputs}") return inputs.map(word);
      return arg === "{outputs}" ? outputs.slice(0, declaredCount).map(word) : [fill(arg, variant)];
    });
    const args = words.flat();
    const inputsAt = words.flatMap((_, at) =>
      table.args?.[at] === "{inputs}" ? words.slice(0, at).flat().length : [],
    );
    const isFolder = (path: string): boolean =>
      this.files.isFolder(path) || args.some((arg) => normalize(arg).startsWith(`${normalize(word(path))}/`));
    const files = {
      folder: step.scope.manifest.folder,
      inputs,
      ...found,
      inputsAt,
      outputs,
      folders: outputs.filter(isFolder),
    };
    if (step.at[0] === "command" && args.length === 0)
      complain(step, ["args"], "these stand for no words, so there is no tool to start");
    const env = Object.fromEntries(Object.entries(table.env ?? {}).map(([name, text]) => [name, fill(text, variant)]));
    const resources = { ...scope.resources, ...table.slurm };
    return { name: variant.name, group: step.at[1], workdir, args, ...files, env, resources };
  }

  private program(step: Declaration, key: string, written: string): KnownProgram | undefined {
    const name = fill(written, step.variant);
    const known = this.programs.get(name);
    if (known !== undefined || step.scope.manifest.hasEnoughMistakes) return known;
    const member = [...this.programs.values()].find(({ program }) => program.group === name)?.program;
    const message = member
      ? `"${name}" is a matrix of programs; name one of them, such as "${member.name}"`
      : `there is no program named "${name}"${suggestion(name, [...this.programs.keys()])}`;
    complain(step, [key], message, written);
    return undefined;
  }

  private requireExecutable(
    step: Declaration<{ program: string }>,
    { program }: KnownProgram,
    target: TargetName,
  ): void {
    const { kind } = program.options[target];
    if (kind === "executable") return;
    const what = kind.endsWith("module") ? "module" : "library";
    complain(step, ["program"], `"${program.name}" is a ${what}, so it cannot be run`, step.table.program);
  }

  private run(run: Declaration<TableOf<"run">>, outputs: readonly string[]): Run | undefined {
    const known = this.program(run, "program", run.table.program);
    if (known === undefined) return undefined;
    const target = run.table.target ?? targetToRun(known);
    this.requireExecutable(run, known, target);
    const { ranks } = run.table;
    if (ranks !== undefined && !known.program.options[target].mpi) {
      complain(run, ["ranks"], `"${known.program.name}" is not built for MPI; give it mpi = true`);
    }
    const step = { ...this.process(run, known.program.workdir, outputs), program: known.program.name, target };
    return ranks === undefined ? step : { ...step, ranks };
  }

  private test(test: Declaration<TableOf<"test">>): Test | undefined {
    const { table, scope } = test;
    const known = this.program(test, "program", table.program);
    if (known === undefined) return undefined;
    const targets = chosenTargets(scope, table.targets ?? known.declaredTargets);
    for (const target of targets) this.requireExecutable(test, known, target);
    const writable = (at: KeyPath, written: string): string => {
      const path = pathIn(test, written);
      const reason = whyNotWritable(path);
      if (reason !== undefined) complain(test, at, `"${path}" ${reason}`, written);
      return path;
    };
    const pairs = Object.entries(table.expected ?? {});
    const outputs = pairs.map(([output]) => writable(["expected", output], output));
    return {
      ...this.process(test, known.program.workdir, withDataFiles(outputs), outputs.length),
      program: known.program.name,
      targets,
      expected: pairs.map(([output, stored]) => writable(["expected", output], stored)),
      printed: table.printed && writable(["printed"], table.printed),
      tolerance: table.tolerance && { absolute: 0, relative: 0, ...table.tolerance },
    };
  }

  private host(host: Declaration<TableOf<"host">>): Host {
    const { table, scope } = host;
    const libraries = (table.libraries ?? []).flatMap((name) => this.program(host, "libraries", name) ?? []);
    const targets = chosenTargets(scope, table.targets ?? libraries[0]?.declaredTargets ?? scope.targets);
    for (const { program } of libraries) {
      const other = targets.map((target) => program.options[target].kind).find((kind) => !kind.endsWith("library"));
      if (other === undefined) continue;
      const message = `"${program.name}" is ${other.endsWith("module") ? "a module" : "an executable"}; to link it, give it kind = "shared-library" or "static-library"`;
      complain(host, ["libraries"], message, program.name);
    }
    const { files: sources, patterns } = this.files.inputs(host, "sources", table.sources);
    for (const source of sources.filter((path) => !HOST_SOURCE.test(path))) {
      complain(host, ["sources"], `"${source}" is not a C or C++ source (.c, .cc, .cpp, .cxx)`);
    }
    // A search folder is known as one however it is given, so that a header which appears in it is noticed.
    const flags = (table.flags ?? []).map((flag, at, all) => (all[at - 1] === "-I" ? `-I${flag}` : flag));
    const searched = flags.flatMap((flag) => /^-I(.+)/.exec(flag)?.[1] ?? []);
    const own = table.debug === undefined ? {} : { debug: table.debug };
    return {
      name: host.variant.name,
      group: host.at[1],
      sources,
      patterns,
      folder: scope.manifest.folder,
      libraries: [...new Set(libraries.map(({ program }) => program.name))],
      targets,
      includeDirs: [...(table.includeDirs ?? []), ...searched].map((folder) => pathIn(host, folder)),
      macros: table.macros ?? {},
      flags: flags.filter((flag) => !flag.startsWith("-I")),
      linkFlags: table.linkFlags ?? [],
      debug: applyLayers(scope.defaults, [own, ...scope.profile])[targets[0]].debug,
      resources: { ...scope.resources, ...table.slurm },
    };
  }
}

/** A path of the workspace as a process in `workdir` is given it. */
export function asArgument(root: string, workdir: string, path: string): string {
  const seen = isAbsolute(path) ? path : relative(resolve(root, workdir), resolve(root, path));
  return seen.startsWith("-") ? `./${seen}` : seen;
}

/** A program writes the samples of `x.nhdr` to `x.raw`, whether or not the manifest says so. */
function withDataFiles(outputs: readonly string[] = []): string[] {
  const known = new Set(outputs.map(normalize));
  const data = outputs.map((path) => path.replace(/\.nhdr$/, ".raw"));
  return [...outputs, ...data.filter((path) => !known.has(normalize(path)))];
}

/** A CPU target if there is one, so that a machine without a GPU can make the images that GPU programs are built from. */
function targetToRun({ program, declaredTargets }: KnownProgram): TargetName {
  const inBoth = declaredTargets.filter((target) => program.targets.includes(target));
  const candidates = [...inBoth, ...program.targets, ...declaredTargets];
  return candidates.find((target) => target === "parallel" || target === "sequential") ?? candidates[0];
}

/** A command's braces may be a script's, but in a program's arguments they can only be a slip. */
function checkVariables(step: Declaration<DeclaredProcess>): void {
  const variables = Object.keys(step.variant.values);
  if (step.at[0] === "command" || variables.length === 0) return;
  const known = [...variables, "inputs", "outputs", "build"];
  for (const [written, name] of (step.table.args ?? []).join(" ").matchAll(/\{([A-Za-z_][\w-]*)\}/g)) {
    if (known.includes(name)) continue;
    complain(step, ["args"], `the matrix has no variable "${name}"${suggestion(name, known)}`, written);
  }
}
