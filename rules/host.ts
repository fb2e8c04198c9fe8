// C and C++ programs that link Diderot libraries, and the compilation database that describes them to editors.

import { basename, dirname, isAbsolute, join, relative } from "node:path";
import type { Action, Artifact, Label, Printed } from "../src/engine/actions/action.ts";
import { BuildError } from "../src/engine/errors.ts";
import type { Message } from "../src/engine/reporting/events.ts";
import { all, type Context, type Task } from "../src/engine/tasks/task.ts";
import type { Cxx } from "../src/toolchain/cxx.ts";
import { parseDepfile } from "../src/toolchain/depfile.ts";
import { Probe } from "../src/toolchain/probe.ts";
import type { Host, TargetName } from "../src/workspace/model.ts";
import { compileAction, linkAction, OBJECT, PRODUCT } from "./cxx.ts";
import { hostAt, needGenerated } from "./generated.ts";
import type { Plan } from "./plan.ts";
import { productTask } from "./product.ts";
import { fromWorkdir } from "./staging.ts";
import { hostSupervisor } from "./undeclared.ts";

/** The link, in the scratch folder, through which the compiler reads the workspace. */
const WORKSPACE = ".workspace";
const LIBRARY_HEADERS = ".diderot";

/** The forms in which a host's flags hold a path. The loader has taken out those of `-I`. */
const BEFORE_A_PATH = /^-(L|include|imacros|isystem|iquote|idirafter)$/;
const JOINED_TO_A_PATH = /^(-L|-isystem|-iquote|-idirafter)(.+)$/s;
const LINKED_FILE = /^[^-].*\.(a|o|so)$/;

export function hostTask(plan: Plan, host: Host, target: TargetName): Task<null> {
  const label: Label = { stage: "link", program: host.name, target };
  return plan.task(label, `host.${host.name}`, async (context) => {
    const programs = host.libraries.map((name) => plan.program(name));
    const ready = all([
      context.need(plan.toolchains.forToolkit(undefined)),
      all(programs.map((program) => context.need(productTask(plan, program, target)))),
    ]);
    const preprocess = (): Promise<string[]> =>
      ready.then(([{ cxx }]) => headersIncluded(context, plan, host, target, cxx));
    const [[{ cxx, libraries: system }, products]] = await all([ready, needGenerated(context, plan, host, preprocess)]);
    const paths = programs.map((program) => plan.products(program, target));
    const headers = products.map(({ header }, at) => [join(LIBRARY_HEADERS, `${programs[at].name}.h`), header]);
    const objects = await all(
      host.sources.map(async (source, at) => {
        const action = await objectAction(context, plan, host, cxx, source, Object.fromEntries(headers));
        const { outputs } = await context.run({ ...action, label: { ...action.label, target } });
        return [`objects/${at}.o`, outputs[OBJECT]];
      }),
    );

    // A shared library is recorded under the name that the linker is given, and found beside the host.
    const libraries = products.map(({ binary }, at) => [basename(paths[at].binary), binary]);
    const needed = products.flatMap((product, at) => (paths[at].binary.endsWith(".o") ? product.libraries : []));
    // Such compiler flags as `-fopenmp` and `-fsanitize` bring libraries with them.
    const own = [...host.flags.filter((flag) => /^-(f|m|pthread)/.test(flag)), ...host.linkFlags];
    const link = linkAction(cxx, {
      label,
      inputs: Object.fromEntries([...objects, ...libraries]),
      mounts: { [WORKSPACE]: plan.root },
      flags: ["-Wl,-rpath,$ORIGIN", ...anchored(plan, host, own, mounted), ...needed, ...system],
    });
    const deliver = { [PRODUCT]: plan.hostBinary(host, target) };
    await context.run({ ...link, deliver, supervisor: hostSupervisor(context, plan, host), describe: describer(plan) });
    return null;
  });
}

async function objectAction(
  context: Context,
  plan: Plan,
  host: Host,
  cxx: Cxx,
  source: string,
  headers: Record<string, Artifact>,
): Promise<Action> {
  const file = plan.absolute(source);
  const digest = context.digest(file);
  if (digest === undefined) throw new BuildError("there is no such file", file);
  const flags = compileFlags(plan, host, source, mounted);
  const action = compileAction(cxx, {
    label: { stage: "object", program: host.name, part: source },
    source: mounted(source),
    inputs: headers,
    mounts: { [WORKSPACE]: plan.root },
    includeFolders: [LIBRARY_HEADERS, ...host.includeDirs.map(mounted)],
    flags: [`-ffile-prefix-map=${WORKSPACE}/=`, ...flags],
  });
  // A compile for `native` must run here: on a cluster's node it would mean another CPU than the key says.
  const cpu = flags.some((flag) => /^-m\w+=native/.test(flag)) && (await context.need(plan.toolchains.cpu("native")));
  const facts = { [`input ${source}`]: digest, ...(cpu && { "the CPU": cpu.meaning }) };
  const resources = cpu ? { local: true } : host.resources;
  const supervisor = hostSupervisor(context, plan, host);
  return { ...action, facts, after: [file], resources, supervisor, describe: describer(plan) };
}

