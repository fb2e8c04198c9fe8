// `dbuild clean`: removes what builds wrote into the workspace, and nothing else.

import { join, relative } from "node:path";
import { Command } from "commander";
import { counted } from "../../compiler/report.ts";
import { OutputRecord } from "../../engine/outputs/record.ts";
import { removeOwn } from "../../engine/outputs/removal.ts";
import { RequestedFiles } from "../../engine/outputs/requested.ts";
import { statOf } from "../../system/stamp.ts";
import { forgetTouched } from "../../watch/project.ts";
import { withStore } from "../engine-setup.ts";
import { projectOf, type WorkspaceFlags, withExample } from "../flags.ts";
import { valueOrRefuse } from "../reporter.ts";
import { TRACE_NAME } from "../timeline.ts";

export function cleanCommand(): Command {
  const command = new Command("clean")
    .description("remove the workspace's products and its steps' outputs; the cache stays")
    .option("--profile <name>", "the profile whose trace is removed too")
    .option("-v, --verbose", "name each file");
  return withExample(command, "dbuild clean").action(clean);
}

async function clean(flags: WorkspaceFlags): Promise<void> {
  const { plan } = valueOrRefuse(projectOf([], flags).planned, flags);
  const { removed, spared } = await withStore((store) => {
    const record = new OutputRecord(plan.root, store.index);
    forgetTouched(record, plan);
    // The file of `--trace` is no output of the workspace, so it is on the cache's list of requested files instead.
    const trace = plan.absolute(join(plan.workspace.buildDir, TRACE_NAME));
    const traced = new RequestedFiles(store).latest(trace);
    if (traced && statOf(trace)) record.set([[trace, { digest: traced }]]);
    const removal = removeOwn(
      record,
      store.hasher,
      record.all().map(([path]) => path),
    );
    record.removeIfEmpty();
    return removal;
  });
  const shown = (path: string): string => relative(process.cwd(), path);
  for (const path of spared) console.log(`kept ${shown(path)}, which was changed after dbuild wrote it`);
  if (flags.verbose) for (const path of removed) console.log(`removed ${shown(path)}`);
  console.log(`removed ${counted(removed.length, "file")}`);
}
