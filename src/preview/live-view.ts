// One run or program of the preview: its settings, and the job that brings its result in step with them and the build.

import { relative, resolve } from "node:path";
import { pathOf } from "../nrrd/names.ts";
import { stampOf } from "../system/stamp.ts";
import { filesBehind, requireInside } from "./choices.ts";
import { CommandLine } from "./command-line.ts";
import type { Settings, SliderRange, View } from "./protocol.ts";
import { Exports } from "./runner/job.ts";
import { Results, type Shared } from "./runner/results.ts";
import type { Subject } from "./subject.ts";

/**
 * A job gets this long to give its first picture before a newer one cancels it. Otherwise changes that come faster than
 * that would show nothing until they end. A drag waits longer, since it is done for the pictures on the way.
 */
const FIRST_PICTURE_MS = { sameDrag: 500, otherEdit: 80 };

/** What a view needs to know of the others. */
export interface Neighbours {
  /** Those with changed settings whose outputs it reads. */
  readonly sources: readonly LiveView[];
  /** Whether another reads its outputs, while they differ from the build's. */
  readonly isRead: boolean;
}

export class LiveView {
  /** How far the present build has come with it. */
  inBuild: "waiting" | "built" | "running" | "done" = "waiting";
  buildErrors: readonly string[] = [];
  /** Whether the last build made its program and its inputs, so that any `buildErrors` are those of its own run. */
  isBuilt = false;
  neighbours: Neighbours = { sources: [], isRead: false };
  readonly results: Results;
  #built?: { readonly subject: Subject; readonly commandLine: CommandLine };
  #settings: Settings = {};
  #sliderRanges: Readonly<Record<string, SliderRange>> = {};
  #gesture = "";
  /** The files behind those that were chosen in the page. */
  #chosen: readonly string[] = [];
  /** All that the latest job depended on, and the same without the code, which a draft and its successor share. */
  #started?: { readonly key: string; readonly inputs: string };
  #isStopped = false;
  #retry?: NodeJS.Timeout;

  /** `changed` is called when a job has news. */
  constructor(
    readonly id: string,
    readonly name: string,
    private readonly shared: Shared,
    private readonly changed: () => void,
  ) {
    this.results = new Results(shared, changed);
  }

  get subject(): Subject | undefined {
    return this.#built?.subject;
  }

  get settings(): Settings {
    return this.#settings;
  }

  get chosenFiles(): readonly string[] {
    return this.#chosen;
  }

