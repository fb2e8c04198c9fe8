// Joins the preview to a watch: adds its goals to each build, and passes what happens on to the gallery.

import { basename, join } from "node:path";
import type { BuildEvent, Message } from "../engine/reporting/events.ts";
import type { Task } from "../engine/tasks/task.ts";
import { PACKAGE_ROOT } from "../installation.ts";
import type { Planned } from "../watch/project.ts";
import type { Round, WatchObserver } from "../watch/watcher.ts";
import { formatProblem } from "../workspace/index.ts";
import { Gallery } from "./gallery.ts";
import { type Goal, previewGoals } from "./goals.ts";
import type { StageReport } from "./protocol.ts";
import { type PreviewServer, serve } from "./server.ts";
import type { Subject } from "./subject.ts";

const MAX_MESSAGES = 100;

export class Preview implements WatchObserver {
  readonly #gallery: Gallery;
  readonly #server: PreviewServer;
  readonly #format: (message: Message) => string;
  #goals: readonly Goal[] = [];
  /** What each run has printed in this build, by the name of its view. */
  #printed = new Map<string, string>();

  /** `format` words a message as the terminal does. */
  static async start(port: number, format: (message: Message) => string): Promise<Preview> {
    const gallery = new Gallery();
    try {
      return new Preview(gallery, await serve(gallery, join(PACKAGE_ROOT, "dist", "preview"), port), format);
    } catch (error) {
      await gallery.close();
      throw error;
    }
  }

  private constructor(gallery: Gallery, server: PreviewServer, format: (message: Message) => string) {
    this.#gallery = gallery;
    this.#server = server;
    this.#format = format;
  }

  get address(): string {
    return this.#server.address;
  }

  /** Its own come first, so that their values have known places. */
  goals(planned: Planned): Task<unknown>[] {
    this.#goals = previewGoals(planned);
    const own = this.#goals.map(({ id, task }): Task<Subject> => {
      const run: Task<Subject>["run"] = async (context) => {
        const subject = await task.run(context);
        // A new picture need not wait for the rest of the build.
        this.#gallery.view(id)?.rebuilt(subject, this.#printed.get(id) ?? "", false);
        return subject;
      };
      return { ...task, run };
    });
    return [...own, ...planned.plan.goals(planned.selection)];
  }

  buildStarted(): void {
    this.#printed = new Map();
    this.#gallery.buildStarted();
  }

  event(event: BuildEvent): void {
    if (event.type !== "message") return;
    const { kind, label, text } = event.message;
    const id = `run.${label?.name}`;
    if (label?.stage === "run" && (kind === "stdout" || kind === "stderr")) {
      this.#printed.set(id, (this.#printed.get(id) ?? "") + text);
    }
  }

  buildFinished(round: Round): void {
    if ("problems" in round) {
      const errors = round.problems.map((problem) => formatProblem(problem, process.cwd()));
      this.#gallery.buildFinished({ ok: false, ms: 0, stages: [], errors, warnings: [] });
      return;
    }
    const { ok, ms, actions, messages, values } = round.result;
    const exhibits = this.#goals.map(({ id, name }, index) => {
      return { id, name, subject: values[index] as Subject | undefined, printed: this.#printed.get(id) ?? "" };
    });
    this.#gallery.exhibit(basename(round.plan.root), exhibits);

    const stages = actions
      .filter(({ outcome }) => outcome !== "fresh")
      .map(({ label: { stage, program, name, target, part }, outcome, ms }): StageReport => {
        return { stage, name: [name ?? program, part].filter(Boolean).join(" "), target, outcome, ms };
      });
    // A process that failed has usually said why on its standard error.
    const failed = new Set(
      actions.filter(({ outcome }) => outcome === "failed").map(({ label }) => JSON.stringify(label)),
    );
    const isError = ({ kind, label }: Message): boolean =>
      kind === "error" || (kind === "stderr" && failed.has(JSON.stringify(label)));
    const texts = (wanted: (message: Message) => boolean): string[] =>
      messages.filter(wanted).slice(0, MAX_MESSAGES).map(this.#format);
    const warnings = texts(({ kind }) => kind === "warning");
    this.#gallery.buildFinished({ ok, ms, stages, errors: texts(isError), warnings });
  }

  async close(): Promise<void> {
    this.#server.close();
    await this.#gallery.close();
  }
}
