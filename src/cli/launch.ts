// The first code to run. It answers a build with nothing to do by itself; only for the rest does it load dbuild.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { replayReceipt } from "../engine/tasks/receipt.ts";
import { bundle, PACKAGE_ROOT } from "../installation.ts";
import type { main } from "./main.ts";
import { situationOf } from "./situation.ts";

const COMMANDS_WITH_RECEIPTS = ["build", "compile"];
/** These may go on watching, with code that `main.js` leaves out. */
const RESIDENT_COMMANDS = ["watch", "run", "lsp"];

export async function launch(args: readonly string[]): Promise<void> {
  try {
    process.cwd();
  } catch {
    // A branch switch may have removed the current folder from under the shell.
    process.stderr.write("dbuild: error: the current folder has been removed; change to one that exists\n");
    process.exitCode = 1;
    return;
  }
  // Once all is done and printed, Node need not take its heap apart.
  process.once("beforeExit", () => process.exit());
  if (COMMANDS_WITH_RECEIPTS.includes(args[0]) && (await replayReceipt(situationOf(args)))) return;
  const name = args.some((arg) => RESIDENT_COMMANDS.includes(arg)) ? "resident" : "main";
  const filename = join(PACKAGE_ROOT, "dist", `${name}.js`);
  const { Script } = await import("node:vm");
  const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData: compiledCode(name) });
  const module = { exports: {} as { main: typeof main } };
  script.runInThisContext()(module, require, filename);
  await module.exports.main(args);
}

/** The bytecode of a script. V8 ignores bytecode that another version of V8 made. */
function compiledCode(name: string): Buffer | undefined {
  try {
    return readFileSync(join(PACKAGE_ROOT, "dist", `${bundle?.codeDigest}.${name}.bytecode`));
  } catch {
    return undefined;
  }
}