  /** Absolute. */
  get filesRead(): string[] {
    const { subject, commandLine } = this.#built ?? {};
    return commandLine?.filesRead(this.#settings).map((name) => resolve(subject?.workdir ?? "", pathOf(name))) ?? [];
  }

  get state(): View {
    const { results } = this;
    const commandLine = this.#built?.commandLine;
    const error = this.#failure();
    // The build's run has the manifest's arguments, so its failure says nothing about other settings.
    const buildErrors = this.isBuilt && Object.keys(this.#settings).length > 0 ? [] : this.buildErrors;
    const isToldByBuild = error !== undefined && buildErrors.some((text) => text.includes(error));
    return {
      id: this.id,
      name: this.name,
      controls: commandLine?.controls ?? [],
      settings: this.#settings,
      sliderRanges: this.#sliderRanges,
      commandLine: this.#shellCommands()?.join(" && ") ?? "",
      follows: this.neighbours.sources.map(({ name }) => name),
      activity: this.#activity(),
      printed: results.printed,
      errors: this.#isStopped ? [] : [...buildErrors, ...(error && !isToldByBuild ? [error] : [])],
      result: results.latest,
      isOutdated: results.latest !== undefined && results.latestCause?.inputs !== this.#plan()?.inputs,
      previous: results.previous,
    };
  }

  #failure(): string | undefined {
    const missing = this.#built?.commandLine.missing(this.#settings) ?? [];
    if (missing.length > 0) return `Give a value to ${missing.join(", ")}, which the program needs.`;
    for (const source of this.neighbours.sources) {
      const fate = source.#isStopped ? "was stopped" : source.#failure() && !source.results.running && "has failed";
      if (fate) return `It reads what ${source.name} gives, which ${fate}.`;
    }
    return this.results.error;
  }

  /** Those of the views that it follows come first. There are none if it loads such a view's file by a fixed name. */
  #shellCommands(): string[] | undefined {
    if (!this.#built) return undefined;
    const { subject, commandLine } = this.#built;
    const { sources } = this.neighbours;
    const asideOf = (name: string): string | undefined =>
      sources.map((source) => source.#built?.commandLine.asideOf(resolve(subject.workdir, name))).find(Boolean);
    const before = sources.map((source) => source.#shellCommands());
    if (before.includes(undefined) || subject.signature.loads.some(asideOf)) return undefined;
    const settings = { ...this.#settings };
    for (const { flag, kind, initial } of commandLine.controls) {
      const aside = kind === "file" && asideOf((settings[flag] ?? initial ?? [""])[0]);
      if (aside) settings[flag] = [relative(subject.workdir, aside)];
    }
    return [...new Set([...before.flatMap((commands) => commands ?? []), commandLine.forShell(settings)])];
  }

  #activity(): View["activity"] {
    if (this.#isStopped) return "stopped";
    if (this.results.running || this.inBuild === "running") return "running";
    const waitsForSource = this.neighbours.sources.some(({ results }) => results.running);
    return this.inBuild === "waiting" || waitsForSource ? "waiting" : "idle";
  }

  setSubject(subject: Subject): void {
    if (subject.version !== this.subject?.version) this.#isStopped = false;
    this.#built = { subject, commandLine: new CommandLine(subject) };
    this.#admit(this.#settings);
  }

  /** Fails, and changes nothing, if one of the changes cannot be made. */
  set(changes: Readonly<Record<string, readonly string[] | null>>, gesture: string): void {
    if (!this.#built) throw new Error("the program has not been built yet");
    const { subject, commandLine } = this.#built;
    const settings = new Map(Object.entries(this.#settings));
    for (const [flag, words] of Object.entries(changes)) {
      const problem = words && commandLine.problemWith(flag, words);
      if (problem) throw new Error(problem);
      if (words) settings.set(flag, words);
      else settings.delete(flag);
    }
    const admitted = commandLine.admit(Object.fromEntries(settings));
    for (const name of commandLine.filesChosen(admitted)) requireInside(subject, name);
    this.#admit(admitted);
    this.#gesture = gesture;
    this.#isStopped = false;
  }

  #admit(settings: Settings): void {
    if (!this.#built) return;
    const { subject, commandLine } = this.#built;
    this.#settings = commandLine.admit(settings);
    this.#chosen = commandLine.filesChosen(this.#settings).flatMap((name) => filesBehind(subject, name));
  }

  setSliderRange(flag: string, range: SliderRange | null): void {
    if (!this.#built?.commandLine.controls.some((control) => control.flag === flag)) return;
    const others = Object.entries(this.#sliderRanges).filter(([other]) => other !== flag);
    this.#sliderRanges = Object.fromEntries(range ? [...others, [flag, range]] : others);
  }

  stop(): void {
    this.#isStopped = true;
    this.abandon();
  }

  runAgain(): void {
    this.#isStopped = false;
    this.#started = undefined;
  }

  /** Cancels the job, so that `update` would start it anew. */
  abandon(): void {
    if (this.results.running) this.#started = undefined;
    this.results.cancel();
  }

  /** Stands for all that decides its result. Absent while it cannot run. */
  key(): string | undefined {
    return this.#isStopped ? undefined : this.#plan()?.key;
  }

  get isCurrent(): boolean {
    return this.key() === this.#started?.key;
  }

  /** Starts a job, unless the latest one is what the subject and the settings ask for. */
  update(): void {
    const plan = this.#isStopped ? undefined : this.#plan();
    if (plan?.key === this.#started?.key && plan) return;
    const { running } = this.results;
    if (!plan || !this.#built) {
      this.abandon();
      return;
    }
    const allowed = running?.edit === plan.edit ? FIRST_PICTURE_MS.sameDrag : FIRST_PICTURE_MS.otherEdit;
    const patience = running && !running.hasPicture ? running.began + allowed - performance.now() : 0;
    clearTimeout(this.#retry);
    if (patience > 0) {
      this.#retry = setTimeout(this.changed, patience + 1);
      return;
    }

    const { subject, commandLine } = this.#built;
    const { key, inputs, edit, replacements } = plan;
    // The finished code must not put a coarse picture in place of the draft's sharp one.
    const sharpens = inputs !== this.#started?.inputs || this.results.latest?.stride !== 1 || running !== undefined;
    this.#started = { key, inputs };
    try {
      const { isRead } = this.neighbours;
      const exports = isRead ? new Exports(this.shared.folder.newPath(), subject, commandLine) : undefined;
      const job = { subject, commandLine, settings: this.#settings, replacements, exports, sharpens };
      this.results.start(job, { edit, inputs });
    } catch (error) {
      // Such as a full temporary folder, which must not end the watcher.
      this.results.cancel();
      this.results.error = `The run cannot be started: ${(error as Error).message}`;
    }
  }

  #plan(): { key: string; inputs: string; edit: string; replacements: [string, string][] } | undefined {
    if (!this.#built) return undefined;
    const { subject, commandLine } = this.#built;
    const { sources, isRead } = this.neighbours;
    const sourcesAreDone = sources.every((source) => source.results.exports && source.isCurrent);
    if (!sourcesAreDone || commandLine.missing(this.#settings).length > 0) return undefined;

    const replacements = commandLine.filesRead(this.#settings).flatMap((name): [string, string][] => {
      const copy = sources.map(({ results }) => results.exports?.copyOf(resolve(subject.workdir, name))).find(Boolean);
      return copy ? [[name, copy]] : [];
    });
    const files = [subject.stamps, this.#chosen.map(stampOf)];
    const edit = JSON.stringify([
      subject.version,
      subject.args,
      files,
      this.#gesture,
      sources.map((each) => each.#gesture),
    ]);
    const args = commandLine.args(this.#settings);
    const inputs = JSON.stringify([subject.version, args, files, replacements, subject.workdir, subject.env]);
    const { runner } = subject.code;
    return {
      key: JSON.stringify([inputs, subject.codeKey, subject.draftValues, runner.library.digest, isRead]),
      inputs,
      edit,
      replacements,
    };
  }

  close(): Promise<void> {
    clearTimeout(this.#retry);
    return this.results.close();
  }
}
