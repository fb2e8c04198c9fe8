// Collects the diagnostics of one stage of the front end.

import type { Diagnostic, Range } from "./api.ts";
import { LIMITS } from "./limits.ts";

export class Report {
  private readonly entries: Diagnostic[] = [];
  private errors = 0;

  get errorCount(): number {
    return this.errors;
  }

  /** Further errors are unlikely to be shown, so they deserve no effort. */
  get isFull(): boolean {
    return this.errors > LIMITS.errors;
  }

  /** Gives `undefined`, which stands for a result whose fault has been reported. */
  error(range: Range | undefined, message: string): undefined {
    this.errors++;
    this.entries.push({ severity: "error", message, ...(range && { range }) });
    return undefined;
  }

  warn(range: Range | undefined, message: string): void {
    this.entries.push({ severity: "warning", message, ...(range && { range }) });
  }

  /** The returned function withdraws all that is reported from now on. */
  checkpoint(): () => void {
    const { errors } = this;
    const { length } = this.entries;
    return () => {
      this.errors = errors;
      this.entries.length = length;
    };
  }

  /** In source order. Those about the whole file come first. */
  diagnostics(): Diagnostic[] {
    const sorted = this.entries.toSorted(
      (a, b) => (a.range?.line ?? 0) - (b.range?.line ?? 0) || (a.range?.column ?? 0) - (b.range?.column ?? 0),
    );
    const firstLeftOut = sorted.filter((entry) => entry.severity === "error")[LIMITS.errors];
    if (!firstLeftOut) return sorted;
    const message = `too many errors; only the first ${LIMITS.errors} are shown`;
    return [...sorted.slice(0, sorted.indexOf(firstLeftOut)), { ...firstLeftOut, message }];
  }
}

export function span(first: Range, last: Range): Range {
  return { line: first.line, column: first.column, endLine: last.endLine, endColumn: last.endColumn };
}

/** "1 index", "2 indices". */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}
