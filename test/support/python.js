// The Pythons that the package is tested with.

import { existsSync } from "node:fs";
import { join } from "node:path";
import test from "ava";
import { ROOT } from "./dbuild.js";

export const SYSTEM_PYTHON = "/usr/bin/python3";
/** From conda-forge, with Ruff and mypy. The setup script installs it where there is micromamba. */
export const NEW_PYTHON = join(ROOT, ".tools/python/bin/python");

export function testWithNewPython(title, body) {
  if (existsSync(NEW_PYTHON)) test.serial(title, body);
  else test.serial.skip(`${title} (not installed: .tools/python)`, body);
}

export function testInFullSweep(title, body) {
  if (process.env.DBUILD_TEST_SWEEP === "full") test.serial(title, body);
  else test.serial.skip(`${title} (it runs only with DBUILD_TEST_SWEEP=full)`, body);
}

/** Runs a program in the project, and gives what it printed. */
export async function succeeds(p, argv, options) {
  const { status, stdout, stderr } = await p.exec(argv, options);
  p.t.is(status, 0, `${argv.join(" ")}\n${stdout}${stderr}`);
  return stdout;
}
