// Which steps a set of changed files can reach. It reads sources and builds nothing, so it works on an empty cache.
// Where it cannot tell what a step reads, it takes the step to be reached.

import { readFileSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { referencedFiles } from "../src/compiler/index.ts";
import { companionsOf, pathOf } from "../src/nrrd/names.ts";
import { statOf } from "../src/system/stamp.ts";
import { headersNamed, placesOf } from "../src/toolchain/includes.ts";
import type { Command, Host, Program, Run, Selection, Test } from "../src/workspace/model.ts";
import { TARGET_NAMES } from "../src/workspace/model.ts";
import { patternToRegExp } from "../src/workspace/tree.ts";
import { placesInFlags } from "./generated.ts";
import { writerAt } from "./links.ts";
import { IR_EXTENSION } from "./parse.ts";
import type { Plan } from "./plan.ts";
import { wordsAndValues } from "./staging.ts";

type Step = Program | Run | Command | Host | Test;

/** `changed` are absolute paths, without links in their folders. They need not exist any more. */
export function affectedBy(plan: Plan, selection: Selection, changed: readonly string[]): Selection {
  const reach = new Reach(plan, changed);
  const { manifests, tables = [], globs = [] } = plan.workspace;
  if ([...manifests, ...tables].some((path) => reach.isChanged(plan.absolute(path)))) return selection;
  // A file that has left a matrix's glob takes steps with it, and the steps that read their outputs cannot tell.
  const gone = changed.filter((path) => !statOf(path));
  if (new Reach(plan, gone).matches(globs.flatMap((glob) => [glob, `${glob}/**`]))) return selection;
  const reached = <T extends Step>(steps: readonly T[]): T[] => steps.filter((step) => reach.step(step));
  return {
    programs: reached(selection.programs),
    runs: reached(selection.runs),
    commands: reached(selection.commands),
    hosts: reached(selection.hosts),
    tests: reached(selection.tests),
  };
}

class Reach {
  private readonly changed: ReadonlySet<string>;
  private readonly writers = new Map<string, Step>();
  private readonly verdicts = new Map<Step, boolean>();

  constructor(
    private readonly plan: Plan,
    changed: readonly string[],
  ) {
    const { programs, runs, commands, hosts } = plan.workspace;
    const own = (step: Step, paths: readonly string[]): void => {
      for (const path of paths) this.writers.set(plan.absolute(path), step);
    };
    for (const step of [...runs, ...commands]) own(step, step.outputs);
    for (const target of TARGET_NAMES) {
      for (const program of programs) own(program, Object.values(plan.products(program, target)));
      for (const host of hosts) own(host, [plan.hostBinary(host, target)]);
    }
    // git reports an output as changed if it is not ignored, but a build wrote it, so it reaches no step by itself.
    this.changed = new Set(changed.filter((path) => !this.isOutput(path)));
  }

  step(step: Step): boolean {
    if (!this.verdicts.has(step)) {
      // Just stop at a cycle here. The build will report it.
      this.verdicts.set(step, false);
      this.verdicts.set(step, this.judge(step));
    }
    return this.verdicts.get(step) === true;
  }

  /** A folder on the way may be what changed, if it is a link or a submodule. */
  isChanged(path: string): boolean {
    for (let at = path; at !== dirname(at); at = dirname(at)) {
      if (this.changed.has(at) || (statOf(at) && this.changed.has(realpathSync(at)))) return true;
    }
    return false;
  }

  private judge(step: Step): boolean {
    if ("source" in step) return this.program(step);
    return "sources" in step ? this.host(step) : this.process(step);
  }

  private isOutput(path: string): boolean {
    return this.writers.has(path) || (path !== dirname(path) && this.isOutput(dirname(path)));
  }

  private writerOf(path: string): Step | undefined {
    return writerAt(this.writers, path);
  }

  private file(path: string): boolean {
    const writer = this.writerOf(path);
    if (writer) return this.step(writer) || (!this.isOutput(path) && this.isChanged(path));
    const data = companionsOf(path).map((name) => resolve(dirname(path), name));
    const isAffected = (each: string): boolean => (this.writerOf(each) ? this.file(each) : this.isChanged(each));
    return this.isChanged(path) || data.some(isAffected);
  }

  /** An image may be a folder, and a level of a Zarr image depends on the groups above it. */
  private image(folder: string, name: string): boolean {
    const path = resolve(this.plan.absolute(folder), pathOf(name));
    if (!statOf(path)?.isDirectory()) return this.file(path);
    const holdsChange = [...this.changed].some((each) => each.startsWith(`${path}/`));
    return holdsChange || this.file(path) || this.file(`${path}/.zarray`);
  }

  /** The answer where it cannot tell, as for what a generated file names before it has been made. */
  private get isAnythingChanged(): boolean {
    return this.changed.size > 0;
  }

  private program(program: Program): boolean {
    const source = this.plan.absolute(program.source);
    if (this.file(source)) return true;
    if (this.writerOf(source) || source.endsWith(IR_EXTENSION) || !statOf(source)?.isFile())
      return this.isAnythingChanged;
    const text = readFileSync(source, "utf8");
    const distinct = new Map(Object.values(program.options).map((each) => [JSON.stringify(each.constants), each]));
    return [...distinct.values()]
      .flatMap((options) => referencedFiles(text, options))
      .some(({ path }) => this.image(program.workdir, path));
  }

  private process(step: Run | Command | Test): boolean {
    const { plan } = this;
    const stored = "expected" in step ? [...step.expected, step.printed ?? []].flat() : [];
    const named = wordsAndValues(step.args).map((arg) => resolve(plan.absolute(step.workdir), arg));
    return (
      ("program" in step && this.step(plan.program(step.program))) ||
      ("program" in step && step.args.some((arg) => arg !== "" && this.image(step.workdir, arg))) ||
      this.matches(step.patterns) ||
      [...step.inputs, ...stored, ...named].some((path) => this.file(plan.absolute(path)))
    );
  }

  /** Follows every `#include` to each place where it could be found, whatever the conditions around it. */
  private host(host: Host): boolean {
    const { plan } = this;
    if (this.matches(host.patterns) || host.libraries.some((name) => this.step(plan.program(name)))) return true;
    const { named, folders, libraries } = placesInFlags(plan, host);
    if (libraries.some((path) => this.file(path))) return true;

    const files = new Set([...host.sources.map((source) => plan.absolute(source)), ...named]);
    for (const path of files) {
      if (this.file(path)) return true;
      if (this.writerOf(path) && !/\.(a|o|so)$/.test(path)) return this.isAnythingChanged;
      if (!statOf(path)?.isFile()) continue;
      for (const name of headersNamed(readFileSync(path, "utf8"))) {
        if (name === undefined) return this.isAnythingChanged;
        for (const place of placesOf(name, path, folders)) files.add(resolve(place));
      }
    }
    return false;
  }

  /** A deleted file is no longer among a step's inputs, but it still matches the pattern that found it. */
  matches(patterns: readonly string[]): boolean {
    const matchers = patterns.map((pattern) => patternToRegExp(this.plan.absolute(pattern)));
    return matchers.some((matcher) => [...this.changed].some((path) => matcher.test(path)));
  }
}
