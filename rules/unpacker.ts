// The program through which `dbuild test` reads files: the runtime's readers, and `runtime/unpack/`.

import { join } from "node:path";
import type { Unpacker } from "../src/compare/parts.ts";
import type { Label } from "../src/engine/actions/action.ts";
import { all, type Task } from "../src/engine/tasks/task.ts";
import { TARGETS } from "../src/targets/index.ts";
import { linkAction, PRODUCT } from "./cxx.ts";
import type { Plan } from "./plan.ts";
import { runtimeObjects, runtimeTask } from "./runtime.ts";

export function unpackerTask(plan: Plan): Task<Unpacker> {
  const label: Label = { stage: "runtime", part: "unpack" };
  return plan.task(label, "the reader of test results", async (context) => {
    const target = TARGETS.sequential;
    const toolchain = await context.need(plan.toolchains.forToolkit(target.toolkit));
    const compiling = runtimeObjects(context, toolchain, ["unpack"], []).map(async ([name, action]) => {
      const { outputs } = await context.run(action);
      return [name, Object.values(outputs)[0]] as const;
    });
    const [objects, archive] = await all([all(compiling), context.need(runtimeTask(plan.toolchains, target, []))]);
    const inputs = { ...Object.fromEntries(objects), "runtime.a": archive };
    const executable = join(plan.root, plan.workspace.buildDir, "tests", "unpack");
    const link = linkAction(toolchain.cxx, { label, inputs, flags: toolchain.libraries });
    await context.run({ ...link, deliver: { [PRODUCT]: executable }, resources: { local: true } });
    return { executable, env: plan.settings.environment.variables };
  });
}
