// What happens when a step is seen to use a file of the workspace that it did not declare.
//
// A source is no problem: it is in the key. Another step's output may be missing, left over or half way through a build.
// A run or a command is then refused, with the line to add. A host has no `inputs`, so it waits and compiles again.

import { readdirSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Label, Supervisor, Use } from "../src/engine/actions/action.ts";
import { BuildError } from "../src/engine/errors.ts";
import { isWithin } from "../src/engine/observation/access.ts";
import { all, type Context } from "../src/engine/tasks/task.ts";
import { companionsOf } from "../src/nrrd/names.ts";
import { statOf } from "../src/system/stamp.ts";
import type { Command, Host } from "../src/workspace/model.ts";
import { lineage } from "./generated.ts";
import { followLinks } from "./links.ts";
import type { Plan } from "./plan.ts";
import type { Staged } from "./staging.ts";

const NONE: ReadonlySet<string> = new Set();
const IMPORTABLE = /\.(py|so)$/;
const builtByPlan = new WeakMap<Plan, ReadonlyMap<string, Set<string>>>();

/** For each folder, its entries that are outputs or lead to one. */
function builtEntries(plan: Plan, folder: string): ReadonlySet<string> {
  if (!builtByPlan.has(plan)) {
    const entries = new Map<string, Set<string>>();
    for (const output of plan.producers().keys()) {
      for (let path = output; path !== plan.root && isWithin(path, plan.root); path = dirname(path)) {
        entries.set(dirname(path), (entries.get(dirname(path)) ?? new Set<string>()).add(basename(path)));
      }
    }
    builtByPlan.set(plan, entries);
  }
  return builtByPlan.get(plan)?.get(folder) ?? NONE;
}

function basics(plan: Plan): Pick<Supervisor, "fingerprint" | "builtEntries"> {
  return { fingerprint: plan.fingerprint(), builtEntries: (folder) => builtEntries(plan, folder) };
}

export function hostSupervisor(context: Context, plan: Plan, host: Host): Supervisor {
  const awaited = new Set<string>();
  const pathsOf = (uses: readonly Use[]): string[] =>
    uses.flatMap(({ kind, path }) => (kind.startsWith("missed") ? [] : path));
  return {
    ...basics(plan),
    async waitFor(uses) {
      const outputs = pathsOf(uses).filter((path) => !awaited.has(path) && plan.producerOf(path));
      // A file that this host goes into cannot be made first. Looking for it in vain is no cycle.
      const hostsBehind = outputs.length > 0 ? lineage(plan) : undefined;
      const wanted = outputs.filter((path) => !hostsBehind?.(path).has(host.name));
      for (const path of wanted) awaited.add(path);
      await all(wanted.map((path) => plan.need(context, path)));
      return wanted.length > 0;
    },
    // This refuses a former output, and reports a cycle.
    async review(uses) {
      const files = pathsOf(uses).filter((path) => statOf(path)?.isFile());
      await all(files.map((path) => plan.need(context, path)));
    },
  };
}

/** The step looks for the `unread` files only so as not to overwrite them, and its result is the same without them. */
export function stepSupervisor(
  context: Context,
  plan: Plan,
  step: Command,
  label: Label,
  staged: Pick<Staged, "root" | "inputs">,
  unread: readonly string[] = [],
): Supervisor {
  const title = label.name?.startsWith("test.") ? label.name : `${label.stage}.${label.name}`;
  return { ...basics(plan), review: (uses) => new StepReview(context, plan, step, title, staged).check(uses, unread) };
}

class StepReview {
  private readonly inputs: ReadonlySet<string>;
  private readonly outputs: readonly string[];

  constructor(
    private readonly context: Context,
    private readonly plan: Plan,
    private readonly step: Command,
    private readonly title: string,
    private readonly staged: Pick<Staged, "root" | "inputs">,
  ) {
    const files = Object.values(staged.inputs).flatMap((input) => ("file" in input ? input.file : []));
    this.inputs = new Set([...files, ...step.inputs.map((path) => plan.absolute(path))]);
    this.outputs = step.outputs.map((path) => plan.absolute(path));
  }

