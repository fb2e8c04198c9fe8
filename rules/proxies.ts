// Describes the images that a source names, for the compiler. dbuild reads the headers of Teem's formats itself. For
// any other, a declared type says all that is needed; without one, a small program asks the runtime's own reader.

import { relative, resolve } from "node:path";
import type { FileReference, ImageLookup } from "../src/compiler/api.ts";
import type { Artifact, Label } from "../src/engine/actions/action.ts";
import { all, type Context, type Task } from "../src/engine/tasks/task.ts";
import { parseHeader } from "../src/nrrd/header.ts";
import { describeHeader, describeImage } from "../src/nrrd/image.ts";
import { needsRuntimeReader, pathOf } from "../src/nrrd/names.ts";
import { causeOf } from "../src/system/cause.ts";
import { TARGETS } from "../src/targets/index.ts";
import type { Program } from "../src/workspace/model.ts";
import { commonFlags, compileAction, linkAction, OBJECT, PRODUCT } from "./cxx.ts";
import { RUNTIME_MOUNT } from "./device.ts";
import type { Plan } from "./plan.ts";
import { runtimeTask } from "./runtime.ts";
import { imagesNamed, stage } from "./staging.ts";
import type { Toolchains } from "./toolchain.ts";

type Description = ReturnType<ImageLookup>;

const DESCRIBER = "bin/describe";
const RESULT = "result";
const UNREAD = { problem: "it has not been read", pending: true };

/** By each image's name. Only what the compiler uses, so that new voxels, sizes or orientation leave its key alone. */
export async function describeProxies(
  context: Context,
  plan: Plan,
  program: Program,
  proxies: readonly FileReference[],
  { label, narrowImages }: { label: Label; narrowImages: boolean },
): Promise<Record<string, Description>> {
  const describe = async (name: string): Promise<Description> => {
    const path = resolve(plan.absolute(program.workdir), pathOf(name));
    const readable = context.readable(path);
    if (!needsRuntimeReader(name, readable)) return describeImage(readable);
    const isTyped = proxies.every((proxy) => proxy.path !== name || proxy.typed);
    if (isTyped && !narrowImages) return UNREAD;
    const description = await askRuntime(context, plan, program, name, label);
    return isTyped && !("problem" in description) ? { ...UNREAD, sample: description.sample } : description;
  };
  const names = [...new Set(proxies.map(({ path }) => path))];
  const descriptions = await all(names.map(describe));
  const widened = (found: Description): Description =>
    "problem" in found || narrowImages ? found : { ...found, sample: "real" };
  return Object.fromEntries(names.map((name, at) => [name, widened(descriptions[at])]));
}

async function askRuntime(
  context: Context,
  plan: Plan,
  { workdir }: Program,
  name: string,
  label: Label,
): Promise<Description> {
  const step = { workdir, inputs: [], outputs: [], onlyReads: () => true };
  const [describer, { cwd, inputs, folders }] = await all([
    context.need(describerTask(plan.toolchains)),
    stage(context, plan, { ...step, inputs: imagesNamed(context, plan, step, [name]) }),
  ]);
  const { LD_LIBRARY_PATH } = plan.settings.environment.variables;
  const commands = [{ args: [relative(cwd, DESCRIBER), name, relative(cwd, RESULT)] }];
  const { outputs } = await context.run({
    label: { ...label, part: name },
    work: { commands, cwd, env: LD_LIBRARY_PATH ? { LD_LIBRARY_PATH } : {} },
    inputs: { ...inputs, [DESCRIBER]: describer },
    folders,
    outputs: [RESULT],
    resources: { local: true },
  });
  const result = await context.text(outputs[RESULT]);
  try {
    const header = result.startsWith("NRRD") ? parseHeader(Buffer.from(result), true) : undefined;
    return header ? describeHeader(header) : { problem: result };
  } catch (error) {
    return { problem: causeOf(error) };
  }
}

function describerTask(toolchains: Toolchains): Task<Artifact> {
  return {
    id: `describer ${toolchains.id}`,
    async run(context) {
      const target = TARGETS.sequential;
      const { cxx, libraries } = await context.need(toolchains.forToolkit(target.toolkit));
      const compile = compileAction(cxx, {
        label: { stage: "runtime", part: "describe/describe.cpp" },
        source: "runtime/describe/describe.cpp",
        mounts: RUNTIME_MOUNT,
        includeFolders: ["runtime"],
        flags: commonFlags(cxx),
      });
      const [object, runtime] = await all([context.run(compile), context.need(runtimeTask(toolchains, target, []))]);
      const inputs = { "describe.o": object.outputs[OBJECT], "runtime.a": runtime };
      const link = linkAction(cxx, { label: { stage: "runtime", part: "describe" }, inputs, flags: libraries });
      return (await context.run(link)).outputs[PRODUCT];
    },
  };
}
