// A program's command line, taken apart into controls and put together again.

import { basename, relative, resolve } from "node:path";
import type { NamedState } from "../ir/program.ts";
import type { Control, Settings } from "./protocol.ts";
import type { Signature, Subject } from "./subject.ts";
import { problemWith } from "./words.ts";

const LIMIT: Control = {
  flag: "--limit",
  label: "step limit",
  description: "stop after so many steps; 0 is no limit",
  kind: "count",
  bits: 64,
  width: 1,
  initial: ["0"],
};

const SNAPSHOT: Control = {
  ...LIMIT,
  flag: "--snapshot",
  label: "snapshots",
  description: "take one every so many steps, for the film; 0 is none",
};

/** The long forms of built-in options. The preview uses only those, since no input can be named like them. */
const LONG_FLAGS: readonly (readonly [RegExp, string])[] = [
  [/^-l$/, LIMIT.flag],
  [/^-s$/, SNAPSHOT.flag],
  [/^-o(?=$|-)/, "--output"],
  [/^-sp(?=$|-)/, "--snapshot-prefix"],
  [/^-print$/, "--print"],
];
const WITHOUT_VALUE = /^(-[htv]|--(help|timing|verbose|list-devices))$/;

/** An option's flag in its long form, and its words as they were written, the flag first. */
export interface Option {
  readonly flag: string;
  readonly words: readonly string[];
  /** Where among the arguments it begins. */
  readonly at: number;
}

/** An option that names a file to write, or the prefix of several. */
export interface Destination {
  readonly flag: string;
  readonly name: string;
  /** The outputs of the build's own run that it stands for. */
  readonly built: readonly string[];
}

export class CommandLine {
  readonly controls: readonly Control[];
  readonly #subject: Pick<Subject, "executable" | "root" | "workdir" | "env" | "signature" | "snapshots" | "built">;
  readonly #options: readonly Option[];

