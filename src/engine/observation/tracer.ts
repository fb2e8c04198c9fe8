// Starts a step's processes under the tracer of runtime/tracer/, by the best method that the system allows.

import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { makeFolder } from "../../../cache/folder.ts";
import type { Store } from "../../../cache/store.ts";
import { causeOf } from "../../system/cause.ts";
import { statOf } from "../../system/stamp.ts";
import { type Label, labelText } from "../actions/action.ts";
import { BUNDLED_FOLDER, compileTracer, tracerName } from "./executable.ts";
import { type Line, linesOf } from "./report.ts";

/** In the order of preference. runtime/tracer/main.cpp compares them. `guard` only protects files, and sees nothing. */
const METHODS = ["ptrace", "notify", "guard"] as const;
export type Method = (typeof METHODS)[number];

/** The cache's folder for the tracer, where a cluster's nodes can start it. */
const TOOLS = "tools";
const REPORT = ".report";

/** As in runtime/tracer/report.h. */
export interface TracerSettings {
  readonly privateFolder: string;
  readonly home: string;
  readonly userHome: string;
  readonly cache: string;
  readonly readOnly: readonly string[];
  /** Names by path. */
  readonly mounts: readonly (readonly [string, string])[];
}

/** One attempt to run a step. */
export interface Watch {
  readonly method: Method;
  /** Goes before each command. */
  readonly prefix: readonly string[];
  lines(): Line[];
}

/** How this machine, or a cluster's nodes, have turned out. */
export class Tracer {
  /** What went wrong with each method that the system forbids. */
  private readonly forbidden = new Map<Method, string>();
  private executable: Promise<string | undefined> | undefined;

  constructor(
    private readonly store: Store,
    private readonly isForNodes: boolean,
  ) {}

  /** Nothing if no method is left. `spent` are those that have failed for this step. */
  async watch(spent: readonly string[], settings: TracerSettings): Promise<Watch | undefined> {
    this.executable ??= this.findExecutable();
    const executable = await this.executable;
    const method = METHODS.find((each) => !spent.includes(each) && !this.forbidden.has(each));
    if (!executable || !method) return undefined;
    const { privateFolder, home, userHome, cache, readOnly, mounts } = settings;
    const [file, report] = [".settings", REPORT].map((name) => join(privateFolder, name));
    const places = [...readOnly.flatMap((path) => [path, ""]), ...mounts.flat()];
    fs.writeFileSync(file, `${[report, privateFolder, home, userHome, cache, ...places].join("\0")}\0`);
    // Each rank of a job on a cluster writes a report of its own, whose name begins like this one.
    const lines = (): Line[] =>
      (statOf(privateFolder) ? fs.readdirSync(privateFolder) : [])
        .filter((name) => name.startsWith(REPORT))
        .flatMap((name) => linesOf(fs.readFileSync(join(privateFolder, name), "utf8")));
    return { method, prefix: [executable, method, file], lines };
  }

  /** Whether a failure was the method's, so that the step must start over with the next. */
  isMethodsFault(method: Method, lines: readonly Line[], failure: string): boolean {
    // Some filters kill a process that makes a forbidden call.
    const wasKilled = failure.includes("SIGSYS") && !lines.some(({ tag }) => tag === "read" || tag === "guarded");
    const cause = lines.find(({ tag }) => tag === "unavailable")?.name ?? (wasKilled && `${method}: killed by SIGSYS`);
    if (cause) this.forbidden.set(method, cause);
    // This dbuild is a step of another. `guard` would list every folder above the workspace, and so tie that step to them.
    if (typeof cause === "string" && cause.includes("another tracer")) this.forbidden.set("guard", cause);
    return Boolean(cause) || lines.some(({ tag }) => tag === "traces");
  }

  /** Says why a step was not watched. Where the cause is the system, the text is the same for all, and is shown once. */
  async warning(label: Label): Promise<string> {
    const consequence = "dbuild cannot watch what steps read, so they run again in every build";
    if (!(await this.executable)) return `${consequence}: no g++ or clang++ compiled its tracer for ${process.arch}`;
    const causes = [this.forbidden.get("ptrace"), this.forbidden.get("notify")];
    if (causes.includes(undefined)) return rerunWarning(label, "it traces its own processes");
    return `${consequence}: ${this.isForNodes ? "the nodes forbid" : "this system forbids"} it (${causes.join("; ")})`;
  }

  private async findExecutable(): Promise<string | undefined> {
    const name = tracerName();
    const [bundled, cached] = [BUNDLED_FOLDER, join(this.store.directory, TOOLS)].map((folder) => join(folder, name));
    if (!fs.existsSync(bundled)) return (await compileTracer(cached)) ? cached : undefined;
    if (!this.isForNodes && isExecutable(bundled)) return bundled;
    if (!fs.existsSync(cached)) {
      const partial = this.store.session.temporaryPath();
      fs.copyFileSync(bundled, partial);
      fs.chmodSync(partial, 0o755);
      makeFolder(dirname(cached));
      fs.renameSync(partial, cached);
    }
    return cached;
  }
}

/** Some package managers drop a file's permissions, and some sites forbid starting programs from home folders. */
function isExecutable(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function rerunWarning(label: Label, reason: string): string {
  return `the result of ${labelText(label)} is not kept, because ${reason}`;
}

/** Why the tracer could not start the command, if that is what happened. */
export function startFailure(lines: readonly Line[]): string | undefined {
  const errno = lines.find(({ tag }) => tag === "unstarted")?.name;
  if (errno === undefined) return undefined;
  return `could not start: ${causeOf({ errno: -Number(errno) })}`;
}
