// Chooses what the preview shows of a workspace, and has the build make each of those things ready to run.
//
// After an edit, a view that a page shows gets its draft first (see `src/compiler/draft.ts`), while the program's own
// build waits. Then the finished code follows, so a picture always ends as the one that the built program gives.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { digestOf } from "../../cache/digest.ts";
import { type Parsed, parseTask } from "../../rules/parse.ts";
import type { Plan } from "../../rules/plan.ts";
import { loadableTask } from "../../rules/preview.ts";
import { productTask } from "../../rules/product.ts";
import { runTask, runWithDefaults } from "../../rules/run.ts";
import { filesNamed, needInputs } from "../../rules/staging.ts";
import { BuildError } from "../engine/errors.ts";
import { all, type Context, type Task } from "../engine/tasks/task.ts";
import { parseIr } from "../ir/parse.ts";
import type { Program as Ir } from "../ir/program.ts";
import { stampFrom } from "../system/stamp.ts";
import type { Planned } from "../watch/project.ts";
import type { Run } from "../workspace/index.ts";
import { CommandLine } from "./command-line.ts";
import type { Gallery } from "./gallery.ts";
import type { LiveView } from "./live-view.ts";
import type { PrivateFolder } from "./runner/folder.ts";
import { signatureOf } from "./subject.ts";

/** The longest that a program's own build waits for its draft's picture, which it would slow down. */
const DRAFT_HEAD_START_MS = 2000;

export interface Listed {
  /** Such as `run.mip`, as on the command line. */
  readonly id: string;
  readonly name: string;
  readonly run: Run;
  /** False for a program that the manifest does not run. */
  readonly isDeclared: boolean;
}

/** Runs that write pictures come first, since the page opens on the first. */
export function listViews({ selection }: Planned): Listed[] {
  const draws = (run: Run): number => Number(run.outputs.some((path) => path.endsWith(".png")));
  const runs = selection.runs.toSorted((a, b) => draws(b) - draws(a));
  const covered = new Set(runs.map(({ program }) => program));
  const programs = selection.programs.filter(
    ({ name, options, targets }) => !covered.has(name) && options[targets[0]]?.kind === "executable",
  );
  return [
    ...runs.map((run) => ({ id: `run.${run.name}`, name: run.name, run, isDeclared: true })),
    ...programs
      .map(runWithDefaults)
      .map((run) => ({ id: `program.${run.name}`, name: run.name, run, isDeclared: false })),
  ];
}

export interface Goals {
  /** These have the ids of the plan's own tasks. A build runs the first task that it meets with an id, so they go first. */
  readonly replacements: Task<unknown>[];
  readonly goal: Task<unknown>;
}

/** One view's part in each build. */
export class ViewBuilder {
  /** Whether the last build gave the view a draft, and code at all. */
  prepared: "nothing" | "code" | "draft" = "nothing";
  #draftVersion?: string;
  #ir?: { readonly digest: string; readonly program: Ir };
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

  goals(plan: Plan, { id, run, isDeclared }: Listed, wanted: ViewBuilder["prepared"]): Goals {
    const { view, gallery } = this;
    const product = productTask(plan, plan.program(run.program), run.target);
    const running = isDeclared ? this.#stoppable(plan, run) : undefined;
    let endHeadStart = (): void => {};
    const headStart = new Promise<void>((resolve) => {
      endHeadStart = resolve;
    });
    const waitingProduct: Task<unknown> = {
      ...product,
      run: async (context) => {
        await Promise.race([headStart, sleep(DRAFT_HEAD_START_MS, undefined, { signal: context.signal, ref: false })]);
        return product.run(context);
      },
    };

    const prepare = async (context: Context): Promise<void> => {
      for (const path of view.chosenFiles) context.stat(path);
      const version = wanted === "draft" ? await this.#offerDraft(context, plan, run, endHeadStart) : undefined;
      endHeadStart();
      const { parsed } = await context.need(product);
      if (wanted !== "nothing") await this.#offer(context, plan, run, parsed, version);
      if (view.inBuild === "waiting") view.inBuild = "built";
      gallery.refresh();
      if (running) await context.need(running);
    };
    const goal = plan.task({ stage: "run", name: id, part: "preview" }, undefined, async (context) => {
      const settle = (errors: readonly string[]): void => {
        endHeadStart();
        if (context.signal.aborted) return;
        view.inBuild = "done";
        view.buildErrors = errors;
        gallery.refresh();
      };
      try {
        await prepare(context);
      } catch (error) {
        settle(error instanceof BuildError ? [error.message] : this.explainFailure(run));
        throw error;
      }
      settle([]);
      return null;
    });

    this.prepared = wanted;
    view.inBuild = "waiting";
    return {
      replacements: [...(wanted === "draft" ? [waitingProduct] : []), ...(running ? [running] : [])],
      // It works by its effects on the view, so no trace may answer for it.
      goal: { ...goal, label: undefined, fingerprint: randomUUID() },
    };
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

  /** Gives the version of the source, unless it has no draft. */
  async #offerDraft(context: Context, plan: Plan, run: Run, endHeadStart: () => void): Promise<string | undefined> {
    const program = plan.program(run.program);
    const parsed = await context.need(parseTask(plan, program, run.target, true));
    if (!parsed.draftValues) return undefined;
    const version = digestOf(JSON.stringify([parsed.ir.digest, parsed.draftValues, program.options[run.target]]));
    const isEdited = version !== (this.#draftVersion ?? version);
    this.#draftVersion = version;
    if (isEdited) {
      this.view.buildErrors = [];
      await this.#offer(context, plan, run, parsed, version);
      await Promise.race([
        this.gallery.whenIdle(this.view),
        sleep(DRAFT_HEAD_START_MS, undefined, { signal: context.signal, ref: false }),
      ]);
    } else {
      // The first draft is for the edits to come, so nothing waits for it.
      endHeadStart();
      context.need(loadableTask(plan, program, run.target, parsed)).catch(() => {});
    }
    return version;
  }

  async #offer(context: Context, plan: Plan, run: Run, parsed: Parsed, version?: string): Promise<void> {
    const program = plan.program(run.program);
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
    const named = filesNamed(context, plan, run, new CommandLine(described).filesRead({}));
    const [code, reads] = await all([
      context.need(loadableTask(plan, program, run.target, parsed)),
      needInputs(context, plan, named),
    ]);
    await this.folder.install(context, code);
    if (context.signal.aborted) return;
    const stamps = digestOf(JSON.stringify(reads.map((path) => stampFrom(context.stat(plan.absolute(path))))));
    // Choosing a view makes a draft of code that it already has, which is no edit.
    const known = this.view.subject;
    const isSameCode = known?.code.module.digest === code.module.digest && !parsed.draftValues;
    const sameVersion = isSameCode ? known.version : undefined;
    this.view.setSubject({ ...described, code, stamps, version: sameVersion ?? version ?? code.module.digest });
    this.gallery.refresh();
  }
}
