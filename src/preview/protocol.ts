// What the preview's server and its page say to each other, over a WebSocket. Both are compiled against this file.

export const SAMPLE_BYTES = { bool: 1, i32: 4, i64: 8, f32: 4, f64: 8 } as const;
export type Sample = keyof typeof SAMPLE_BYTES;

/** The least and the greatest of some finite values, or nulls if there is none. */
export type Bounds = readonly [number, number] | readonly [null, null];

/** An array that the page can fetch from `array?id=...`, as samples in the machine's byte order. */
export interface ArrayInfo {
  readonly id: number;
  readonly sample: Sample;
  /** The samples in one value. */
  readonly components: number;
  /** The other axes, fastest first. */
  readonly sizes: readonly number[];
  /** For each of those, the distance between samples. It is 1 unless the grid lies on an image's voxels. */
  readonly spacings: readonly number[];
  /** Of each component. */
  readonly ranges: readonly Bounds[];
  /** Of the values' lengths, if they have several components. */
  readonly lengths: Bounds;
}

/** A plane of an array: two axes to keep, and an index on every axis, of which the kept ones' are ignored. */
export interface Slice {
  readonly across: number;
  readonly down: number;
  readonly at: readonly number[];
}

/** One output variable. A dynamic sequence has `lines`: the offset and length of each strand's part. */
export interface Output {
  readonly name: string;
  readonly array: ArrayInfo;
  readonly lines?: ArrayInfo;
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
  /** How long the program ran. */
  readonly ms: number;
  /** Above 1, the result is coarse: it has only every so-manyth strand along each axis of the grid. */
  readonly stride: number;
  /** Of the whole grid, fastest first. */
  readonly gridSizes: readonly number[];
  /** Whether it came from the program's draft, whose rounding may differ from the built program's. */
  readonly isDraft: boolean;
}

/** An option of a program. Values are words, exactly as they would stand on its command line. */
export interface Control {
  /** With its dashes. */
  readonly flag: string;
  readonly label: string;
  readonly description: string;
  /** A `count` is an int that cannot be negative. */
  readonly kind: "bool" | "int" | "count" | "real" | "string" | "file";
  /** Of a number. */
  readonly bits: number;
  /** How many words it takes. */
  readonly width: number;
  /** From the manifest's arguments, or else the program's default. Absent if there is neither. */
  readonly initial?: readonly string[];
}

/** The words of the controls that were changed, by flag. */
export type Settings = Readonly<Record<string, readonly string[]>>;

export type SliderRange = readonly [low: number, high: number];

/** A run of the manifest, or a program that has none. */
export interface View {
  readonly id: string;
  readonly name: string;
  readonly controls: readonly Control[];
  readonly settings: Settings;
  /** Those that the user has set, by flag. */
  readonly sliderRanges: Readonly<Record<string, SliderRange>>;
  /** Gives the same result from the workspace's root, in a POSIX shell. It is empty if no command can. */
  readonly commandLine: string;
  /** The names of the views with changed settings whose outputs it reads. */
  readonly follows: readonly string[];
  /** It is `waiting` for its program or its input files to be built. */
  readonly activity: "waiting" | "running" | "stopped" | "idle";
  readonly printed: string;
  /** Why the latest build, or the latest run with these settings, failed. */
  readonly errors: readonly string[];
  readonly result?: Result;
  /** Whether the source, a file or a setting has changed since `result` was made. */
  readonly isOutdated: boolean;
  /** The result from before the last edit or drag. */
  readonly previous?: Result;
}

export interface StageReport {
  readonly stage: string;
  readonly name: string;
  readonly target?: string;
  /** An action's outcome, or "running". */
  readonly outcome: string;
  readonly ms: number;
}

export interface BuildReport {
  readonly state: "building" | "ok" | "failed";
  readonly ms: number;
  /** Without those that were up to date. */
  readonly stages: readonly StageReport[];
  /** As the terminal shows them, with source line and caret. `problems` are mistakes in a manifest. */
  readonly problems: readonly string[];
  readonly errors: readonly string[];
  readonly warnings: readonly string[];
}

export interface Reply {
  readonly error?: string;
  /** What was done, or the files that were asked for. */
  readonly text?: string;
  readonly files?: readonly string[];
}

/** From the server. A new page is first brought up to date. Each request gets a reply, after its effects. */
export type Update =
  | { readonly kind: "build"; readonly report: BuildReport }
  | { readonly kind: "workspace"; readonly name: string; readonly views: readonly string[] }
  /** The samples of the arrays with the `following` ids come next, each in a binary message. */
  | { readonly kind: "view"; readonly view: View; readonly following?: readonly number[] }
  | ({ readonly kind: "reply" } & Reply);

/** From the page. */
export type Request = { readonly view: string } & (
  | { readonly kind: "select" | "stop" | "run" | "keep" | "files" }
  /** Null puts a control back. The changes of one drag have the same `gesture`, and count as one for `previous`. */
  | {
      readonly kind: "set";
      readonly changes: Readonly<Record<string, readonly string[] | null>>;
      readonly gesture: string;
    }
  | { readonly kind: "range"; readonly flag: string; readonly range: SliderRange | null }
);
