// Turns a subject and its settings into an order for a runner.

import { mkdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type CommandLine, relocate } from "../command-line.ts";
import type { Settings } from "../protocol.ts";
import type { Subject } from "../subject.ts";
import type { PrivateFolder } from "./folder.ts";
import type { Order } from "./process.ts";

/** The outputs of a run with changed settings, written to a private folder for the runs that read them. */
export class Exports {
  /** The options that send the outputs there. */
  readonly redirections: Record<string, readonly string[]> = {};
  /** From how the name of a built file begins, to how that of its copy does. */
  readonly #moves: [string, string][] = [];

  constructor(
    readonly folder: string,
    { workdir }: Subject,
    commandLine: CommandLine,
  ) {
    for (const [index, { flag, name }] of commandLine.outputs().entries()) {
      const copy = join(folder, String(index), basename(name));
      mkdirSync(dirname(copy), { recursive: true });
      this.redirections[flag] = [copy];
      this.#moves.push([resolve(workdir, name), copy]);
    }
  }

  copyOf(path: string): string | undefined {
    return relocate(path, this.#moves);
  }
}

export interface Job {
  readonly subject: Subject;
  readonly commandLine: CommandLine;
  readonly settings: Settings;
  readonly replacements: Order["replacements"];
  readonly exports?: Exports;
  /** Whether a slow grid is first run coarsely. */
  readonly sharpens: boolean;
  readonly resultFile: string;
}

export function orderFor(job: Job, folder: PrivateFolder): Order {
  const { subject, commandLine, settings, replacements, exports, sharpens, resultFile } = job;
  // A draft's values come first, since the last word on an input counts.
  const numbers = Object.entries(subject.draftValues ?? {}).flatMap(([name, words]) => [`--input-${name}`, ...words]);
  return {
    module: folder.moduleOf(subject.code),
    resultFile,
    sharpens,
    writesFiles: exports !== undefined,
    workspace: realpathSync(subject.root),
    chosenFiles: commandLine.filesChosen(settings),
    replacements,
    args: [...numbers, ...commandLine.args({ ...settings, ...exports?.redirections })],
  };
}
