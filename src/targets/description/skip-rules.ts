// What the runtime must know to map empty space: the fields of `SkipRule` in `runtime/core/description.h`.

import { type Kernel, supportOf, tapPolynomials } from "../../ir/kernels.ts";
import type { Program } from "../../ir/program.ts";
import { bytesOf, globalsLayout } from "../layout.ts";
import type { Skip } from "../skipping/index.ts";

/** `DD_TILE` in `runtime/include/skipping/blocks.h`. */
const TILE = 4;
const FRACTIONS = 64;
/** Between those fractions, the negative weights may add up to a little more. */
const BETWEEN_FRACTIONS = 1.01;

/** The tiles that the taps of a block's cells reach, along one axis. */
export function spanOf(kernel: Kernel): number {
  return Math.ceil((TILE - 1 + 2 * (kernel === "nearest" ? 1 : supportOf(kernel))) / TILE);
}

/** The most that a probe's negative weights add up to. A value exceeds its samples by at most this share of their range. */
export function overshootOf(kernel: Kernel, dimension: number): number {
  if (kernel === "nearest") return 0;
  const taps = tapPolynomials(kernel, 0);
  const negativeAt = (fraction: number): number =>
    taps.reduce((sum, powers) => sum + Math.max(0, -powers.reduceRight((value, c) => value * fraction + c)), 0);
  const most = Math.max(...Array.from({ length: FRACTIONS }, (_, index) => negativeAt((index + 0.5) / FRACTIONS)));
  return ((1 + 2 * most * BETWEEN_FRACTIONS) ** dimension - 1) / 2;
}

/** The shared operand is a global at `offset`, or else the constant. */
interface LinkFields {
  readonly op: string;
  readonly sharedIsFirst: boolean;
  readonly outcome: boolean;
  readonly offset: number;
  readonly constant: number;
}

export function linksOf(program: Program, { tests }: Skip): LinkFields[] {
  const { offsets } = globalsLayout(program);
  return tests.flatMap(({ links, outcome }) =>
    links.map(({ op, shared, sharedIsFirst }) => ({
      op: `SkipOp::${op[0].toUpperCase()}${op.slice(1)}`,
      sharedIsFirst,
      outcome,
      offset: shared?.op === "global" ? offsets[shared.slot] + shared.part * bytesOf(shared.type, program) : -1,
      constant: shared?.op === "const" ? Number(shared.literal) : 0,
    })),
  );
}
