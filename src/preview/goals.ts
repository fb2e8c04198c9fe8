// Has each build make a view ready to run.
//
// After an edit, a view that a page shows gets its code first, while the program's executable waits. If only numbers have
// changed, that code is the draft (see `src/compiler/draft.ts`), which needs no compiling. The finished code then follows,
// so a picture always ends as the one that the executable gives. Last comes the draft for the next edit.
//
// After any other edit to a program that runs briefly, a sketch goes first: the same code with its probes compiled apart.

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { digestOf } from "../../cache/digest.ts";
import { MOST_SOURCE_BYTES, type Parsed, parseTask } from "../../rules/parse.ts";
import type { Plan } from "../../rules/plan.ts";
import { loadableTask } from "../../rules/preview.ts";
import { productTask } from "../../rules/product.ts";
import { runTask } from "../../rules/run.ts";
import { imagesNamed, needInputs } from "../../rules/staging.ts";
import { BuildError, Stopped } from "../engine/errors.ts";
import { all, type Context, onceStarted, type Task } from "../engine/tasks/task.ts";
import { parseIr } from "../ir/parse.ts";
import type { Program as Ir } from "../ir/program.ts";
import { pathOf } from "../nrrd/names.ts";
import { stampFrom } from "../system/stamp.ts";
import { TARGETS } from "../targets/index.ts";
import type { Run } from "../workspace/index.ts";
import type { BuildOptions, TargetName } from "../workspace/model.ts";
import { withParts } from "./choices.ts";
import { CommandLine } from "./command-line.ts";
import type { Gallery } from "./gallery.ts";
import type { Listed } from "./listing.ts";
import type { LiveView } from "./live-view.ts";
import type { PrivateFolder } from "./runner/folder.ts";
import { signatureOf } from "./subject.ts";

/** The longest that the rest of a program's build waits for the picture of an edit, which it would slow down. */
const HEAD_START_MS = 2000;
/** A browser on the same machine needs a core for about this long to fetch and draw a picture. */
const DRAWING_MS = 30;

/** A sketch compiles in two thirds of the time, and may run a tenth or two longer. That pays for a run of up to this long. */
const LONGEST_SKETCHED_MS = 100;

const COMMENTS_AND_SPACES = /\/\/.*|\/\*[\s\S]*?(\*\/|$)|\s/g;
const NUMBERS = /-?(?<![\p{L}\d_])\d+(\.\d*)?(e[+-]?\d+)?/giu;

export interface Goals {
  /** These have the ids of the plan's own tasks. A build runs the first task that it meets with an id, so they go first. */
  readonly replacements: Task<unknown>[];
  readonly goal: Task<unknown>;
}

/** What a build does for a view beside the manifest's own steps: nothing, code for its runner, or a draft as well. */
export type Preparation = "nothing" | "code" | "draft";

/** One view's part in each build. */
export class ViewBuilder {
  prepared: Preparation = "nothing";
  /** Of the source whose draft was last asked for. */
  #draftOutline?: string;
  #ir?: { readonly digest: string; readonly program: Ir };
  /** The digests of the last sketch's module, and of the finished one for the same source. */
  #sketched?: { readonly sketch: string; readonly finished: string };
  /** What the build's own run was last started with, and what that was when the user stopped it. */
  #runKey?: string;
  #stoppedKey?: string;

  constructor(
    private readonly view: LiveView,
    private readonly gallery: Gallery,
    private readonly folder: PrivateFolder,
    private readonly explainFailure: (run: Run) => string[],
  ) {}

  /** Later builds fail the run instead of starting it, until it or its program changes. */
  stopRun(stops: boolean): void {
    this.#stoppedKey = stops ? this.#runKey : undefined;
  }

  goals(plan: Plan, { id, run, isDeclared }: Listed, preparation: Preparation): Goals {
    const running = isDeclared ? this.#stoppable(plan, run) : undefined;
    const product = productTask(plan, plan.program(run.program), run.target);
    let endHeadStart = (): void => {};
    const headStart = new Promise<void>((resolve) => {
      endHeadStart = resolve;
    });
    const waitingProduct: Task<unknown> = {
      ...product,
      run: (context) => withinHeadStart(headStart, context).then(() => product.run(context)),
    };

    const goal = plan.task({ stage: "run", name: id, part: "preview" }, undefined, async (context) => {
      const preparing = this.#prepare(context, plan, run, endHeadStart).finally(endHeadStart);
      const ran = preparing.then(() => running && context.need(running));
      await all([
        this.#settle(context, run, ran),
        preparation === "draft" && preparing.then(() => compileDraft(context, plan, run)),
      ]);
      return null;
    });

    this.prepared = preparation;
    this.view.inBuild = "waiting";
    return {
      replacements: [...(preparation === "draft" ? [waitingProduct] : []), ...(running ? [running] : [])],
      // It works by its effects on the view, so no trace may answer for it.
      goal: { ...goal, label: undefined, fingerprint: randomUUID() },
    };
  }

