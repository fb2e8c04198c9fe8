// A step's private folder: the scratch folder with its inputs, beside its own TMPDIR and HOME.

import * as fs from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { type Digest, digestOf } from "../../../cache/digest.ts";
import { makeFolder } from "../../../cache/folder.ts";
import { causeOf } from "../../system/cause.ts";
import { statOf } from "../../system/stamp.ts";
import type { Action, FileInput, Input, Processes } from "../actions/action.ts";
import type { Artifacts } from "../actions/artifacts.ts";
import { BuildError } from "../errors.ts";
import type { Files } from "../files.ts";
import { LARGE_BYTES, largeInputs } from "./links.ts";

/** Where Python, R and Perl keep the libraries that a user installs. */
const USER_LIBRARIES = [".local/lib", "R", "perl5"];

export class Scratch {
  /** None of the paths holds a link. */
  readonly folder: string;
  readonly work: string;
  readonly temporary: string;
  readonly home: string;
  readonly cwd: string;
  /** The inputs that are links to the user's files, by name. */
  readonly linked = new Map<string, FileInput>();
  /** The files that the step reads where they are. Their stamps must vouch for them afterwards. */
  readonly readInPlace: string[] = [];
  /** False if a file had changed, since the key was made, by the time that it was copied. */
  copiesMatch = true;

  constructor(
    folder: string,
    private readonly action: Action,
    private readonly processes: Processes,
  ) {
    makeFolder(folder);
    this.folder = fs.realpathSync.native(folder);
    [this.work, this.temporary, this.home] = ["work", "tmp", "home"].map((name) => join(this.folder, name));
    this.cwd = join(this.work, processes.cwd ?? "");
  }

  /** `needsCopy` says of a mounted folder whether a link to it would not do, and `mayLink` of a large input whether it would. */
  async fill(
    artifacts: Artifacts,
    files: Files,
    needsCopy: (folder: string) => boolean,
    mayLink: (input: FileInput) => boolean,
  ): Promise<void> {
    const { action, work } = this;
    await this.makeFolders(needsCopy);
    const large = largeInputs(action.inputs, this.processes.cwd ?? ".", files);
    for (const [name, input] of Object.entries(action.inputs)) {
      if ("file" in input && large.has(name) && mayLink(input)) {
        fs.symlinkSync(input.file, join(work, name));
        this.linked.set(name, input);
      }
      const copied =
        isAbsolute(name) || this.linked.has(name) ? undefined : await this.place(name, input, artifacts, files);
      if ("file" in input && copied) this.copiesMatch &&= copied === files.digest(input.file);
      else if ("file" in input) this.readInPlace.push(input.file);
    }
  }

  /** Makes all but the inputs. */
  async makeFolders(needsCopy: (folder: string) => boolean): Promise<void> {
    const { action, work } = this;
    const placed = [...Object.keys(action.inputs), ...action.outputs].filter((name) => !isAbsolute(name));
    const folders = [...(action.folders ?? []), ...placed.map(dirname)].map((name) => join(work, name));
    for (const path of new Set([this.temporary, this.home, this.cwd, ...folders])) makeFolder(path);
    for (const [name, target] of Object.entries(this.processes.mounts ?? {})) {
      if (needsCopy(target)) await copyFolder(target, join(work, name));
      else fs.symlinkSync(target, join(work, name));
    }
  }

  /** The tracer shows the step all of the user's home. Without it, the step gets at least the libraries. */
  linkUserLibraries(userHome: string): void {
    for (const name of USER_LIBRARIES.filter((each) => statOf(join(userHome, each)))) {
      makeFolder(dirname(join(this.home, name)));
      fs.symlinkSync(join(userHome, name), join(this.home, name));
    }
  }

  /** Gives the digest of what was really copied from a small file. */
  private async place(name: string, input: Input, artifacts: Artifacts, files: Files): Promise<Digest | undefined> {
    const path = join(this.work, name);
    if ("text" in input) fs.writeFileSync(path, input.text);
    else if ("digest" in input) await artifacts.copy(input, path);
    else if ((files.stat(input.file)?.size ?? 0) <= LARGE_BYTES) {
      const bytes = readInput(input.file);
      fs.writeFileSync(path, bytes, { mode: files.modeOfCopy(input.file).mode });
      return digestOf(bytes);
    } else await copyLarge(input.file, path, files.modeOfCopy(input.file).mode);
    return undefined;
  }
}

/** `from` is where a dry run finds the content. */
export function readInput(file: string, from = file): Buffer {
  try {
    return fs.readFileSync(from);
  } catch (error) {
    throw new BuildError(`cannot read the file: ${causeOf(error)}`, file);
  }
}

/** Unlike `fs.cp`, this leaves the folders writable, so that a copy of a read-only installation can be removed. */
async function copyFolder(from: string, to: string): Promise<void> {
  makeFolder(to);
  for (const name of fs.readdirSync(from)) {
    const stats = statOf(join(from, name));
    if (stats?.isDirectory()) await copyFolder(join(from, name), join(to, name));
    else if (stats) await fs.promises.copyFile(join(from, name), join(to, name));
  }
}

async function copyLarge(file: string, path: string, mode: number): Promise<void> {
  try {
    await fs.promises.copyFile(file, path, fs.constants.COPYFILE_FICLONE);
  } catch (error) {
    throw new BuildError(`cannot copy the file into the cache, where its step runs: ${causeOf(error)}`, file);
  }
  fs.chmodSync(path, mode);
}
