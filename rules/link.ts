// The link stage: objects and the runtime become an executable, a shared library or one relocatable object.

import type { Action, Artifact, Label } from "../src/engine/actions/action.ts";
import { all, type Context } from "../src/engine/tasks/task.ts";
import { directLinkAction, type Link, linkAction, PRODUCT, withoutPlugin } from "./cxx.ts";
import { AFTER_JOINED_RUNTIME, takesJoinedRuntime } from "./joined-runtime.ts";
import type { Unit } from "./object.ts";
import type { Toolchain } from "./toolchain.ts";

/** Only the C API is exported. */
const SHARED_FLAGS = ["-shared", "-Wl,--exclude-libs,ALL"];

export async function productAction(
  context: Context,
  unit: Unit,
  label: Label,
  inputs: Record<string, Artifact>,
  moreLibraries: readonly string[] = [],
): Promise<Action> {
  const { plan, options, toolchain } = unit;
  if (options.kind !== "static-library") {
    const isShared = options.kind === "shared-library";
    const own = isShared ? [...SHARED_FLAGS, ...definedSymbolFlags(toolchain)] : executableFlags(toolchain);
    const rest = [...withoutPlugin(toolchain.cxx), ...toolchain.libraries, ...moreLibraries];
    const flags = takesJoinedRuntime(unit) ? [...rest, ...AFTER_JOINED_RUNTIME] : [...own, ...rest];
    return programLinkAction(context, unit, { label, inputs, flags });
  }
  // Dissolve the object's section groups, and make all symbols but the C API local. A host can then link several such
  // objects without their sharing any code or data.
  // The runtime's own symbols are not hidden, for the sake of modules, but they all have C++ names.
  const [ld, objcopy] = await all([
    context.need(plan.toolchains.binutil("ld")),
    context.need(plan.toolchains.binutil("objcopy")),
  ]);
  const commands = [
    { tool: ld, args: ["-r", "--force-group-allocation", ...Object.keys(inputs), "-o", PRODUCT] },
    { tool: objcopy, args: ["--localize-hidden", "--wildcard", "--localize-symbol=_Z*", PRODUCT] },
  ];
  return { label, work: { commands }, inputs, outputs: [PRODUCT] };
}

/** Every edit waits for this link, so it calls the linker directly where it can. */
export async function programLinkAction(context: Context, { plan, toolchain }: Unit, link: Link): Promise<Action> {
  const command = await context.need(plan.toolchains.linkCommand(link.flags));
  return command ? directLinkAction(command, link) : linkAction(toolchain.cxx, link);
}

/**
 * The runtime uses only the C++ library's exceptions and `new`. Copying those in spares a program a sixth of its start.
 * They stay hidden from libraries that bring the whole. A sanitizer must replace them, so it needs the shared ones.
 */
function executableFlags({ cxx }: Toolchain): string[] {
  const mayCopy = cxx.hasStaticLibrary && !cxx.flags.some((flag) => /^-(fsanitize|stdlib)/.test(flag));
  return mayCopy ? ["-static-libstdc++", "-Wl,--exclude-libs,libstdc++.a"] : [];
}

/** A missing symbol should show now, and not in the host. But clang leaves a sanitizer's for the host to define. */
export function definedSymbolFlags({ cxx }: Toolchain): string[] {
  return cxx.flags.some((flag) => flag.startsWith("-fsanitize")) ? [] : ["-Wl,-z,defs"];
}
