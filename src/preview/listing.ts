// Chooses what the preview shows of a workspace.

import { runWithDefaults } from "../../rules/run.ts";
import type { Planned } from "../watch/project.ts";
import type { Run } from "../workspace/index.ts";

export interface Listed {
  /** Such as `run.mip`, as on the command line. */
  readonly id: string;
  readonly name: string;
  readonly run: Run;
  /** False for a program that the manifest does not run. */
  readonly isDeclared: boolean;
}

/** Runs that write pictures come first, since the page opens on the first. */
export function listViews({ selection }: Planned): Listed[] {
  const draws = (run: Run): number => Number(run.outputs.some((path) => path.endsWith(".png")));
  const runs = selection.runs.toSorted((a, b) => draws(b) - draws(a));
  const covered = new Set(runs.map(({ program }) => program));
  const programs = selection.programs.filter(
    ({ name, options, targets }) => !covered.has(name) && options[targets[0]]?.kind === "executable",
  );
  return [
    ...runs.map((run) => ({ id: `run.${run.name}`, name: run.name, run, isDeclared: true })),
    ...programs
      .map(runWithDefaults)
      .map((run) => ({ id: `program.${run.name}`, name: run.name, run, isDeclared: false })),
  ];
}
