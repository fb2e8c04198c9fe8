// The codegen stage: IR becomes one target's source files. Positions are an input only under `-g`.

import { relative } from "node:path";
import { type Action, UNMADE } from "../src/engine/actions/action.ts";
import type { Context } from "../src/engine/tasks/task.ts";
import type { CudaScheduler, Target } from "../src/targets/target.ts";
import { versionLine } from "../src/version.ts";
import type { BuildOptions, TargetName } from "../src/workspace/model.ts";
import type { CodegenArgument } from "./functions.ts";
import { objectAction, type Unit } from "./object.ts";
import type { Parsed } from "./parse.ts";

export function codegenAction(
  context: Context,
  unit: Unit,
  target: Target,
  { ir, positions, stepped }: Parsed,
): Action {
  const { plan, program, options, cpu, moduleVersion } = unit;
  // Most edits are to `update`, and nearly all independent strands run in lanes.
  const role = stepped || options.forceBsp || options.scalar || options.debug ? "strand" : "lanes";
  const followedBy = (): Promise<Action> => objectAction(context, unit, `${role}/strand.cpp`, UNMADE);
  const { json } = plan.products(program, target.name as TargetName);
  const isLibrary = options.kind.endsWith("library");
  const { blockSize, gridSize } = options;
  const argument: CodegenArgument = {
    target: target.name,
    kind: options.kind === "python-module" ? "module" : options.kind,
    snapshot: options.snapshot,
    runtimeLog: options.runtimeLog,
    forceBsp: options.forceBsp,
    scalar: options.scalar,
    ...(unit.probesApart && { probesApart: true }),
    ...(options.fastMath && { fastMath: true }),
    spacePartition: options.spacePartition,
    debugger: options.debugger,
    // Options that do not affect this kind of product are left out, so that changing them reruns nothing.
    name: isLibrary ? program.name : "program",
    namespace: isLibrary ? options.namespace : "Diderot",
    ...(target.toolkit && { cudaScheduler: schedulerOf(options), blockSize, gridSize }),
    ...(cpu?.narrowVectors && { narrowVectors: true }),
    ...(options.mpi && options.kind === "executable" && { mpi: true }),
    moduleVersion,
    debugSource: options.debug ? relative(plan.root, plan.absolute(program.source)) : undefined,
    json: json
      ? { sourceFile: program.source, buildCommand: plan.buildCommand(program), version: versionLine() }
      : undefined,
  };
  return {
    label: { stage: "codegen", program: program.name, target: target.name },
    work: { function: "codegen", argument },
    inputs: options.debug ? { ir, positions } : { ir },
    outputs: [
      firstStrandFile(target),
      "global/global.cpp",
      "global/description.cpp",
      ...(isLibrary ? ["header"] : []),
      ...(json ? ["json"] : []),
    ],
    chainMs: 10_000,
    ...(cpu && unit.toolchain.cxx.isPlainGcc && { followedBy }),
  };
}

/** For a dry run that does not know the IR. Whether a CPU's lanes need further files depends on the program. */
function firstStrandFile({ toolkit }: Target): string {
  if (!toolkit) return "strand/strand.cpp";
  return toolkit === "cuda" ? "cuda/strand.cu" : "opencl/strand.cl";
}

function schedulerOf({ cudaScheduler: name }: BuildOptions): CudaScheduler | undefined {
  return (
    name && { batch: name.includes("batch"), permute: name.includes("permute"), globalQueue: name === "global-queue" }
  );
}
