// What the preview's server and its page say to each other. Both sides are compiled against this file.

export const SAMPLE_BYTES = { u8: 1, i32: 4, i64: 8, f32: 4, f64: 8 } as const;
export type Sample = keyof typeof SAMPLE_BYTES;

/** An array that the page can fetch from `array?id=...`, as little-endian samples. */
export interface ArrayInfo {
  readonly id: string;
  readonly sample: Sample;
  /** The samples in one value. */
  readonly components: number;
  /** The other axes, fastest first. */
  readonly sizes: readonly number[];
}

/** A plane of an array: two axes to keep, and an index on every axis, of which the kept ones' are ignored. */
export interface Slice {
  readonly across: number;
  readonly down: number;
  readonly at: readonly number[];
}

/** One output variable. `lengths` makes it a dynamic sequence: the offset and length of each strand's part. */
export interface Output {
  readonly name: string;
  readonly array: ArrayInfo;
  readonly lengths?: ArrayInfo;
}

export interface Frame {
  /** The step of a snapshot. The final outputs have none. */
  readonly step?: number;
  readonly outputs: readonly Output[];
}

export interface Result {
  /** Rises with every result, over all views. */
  readonly serial: number;
  /** At least one, in order of time. */
  readonly frames: readonly Frame[];
  /** How long the program ran, if the preview started it. */
  readonly ms?: number;
}

/** An option of a program. Values are words, exactly as they would stand on its command line. */
export interface Control {
  /** With its dashes. */
  readonly flag: string;
  readonly label: string;
  readonly description: string;
  /** A file is shown, but cannot be changed: the page must not make a program read whatever it likes. */
  readonly kind: "bool" | "int" | "real" | "string" | "file";
  readonly count: number;
  /** From the manifest's arguments, or else the program's default. Absent if there is neither. */
  readonly initial?: readonly string[];
}

/** The words of the controls that were changed, by flag. */
export type Settings = Readonly<Record<string, readonly string[]>>;

/** A run of the manifest, or a program that has none. */
export interface View {
  readonly id: string;
  readonly name: string;
  readonly controls: readonly Control[];
  readonly settings: Settings;
  /** Gives the same result from the workspace's root, in a POSIX shell. */
  readonly commandLine: string;
  readonly running: boolean;
  readonly printed: string;
  /** Why the latest attempt gave no result. */
  readonly error?: string;
  readonly result?: Result;
  readonly previous?: Result;
}

export interface StageReport {
  readonly stage: string;
  readonly name: string;
  readonly target?: string;
  readonly outcome: string;
  readonly ms: number;
}

export interface BuildReport {
  readonly ok: boolean;
  readonly ms: number;
  /** Without those that were up to date. */
  readonly stages: readonly StageReport[];
  /** As the terminal shows them, with source line and caret. */
  readonly errors: readonly string[];
  readonly warnings: readonly string[];
}

/** The server's side of the `events` stream. A new connection is first brought up to date. */
export type Update =
  | { readonly kind: "build"; readonly building: boolean; readonly report?: BuildReport }
  | { readonly kind: "workspace"; readonly name: string; readonly views: readonly string[] }
  | { readonly kind: "view"; readonly view: View };

/** The body of `POST show`: keep this view up to date from now on, with these settings if there are any. */
export interface ShowRequest {
  readonly view: string;
  readonly settings?: Settings;
}
