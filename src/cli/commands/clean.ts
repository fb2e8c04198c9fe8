// `dbuild clean`: removes what builds wrote into the workspace, and nothing else.

import { join, relative } from "node:path";
import { Command } from "commander";
import { counted } from "../../compiler/report.ts";
import { ownFiles, removeInside } from "../../engine/actions/outputs.ts";
import { projectOf, type WorkspaceFlags, withExample } from "../flags.ts";
import { valueOrRefuse } from "../reporter.ts";
import { withStore } from "../session.ts";
import { TRACE_NAME } from "../trace.ts";

export function cleanCommand(): Command {
  const command = new Command("clean")
    .description("remove the workspace's products and its steps' outputs; the cache stays")
    .option("--profile <name>", "the profile whose products are removed even if the cache has no record of them")
    .option("-v, --verbose", "name each file");
  return withExample(command, "dbuild clean").action(clean);
}

async function clean(flags: WorkspaceFlags): Promise<void> {
  const { plan } = valueOrRefuse(projectOf([], flags).planned, flags);
  // A step's output could be any file of the user's until a build has written it, so it goes only if it is on record.
  const declared = [...plan.producers().keys(), plan.absolute(join(plan.workspace.buildDir, TRACE_NAME))];
  const products = declared.filter((path) => path.startsWith(`${plan.absolute(plan.workspace.buildDir)}/`));
  // A former output that has been touched is the user's.
  const isCurrent = (path: string): boolean => plan.producers().has(path) || path.startsWith(`${plan.root}/build/`);
  const own = await withStore((store) =>
    ownFiles(store, plan.root, (path, isTouched) => isCurrent(path) || !isTouched()),
  );
  const removed = removeInside(plan.root, [...products, ...own]);
  if (flags.verbose) for (const path of removed) console.log(`removed ${relative(process.cwd(), path)}`);
  console.log(`removed ${counted(removed.length, "file")}`);
}
