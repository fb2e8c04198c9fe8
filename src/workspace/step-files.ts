// The files that steps write and read. Patterns match outputs that do not exist yet, so ask for all outputs first.

import { join } from "node:path";
import { complain, type Declaration, pathIn } from "./declaration.ts";
import { isAmongProducts, type Names } from "./names.ts";
import { foldersToRegExp, isPattern, type Links, patternToRegExp, type Tree } from "./tree.ts";

const ZARR_METADATA = /(^|\/)\.z(array|attrs|group|metadata)$/;

export class StepFiles {
  /**
   * Patterns for what each matrix would write for any values. A file that matches may be left from a value that has
   * been removed, so it must not become an input.
   */
  private readonly sweeps = new Map<string, RegExp>();
  private readonly matches = new Map<string, readonly string[]>();

  /** The outputs whose names end with a slash. */
  private readonly folders = new Set<string>();
  /** The outputs that a pattern would look into if they were folders, and that it took for files. */
  private readonly passedOver = new Set<string>();
  private readonly declarations = new Map<string, { readonly step: Declaration; readonly item: string }>();
  private readonly searches = new Map<string, readonly string[]>();

  constructor(
    private readonly tree: Tree,
    private readonly names: Names,
  ) {
    tree.isOutput = (path) => names.isOutput(path);
  }

  outputs(step: Declaration, written: readonly string[] = []): string[] {
    const variables = Object.keys({ ...step.variant.values, ...step.variant.cells });
    const values = Object.fromEntries(variables.map((variable) => [variable, "*"]));
    return written.map((item) => {
      const path = pathIn(step, item);
      const sweep = pathIn({ ...step, variant: { ...step.variant, values } }, item);
      if (sweep !== path && !this.sweeps.has(sweep)) this.sweeps.set(sweep, sweepToRegExp(sweep, item.endsWith("/")));
      const reason = this.names.claimOutput(path, `${step.at[0]}.${step.variant.name}`);
      if (reason !== undefined) complain(step, ["outputs"], `the output "${path}" ${reason}`, item);
      else this.declarations.set(path, { step, item });
      if (item.endsWith("/")) this.folders.add(path);
      return path;
    });
  }

  /** Reports, where the manifest names it, why an output may not be written. */
  refuse(output: string, reason: string): void {
    const declared = this.declarations.get(output);
    if (declared) complain(declared.step, ["outputs"], `the output "${output}" ${reason}`, declared.item);
  }

  isFolder(output: string): boolean {
    return this.folders.has(output);
  }

  /** Whether a pattern has taken the output for a file. Ask once every step's inputs have been found. */
  mustBeFile(output: string): boolean {
    return this.passedOver.has(output);
  }

  /** `written` stands under `key`; `own` are the step's outputs. A folder stands for all the files below it. */
  inputs(
    step: Declaration,
    key: string,
    written: readonly string[] = [],
    own: readonly string[] = [],
  ): { files: string[]; patterns: string[]; searched: string[] } {
    const patterns: string[] = [];
    const whole = new Set<string>();
    const files = written.flatMap((item) => {
      const named = pathIn(step, item);
      const mayBeFolder = !isPattern(named) && !this.names.isOutput(named) && !this.names.outputAbove(named);
      const isFolder = this.names.hasOutputsBelow(named) || (mayBeFolder && this.tree.isFolder(named));
      const path = isFolder ? join(named, "**") : named;
      if (own.includes(this.names.outputAbove(path) ?? path)) {
        complain(step, [key], `"${path}" is both an input and an output of this step`, item);
      }
      for (const file of isPattern(path) ? this.match(path) : [path]) whole.add(file);
      if (!isPattern(path)) return path;
      patterns.push(path);
      // Zarr 2 keeps what its chunks mean in hidden files.
      const metadata = isFolder ? this.match(join(path, ".z*")).filter((file) => ZARR_METADATA.test(file)) : [];
      for (const file of metadata) whole.add(file);
      const matches = [...this.match(path), ...metadata, ...this.searchedBy(path)]
        .filter((match) => !own.includes(match))
        .sort();
      const cycle = this.tree.cycles.get(path);
      if (cycle) complain(step, [key], `the link "${cycle}" leads back to a folder that holds it`, item);
      const advice = path.startsWith("build/") ? "; patterns pass over built programs, so name each of those" : "";
      if (matches.length === 0) complain(step, [key], `no file and no step's output matches "${path}"${advice}`, item);
      return matches;
    });
    const distinct = [...new Set(files)];
    return { files: distinct, patterns, searched: distinct.filter((path) => !whole.has(path)) };
  }

  /** The folders among the outputs in which the pattern may match, once their steps have run. */
  private searchedBy(pattern: string): readonly string[] {
    const known = this.searches.get(pattern);
    if (known !== undefined) return known;
    const [matcher, enters] = [patternToRegExp(pattern), foldersToRegExp(pattern)];
    const entered = this.names.outputs.filter((output) => enters.test(output) && !matcher.test(output));
    const isFolder = (output: string): boolean => this.folders.has(output) || pattern.startsWith(`${output}/`);
    for (const output of entered) if (!isFolder(output)) this.passedOver.add(output);
    const searched = entered.filter(isFolder);
    this.searches.set(pattern, searched);
    return searched;
  }

  /** The files and outputs that a pattern matches, sorted. What earlier builds have left on the disk makes no difference. */
  match(pattern: string, links: Links = "enter links"): readonly string[] {
    const known = this.matches.get(pattern);
    if (known !== undefined) return known;
    const matcher = patternToRegExp(pattern);
    const generated = this.names.outputs.filter((output) => matcher.test(output));
    const sweeps = [...this.sweeps.values()].filter((sweep) => generated.some((output) => sweep.test(output)));
    const isLeftByABuild = (file: string): boolean =>
      isAmongProducts(file) || this.names.outputAbove(file) !== undefined || sweeps.some((sweep) => sweep.test(file));
    const found = this.tree.match(pattern, links).filter((file) => !isLeftByABuild(file));
    // A link to an output matches before that is made, or the first build would differ from the next.
    const awaited = [...this.tree.looseLinks].filter(
      ([link, target]) => matcher.test(link) && this.names.isOutput(target),
    );
    const matches = [...new Set([...generated, ...found, ...awaited.map(([link]) => link)])].sort();
    this.matches.set(pattern, matches);
    return matches;
  }
}

/** A matrix of folders also stands for all that they hold. */
function sweepToRegExp(sweep: string, isFolder: boolean): RegExp {
  const matcher = patternToRegExp(sweep);
  return isFolder ? new RegExp(matcher.source.replace(/\$$/, "(?:/|$$)"), "u") : matcher;
}
