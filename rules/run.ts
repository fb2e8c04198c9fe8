// The run stage: a built program runs in a scratch folder, on copies of the files that it reads.

import { basename, isAbsolute, join, relative, resolve } from "node:path";
import { type Action, type Label, labelText } from "../src/engine/actions/action.ts";
import type { Context, Task } from "../src/engine/tasks/task.ts";
import { pathOf } from "../src/nrrd/names.ts";
import { DEVICE_VARIABLES } from "../src/toolchain/environment.ts";
import type { Program, Run } from "../src/workspace/model.ts";
import { withFolderInputs } from "./folders.ts";
import { ranksOf } from "./mpi.ts";
import type { Plan } from "./plan.ts";
import { type Product, productTask } from "./product.ts";
import { absoluteOutputError, imagesNamed, stage } from "./staging.ts";
import { stepSupervisor } from "./undeclared.ts";

const EXECUTABLE = join("bin", "program");
/** The file after one of these is written and not read, unless the program has an input of that name. */
const OUTPUT_OPTION = /^(-o|--output|-sp|--snapshot-prefix)(-.+)?$|^(-print|--log-file)$/;

export function runTask(plan: Plan, run: Run): Task<null> {
  const label: Label = { stage: "run", name: run.name, program: run.program, target: run.target };
  return plan.task(label, `run.${run.name}`, async (context) => {
    const action = await runAction(context, plan, run, label);
    for (const name of await discarded(context, plan, run)) {
      context.say({ kind: "warning", text: `run.${run.name} does not keep ${name}; list it in \`outputs\``, label });
    }
    await context.run(action);
    return null;
  });
}

/** A run that the manifest does not have: the program on its first target, without arguments. */
export function runWithDefaults({ name, group, targets: [target], workdir, resources }: Program): Run {
  const nothing = { args: [], inputs: [], patterns: [], outputs: [], env: {} };
  return { name, group, program: name, target, workdir, resources, ...nothing };
}

/** The names after `-o` that begin none of the run's outputs. A dynamic sequence's name is only a prefix. */
async function discarded(context: Context, plan: Plan, run: Run): Promise<string[]> {
  const product = await context.need(productTask(plan, plan.program(run.program), run.target));
  const outputs = run.outputs.map((path) => plan.absolute(path));
  const isKept = (name: string): boolean => {
    const file = resolve(plan.absolute(run.workdir), name);
    return outputs.some((output) => output.startsWith(file) || file.startsWith(`${output}/`));
  };
  return run.args
    .filter((_, at) => isWritten(run.args, at, product) && /^(-o|--output)/.test(run.args[at - 1]))
    .filter((name) => name !== "-" && !isAbsolute(name) && !isKept(name));
}

/** Its `outputs` are in the order of the run's. */
export async function runAction(context: Context, plan: Plan, declared: Run, label: Label): Promise<Action> {
  const run = await withFolderInputs(context, plan, declared);
  const product = await context.need(productTask(plan, plan.program(run.program), run.target));
  const written = run.args.filter((_, at) => isWritten(run.args, at, product));
  const astray = written.find((word) => isAbsolute(word) && !word.startsWith("/dev/"));
  if (astray) throw absoluteOutputError(plan, labelText(label), run.workdir, astray);
  const onlyReads = cannotWrite(plan, run, [...written, ...product.parsed.outputNames]);
  const inputs = filesRead(context, plan, run, product);
  const { cwd, root, ...staged } = await stage(context, plan, { ...run, inputs, onlyReads });
  const unread = product.parsed.files
    .filter(({ input }) => isReplaced(run, input))
    .map(({ path }) => resolve(plan.absolute(run.workdir), pathOf(path)));
  const commands = [{ args: [relative(cwd, EXECUTABLE), ...run.args] }];
  return {
    label,
    work: { commands, cwd, env: environmentOf(plan, run), ranks: await ranksOf(context, plan, run) },
    ...staged,
    inputs: { ...staged.inputs, [EXECUTABLE]: product.binary },
    supervisor: stepSupervisor(context, plan, { ...run, inputs }, label, { root, ...staged }, unread),
    resources: run.resources,
    chainMs: 1000,
  };
}

/** Each file that a program writes begins as one of `names` does, or with the program's own name. */
function cannotWrite(plan: Plan, run: Run, names: readonly string[]): (file: string) => boolean {
  const withoutExtension = (path: string): string => path.replace(/\.[^./]*$/, "");
  const stems = [...names, basename(EXECUTABLE)].map((name) =>
    withoutExtension(resolve(plan.absolute(run.workdir), name)),
  );
  return (file) => !stems.some((stem) => file.startsWith(stem) && !/^\w/.test(file.slice(stem.length)));
}

function environmentOf(plan: Plan, run: Run): Record<string, string> {
  const { variables } = plan.settings.environment;
  const passed = ["LD_LIBRARY_PATH" as const, ...(["cuda", "opencl"].includes(run.target) ? DEVICE_VARIABLES : [])];
  const env = Object.fromEntries(passed.flatMap((name) => (variables[name] ? [[name, variables[name]]] : [])));
  // PoCL links its kernels with the system's `ld`.
  if (run.target === "opencl") env.PATH = "/usr/bin:/bin";
  return { ...env, ...run.env };
}

/** The declared inputs, the files that the program loads unless an argument replaces them, and those that arguments name. */
export function filesRead(context: Context, plan: Plan, run: Run, product: Product): string[] {
  const defaults = product.parsed.files.filter(({ input }) => !isReplaced(run, input)).map(({ path }) => path);
  const values = run.args.filter((_, at) => !isWritten(run.args, at, product));
  return [...new Set([...run.inputs, ...imagesNamed(context, plan, run, [...defaults, ...values])])];
}

function isReplaced({ args }: Run, input?: string): boolean {
  return input !== undefined && args.some((word) => word === `-${input}` || word === `--input-${input}`);
}

function isWritten(args: readonly string[], at: number, { parsed }: Product): boolean {
  const option = args[at - 1] ?? "";
  return OUTPUT_OPTION.test(option) && !parsed.files.some(({ input }) => option === `-${input}`);
}
