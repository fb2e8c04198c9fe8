// The first code to run. It answers a build with nothing to do by itself; only for the rest does it load dbuild.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";
import { replayReceipt } from "../engine/tasks/receipt.ts";
import { bundle, PACKAGE_ROOT } from "../installation.ts";
import type { main } from "./main.ts";
import { situationOf } from "./situation.ts";

/** These may go on watching, with code that `main.js` leaves out. */
const RESIDENT_COMMANDS = ["watch", "run", "lsp"];

export function launch(args: readonly string[]): void {
  try {
    process.cwd();
  } catch {
    // A branch switch may have removed the current folder from under the shell.
    process.stderr.write("dbuild: error: the current folder has been removed; change to one that exists\n");
    process.exitCode = 1;
    return;
  }
  if (args[0] === "build" && replayReceipt(situationOf(args))) return;
  const name = args.some((arg) => RESIDENT_COMMANDS.includes(arg)) ? "resident" : "main";
  const filename = join(PACKAGE_ROOT, "dist", `${name}.js`);
  const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData: compiledCode(name) });
  const module = { exports: {} as { main: typeof main } };
  script.runInThisContext()(module, require, filename);
  void module.exports.main(args);
}

/** The bytecode of a script. V8 ignores bytecode that another version of V8 made. */
function compiledCode(name: string): Buffer | undefined {
  try {
    return readFileSync(join(PACKAGE_ROOT, "dist", `${bundle?.codeDigest}.${name}.bytecode`));
  } catch {
    return undefined;
  }
}
