// `dbuild cache export` and `dbuild cache import`: a workspace's entries to and from a folder that CI saves.

import type { Command } from "commander";
import { formatSize } from "../../../cache/location.ts";
import { exportEntries, importEntries, type Transferred } from "../../../cache/transfer.ts";
import { runnerGoals } from "../../../rules/preview.ts";
import { counted } from "../../compiler/report.ts";
import { statOf } from "../../system/stamp.ts";
import { UsageError, withEngine } from "../engine-setup.ts";
import { exiting, projectOf, type WorkspaceFlags, withExample, withWorkspaceFlags } from "../flags.ts";
import { valueOrRefuse, warn } from "../reporter.ts";
import { writingTo } from "../writing.ts";

export function addTransferCommands(cache: Command): void {
  withWorkspaceFlags(withExample(cache.command("export"), "dbuild cache export ci-cache"))
    .description("make a folder hold just the entries that this workspace uses")
    .argument("<folder>")
    .action(exiting(exportTo));
  withExample(cache.command("import"), "dbuild cache import ci-cache")
    .description("add the entries of an exported folder to the cache")
    .argument("<folder>")
    .action(exiting(importFrom));
}

async function exportTo(folder: string, flags: WorkspaceFlags): Promise<number> {
  const { plan } = valueOrRefuse(projectOf([], flags).planned, flags);
  return withEngine(flags, async ({ engine, signal }) => {
    // A step that fails, or was never built, has no entry to export; that is no reason to lose the others.
    const request = { root: plan.root, dryRun: true, thorough: true, keepGoing: true, signal };
    const { keys, cancelled } = await engine.build([...plan.goals(plan.workspace), ...runnerGoals(plan)], request);
    if (cancelled) return 1;
    const exported = writingTo(folder, () => exportEntries(engine.store, keys, folder));
    if (exported === undefined)
      throw new UsageError(`${folder} holds a cache that dbuild did not export; name another`);
    return report("exported", exported);
  });
}

function importFrom(folder: string): Promise<number> {
  if (statOf(folder)?.isDirectory() === false)
    throw new UsageError(`${folder} is not a folder; unpack an archive first`);
  return withEngine({}, async ({ engine }) => report("imported", importEntries(engine.store, folder)));
}

function report(verb: string, { entries, bytes, damaged }: Transferred): number {
  if (damaged > 0) warn(`${counted(damaged, "damaged file was", "damaged files were")} left out`);
  console.log(`${verb} ${counted(entries, "entry", "entries")}, ${formatSize(bytes)}`);
  return 0;
}
