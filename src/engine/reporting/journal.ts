// Collects a build's reports and messages over all its attempts, and passes each on once.

import { labelText } from "../actions/action.ts";
import type { ActionReport, BuildEvent, Message } from "./events.ts";

export class Journal {
  readonly messages: Message[] = [];
  readonly date = Date.now();
  private readonly began = performance.now();
  private readonly reports = new Map<string, ActionReport>();
  private readonly said = new Set<string>();

  constructor(readonly emit: (event: BuildEvent) => void) {}

  /** A reading of `performance.now()`, as time since the build began. */
  elapsed(time = performance.now()): number {
    return Math.max(0, time - this.began);
  }

  actions(): ActionReport[] {
    return [...this.reports.values()];
  }

  has(id: string): boolean {
    return this.reports.has(id);
  }

  report(report: ActionReport): void {
    const id = labelText(report.label);
    const earlier = this.reports.get(id)?.outcome;
    // When a build starts over, an action that has just run is a cache hit. Keep its first report, which says that it
    // ran.
    const isEcho = earlier && earlier !== "skipped" && ["fresh", "restored"].includes(report.outcome);
    if (isEcho) return;
    this.reports.delete(id);
    this.reports.set(id, report);
    this.emit({ type: "finished", report });
  }

  /** Targets that differ in options parse the same source, and would repeat its diagnostics. */
  say(message: Message): void {
    const isPrinted = message.kind === "stdout" || message.kind === "stderr";
    const identity = JSON.stringify(isPrinted ? message : { ...message, label: undefined });
    if (this.said.has(identity)) return;
    this.said.add(identity);
    this.messages.push(message);
    this.emit({ type: "message", message });
  }
}
