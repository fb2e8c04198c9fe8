// A trace is what a task saw when it last ran. While all of that is unchanged, its value stands.
//
// Traces compare stamps, and only save time. When one fails, the task runs, and the keys of its actions, which
// compare contents, decide what is really done.

import { type Digest, digestOf } from "../../../cache/digest.ts";
import type { Notes } from "../../../cache/store.ts";
import { type Stamp, UNTRUSTED } from "../../system/stamp.ts";
import type { Files } from "../files.ts";
import type { Message } from "../reporting/events.ts";

export interface Trace {
  readonly version: string;
  readonly fingerprint: string;
  readonly files: readonly (readonly [path: string, stamp: Stamp])[];
  readonly needs: readonly (readonly [id: string, version: string])[];
  readonly keys: readonly Digest[];
  readonly messages: readonly Message[];
  readonly value: unknown;
}

/** The stored traces, behind a copy in memory that lasts from one build to the next. */
export class Traces {
  private recent = new Map<string, Trace>();
  private older = new Map<string, Trace>();

  constructor(private readonly notes: Notes<Trace>) {}

  /** Lets go of the traces that the last build did not use, so that a long watch does not grow. */
  age(): void {
    this.older = this.recent;
    this.recent = new Map();
  }

  get(id: string): Trace | undefined {
    const trace = this.recent.get(id) ?? this.older.get(id) ?? this.notes.get(id);
    if (trace) this.recent.set(id, trace);
    return trace;
  }

  /**
   * Gives a trace that itself lists the files and messages of all the tasks that it needs, so that it can be checked
   * alone. Their traces must have been got or saved in this build.
   */
  flattened(content: Omit<Trace, "version">): Omit<Trace, "version"> {
    const members = new Set([content]);
    for (const { needs } of members) for (const [id] of needs) members.add(this.get(id) as Trace);
    const files = [...new Map([...members].flatMap((member) => member.files))];
    return { ...content, files, needs: [], messages: [...members].flatMap((member) => member.messages) };
  }

  /** Stores a trace and gives its version: a digest by which the tasks that need this one notice a change. */
  save(id: string, content: Omit<Trace, "version">): string {
    const version = digestOf(JSON.stringify(content)).slice(0, 32);
    const trace = { ...content, version };
    if (this.recent.get(id)?.version !== version) this.notes.set(id, trace);
    this.recent.set(id, trace);
    return version;
  }
}

/** Checks each trace once in an attempt and remembers the verdict, since a task that runs replaces its trace. */
export class TraceChecker {
  private readonly verdicts = new Map<string, Trace | undefined>();

  constructor(
    private readonly traces: Traces,
    private readonly files: Files,
  ) {}

  holding(id: string): Trace | undefined {
    if (this.verdicts.has(id)) return this.verdicts.get(id);
    this.verdicts.set(id, undefined);
    const trace = this.traces.get(id);
    const holds =
      trace?.files.every(([path, stamp]) => stamp !== UNTRUSTED && this.files.stamp(path) === stamp) &&
      trace.needs.every(([need, version]) => this.holding(need)?.version === version);
    if (holds) this.verdicts.set(id, trace);
    return holds ? trace : undefined;
  }

  /** Marks a trace as out of date because its task's settings have changed, so that the tasks which need it run too. */
  reject(id: string): void {
    this.verdicts.set(id, undefined);
  }
}
