// One run or program of the preview: keeps its result in step with the latest build and the page's settings.

import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { stampOf } from "../system/stamp.ts";
import type { ArrayStore } from "./arrays.ts";
import { CommandLine, SNAPSHOT_FLAG } from "./controls.ts";
import { type BuiltFile, builtFiles, copyInto, readFrames, redirectInto } from "./outputs.ts";
import type { Result, Settings, View } from "./protocol.ts";
import type { Subject } from "./subject.ts";
import { lastPart, runTrial, type Trial } from "./trial.ts";

/** What all views of one preview share. */
export interface Studio {
  /** A private folder, in which each result has one named after its serial number. */
  readonly folder: string;
  readonly arrays: ArrayStore;
  nextSerial(): number;
  changed(view: View): void;
}

export class LiveView {
  readonly #id: string;
  readonly #name: string;
  readonly #studio: Studio;
  #subject: Subject;
  #commandLine: CommandLine;
  #printedInBuild = "";
  #settings: Settings = {};
  /** A program may run for hours, so none is started before the page has asked to see it. */
  #shown = false;
  /** All that the latest attempt depended on. */
  #fingerprint = "";
  #attempt?: AbortController;
  #pending: Promise<unknown> = Promise.resolve();
  #outcome: Pick<View, "printed" | "error" | "result" | "previous"> = { printed: "" };

  constructor(id: string, name: string, subject: Subject, studio: Studio) {
    this.#id = id;
    this.#name = name;
    this.#studio = studio;
    this.#subject = subject;
    this.#commandLine = new CommandLine(subject);
  }

  get state(): View {
    return {
      id: this.#id,
      name: this.#name,
      controls: this.#commandLine.controls,
      settings: this.#settings,
      commandLine: this.#commandLine.forShell(this.#settings),
      running: this.#attempt !== undefined,
      ...this.#outcome,
    };
  }

  /** With `glance`, the build's own outputs are loaded even if the page has not asked, for the list of views. */
  rebuilt(subject: Subject, printed: string, glance: boolean): void {
    const before = JSON.stringify(this.state);
    this.#printedInBuild = printed;
    this.#subject = subject;
    this.#commandLine = new CommandLine(subject);
    this.#settings = this.#commandLine.admit(this.#settings);
    if (this.#shown || (glance && this.#reusableFiles().length > 0)) this.#refresh();
    if (JSON.stringify(this.state) !== before) this.#studio.changed(this.state);
  }

  show(settings?: Readonly<Record<string, unknown>>): void {
    this.#shown = true;
    if (settings) this.#settings = this.#commandLine.admit(settings);
    this.#refresh();
    this.#studio.changed(this.state);
  }

  async close(): Promise<void> {
    this.#attempt?.abort();
    await this.#pending;
    await Promise.all([this.#outcome.result, this.#outcome.previous].map((result) => this.#discard(result?.serial)));
  }

  /** The build's own outputs, if they are what the settings ask for. It keeps no snapshots. */
  #reusableFiles(): BuiltFile[] {
    const filming = Number(this.#commandLine.given(SNAPSHOT_FLAG)?.[0]) > 0;
    return filming || Object.keys(this.#settings).length > 0 ? [] : builtFiles(this.#subject, this.#commandLine);
  }

  #refresh(): void {
    const [subject, printed] = [this.#subject, this.#printedInBuild];
    const reusable = this.#reusableFiles();
    const args = this.#commandLine.args(this.#settings);
    const fingerprint = JSON.stringify(
      reusable.length > 0
        ? [reusable.map(({ path }) => stampOf(path)), subject.signature.outputs, printed]
        : [[subject.executable, ...subject.reads].map(stampOf), args, subject.workdir, subject.env],
    );
    if (fingerprint === this.#fingerprint) return;
    this.#fingerprint = fingerprint;

    this.#attempt?.abort();
    const attempt = new AbortController();
    this.#attempt = attempt;
    const fill = async (folder: string): Promise<Partial<Trial>> => {
      if (reusable.length === 0) return runTrial(subject, [...args, ...redirectInto(folder, subject)], attempt.signal);
      await copyInto(folder, reusable);
      return { printed: lastPart(printed) };
    };
    this.#pending = Promise.all([this.#pending, this.#produce(subject, fill, attempt.signal)]).then(() => {});
  }

  async #produce(subject: Subject, fill: (folder: string) => Promise<Partial<Trial>>, signal: AbortSignal) {
    const serial = this.#studio.nextSerial();
    const folder = this.#folderOf(serial);
    let trial: Partial<Trial>;
    let result: Result | undefined;
    try {
      await mkdir(folder);
      signal.throwIfAborted();
      trial = await fill(folder);
      signal.throwIfAborted();
      const frames = await readFrames(folder, subject, this.#studio.arrays);
      if (frames.length > 0) result = { serial, frames, ms: trial.ms };
    } catch (error) {
      trial = { error: (error as Error).message };
    }
    if (signal.aborted) return this.#discard(serial);

    // A program that is run for its snapshots normally ends this way.
    const filmed = result !== undefined && trial.error?.includes("no stable strands");
    const error = filmed ? undefined : (trial.error ?? (result ? undefined : "The program wrote no output."));
    const before = this.#outcome;
    const results = result ? { result, previous: before.result } : before;
    this.#outcome = { ...results, printed: trial.printed ?? "", error };
    this.#attempt = undefined;
    this.#studio.changed(this.state);
    await this.#discard(result ? before.previous?.serial : serial);
  }

  #folderOf(serial: number): string {
    return join(this.#studio.folder, String(serial));
  }

  async #discard(serial: number | undefined): Promise<void> {
    if (serial === undefined) return;
    this.#studio.arrays.forget(this.#folderOf(serial));
    await rm(this.#folderOf(serial), { recursive: true, force: true });
  }
}
