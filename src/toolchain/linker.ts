// The command that g++ would give its linker. A program's own link is so short that calling the linker directly spares a
// third of it: two processes less, and gold lists a large library folder once, and not under each of its names.

import { basename } from "node:path";
import type { Cxx } from "./cxx.ts";
import { type Probe, splitWords, type Tool } from "./probe.ts";

export interface LinkCommand {
  readonly linker: Tool;
  /** The arguments on each side of the inputs. */
  readonly before: readonly string[];
  readonly after: readonly string[];
}

const INPUTS = "dbuild-inputs.o";
/** Other flags of the user's may have g++ read files, or do more than start the linker. */
const PLAIN_FLAG = /^-([DUOgmW]|[IL]\/)/;

/** `flags` follow the inputs. Gives nothing where g++ must do the link itself. */
export async function findLinkCommand(probe: Probe, cxx: Cxx, flags: readonly string[]): Promise<LinkCommand | null> {
  const choice = cxx.linkerFlags.find((flag) => flag.startsWith("-fuse-ld="));
  if (!choice || !cxx.isPlainGcc || !cxx.flags.every((flag) => PLAIN_FLAG.test(flag))) return null;
  // g++ looks in these for its start files and its `specs`.
  for (const folder of cxx.libraryFolders) probe.observer.stat(folder);
  const argv = [...cxx.compiler.command, "-###", ...cxx.linkerFlags, ...cxx.flags, INPUTS, ...flags];
  const commands = (await probe.attempt(argv))?.stderr.split("\n").filter((line) => line.startsWith(" ")) ?? [];
  if (commands.length !== 1 || commands[0].includes("\\")) return null;
  const [program, ...words] = splitWords(commands[0]);
  const path = probe.which(choice.replace("-fuse-ld=", "ld."), cxx.programFolders);
  if (!path || basename(program) !== "collect2" || words.includes("-plugin") || !words.includes(INPUTS)) return null;

  // The linker's own folders are among the compiler's.
  const searched = [...words.filter((word) => word !== choice), ...cxx.libraryFolders.map((folder) => `-L${folder}`)];
  const args = ["-nostdlib", ...withEachFolderOnce(probe, searched)];
  const at = args.indexOf(INPUTS);
  return { linker: probe.tool(basename(path), [path]), before: args.slice(0, at), after: args.slice(at + 1) };
}

function withEachFolderOnce(probe: Probe, words: readonly string[]): string[] {
  const seen = new Set<string>();
  return words.filter((word) => {
    if (!word.startsWith("-L/")) return true;
    const stats = probe.observer.stat(word.slice("-L".length));
    const identity = `${stats?.dev} ${stats?.ino}`;
    const isNew = stats !== undefined && !seen.has(identity);
    seen.add(identity);
    return isNew;
  });
}
