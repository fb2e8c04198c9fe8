// The dry run behind `dbuild explain` and `dbuild graph`, which lists every action without running any process.

import type { Store } from "../../cache/store.ts";
import type { BuildEvent, BuildResult } from "../engine/reporting/events.ts";
import { withEngine } from "./engine-setup.ts";
import { projectOf, type WorkspaceFlags } from "./flags.ts";
import { formatMessage } from "./messages.ts";
import { valueOrRefuse } from "./reporter.ts";

export interface DryRun {
  readonly root: string;
  readonly result: BuildResult;
  readonly store: Store;
}

/** Makes a dry run of the named steps, hands its result to `show`, and gives the exit status. */
export async function withDryRun(
  names: readonly string[],
  flags: WorkspaceFlags,
  show: (result: DryRun) => void,
): Promise<number> {
  const { plan, selection } = valueOrRefuse(projectOf(names, flags).planned, {});
  const onEvent = (event: BuildEvent): void => {
    if (event.type === "message" && event.message.kind === "error")
      process.stderr.write(formatMessage(event.message, process.cwd()));
  };
  return withEngine(flags, async ({ engine, signal }) => {
    const { root } = plan;
    const result = await engine.build(plan.goals(selection), {
      root,
      dryRun: true,
      thorough: true,
      keepGoing: true,
      signal,
      onEvent,
    });
    show({ root, result, store: engine.store });
    return result.ok ? 0 : 1;
  });
}