/** Asks the preprocessor which headers the host includes. It writes nothing, and the compile will report any error. */
async function headersIncluded(
  context: Context,
  plan: Plan,
  host: Host,
  target: TargetName,
  cxx: Cxx,
): Promise<string[]> {
  const probe = new Probe(plan.settings.environment, context);
  const names: string[] = [];
  for (const source of host.sources) {
    const argv = [...commandInPlace(plan, host, target, cxx, source), "-M", "-MG", "-MF", "-", plan.absolute(source)];
    names.push(...parseDepfile(await probe.printed(argv, plan.root)));
  }
  return names;
}

/** How to compile a source outside a scratch folder, less the source itself. */
function commandInPlace(plan: Plan, host: Host, target: TargetName, cxx: Cxx, source: string): string[] {
  const folders = [dirname(plan.hostBinary(host, target)), ...host.includeDirs];
  return [
    ...cxx.compiler.command,
    ...compileFlags(plan, host, source, (path) => plan.absolute(path)),
    ...folders.map((folder) => `-I${plan.absolute(folder)}`),
    ...cxx.flags,
  ];
}

function compileFlags(plan: Plan, host: Host, source: string, locate: (path: string) => string): string[] {
  const isC = source.endsWith(".c");
  const fits = (flag: string): boolean => !flag.startsWith("-std=") || flag.includes("++") !== isC;
  return [
    ...(isC ? ["-x", "c"] : ["-std=gnu++17"]),
    ...(host.debug ? ["-O0", "-g"] : ["-O2"]),
    "-pthread",
    ...Object.entries(host.macros).map(([name, value]) => `-D${name}=${value}`),
    ...anchored(plan, host, host.flags.filter(fits), locate),
  ];
}

/** Tools do not start in the manifest's folder, so the relative paths among the user's flags are made to lead there. */
function anchored(plan: Plan, host: Host, flags: readonly string[], locate: (path: string) => string): string[] {
  const anchor = (path: string): string => locate(fromWorkdir(plan, host.folder, path));
  return flags.map((flag, at) => {
    if (BEFORE_A_PATH.test(flags[at - 1]) || LINKED_FILE.test(flag)) return anchor(flag);
    return flag.replace(JOINED_TO_A_PATH, (_, option: string, path: string) => option + anchor(path));
  });
}

function mounted(path: string): string {
  return isAbsolute(path) ? path : path === "." || path === "" ? WORKSPACE : `${WORKSPACE}/${path}`;
}

/** Shows the compiler's messages with paths that lead somewhere from the user's folder. */
function describer(plan: Plan): (printed: Printed) => Message[] {
  const root = relative(plan.settings.cwd, plan.root);
  const prefix = root === "" ? "" : `${root}/`;
  return ({ stdout, stderr }) => {
    const text = (stdout + stderr).replaceAll(`${WORKSPACE}/`, () => prefix);
    return text === "" ? [] : [{ kind: "stderr", text }];
  };
}

/** What must lie beside the file at `path` for it to start, if that is a host program. */
export function sharedLibrariesOf(plan: Plan, path: string): string[] {
  const found = hostAt(plan, path);
  const binaries = found?.host.libraries.map((name) => plan.products(plan.program(name), found.target).binary) ?? [];
  return binaries.filter((binary) => binary.endsWith(".so")).map((binary) => relative(plan.root, binary));
}

export function compileCommandsTask(plan: Plan): Task<null> {
  const label: Label = { stage: "codegen", name: "compile_commands.json" };
  return plan.task(label, undefined, async (context) => {
    const cxx = await context.need(plan.toolchains.cxx());
    const entries = plan.workspace.hosts.flatMap((host) =>
      host.sources.map((source) => ({
        directory: plan.root,
        file: plan.absolute(source),
        arguments: [...commandInPlace(plan, host, host.targets[0], cxx, source), "-c", plan.absolute(source)],
      })),
    );
    await context.run({
      label,
      work: { function: "copy", argument: null },
      inputs: { database: { text: `${JSON.stringify(entries, null, 2)}\n` } },
      outputs: ["database"],
      deliver: { database: plan.compileCommands() },
      hidden: true,
    });
    return null;
  });
}
