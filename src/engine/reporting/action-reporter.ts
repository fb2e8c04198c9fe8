// Tells what happened to each action and why: to the journal now, and to the history for `dbuild explain` later.

import { relative, resolve } from "node:path";
import type { Digest } from "../../../cache/digest.ts";
import type { Notes } from "../../../cache/store.ts";
import { type Action, type Label, labelText } from "../actions/action.ts";
import { isUnknown } from "../actions/artifacts.ts";
import { outlookOf } from "../actions/discovery.ts";
import { differences, type KeyRecord } from "../actions/key.ts";
import type { SharedResolution } from "../actions/resolver.ts";
import type { Attempt } from "../attempt.ts";
import { isWithin, locate, splitField } from "../observation/access.ts";
import { A_FOLDER, type Outlook } from "../observation/values.ts";
import type { ActionReport, Outcome } from "./events.ts";
import type { Past } from "./history.ts";

/** An action that the rebuilder has finished with. */
interface Rebuilt {
  readonly action: Action;
  /** Its key's record, without the files that it was found to read. */
  readonly declared: KeyRecord;
  readonly resolution: SharedResolution;
  readonly past: Past | undefined;
  /** The outputs that were not in place already. */
  readonly written: readonly string[];
}

export class ActionReporter {
  /** The `labelText` of the action that delivered each path. */
  private readonly writers = new Map<string, string>();

  constructor(
    private readonly attempt: Attempt,
    private readonly history: Notes<Past>,
  ) {}

  pastOf(label: Label): Past | undefined {
    return this.history.get(labelText(label));
  }

  delivered(path: string, label: Label): void {
    this.writers.set(path, labelText(label));
  }

  report(rebuilt: Rebuilt): void {
    const { journal, dryRun } = this.attempt;
    const { action, declared, resolution, past } = rebuilt;
    const { label } = action;
    const execution = resolution.first && !dryRun ? resolution.execution : undefined;
    const record = { ...declared, ...resolution.discovery?.found.record };
    const outcome = this.outcomeOf(rebuilt);
    const reasons = outcome === "fresh" ? [] : this.reasons(rebuilt, record);
    const wouldAct = dryRun && outcome !== "fresh" && outcome !== "failed";
    journal.report({
      label,
      outcome: wouldAct ? "skipped" : outcome,
      would: wouldAct ? (outcome === "ran" ? "run" : "restore") : undefined,
      reasons,
      startMs: execution ? journal.elapsed(execution.began) : 0,
      ms: execution?.ms ?? 0,
      ...this.edgesOf(rebuilt),
    });

    if (dryRun || outcome === "fresh") return;
    const success = outcome === "failed" ? {} : { key: resolution.keys.at(-1), record, ms: execution?.ms ?? past?.ms };
    const parts = action.parts && Object.values(action.parts).map((part) => labelText(part.label));
    const last = { build: journal.date, outcome, reasons };
    this.history.set(labelText(label), { ...past, label, parts, ...success, last });
  }

  private outcomeOf({ action, resolution, past, written }: Rebuilt): Outcome {
    const { source, first, execution, keys } = resolution;
    if (execution?.failure !== undefined) return "failed";
    if (first && (source === "executed" || source === "predicted")) return "ran";
    if (source === "remote") return "fetched";
    const key = keys.at(-1);
    // Workspaces share the runtime's trace. So a real build may find the runtime up to date, although this workspace's
    // history has no record of it.
    const needsNoPast = this.attempt.dryRun === true && action.label.stage === "runtime";
    const isAsBefore = key !== undefined && (key === past?.key || needsNoPast) && written.length === 0;
    return isAsBefore ? "fresh" : "restored";
  }

  private edgesOf({ action, resolution }: Rebuilt): Pick<ActionReport, "after" | "reads" | "writes"> {
    const { discovery } = resolution;
    const outlook = outlookOf(action, this.attempt);
    const inputs = Object.values(resolution.inputs ?? action.inputs);
    const found = Object.entries(discovery?.found.record ?? {}).flatMap(([field, value]) =>
      field.startsWith("file ") && value !== A_FOLDER
        ? (this.inWorkspace(field.slice("file ".length), outlook) ?? [])
        : [],
    );
    const reads = [
      ...inputs.flatMap((input) => ("file" in input ? input.file : [])),
      ...(action.after ?? []),
      ...found,
    ];
    const makers = [
      ...inputs.flatMap((input) => ("from" in input ? input.from : [])),
      ...reads.flatMap((path) => this.writers.get(path) ?? []),
    ];
    const writes = [...Object.values(action.deliver ?? {}), ...Object.keys(action.companions ?? {})];
    return { after: [...new Set(makers)], reads, writes };
  }

  /** The absolute path of an access's name, if it lies in the workspace. */
  private inWorkspace(name: string, { root, mounts }: Outlook): string | undefined {
    const path = locate(name, mounts);
    return root !== undefined && isWithin(path, root) ? resolve(path) : undefined;
  }

  private reasons({ action, resolution, past, written }: Rebuilt, record: KeyRecord): string[] {
    if (!past?.record) return ["it had not been built here before"];
    const shown = (path: string): string => relative(this.attempt.root ?? "", path);
    // Which files a failed or skipped action would have read is not known, nor the mode of a file that was not made.
    const isOpen = (field: string): boolean =>
      (!resolution.discovery && splitField(field) !== undefined) ||
      (field.startsWith("mode of ") && isUnknown(record[field.slice("mode of ".length)] as Digest)) ||
      (this.attempt.dryRun === true && action.facts?.[field] === "");
    const known = (fields: KeyRecord): KeyRecord =>
      Object.fromEntries(Object.entries(fields).filter(([field]) => !isOpen(field)));
    const outlook = outlookOf(action, this.attempt);
    const byWorkspacePath = (field: string): string => {
      const access = splitField(field);
      const path = access && this.inWorkspace(access.name, outlook);
      if (path) return `${access.prefix} ${shown(path) || "."}`;
      const [, kind, name] = /^((?:mode of )?input) (.*)/s.exec(field) ?? [];
      const input = name === undefined ? undefined : action.inputs[name];
      return input && "file" in input ? `${kind} ${shown(input.file)}` : field;
    };
    const changes = differences(known(past.record), known(record), byWorkspacePath);
    if (changes.length > 0) return changes;
    const wasMissed = resolution.source === "executed" || resolution.source === "predicted";
    if (wasMissed && past.key === undefined) return ["its last result was not kept"];
    if (wasMissed) return ["its result was not in the cache"];
    return written.map((path) => `output ${shown(path)} was missing or altered`);
  }
}
