// The files that steps write and read. Patterns match outputs that do not exist yet, so ask for all outputs first.

import { join } from "node:path";
import { complain, type Declaration, pathIn } from "./declaration.ts";
import { isAmongProducts, type Names } from "./names.ts";
import { isPattern, patternToRegExp, type Tree } from "./tree.ts";

export class StepFiles {
  /** What matrices write for any values. Such a file on the disk may be left from a value that is gone. */
  private readonly sweeps = new Map<string, RegExp>();
  private readonly matches = new Map<string, readonly string[]>();

  constructor(
    private readonly tree: Tree,
    private readonly names: Names,
  ) {}

  outputs(step: Declaration, written: readonly string[] = []): string[] {
    const values = Object.fromEntries(Object.keys(step.variant.values).map((variable) => [variable, "*"]));
    return written.map((item) => {
      const path = pathIn(step, item);
      const sweep = pathIn({ ...step, variant: { ...step.variant, values } }, item);
      if (sweep !== path && !this.sweeps.has(sweep)) this.sweeps.set(sweep, patternToRegExp(sweep));
      const reason = this.names.claimOutput(path, `${step.at[0]}.${step.variant.name}`);
      if (reason !== undefined) complain(step, ["outputs"], `the output "${path}" ${reason}`, item);
      return path;
    });
  }

  /** `written` stands under `key`; `own` are the step's outputs. A folder stands for all the files below it. */
  inputs(
    step: Declaration,
    key: string,
    written: readonly string[] = [],
    own: readonly string[] = [],
  ): { files: string[]; patterns: string[] } {
    const patterns: string[] = [];
    const files = written.flatMap((item) => {
      const named = pathIn(step, item);
      const mayBeFolder = !isPattern(named) && !this.names.isOutput(named);
      const isFolder = this.names.hasOutputsBelow(named) || (mayBeFolder && this.tree.isFolder(named));
      const path = isFolder ? join(named, "**") : named;
      if (own.includes(path)) complain(step, [key], `"${path}" is both an input and an output of this step`, item);
      if (!isPattern(path)) return path;
      patterns.push(path);
      const matches = this.match(path).filter((match) => !own.includes(match));
      const advice = path.startsWith("build/") ? "; patterns pass over built programs, so name each of those" : "";
      if (matches.length === 0) complain(step, [key], `no file and no step's output matches "${path}"${advice}`, item);
      return matches;
    });
    return { files: [...new Set(files)], patterns };
  }

  /** The same files, sorted, whatever earlier builds have left on the disk. */
  match(pattern: string): readonly string[] {
    const known = this.matches.get(pattern);
    if (known !== undefined) return known;
    const matcher = patternToRegExp(pattern);
    const generated = this.names.outputs.filter((output) => matcher.test(output));
    const sweeps = [...this.sweeps.values()].filter((sweep) => generated.some((output) => sweep.test(output)));
    const isLeftByABuild = (file: string): boolean => isAmongProducts(file) || sweeps.some((sweep) => sweep.test(file));
    const found = this.tree.match(pattern).filter((file) => !isLeftByABuild(file));
    // A link to an output matches before that is made, or the first build would differ from the next.
    const awaited = [...this.tree.looseLinks].filter(
      ([link, target]) => matcher.test(link) && this.names.isOutput(target),
    );
    const matches = [...new Set([...generated, ...found, ...awaited.map(([link]) => link)])].sort();
    this.matches.set(pattern, matches);
    return matches;
  }
}
