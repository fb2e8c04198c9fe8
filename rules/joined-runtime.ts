// The runtime and what it uses of the C++ library, joined into one object. An edit's link then searches neither archive,
// which spares it a third of its time.

import type { Artifact } from "../src/engine/actions/action.ts";
import { all, type Task } from "../src/engine/tasks/task.ts";
import { RUNTIME_FOLDER } from "../src/installation.ts";
import type { Target } from "../src/targets/target.ts";
import { PRODUCT } from "./cxx.ts";
import type { Unit } from "./object.ts";
import { runtimeTask } from "./runtime.ts";
import type { Toolchains } from "./toolchain.ts";

/** g++'s own libraries, but of the C++ library only its exceptions and `new`, in case generated code needs more of those. */
export const AFTER_JOINED_RUNTIME = ["-nodefaultlibs", "-lsupc++", "-lm", "-lgcc_s", "-lpthread", "-lc", "-lgcc"];

/** Other flags of the user's may bring libraries, or concern the linker. */
const COMPILER_FLAG = /^-([DUIOg]|W(?!l,))/;

/** A GPU's libraries and MPI's may need the whole C++ library. */
export function takesJoinedRuntime({ options, cpu, toolchain: { cxx } }: Unit): boolean {
  const isPlain = cxx.isPlainGcc && cxx.hasStaticLibrary && cxx.flags.every((flag) => COMPILER_FLAG.test(flag));
  return isPlain && cpu !== undefined && options.kind === "executable" && !options.mpi;
}

export function joinedRuntimeTask(toolchains: Toolchains, target: Target): Task<Artifact> {
  return {
    id: `joined runtime ${target.name} ${toolchains.id} ${RUNTIME_FOLDER}`,
    selfContained: true,
    async run(context) {
      const [cxx, archive] = await all([
        context.need(toolchains.cxx()),
        context.need(runtimeTask(toolchains, target, [])),
      ]);
      const args = [
        ...["-r", "-nostdlib", "-fno-use-linker-plugin", "-Wl,--force-group-allocation"],
        ...["-Wl,--whole-archive,runtime.a,--no-whole-archive", "-l:libstdc++.a", "-o", PRODUCT],
      ];
      const { outputs } = await context.run({
        label: { stage: "runtime", target: target.name, part: "runtime.o" },
        work: { commands: [{ tool: cxx.compiler, args }] },
        inputs: { "runtime.a": archive },
        outputs: [PRODUCT],
        resources: { local: true },
        chainMs: 100,
      });
      return outputs[PRODUCT];
    },
  };
}
