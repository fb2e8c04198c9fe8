// `dbuild watch`: builds, and builds again after each change, until it is interrupted.

import { Command, InvalidArgumentError, Option } from "commander";
import type { Store } from "../../../cache/store.ts";
import type { Preview } from "../../preview/preview.ts";
import { causeOf } from "../../system/cause.ts";
import type { Watcher, WatchObserver } from "../../watch/watcher.ts";
import { UsageError, withEngine } from "../engine-setup.ts";
import { exiting, projectOf, refuseTests, type WorkspaceFlags, withBuildFlags, withExample } from "../flags.ts";
import { formatMessage } from "../messages.ts";
import { createReporter, type Reporter, type ReportOptions, reportProblems, warn } from "../reporter.ts";

interface Flags extends WorkspaceFlags {
  readonly poll?: boolean;
  readonly preview?: boolean;
  readonly port?: number;
}

export const POLL_HELP = "look for changes by polling, as a network file system needs";

export function watchCommand(): Command {
  const command = new Command("watch")
    .description("build, and build again whenever a file changes")
    .argument("[names...]", "programs or steps (default: all)");
  withBuildFlags(command)
    .option("--json", "print one line of JSON for each build")
    .option("--poll", POLL_HELP)
    .option("--preview", "serve a page that shows the results live, with the programs' inputs as controls")
    .addOption(
      new Option("--port <number>", "the preview's port (default: any free one)")
        .argParser(port)
        .implies({ preview: true }),
    );
  return withExample(command, "dbuild watch mip", "dbuild watch --preview").action(exiting(watch));
}

async function watch(names: string[], flags: Flags): Promise<number> {
  const watching = await import("../../watch/watcher.ts");
  const project = projectOf(names, flags);
  // A mistake in the manifest can be mended while it watches, but one on the command line cannot.
  const { planned } = project;
  if (!planned.ok && planned.problems.every(({ place }) => !place) && projectOf([], {}).planned.ok) {
    reportProblems(planned.problems, flags);
    return 2;
  }
  if (planned.ok) refuseTests(planned.value);
  return withEngine(flags, async ({ engine, signal }) => {
    const preview = flags.preview ? await previewFor(flags, engine.store, () => watcher.rebuild()) : undefined;
    const observers = [reportingObserver(flags), ...(preview ? [preview] : [])];
    const goals = preview?.goals.bind(preview);
    const watcher: Watcher = new watching.Watcher({ engine, project, observers, goals, poll: flags.poll ?? false });
    try {
      if (preview) await servePreview(preview, flags);
      await watcher.run(signal);
    } finally {
      await preview?.close();
    }
    return 0;
  });
}

async function previewFor({ port = 0 }: Flags, store: Store, rebuild: () => void): Promise<Preview> {
  const { Preview } = await import("../../preview/preview.ts");
  return new Preview({ port, store, rebuild, format: (message) => formatMessage(message, process.cwd()) });
}

async function servePreview(preview: Preview, { port = 0, json }: Flags): Promise<void> {
  const address = await preview.listen().catch((error) => {
    if (error.syscall !== "listen") throw error;
    throw new UsageError(`cannot serve the preview on port ${port}: ${causeOf(error)}; choose another with --port`);
  });
  (json ? process.stderr : process.stdout).write(`preview at ${address}\n`);
}

function port(value: string): number {
  if (!/^\d+$/.test(value) || Number(value) > 65535) throw new InvalidArgumentError("It must be from 0 to 65535.");
  return Number(value);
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
    buildCancelled: () => reporter.abandon?.(),
    warn,
  };
}
