// `dbuild watch`: builds, and builds again after each change, until it is interrupted.

import { Command } from "commander";
import type { WatchObserver } from "../../watch/watcher.ts";
import { exiting, projectOf, type WorkspaceFlags, withBuildFlags, withExample } from "../flags.ts";
import { createReporter, type Reporter, type ReportOptions, reportProblems, warn } from "../reporter.ts";
import { withSession } from "../session.ts";

interface Flags extends WorkspaceFlags {
  readonly poll?: boolean;
}

export const POLL_HELP = "look for changes by polling, as a network file system needs";

export function watchCommand(): Command {
  const command = new Command("watch")
    .description("build, and build again whenever a file changes")
    .argument("[names...]", "programs or steps (default: all)");
  withBuildFlags(command).option("--json", "print one line of JSON for each build").option("--poll", POLL_HELP);
  return withExample(command, "dbuild watch mip").action(exiting(watch));
}

async function watch(names: string[], flags: Flags): Promise<number> {
  const { Watcher } = await import("../../watch/watcher.ts");
  const project = projectOf(names, flags);
  return withSession(flags, async ({ engine, signal }) => {
    await new Watcher({ engine, project, observers: [reportingObserver(flags)], poll: flags.poll ?? false }).run(
      signal,
    );
    return 0;
  });
}

export function reportingObserver(options: ReportOptions): WatchObserver {
  let reporter: Reporter;
  return {
    buildStarted() {
      reporter = createReporter(options);
    },
    event: (event) => reporter.event(event),
    buildFinished: (round) =>
      "problems" in round ? reportProblems(round.problems, options) : reporter.finish(round.result),
    warn,
  };
}
