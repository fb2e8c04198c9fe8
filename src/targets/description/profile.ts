// What a program's description must know of a target.

export interface TargetProfile {
  /** A library's header defines `DIDEROT_TARGET_` and this. */
  readonly macro: string;
  /** Whether a library has the functions for worker threads, and those for devices. */
  readonly workers: boolean;
  readonly devices: boolean;
  /** The target's own numbers, which its runtime finds in `Program::tuning`. */
  readonly tuning: readonly number[];
}
