// An action is one cached step. Its key holds what it declares here, and what its processes are seen to read.

import type { Digest } from "../../../cache/digest.ts";
import type { Blob } from "../../../cache/entry.ts";
import type { AccessKind } from "../observation/access.ts";
import type { Message } from "../reporting/events.ts";

export type Stage = "parse" | "codegen" | "object" | "link" | "runtime" | "run" | "command";

/** Says which step of a workspace an action is, from one build to the next. It is no part of the key. */
export interface Label {
  readonly stage: Stage;
  readonly program?: string;
  /** Of a run, command or test. */
  readonly name?: string;
  readonly target?: string;
  /** Tells apart the actions of one stage, such as a program's objects. */
  readonly part?: string;
}

export function labelText({ stage, program, name, target, part }: Label): string {
  return [stage, name ?? program, target && `(${target})`, part].filter(Boolean).join(" ");
}

/** An action's output, in the cache. */
export interface Artifact extends Blob {
  /** The `labelText` of the action that made it. */
  readonly from: string;
}

/** Stands for an output that is yet to be made. */
export const UNMADE: Artifact = { digest: "" as Digest, size: 0, executable: false, from: "" };

export interface FileInput {
  /** Absolute. Only its content, and whether it is executable or private, are in the key. */
  readonly file: string;
  /**
   * When a link may stand for the file, if it is large. `always`: the process is known neither to write to it nor to
   * tell it from a link. `unlessWritten`: it may write to it. `unlessNoticed`: it may do either.
   */
  readonly linkable?: "always" | "unlessWritten" | "unlessNoticed";
}

export type Input = Artifact | FileInput | { readonly text: string };

/** A program of this machine. The key holds its command and its fingerprint. */
export interface Tool {
  readonly name: string;
  readonly command: readonly string[];
  /** What it needs to find its own parts, which the fingerprint covers. */
  readonly env: Readonly<Record<string, string>>;
  readonly fingerprint: string;
  /** The files behind the fingerprint. If one changes while the tool runs, the result is not kept. */
  readonly files: readonly string[];
}

export interface Invocation {
  /** Absent: `args[0]` is one of the inputs, as a path from `cwd`. */
  readonly tool?: Tool;
  /** A tool among them stands for its path. */
  readonly args: readonly (string | Tool)[];
}

/** How to start a command as the ranks of an MPI job. Only their number is in the key. */
export interface Ranks {
  readonly count: number;
  /** On this machine, these words go before the command, and these variables under its own. */
  readonly launcher: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** On a cluster, the value of `srun --mpi`. */
  readonly protocol: string;
}

/** Processes that run one after another in a new scratch folder, to which the action's paths are relative. */
export interface Processes {
  readonly commands: readonly Invocation[];
  readonly cwd?: string;
  /** The whole environment, but for the tool's own and the few variables that the sandbox gives every step. */
  readonly env?: Readonly<Record<string, string>>;
  /** Folders to link into the scratch folder, by name. The key holds what is read through them, and not where they are. */
  readonly mounts?: Readonly<Record<string, string>>;
  readonly ranks?: Ranks;
}

/** A use of a path that an action was seen to make. */
export interface Use {
  readonly kind: AccessKind;
  /** Absolute and in the workspace; for a miss in the scratch folder, relative to that. */
  readonly path: string;
}

/** What the rules know of the workspace's files, for the reads that an action did not declare. */
export interface Supervisor {
  /** Stands for `builtEntries`. */
  readonly fingerprint: string;
  /** The entries of a folder that builds write. */
  builtEntries(folder: string): ReadonlySet<string>;
  /** Makes the files before the key takes them in. Gives whether it waited for one that it had not waited for before. */
  waitFor?(uses: readonly Use[]): Promise<boolean>;
  /** Throws if the action may not have these uses. It is asked also of a cached result, and after a failure. */
  review(uses: readonly Use[]): Promise<void>;
}

/** A call of one of the engine's `Functions`, which may be on another thread. `argument` is JSON. */
export interface Call {
  readonly function: string;
  readonly argument: unknown;
}

export interface CallResult {
  readonly ok: boolean;
  readonly outputs: Readonly<Record<string, string>>;
}

/** Pure functions of an argument and of the inputs' text. */
export type Functions = Readonly<Record<string, (argument: never, inputs: Record<string, string>) => CallResult>>;

/** What an action asks of the machine that runs it. It is no part of the key. */
export interface Resources {
  readonly partition?: string;
  readonly account?: string;
  readonly cpus?: number;
  readonly gpus?: string;
  readonly memory?: string;
  readonly time?: string;
  readonly local?: boolean;
}

export const STDOUT = ".stdout";
export const STDERR = ".stderr";

export interface Printed {
  readonly ok: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

export interface Action {
  readonly label: Label;
  readonly work: Processes | Call;
  /** By path in the scratch folder. One under an absolute path is read where it is. */
  readonly inputs: Readonly<Record<string, Input>>;
  /**
   * Actions with one output each, which become further inputs, by path. They are looked at only if no cache has this
   * action's result. It must have their `mounts`.
   */
  readonly parts?: Readonly<Record<string, Action>>;
  /** Files or folders. Processes fail unless they write all of these. For a call, they are only what a dry run assumes. */
  readonly outputs: readonly string[];
  /** Folders that exist when the processes start, even if no input lies in them. */
  readonly folders?: readonly string[];
  /** Outputs that the rest of the build takes for files, each with the error to give if it is a folder. */
  readonly notFolders?: Readonly<Record<string, string>>;
  /** Whatever else decides the result, by a name that `dbuild explain` can show. Empty if a dry run cannot know it. */
  readonly facts?: Readonly<Record<string, string>>;
  /** Absolute paths at which outputs are to appear. */
  readonly deliver?: Readonly<Record<string, string>>;
  /** Outputs of earlier actions, by absolute path. They appear only if this one succeeds, so that the set matches. */
  readonly companions?: Readonly<Record<string, Artifact>>;
  readonly supervisor?: Supervisor;
  /** Files that went into the key in some other form. They are edges of the graph only. */
  readonly after?: readonly string[];
  /** Turns what it printed, now or when it was cached, into messages. By default the text is passed on. */
  readonly describe?: (printed: Printed) => readonly Message[];
  readonly resources?: Resources;
  /** A guess at the time from its start to the end of the build, until that has been measured. */
  readonly chainMs?: number;
  /**
   * Gives the action that is likely to run if this one has to, with `UNMADE` for its inputs. The engine may start its
   * process ahead: see `execution/standby.ts`. That process must reach its inputs only by opening them or by `stat`.
   */
  readonly followedBy?: () => Promise<Action | undefined>;
  /** For a call on one file: a watcher makes it again as soon as that file changes. See `execution/rehearsals.ts`. */
  readonly rehearsed?: boolean;
  /** Every workspace needs it, so processes wait for each other instead of all running it. */
  readonly exclusive?: boolean;
  /** Bookkeeping, which reports leave out. */
  readonly hidden?: boolean;
}

export interface ActionOutput {
  readonly outputs: Readonly<Record<string, Artifact>>;
  readonly discovered?: Discovered;
  /** False if it was not stored: a file changed while it ran, or what it read is unknown. */
  readonly isSound: boolean;
}

/** What an action was seen to read, such as the headers of a compile. */
export interface Discovered {
  /** Its accesses, as JSON. */
  readonly list: Blob;
  /** The key's field for each access that finds something. */
  readonly record: Readonly<Record<string, string>>;
  readonly uses: readonly Use[];
  /** Stands for `list` and `record`. */
  readonly digest: Digest;
}
