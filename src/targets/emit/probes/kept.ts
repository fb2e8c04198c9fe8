// Chooses the windows whose samples a GPU thread keeps in registers. A strand that moves less than a voxel between
// probes then reads no memory. The choice changes no result.

import { type Value, type ValueOf, valuesOf, walkValues } from "../../../ir/code.ts";
import type { Probe } from "../../../ir/instructions.ts";
import { supportOf } from "../../../ir/kernels.ts";
import { type Program, product } from "../../../ir/program.ts";
import { stateLayout } from "../../layout.ts";
import { oncePerProgram } from "../../once.ts";
import { methodsOf } from "../../traits.ts";
import { usualValues } from "../guards.ts";
import { hasWindow, type WindowProbe } from "./window.ts";

/** A smaller window is loaded in the time that it takes to see whether it has moved. */
const LEAST_SCALARS = 16;
/** With more samples, state or code than this, other values would be pushed into memory. */
const MOST_SCALARS = 64;
const MOST_STATE_BYTES = 128;
const MOST_VALUES = 1200;

export interface KeptWindows {
  /** Probes with the same number take turns in one window. */
  readonly numbers: ReadonlyMap<Probe, number>;
  readonly count: number;
  /** The size of the largest. */
  readonly scalars: number;
}

const NONE: KeptWindows = { numbers: new Map(), count: 0, scalars: 0 };

export const keptWindows = oncePerProgram(choose);

function choose(program: Program): KeptWindows {
  const { create, update } = program.entries;
  const size = [create, ...methodsOf(program)].reduce((total, block) => total + usualValues(block).length, 0);
  const isSmall = size <= MOST_VALUES && stateLayout(program).bytes <= MOST_STATE_BYTES;
  if (!isSmall || program.realBits !== 32 || program.functions.length > 0) return NONE;

  const probes = [...valuesOf(update)]
    .filter((value) => value.op === "probe")
    .filter(hasWindow)
    .filter((probe) => scalarsIn(program, probe) >= LEAST_SCALARS);
  const paths = probes.map(pathOf);
  const distinct = [...new Set(paths)];
  const scalars = Math.max(0, ...probes.map((probe) => scalarsIn(program, probe)));
  if (distinct.length * scalars > MOST_SCALARS) return NONE;
  const numbers = new Map(probes.map((probe, at) => [probe, distinct.indexOf(paths[at])]));
  return { numbers, count: distinct.length, scalars };
}

function scalarsIn(program: Program, { image, kernel }: WindowProbe): number {
  const { dimension, shape } = program.images[image];
  return (2 * supportOf(kernel)) ** dimension * product(shape);
}

/** Positions that come from the same variables, as do the stages of one Runge-Kutta step, tend to lie close together. */
function pathOf({ image, kernel, border, args }: ValueOf<"probe"> & WindowProbe): string {
  const reached = new Set<Value>();
  walkValues(
    args,
    (value) => reached.has(value),
    (value) => reached.add(value),
  );
  const variables = [...reached].filter(({ op }) => op === "bound").map(({ id }) => id);
  return `${image} ${supportOf(kernel)} ${border} ${variables.sort()}`;
}
