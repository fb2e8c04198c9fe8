// A program's command line, taken apart into controls and put together again.

import { relative } from "node:path";
import type { Control, Settings } from "./protocol.ts";
import type { Subject } from "./subject.ts";

export const SNAPSHOT_FLAG = "--snapshot";

const LIMIT: Control = {
  flag: "--limit",
  label: "step limit",
  description: "stop after so many steps; 0 is no limit",
  kind: "int",
  count: 1,
  initial: ["0"],
};

const SNAPSHOT: Control = {
  ...LIMIT,
  flag: SNAPSHOT_FLAG,
  label: "snapshots",
  description: "take one every so many steps, for the film; 0 is none",
};

/** The long forms of built-in options. The preview uses only those, since no input can be named like them. */
const LONG_FLAGS: readonly (readonly [RegExp, string])[] = [
  [/^-l$/, LIMIT.flag],
  [/^-s$/, SNAPSHOT_FLAG],
  [/^-o(?=$|-)/, "--output"],
];

/** An option's flag in its long form, and its words as they were written, the flag first. */
interface Option {
  readonly flag: string;
  readonly words: readonly string[];
}

export class CommandLine {
  readonly controls: readonly Control[];
  readonly #subject: Subject;
  readonly #options: readonly Option[];

  constructor(subject: Subject) {
    const { inputs } = subject.signature;
    const declared = [...inputs, LIMIT, ...(subject.snapshots ? [SNAPSHOT] : [])];
    this.#subject = subject;
    this.#options = splitOptions(subject.args, inputs);
    this.controls = declared.map((control) => ({ ...control, initial: this.given(control.flag) ?? control.initial }));
  }

  /** The values that the manifest's arguments give to an option. */
  given(flag: string): readonly string[] | undefined {
    return this.#options.findLast((option) => option.flag === flag)?.words.slice(1);
  }

  /** Those of the settings that fit a control, and change it. */
  admit(settings: Readonly<Record<string, unknown>>): Settings {
    const admitted: Record<string, readonly string[]> = {};
    for (const { flag, kind, count, initial } of this.controls) {
      const words = settings[flag];
      if (kind === "file" || !Array.isArray(words) || words.length !== count) continue;
      if (!words.every((word) => typeof word === "string" && !word.includes("\0"))) continue;
      if (words.some((word, index) => word !== initial?.[index])) admitted[flag] = words;
    }
    return admitted;
  }

  args(settings: Settings): string[] {
    return [
      ...this.#options.flatMap(({ flag, words }) => (Object.hasOwn(settings, flag) ? [] : words)),
      ...Object.entries(settings).flatMap(([flag, words]) => [flag, ...words]),
    ];
  }

  forShell(settings: Settings): string {
    const { executable, root, workdir, env } = this.#subject;
    const assignments = Object.entries(env).map(([name, value]) => `${name}=${quote(value)}`);
    const command = [...assignments, ...[relative(workdir, executable), ...this.args(settings)].map(quote)].join(" ");
    return workdir === root ? command : `(cd ${quote(`./${relative(root, workdir)}`)} && ${command})`;
  }
}

function quote(word: string): string {
  return /^[\p{L}\p{N}_+.,:/@%-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Values may begin with a dash, so only the number of words that each option takes tells them from flags. */
function splitOptions(args: readonly string[], inputs: readonly Control[]): Option[] {
  const options: Option[] = [];
  for (let next = 0; next < args.length; ) {
    const word = args[next];
    const input = inputs.find(({ flag, label }) => flag === word || word === `--input-${label}`);
    const count = input?.count ?? (/^-\D/.test(args[next + 1] ?? "-end") ? 0 : 1);
    const flag = input?.flag ?? LONG_FLAGS.reduce((text, [short, long]) => text.replace(short, long), word);
    options.push({ flag, words: args.slice(next, next + 1 + count) });
    next += 1 + count;
  }
  return options;
}
