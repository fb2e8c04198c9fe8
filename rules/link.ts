// The link stage: objects and the runtime become an executable, a shared library or one relocatable object.

import type { Action, Artifact, Label } from "../src/engine/actions/action.ts";
import { all, type Context } from "../src/engine/tasks/task.ts";
import { linkAction, PRODUCT } from "./cxx.ts";
import type { Unit } from "./object.ts";

/** Only the C API is exported, and a missing symbol shows now and not in the host. */
const SHARED_FLAGS = ["-shared", "-Wl,--exclude-libs,ALL", "-Wl,-z,defs"];

export async function productAction(
  context: Context,
  unit: Unit,
  label: Label,
  inputs: Record<string, Artifact>,
): Promise<Action> {
  const { plan, options, toolchain } = unit;
  if (options.kind !== "static-library") {
    const flags = [...(options.kind === "shared-library" ? sharedFlags(unit) : []), ...toolchain.libraries];
    return linkAction(toolchain.cxx, { label, inputs, flags });
  }
  // With its groups dissolved and all but the C API local, the object shares nothing with another program's.
  const [ld, objcopy] = await all([
    context.need(plan.toolchains.binutil("ld")),
    context.need(plan.toolchains.binutil("objcopy")),
  ]);
  const commands = [
    { tool: ld, args: ["-r", "--force-group-allocation", ...Object.keys(inputs), "-o", PRODUCT] },
    { tool: objcopy, args: ["--localize-hidden", PRODUCT] },
  ];
  return { label, work: { commands }, inputs, outputs: [PRODUCT] };
}

/** clang leaves a sanitizer's symbols for the host to define. */
function sharedFlags({ toolchain }: Unit): string[] {
  const isSanitized = toolchain.cxx.flags.some((flag) => flag.startsWith("-fsanitize"));
  return SHARED_FLAGS.filter((flag) => !(isSanitized && flag.endsWith("defs")));
}
