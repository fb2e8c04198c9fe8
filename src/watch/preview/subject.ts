// What the preview knows of one thing that it shows, after a build has made it.

import type { Program } from "../../ir/program.ts";

/** The part of a program that its command line shows. */
export type Signature = Pick<Program, "inputs" | "namedState" | "realBits">;

/** A run of the manifest, or a program that has none. Paths are absolute. */
export interface Subject {
  readonly executable: string;
  readonly signature: Signature;
  /** Whether it was built with `snapshot`. */
  readonly snapshots: boolean;
  readonly root: string;
  readonly workdir: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** What the build's own run left behind. */
  readonly built?: { readonly outputs: readonly string[]; readonly printed: string };
}
