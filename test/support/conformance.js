// The conformance cases as tests. `run.py` builds and judges each, as it does on a GPU machine that has no Node.

import { readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import PQueue from "p-queue";
import { DIDEROTC, project } from "./dbuild.js";

const FOLDER = fileURLToPath(new URL("../conformance/", import.meta.url));
const queue = new PQueue({ concurrency: availableParallelism() });

export const CASES = readdirSync(`${FOLDER}cases`).sort();

/** Asserts that a case passes on a target. `flags` go to the compiler, `env` to it and to the program, and `more` to run.py. */
export async function passes(t, name, target, { flags = [], buildOnly = false, env, more = [] } = {}) {
  const compiler = [process.execPath, DIDEROTC, ...flags].map((word) => JSON.stringify(word)).join(" ");
  const args = [`${FOLDER}run.py`, "--compiler", compiler, "--target", target, ...(buildOnly ? ["--build-only"] : [])];
  const { stdout, stderr } = await queue.add(() => project(t, {}, env).exec(["python3", ...args, ...more, name]));
  t.is(stdout + stderr, "1 passed, 0 failed\n", `${name} on ${target}`);
}