  async check(seen: readonly Use[], unread: readonly string[]): Promise<void> {
    const { context, plan, title } = this;
    const spared = unread.flatMap((file) => [file, ...companionsOf(file).map((name) => resolve(dirname(file), name))]);
    const isSpared = (path: string): boolean => spared.some((file) => isWithin(file, path));
    const uses = seen.filter(({ kind, path }) => !kind.startsWith("missed") || !isSpared(this.fromScratch(path)));
    const outputs = new Set(uses.flatMap((use) => this.othersOutputs(use)));
    // The runtime looks for every file that could belong to an image, such as a detached header's data. Those that
    // exist were staged with the image, so such a miss is no undeclared input.
    for (const input of outputs.size > 0 ? this.inputs : []) {
      for (const name of companionsOf(input)) outputs.delete(resolve(dirname(input), name));
    }
    if (outputs.size > 0) {
      const [first] = outputs;
      const subject = `${relative(plan.root, first)}, which another step writes`;
      throw new BuildError(`${title} looks for ${subject}, but does not declare it; ${this.lineToAdd([...outputs])}`);
    }
    for (const { kind, path } of uses) {
      if (kind === "missed-read") this.warnIfUnstaged(this.fromScratch(path));
      if (kind === "read" && this.isOwn(followLinks(path))) {
        const name = relative(plan.absolute(this.step.workdir), followLinks(path));
        throw new BuildError(`${title} reads its own output of an earlier build by an absolute path; write "${name}"`);
      }
      // This refuses a former output.
      if (!kind.startsWith("missed") && statOf(path)?.isFile() && !plan.producerOf(path))
        await plan.need(context, path);
    }
  }

  /** The outputs of other steps that a use depends on, and that the step has not waited for. */
  private othersOutputs({ kind, path: name }: Use): string[] {
    const { plan } = this;
    const path = kind.startsWith("missed") ? this.fromScratch(name) : name;
    if (plan.producerOf(path)) return this.isAwaited(path) ? [] : [path];
    const lists = kind === "list" || kind === "missed-read";
    if (!lists && kind !== "modules" && !this.existsOnlyForOutputs(path)) return [];
    const entries = [...builtEntries(plan, path)].map((entry) => join(path, entry));
    if (kind === "modules") return entries.filter((entry) => IMPORTABLE.test(entry) && !this.isAwaited(entry));
    // The build folder has products for every target, whether the workspace builds those or not.
    const buildFolder = plan.absolute(plan.workspace.buildDir);
    return entries.filter((entry) => entry !== buildFolder && !this.isAwaited(entry));
  }

  /** Whether a folder is there only once other steps have run, so that even asking about it depends on timing. */
  private existsOnlyForOutputs(folder: string): boolean {
    const built = builtEntries(this.plan, folder);
    const isBuildFolder = isWithin(folder, this.plan.absolute(this.plan.workspace.buildDir));
    if (built.size === 0 || isBuildFolder || folder === this.plan.root || this.isAwaited(folder)) return false;
    return !statOf(folder)?.isDirectory() || readdirSync(folder).every((name) => built.has(name));
  }

  /** Whether the path is, holds or lies in something that the step writes or has declared. */
  private isAwaited(path: string): boolean {
    const declared = [...this.inputs, ...this.outputs];
    const isRelated = (one: string): boolean => declared.some((other) => isWithin(one, other) || isWithin(other, one));
    return this.inputs.has(path) || isRelated(path) || isRelated(followLinks(path));
  }

  private isOwn(path: string): boolean {
    return this.outputs.some((output) => isWithin(path, output));
  }

  private warnIfUnstaged(path: string): void {
    const { context, plan } = this;
    if (!isWithin(path, plan.root) || this.isAwaited(path) || !context.stat(path)) return;
    const text = `${this.title} did not find ${relative(plan.root, path)} in its scratch folder; ${this.lineToAdd([path])}`;
    context.say({ kind: "warning", text });
  }

  private fromScratch(name: string): string {
    return this.plan.absolute(relative(`/${this.staged.root}`, `/${name}`));
  }

  private lineToAdd(paths: readonly string[]): string {
    const { plan, step } = this;
    const names = paths.map((path) => relative(plan.absolute(step.folder ?? "."), path));
    return `add to its table: inputs = [${names.map((name) => JSON.stringify(name)).join(", ")}]`;
  }
}
