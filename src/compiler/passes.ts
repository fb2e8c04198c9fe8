// The passes that take a checked program to the finished IR, in order.

import type { Precision, Program } from "../ir/program.ts";
import type { CompileOptions } from "./api.ts";
import { link } from "./lower/link.ts";
import { lower } from "./lower/lower.ts";
import { fold } from "./optimize/fold.ts";
import { hoist } from "./optimize/hoist.ts";
import { Liveness } from "./optimize/liveness.ts";
import { prune } from "./optimize/prune.ts";
import { simplify } from "./optimize/simplify.ts";
import { withSamples } from "./samples.ts";
import type { TypedProgram } from "./typed.ts";

export interface Pass {
  readonly name: string;
  run(program: Program): Program;
}

export function precisionOf({ double, longInt }: CompileOptions): Precision {
  return { realBits: double ? 64 : 32, intBits: longInt ? 64 : 32 };
}

export function lowerToIr(program: TypedProgram, options: CompileOptions): Program {
  const precision = precisionOf(options);
  const simplifier = options.optimize ? simplify : undefined;
  const lowered = lower(program, { precision, debugger: options.debugger, simplify: simplifier });
  const linked = link(lowered.program, simplifier);
  if (lowered.faults.size > 0) {
    const live = new Liveness(linked);
    for (const [slot, refusal] of lowered.faults) if (live.has(`global ${slot}`)) throw refusal;
  }
  return withSamples(linked, options.samples);
}

export const OPTIMIZATIONS: readonly Pass[] = [
  // Pruning comes first, so that unused code does not affect what is inlined.
  { name: "prune", run: prune },
  { name: "fold", run: fold },
  { name: "prune", run: prune },
  { name: "hoist", run: hoist },
];
