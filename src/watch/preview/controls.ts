// A program's command line, taken apart into controls and put together again.

import { relative } from "node:path";
import type { Literal } from "../../ir/code.ts";
import { componentsOf, type Input } from "../../ir/program.ts";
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
    const inputs = subject.signature.inputs.flatMap((input) => inputControl(input, subject.signature.realBits) ?? []);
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

  /** The files that the program reads, relative to its working folder. */
  files(): string[] {
    return this.#subject.signature.inputs.flatMap((input) => {
      const given = input.name !== undefined && isFile(input) ? this.given(flagOf(input.name)) : undefined;
      return given ?? (input.fallback?.kind === "file" ? [input.fallback.path] : []);
    });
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

function flagOf(inputName: string): string {
  return `-${inputName}`;
}

function isFile({ into }: Input): boolean {
  return into.kind === "image" || into.type.dynamic;
}

function inputControl(input: Input, realBits: number): Control | undefined {
  const { name, description = "", into, fallback } = input;
  if (name === undefined) return undefined;
  const named = { flag: flagOf(name), label: name, description };
  if (into.kind === "image" || isFile(input)) {
    return { ...named, kind: "file", count: 1, initial: fallback?.kind === "file" ? [fallback.path] : undefined };
  }
  const initial = fallback?.kind === "values" ? fallback.values.map((value) => wordOf(value, realBits)) : undefined;
  return { ...named, kind: into.type.scalar, count: componentsOf(into.type), initial };
}

/** A real gets the fewest digits that name it at its precision: 0.1, not 0.10000000149011612. */
function wordOf(value: Literal, realBits: number): string {
  if (typeof value !== "number") return String(value);
  if (!Number.isFinite(value)) return String(value).toLowerCase().replace("infinity", "inf");
  for (let digits = 1; realBits === 32 && digits <= 9; digits++) {
    const shorter = Number(value.toPrecision(digits));
    if (Math.fround(shorter) === Math.fround(value)) return String(shorter);
  }
  return String(value);
}

/** Values may begin with a dash, so only the number of words that each option takes tells them from flags. */
function splitOptions(args: readonly string[], inputs: readonly Control[]): Option[] {
  const options: Option[] = [];
  for (let next = 0; next < args.length; ) {
    const word = args[next];
    const input = inputs.find(({ flag }) => flag === word);
    const count = input?.count ?? (/^-\D/.test(args[next + 1] ?? "-end") ? 0 : 1);
    const flag = input ? word : LONG_FLAGS.reduce((text, [short, long]) => text.replace(short, long), word);
    options.push({ flag, words: args.slice(next, next + 1 + count) });
    next += 1 + count;
  }
  return options;
}
