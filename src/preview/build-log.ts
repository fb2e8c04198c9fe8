// What the page is told of a build, while it runs and at its end.

import { type Label, labelText } from "../engine/actions/action.ts";
import type { BuildEvent, Message } from "../engine/reporting/events.ts";
import type { Round } from "../watch/watcher.ts";
import { formatProblem, type Run } from "../workspace/index.ts";
import type { BuildReport, StageReport } from "./protocol.ts";

const MAX_MESSAGES = 100;
const MAX_STAGES = 200;

export class BuildLog {
  readonly #stages = new Map<string, StageReport>();
  readonly #failed = new Set<string>();
  readonly #messages: Message[] = [];

  /** `format` words a message as the terminal does. */
  constructor(private readonly format: (message: Message) => string) {}

  add(event: BuildEvent): void {
    if (event.type === "message" && event.message.kind !== "stdout") this.#messages.push(event.message);
    else if (event.type === "started") this.#note(event.label, "running", 0);
    else if (event.type === "finished") this.#note(event.report.label, event.report.outcome, event.report.ms);
  }

  /** The errors of a run or of its program. If it has none, it was stopped by those of a step that it needs. */
  errorsOf(run: Run): string[] {
    const isOwn = ({ label }: Message): boolean =>
      label?.stage === "run" ? label.name === run.name : label?.program === run.program;
    const errors = this.#errors();
    return this.#texts(errors.some(isOwn) ? errors.filter(isOwn) : errors);
  }

  /** Without a `round`, the build is still going. */
  report(round?: Round): BuildReport {
    const result = round && "result" in round ? round.result : undefined;
    for (const { label, outcome, ms } of result?.actions ?? []) this.#note(label, outcome, ms);
    const problems = round && "problems" in round ? round.problems : [];
    return {
      state: round ? (result?.ok ? "ok" : "failed") : "building",
      ms: result?.ms ?? 0,
      stages: [...this.#stages.values()].slice(-MAX_STAGES),
      problems: problems.map((problem) => formatProblem(problem, process.cwd())),
      errors: this.#texts(this.#errors()),
      warnings: this.#texts(this.#messages.filter(({ kind }) => kind === "warning")),
    };
  }

  #note(label: Label, outcome: string, ms: number): void {
    const { stage, program, name, target, part } = label;
    const key = labelText(label);
    if (outcome === "failed") this.#failed.add(key);
    if (outcome === "fresh") this.#stages.delete(key);
    else this.#stages.set(key, { stage, name: [name ?? program, part].filter(Boolean).join(" "), target, outcome, ms });
  }

  /** A process that failed has usually said why on its standard error. */
  #errors(): Message[] {
    const hasFailed = (label?: Label): boolean => label !== undefined && this.#failed.has(labelText(label));
    return this.#messages.filter(({ kind, label }) => kind === "error" || (kind === "stderr" && hasFailed(label)));
  }

  #texts(messages: readonly Message[]): string[] {
    return [...new Set(messages.slice(0, MAX_MESSAGES).map(this.format))];
  }
}
