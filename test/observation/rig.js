// Workspaces of shell steps, beside a folder that stands for the rest of the machine.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { FINE_TICK_MS } from "../../src/system/stamp.ts";
import { DBUILD, digest, project, temporaryFolder } from "../support/dbuild.js";

export const PYTHON = "/usr/bin/python3";

/** A table whose step runs `line` in a shell and keeps what that prints in the file `name`. */
export function step(name, line, more = "") {
  const args = JSON.stringify(["sh", "-c", `{ ${line}; } > ${name}; true`]);
  return `[command.${name}]\nargs = ${args}\noutputs = ["${name}"]\n${more}\n`;
}

/** `prefix` is a command under which dbuild runs. `home` is the user's, and lies in `outside`. */
export function rig(t, prefix = []) {
  const outside = project(t, { "home/.profile": "" });
  const p = project(t, {}, { DBUILD_CACHE_DIR: temporaryFolder(t), HOME: outside.path("home") });
  const build = async (args = [], env = {}) => {
    await sleep(FINE_TICK_MS);
    const done = await p.exec([...prefix, process.execPath, DBUILD, "build", "--json", ...args], { env });
    if (done.stdout === "") throw new Error(done.stderr);
    return { ...done, ...digest(done.stdout) };
  };
  return { p, outside, build, manifest: (...tables) => p.write({ "dbuild.toml": tables.join("") }) };
}

export function compiled(t, source, ...flags) {
  const path = join(temporaryFolder(t), "program");
  execFileSync("g++", ["-x", "c", "-", ...flags, "-o", path], { input: source });
  return path;
}