  constructor(subject: Omit<Subject, "code" | "codeKey" | "version" | "stamps">) {
    const { inputs } = subject.signature;
    const declared = [...inputs, LIMIT, ...(subject.snapshots ? [SNAPSHOT] : [])];
    this.#subject = subject;
    this.#options = splitOptions(subject.args, inputs);
    this.controls = declared.map((control) => ({ ...control, initial: this.#given(control.flag) ?? control.initial }));
  }

  /** Why a control cannot take these words, if it cannot. */
  problemWith(flag: string, words: readonly string[]): string | undefined {
    const control = this.controls.find((each) => each.flag === flag);
    if (!control) return `the program has no input ${flag}`;
    if (words.length !== control.width) return `${control.label} takes ${control.width} values`;
    return words.map((word) => problemWith(control, word)).find(Boolean);
  }

  /** Those of the settings that fit a control, and change it. */
  admit(settings: Settings): Settings {
    const changes = ([flag, words]: [string, readonly string[]]): boolean => {
      const initial = this.controls.find((control) => control.flag === flag)?.initial;
      return !this.problemWith(flag, words) && words.some((word, index) => word !== initial?.[index]);
    };
    return Object.fromEntries(Object.entries(settings).filter(changes));
  }

  /** The names of the inputs that have no value yet. */
  missing(settings: Settings): string[] {
    return this.controls.filter(({ flag, initial }) => !initial && !settings[flag]).map(({ label }) => label);
  }

  /** The files that the program reads, as it names them. */
  filesRead(settings: Settings): string[] {
    const files = this.controls.filter(({ kind }) => kind === "file");
    const given = files.flatMap(({ flag, initial }) => settings[flag] ?? initial ?? []);
    return [...given, ...this.#subject.signature.loads].filter(Boolean);
  }

  filesChosen(settings: Settings): string[] {
    return this.controls.flatMap(({ flag, kind }) => (kind === "file" ? (settings[flag] ?? []) : []));
  }

  /** Where each output variable goes. */
  outputs(): Destination[] {
    const { signature } = this.#subject;
    return signature.outputs.map((variable) =>
      this.#destination(outputFlag("--output", variable, signature), defaultName(variable), variable.type.dynamic),
    );
  }

  args(settings: Settings): string[] {
    const added = Object.entries(settings).filter(([flag]) => !this.#given(flag));
    return [
      ...this.#options.flatMap(({ flag, words }) =>
        Object.hasOwn(settings, flag) ? [words[0], ...settings[flag]] : words,
      ),
      ...added.flat(2),
    ];
  }

  /** With changed settings it writes beside the build's outputs, since the watcher would put those back. */
  forShell(settings: Settings): string {
    const { executable, root, workdir, env } = this.#subject;
    const taken = Object.keys(settings).length > 0 ? this.#takenDestinations() : [];
    const moved = Object.fromEntries(taken.map(({ flag, aside }) => [flag, [aside]]));
    const assignments = Object.entries(env).map(([name, value]) => `${name}=${quote(value)}`);
    const words = [relative(workdir, executable), ...this.args({ ...settings, ...moved })];
    const command = [...assignments, ...words.map(quote)].join(" ");
    return workdir === root ? command : `(cd ${quote(`./${relative(root, workdir)}`)} && ${command})`;
  }

  /** Where the shell's command, with changed settings, writes in place of the build's file at `path`. Both are absolute. */
  asideOf(path: string): string | undefined {
    const { workdir } = this.#subject;
    const moves = this.#takenDestinations().map(
      ({ name, aside }) => [resolve(workdir, name), resolve(workdir, aside)] as const,
    );
    return relocate(path, moves);
  }

  /** Those that the build writes, each with another name. Outputs in different folders may have the same base name. */
  #takenDestinations(): (Destination & { readonly aside: string })[] {
    const taken = this.#destinations().filter(({ built }) => built.length > 0);
    return taken.map((destination, index) => {
      const base = basename(destination.name);
      const isShared = taken.some((other) => other !== destination && basename(other.name) === base);
      return { ...destination, aside: `preview-${isShared ? `${index + 1}-` : ""}${base}` };
    });
  }

  #given(flag: string): readonly string[] | undefined {
    return this.#options.findLast((option) => option.flag === flag)?.words.slice(1);
  }

  #destinations(): Destination[] {
    const { signature, snapshots } = this.#subject;
    const isFilming = snapshots && Number(this.#given(SNAPSHOT.flag)?.[0]) > 0;
    const films = (isFilming ? signature.outputs : []).map((variable) =>
      this.#destination(outputFlag("--snapshot-prefix", variable, signature), variable.name, true),
    );
    return [...this.outputs(), ...films, ...["--print", "--log-file"].map((flag) => this.#destination(flag, "-"))];
  }

  #destination(flag: string, fallback: string, mayBePrefix = false): Destination {
    const name = this.#given(flag)?.[0] ?? fallback;
    const path = resolve(this.#subject.workdir, name);
    const covers = (output: string): boolean =>
      output === path || path.startsWith(`${output}/`) || (mayBePrefix && output.startsWith(`${path}-`));
    return { flag, name, built: this.#subject.built.filter(covers) };
  }
}

/** The new name of a file, if one of the outputs that have moved is that file, its prefix or its folder. */
export function relocate(path: string, moves: readonly (readonly [from: string, to: string])[]): string | undefined {
  const isPart = (from: string): boolean => path.startsWith(from) && /^[-/#]/.test(path.slice(from.length));
  const move = moves.find(([from]) => from === path) ?? moves.find(([from]) => isPart(from));
  return move && move[1] + path.slice(move[0].length);
}

/** With several outputs, an option's flag ends in the name of the one that it means. */
export function outputFlag(flag: string, variable: NamedState, { outputs }: Signature): string {
  return outputs.length === 1 ? flag : `${flag}-${variable.name}`;
}

function defaultName({ name, type }: NamedState): string {
  return type.dynamic ? name : `${name}.nrrd`;
}

function quote(word: string): string {
  return /^[\p{L}\p{N}_+.,:/@%-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** Values may begin with a dash, so only the number of words that each option takes tells them from flags. */
export function splitOptions(args: readonly string[], inputs: readonly Control[]): Option[] {
  const options: Option[] = [];
  for (let at = 0; at < args.length; ) {
    const word = args[at];
    const input = inputs.find(({ flag, label }) => flag === word || word === `--input-${label}`);
    const width = input?.width ?? (WITHOUT_VALUE.test(word) || !word.startsWith("-") ? 0 : 1);
    const flag = input?.flag ?? LONG_FLAGS.reduce((text, [short, long]) => text.replace(short, long), word);
    options.push({ flag, words: args.slice(at, at + 1 + width), at });
    at += 1 + width;
  }
  return options;
}
