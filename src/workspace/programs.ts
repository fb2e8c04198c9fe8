// Turns `[program.*]` tables, and the sources that `[workspace] programs` matches, into programs.

import { basename } from "node:path";
import type { DeclaredProgram } from "./definition.ts";
import { fill, type Matrices } from "./matrix.ts";
import type { Program, TargetName } from "./model.ts";
import type { Names } from "./names.ts";
import { applyLayers } from "./options.ts";
import { chosenTargets, type Scope } from "./scope.ts";
import type { KeyPath } from "./shapes.ts";
import type { StepFiles } from "./step-files.ts";

export const SOURCE_EXTENSION = /\.(diderot|ddro)$/;

export interface KnownProgram {
  readonly program: Program;
  /** The manifest's choice, whatever the command line says. */
  readonly declaredTargets: readonly TargetName[];
}

export function nameOfSource(source: string): string {
  return basename(source).replace(SOURCE_EXTENSION, "");
}

export function programsOf(scope: Scope, files: StepFiles, names: Names, matrices: Matrices): KnownProgram[] {
  const { manifest } = scope;
  const tables = new Map(Object.entries(manifest.data.program ?? {}));
  const result: KnownProgram[] = [];
  const add = (group: string, declared: DeclaredProgram, fallbackSource: string, at: KeyPath): void => {
    const { source, workdir = ".", targets = scope.targets, matrix, profile, slurm, ...own } = declared;
    const options = applyLayers(scope.defaults, [own, ...scope.profile, profile?.[scope.request.profile]]);
    for (const variant of matrices.variants(manifest, ["program", group], declared)) {
      names.claim("program", variant.name, manifest, at);
      const program: Program = {
        name: variant.name,
        group,
        source: source === undefined ? fallbackSource : manifest.path(fill(source, variant)),
        workdir: manifest.path(workdir),
        targets: chosenTargets(scope, targets),
        options: matrix ? applyLayers(options, [{ constants: variant.values }]) : options,
        resources: { ...scope.resources, ...slurm },
      };
      result.push({ program, declaredTargets: targets });
    }
  };

  // A table without a source gives options to the matched file of its name. A table with one takes that file over.
  const matched = new Set(
    manifest.data.workspace?.programs?.flatMap((pattern) => files.match(manifest.path(pattern), "like a shell")),
  );
  for (const { source } of matched.size > 0 ? tables.values() : []) {
    if (source !== undefined) matched.delete(manifest.path(source));
  }
  for (const source of matched) {
    const name = nameOfSource(source);
    const table = tables.get(name);
    if (table !== undefined && table.source === undefined) {
      tables.delete(name);
      add(name, table, source, ["program", name]);
    } else add(name, {}, source, ["workspace", "programs"]);
  }
  for (const [name, table] of tables) add(name, table, manifest.path(`${name}.diderot`), ["program", name]);
  return result;
}