  async #prepare(context: Context, plan: Plan, run: Run, endHeadStart: () => void): Promise<void> {
    const { view, gallery, prepared } = this;
    const program = plan.program(run.program);
    for (const path of view.chosenFiles) context.stat(path);
    const { version, outline } = await describeSource(context, plan, run);
    const isEdited = prepared === "draft" && view.subject !== undefined && version !== view.subject.version;
    let sketch: string | undefined;
    if (isEdited) {
      const hasDraft = outline === this.#draftOutline;
      const draft = hasDraft ? await context.need(parseTask(plan, program, run.target, true)) : undefined;
      const parsed = draft?.draftValues ? draft : await context.need(parseTask(plan, program, run.target));
      view.buildErrors = [];
      const sketches = !parsed.draftValues && this.#suitsSketch(program.options[run.target], run.target);
      await this.#offer(context, plan, run, parsed, version, { sketches });
      if (sketches) sketch = view.subject?.codeKey;
    }
    this.#draftOutline = prepared === "draft" ? outline : undefined;
    if (isEdited)
      await withinHeadStart(
        gallery.whenIdle(view).then(() => sleep(DRAWING_MS)),
        context,
      );
    endHeadStart();

    const { parsed } = await context.need(productTask(plan, program, run.target));
    if (prepared !== "nothing") await this.#offer(context, plan, run, parsed, version, { after: sketch });
    if (view.inBuild === "waiting") view.inBuild = "built";
    gallery.refresh();
  }

  /** Under fast math, the C compiler may round the two forms differently. */
  #suitsSketch({ fastMath }: BuildOptions, target: TargetName): boolean {
    const { latest } = this.view.results;
    return !TARGETS[target].toolkit && !fastMath && latest?.stride === 1 && latest.ms <= LONGEST_SKETCHED_MS;
  }

  /** Tells the view how its part of the build has ended, which may be long before the build does. */
  async #settle(context: Context, run: Run, work: Promise<unknown>): Promise<void> {
    const { view } = this;
    let errors: string[] = [];
    try {
      await work;
    } catch (error) {
      errors = error instanceof BuildError ? [error.message] : this.explainFailure(run);
      throw error;
    } finally {
      if (!context.signal.aborted) {
        view.isBuilt = view.inBuild !== "waiting";
        view.inBuild = "done";
        view.buildErrors = errors;
        this.gallery.refresh();
      }
    }
  }

  #stoppable(plan: Plan, run: Run): Task<unknown> {
    const task = runTask(plan, run);
    return {
      ...task,
      run: async (context) => {
        const { binary } = await context.need(productTask(plan, plan.program(run.program), run.target));
        this.#runKey = JSON.stringify([binary.digest, run]);
        if (this.#runKey === this.#stoppedKey) throw new BuildError(`run.${run.name} was stopped in the preview`);
        return task.run(context);
      },
    };
  }

  /** `after` is the digest of the sketch that this code takes over from. */
  async #offer(
    context: Context,
    plan: Plan,
    run: Run,
    parsed: Parsed,
    version: string,
    { sketches, after }: { readonly sketches?: boolean; readonly after?: string },
  ): Promise<void> {
    const program = plan.program(run.program);
    const loadable = context.need(loadableTask(plan, program, run.target, parsed, sketches));
    // The rest is done while the compiler runs.
    await onceStarted();
    const { digest } = parsed.ir;
    const ir = this.#ir?.digest === digest ? this.#ir.program : parseIr(await context.text(parsed.ir));
    if (parsed.draftValues) this.#ir = { digest, program: ir };
    const described = {
      draftValues: parsed.draftValues,
      signature: signatureOf(ir, parsed.draftValues),
      executable: plan.products(program, run.target).binary,
      snapshots: program.options[run.target].snapshot,
      root: plan.root,
      workdir: plan.absolute(run.workdir),
      args: run.args,
      env: run.env,
      built: run.outputs.map((path) => plan.absolute(path)),
    };
    const names = new CommandLine(described).filesRead({});
    const [code, reads] = await all([loadable, needInputs(context, plan, imagesNamed(context, plan, run, names))]);
    await this.folder.install(context, code);
    if (context.signal.aborted) throw new Stopped();
    // A build does not list a folder that is named by an absolute path, since its run reads that in place.
    const paths = [...reads, ...names.map(pathOf).filter(isAbsolute).flatMap(withParts)];
    const stamps = digestOf(JSON.stringify(paths.map((path) => stampFrom(context.stat(plan.absolute(path))))));
    if (after) this.#sketched = { sketch: after, finished: code.module.digest };
    const codeKey = this.#sketched?.finished === code.module.digest ? this.#sketched.sketch : code.module.digest;
    this.view.setSubject({ ...described, code, codeKey, stamps, version });
    this.gallery.refresh();
  }
}

function withinHeadStart(waiting: Promise<void>, { signal }: Context): Promise<void> {
  return Promise.race([waiting, sleep(HEAD_START_MS, undefined, { signal, ref: false })]);
}

async function compileDraft(context: Context, plan: Plan, run: Run): Promise<void> {
  const program = plan.program(run.program);
  const parsed = await context.need(parseTask(plan, program, run.target, true));
  if (parsed.draftValues) await context.need(loadableTask(plan, program, run.target, parsed));
}

/**
 * Digests of the source and its options: without comments, and also without numbers. They only decide what is built
 * first and what counts as a new edit, so a rough look at the text will do, and is quicker than the compiler's.
 */
async function describeSource(context: Context, plan: Plan, run: Run): Promise<{ version: string; outline: string }> {
  const { source, options } = plan.program(run.program);
  const file = plan.absolute(source);
  await plan.need(context, file);
  const stats = context.stat(file);
  const text = stats?.isFile() && stats.size <= MOST_SOURCE_BYTES ? readFileSync(file, "utf8") : "";
  const digest = (code: string): string =>
    digestOf(JSON.stringify([code.replace(COMMENTS_AND_SPACES, ""), run.target, options[run.target]]));
  return { version: digest(text), outline: digest(text.replace(NUMBERS, "0")) };
}
