// One `dbuild.toml`, read and checked against the definition, and the mistakes that are found in it then or later.

import { readFileSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import { parse, TomlError } from "smol-toml";
import { MANIFEST, type ManifestData } from "./definition.ts";
import { locate, type Position } from "./locate.ts";
import type { Problem } from "./model.ts";
import type { KeyPath, Mistake } from "./shapes.ts";

export const MANIFEST_NAME = "dbuild.toml";

/**
 * A limit on the mistakes to report. Finding one's line takes several parses, and a matrix can repeat it many times.
 */
const MOST_REPORTED = 10;

export class Manifest {
  readonly root: string;
  /** Relative to the root. */
  readonly folder: string;
  readonly file: string;
  /** Empty if the file could not be read or has a value of the wrong shape. */
  readonly data: ManifestData = {};
  private text = "";
  private unreadable: Problem | undefined;
  private readonly mistakes: Mistake[] = [];

  constructor(root: string, folder: string) {
    this.root = root;
    this.folder = folder;
    this.file = join(root, folder, MANIFEST_NAME);
    try {
      this.text = new TextDecoder().decode(readFileSync(this.file));
      const data = MANIFEST.read(parse(this.text, { integersAsBigInt: true }), [], this.mistakes);
      if (this.mistakes.length === 0) this.data = data;
    } catch (error) {
      const isText = !this.text.startsWith("\ufffd");
      const reason = isText ? (error as Error).message.split("\n")[0] : "this is not UTF-8 text";
      this.unreadable =
        error instanceof TomlError
          ? this.problemAt(error, reason.replace("Invalid TOML document", "this is not valid TOML"))
          : { message: `cannot read ${this.file}: ${reason}` };
    }
  }

  /** Turns a path as this manifest writes it into one of the workspace. */
  path(written: string): string {
    if (!isAbsolute(written)) {
      const joined = join(this.folder, written, ".");
      return joined.startsWith("../") ? relative(this.root, join(this.root, joined)) || "." : joined;
    }
    const inside = relative(this.root, written) || ".";
    return isOutside(inside) ? join(written, ".") : inside;
  }

  /** Whether further mistakes would go unreported. */
  get hasEnoughMistakes(): boolean {
    return this.mistakes.length >= MOST_REPORTED;
  }

  complain(at: KeyPath, message: string, culprit?: string): void {
    const known = this.mistakes.some((mistake) => mistake.message === message);
    if (!known && !this.hasEnoughMistakes) this.mistakes.push({ at, message, culprit });
  }

  problems(): Problem[] {
    if (this.unreadable) return [this.unreadable];
    return this.mistakes
      .slice(0, MOST_REPORTED)
      .map((mistake) => ({ position: locate(this.lines(), mistake), message: mistake.message }))
      .sort((a, b) => a.position.line - b.position.line)
      .map(({ position, message }) => this.problemAt(position, message));
  }

  private lines(): string[] {
    return this.text.split(/\r?\n/);
  }

  private problemAt({ line, column }: Position, message: string): Problem {
    return { message, place: { file: this.file, line, column, text: this.lines()[line - 1] ?? "" } };
  }
}

/** Whether a normalised path leaves the folder that it is relative to. */
export function isOutside(path: string): boolean {
  return path === ".." || path.startsWith("../") || isAbsolute(path);
}
