// `dbuild build`: brings programs and steps up to date.

import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import type { BuildResult } from "../../engine/reporting/events.ts";
import { type Output, saveReceipt } from "../../engine/tasks/receipt.ts";
import { bundle } from "../../installation.ts";
import { FINE_TICK_MS, stampsHold } from "../../system/stamp.ts";
import { type Project, removeStaleProducts } from "../../watch/project.ts";
import { narrowed } from "../affected.ts";
import { withEngine } from "../engine-setup.ts";
import {
  exiting,
  projectOf,
  refuseTests,
  type WorkspaceFlags,
  withAffectedFlag,
  withBuildFlags,
  withExample,
} from "../flags.ts";
import { createReporter, reportedBuild, type Sink, valueOrRefuse, warn } from "../reporter.ts";
import { situationOf } from "../situation.ts";
import { chromeTrace, TRACE_NAME, TRACE_TEXT } from "../timeline.ts";
import { RequestWriter } from "../writing.ts";

interface Flags extends WorkspaceFlags {
  readonly affected?: string;
  readonly keepGoing?: boolean;
  readonly trace?: string | true;
}

export function buildCommand(): Command {
  const command = new Command("build")
    .description("build programs, and the steps of the manifest")
    .argument("[names...]", "programs or steps (default: all)");
  withAffectedFlag(withBuildFlags(command))
    .option("--json", "print the result as one line of JSON")
    .option("-k, --keep-going", "after a failure, go on with all that does not depend on it")
    .option("-n, --dry-run", "show what would run, and change nothing")
    .option("--trace [file]", "write a Chrome trace with the critical path (default: build/trace.json)");
  return withExample(command, "dbuild build mip --target parallel --target cuda").action(exiting(build));
}

async function build(names: string[], flags: Flags): Promise<number> {
  const project = projectOf(names, flags);
  const planned = valueOrRefuse(project.planned, flags);
  const { plan } = planned;
  refuseTests(planned);
  const selection = await narrowed(planned, flags.affected);
  // Say that there is nothing to build. Otherwise a user in the wrong folder would take "up to date" for success.
  const { programs, commands, hosts } = plan.workspace;
  const isEmpty = programs.length + commands.length + hosts.length === 0;
  if (isEmpty) warn(`there is no program or step in ${plan.root}; \`dbuild init\` starts a workspace`);
  return withEngine(flags, async ({ engine, options, signal }) => {
    const { dryRun, keepGoing, trace } = flags;
    if (!dryRun) removeStaleProducts(engine.store, plan);
    const goals = plan.goals({ ...selection, tests: [] });
    const result = await reportedBuild(engine, goals, { root: plan.root, dryRun, keepGoing, signal }, flags);
    if (trace) {
      const path = trace === true ? plan.absolute(join(plan.workspace.buildDir, TRACE_NAME)) : resolve(trace);
      new RequestWriter(engine.store, plan.root, warn).report(path, chromeTrace(result.actions), TRACE_TEXT);
    }
    // Replaying a receipt only prints, so there is none for a build that must ask git, write a timeline or upload. Nor
    // is there one when dbuild runs from its sources, since only the bundle replays receipts.
    const doesMore = trace || flags.affected !== undefined || options.remote?.writable;
    if (result.ok && !dryRun && !isEmpty && !doesMore && bundle) await leaveReceipt(project, result, flags);
    return result.ok ? 0 : 1;
  });
}

/** Lets the same command be answered at once for as long as no file changes. */
async function leaveReceipt(project: Project, result: BuildResult, flags: Flags): Promise<void> {
  if (!stampsHold(project.reads)) {
    // The build has put files into a folder that is searched for sources.
    await sleep(FINE_TICK_MS + 1);
    if (project.refresh()) return;
  }
  if (!result.reusable) return;
  const output: Output[] = [];
  const recorder = (descriptor: 1 | 2, { isTTY, columns }: Sink): Sink => ({
    isTTY,
    columns,
    write: (text) => output.push([descriptor, text]),
  });
  const reporter = createReporter(flags, { stdout: recorder(1, process.stdout), stderr: recorder(2, process.stderr) });
  const messages = result.messages.filter(({ once }) => !once);
  for (const message of messages) reporter.event({ type: "message", message });
  reporter.finish({ ...result, messages, actions: [] });
  const stamps = [...project.reads, ...result.observed];
  saveReceipt({ situation: situationOf(process.argv.slice(2)), stamps, redated: [], output });
}
