// What the CUDA and OpenCL targets share: the choice of a scheduler, and the numbers that tell the runtime of it.

import type { Program } from "../../ir/program.ts";
import { descriptionFiles } from "../description/index.ts";
import { strandCode } from "../emit/index.ts";
import { globalsLayout } from "../layout.ts";
import { skipPlanOf } from "../skipping/index.ts";
import { type CodegenOptions, type CudaScheduler, type GeneratedFile, runsInSteps } from "../target.ts";
import { methodsOf } from "../traits.ts";
import {
  hasHeavyUpdate,
  hasQuietTerms,
  keptImage,
  registerLimit,
  sharesBatches,
  spawnsSeveral,
  suitsRefills,
  termsSeeChanges,
  widestWindow,
} from "./tuning.ts";

/** Long enough that few strands are ever stored half-way, short enough for a display's watchdog. */
const BATCH_STEPS = 4096;
/** The largest block that the kernel is compiled for, unless the user names a size. */
const BLOCK_BOUND = 128;
/** Up to here, a batch of neighbours for each thread fits in the 32 KiB that every device gives a block. */
const BLOCK_BOUND_FOR_BATCHES = 192;

export interface DeviceKind {
  /** As in `DIDEROT_TARGET_CUDA`. */
  readonly macro: string;
  /** The most bytes of globals that the kernels of this program should take as a parameter. */
  readonly parameterBytes: number;
}

/** Strands that meet in every step need a launch for each. All others are fastest when they stay in registers. */
function chooseScheduler(program: Program, options: CodegenOptions, isStepped: boolean): CudaScheduler {
  const globalQueue = !isStepped && suitsRefills(program) && hasHeavyUpdate(program);
  return options.cudaScheduler ?? { batch: !isStepped && !globalQueue, permute: false, globalQueue };
}

/** The strand code for a device, and the host's files. */
export function deviceCode(
  program: Program,
  options: CodegenOptions,
  kind: DeviceKind,
): { strands: string; host: GeneratedFile[] } {
  const isStepped = runsInSteps(program, options);
  const { batch, permute, globalQueue } = chooseScheduler(program, options, isStepped);
  const takesManySteps = !isStepped && (batch || globalQueue);
  const kept = takesManySteps ? keptImage(program) : undefined;
  const registers = options.blockSize === undefined ? registerLimit(program, kept !== undefined) : 0;
  const blockBound = options.blockSize ?? BLOCK_BOUND;
  const globalsByValue = globalsLayout(program).bytes <= kind.parameterBytes;
  // Even where strands probe nothing, bricks keep a large image off a rank's device.
  const strandBlocks = [program.entries.create, ...methodsOf(program), ...program.terms];
  const brickWindow = options.mpi && program.images.length > 0 ? Math.max(1, widestWindow(program, strandBlocks)) : 0;
  const macros = {
    DD_PERMUTE: Number(permute),
    DD_GLOBAL_QUEUE: Number(globalQueue),
    DD_REFILLS: Number(globalQueue && !isStepped && suitsRefills(program)),
    DD_GRID_STRIDE: Number(options.gridSize !== undefined),
    DD_BLOCK_BOUND: blockBound,
    DD_REGISTERS: registers,
    DD_BATCH_IN_BLOCK: Number(blockBound <= BLOCK_BOUND_FOR_BATCHES && sharesBatches(program)),
    DD_SPAWNS_SEVERAL: Number(spawnsSeveral(program)),
    DD_BRICKS: Number(brickWindow > 0),
    DD_GLOBALS_BY_VALUE: Number(globalsByValue),
    "DD_IMAGES(X)": [...program.images, ...skipPlanOf(program).rules].map((_, buffer) => `X(${buffer})`).join(" "),
    ...(kept === undefined ? {} : { DD_KEPT_IMAGE: kept }),
  };
  // In the order of `Tuning` in runtime/gpu/host/device.h.
  const tuning = [
    takesManySteps ? BATCH_STEPS : 1,
    Number(permute),
    Number(globalQueue),
    options.blockSize ?? 0,
    blockBound,
    options.gridSize ?? 0,
    Number(globalsByValue),
    registers,
    macros.DD_SPAWNS_SEVERAL,
    Number(hasQuietTerms(program, brickWindow > 0)),
    Number(termsSeeChanges(program)),
    brickWindow,
  ];
  return {
    strands: strandCode(program, options, { folder: "gpu/kernels", device: "gpu", macros }),
    host: descriptionFiles(program, options, { macro: kind.macro, workers: false, devices: true, tuning }),
  };
}
