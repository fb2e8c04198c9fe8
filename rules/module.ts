// Modules: programs that a process loads as it runs. A module holds only its own code, so it links quickly. The runtime
// is a shared library beside it, with the C interface of `runtime/module/diderot.h`.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../cache/digest.ts";
import type { Action, Artifact, Label } from "../src/engine/actions/action.ts";
import { all, type Context, type Task } from "../src/engine/tasks/task.ts";
import { RUNTIME_FOLDER } from "../src/installation.ts";
import type { Target } from "../src/targets/target.ts";
import { version } from "../src/version.ts";
import { linkAction, PRODUCT, withoutPlugin } from "./cxx.ts";
import { definedSymbolFlags, programLinkAction } from "./link.ts";
import type { Unit } from "./object.ts";
import { runtimeLibraryName } from "./plan.ts";
import { runtimeObjects, runtimeTask } from "./runtime.ts";
import type { Toolchains } from "./toolchain.ts";

export interface ModuleRuntime {
  readonly library: Artifact;
  readonly header: Artifact;
}

/**
 * A module and its runtime must agree on every type that they share, and the module inlines much of the headers.
 * So the version covers all of the runtime's headers, and nobody has to remember to raise it.
 */
export const MODULE_VERSION: Task<string> = {
  id: `module version ${RUNTIME_FOLDER}`,
  selfContained: true,
  async run(context) {
    const digests = headersIn(context, RUNTIME_FOLDER).map((path) => context.digest(path));
    return `${version()}+${digestOf(JSON.stringify(digests)).slice(0, 12)}`;
  },
};

function headersIn(context: Context, folder: string): string[] {
  context.stat(folder);
  const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !name.startsWith("."));
  return entries
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? headersIn(context, path) : entry.name.endsWith(".h") ? [path] : [];
    });
}

export function moduleRuntimeTask(
  toolchains: Toolchains,
  target: Target,
  gpuFlags: readonly string[],
): Task<ModuleRuntime> {
  return {
    id: `module runtime ${target.name} ${gpuFlags} ${toolchains.id} ${RUNTIME_FOLDER}`,
    selfContained: true,
    async run(context) {
      const [toolchain, moduleVersion] = await all([
        context.need(toolchains.forToolkit(target.toolkit)),
        context.need(MODULE_VERSION),
      ]);
      const name = runtimeLibraryName(target.name);
      const labelOf = (part: string): Label => ({ stage: "runtime", target: target.name, part });
      const macros = [`-DDD_TARGET=${target.name}`, `-DDD_MODULE_VERSION="${moduleVersion}"`];
      const compiling = runtimeObjects(context, toolchain, ["module"], gpuFlags, macros).map(async ([file, action]) => {
        const { outputs } = await context.run({ ...action, label: { ...action.label, target: target.name } });
        return [file, Object.values(outputs)[0]] as const;
      });
      const [archive, objects, { outputs: copied }] = await all([
        context.need(runtimeTask(toolchains, target, gpuFlags)),
        all(compiling),
        context.run({
          label: labelOf("diderot.h"),
          work: { function: "copy", argument: null },
          inputs: { header: { file: join(RUNTIME_FOLDER, "module", "diderot.h") } },
          outputs: ["header"],
          hidden: true,
        }),
      ]);

      // Modules may call any part of the archive. With -Bsymbolic, the runtimes of several targets can share a process.
      const link = linkAction(toolchain.cxx, {
        label: labelOf(name),
        inputs: Object.fromEntries(objects),
        flags: [
          ...["-shared", `-Wl,-soname,${name}`, "-Wl,-Bsymbolic", ...definedSymbolFlags(toolchain)],
          ...["-Wl,--whole-archive,runtime.a,--no-whole-archive", ...toolchain.libraries],
        ],
      });
      const inputs = { ...link.inputs, "runtime.a": archive };
      const { outputs } = await context.run({ ...link, inputs, resources: { local: true }, exclusive: true });
      return { library: outputs[PRODUCT], header: copied.header };
    },
  };
}

/**
 * The module names its runtime as a dependency, which the dynamic linker finds among the libraries that are loaded.
 * The C++ library comes with the runtime. Leaving it out spares the linker most of its reading.
 */
export function moduleAction(
  context: Context,
  unit: Unit,
  label: Label,
  objects: Record<string, Artifact>,
  runtime: Artifact,
): Promise<Action> {
  const inputs = { ...objects, [runtimeLibraryName(unit.target)]: runtime };
  const { cxx } = unit.toolchain;
  const flags = ["-shared", "-nodefaultlibs", ...withoutPlugin(cxx), "-Wl,--as-needed", "-lm", "-lgcc", "-lc"];
  return programLinkAction(context, unit, { label, inputs, flags });
}
