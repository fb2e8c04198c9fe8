// Everything besides files that decides what `dbuild build` or `diderotc` does and prints. A receipt holds for one situation.

import { fstatSync } from "node:fs";
import { bundle, PACKAGE_ROOT } from "../installation.ts";
import { readEnvironment } from "../toolchain/environment.ts";

const VARIABLES = [
  "DBUILD_CACHE_SIZE",
  "DBUILD_REMOTE_CACHE_MODE",
  "NO_COLOR",
  "FORCE_COLOR",
  "TERM",
  "GITHUB_ACTIONS",
  "GITHUB_WORKSPACE",
];

export function situationOf(args: readonly string[]): string {
  const { env } = process;
  // The remote cache's address may hold a password, and only its presence changes a result.
  const settings = [readEnvironment(), VARIABLES.map((name) => env[name]), Boolean(env.DBUILD_REMOTE_CACHE)];
  const terminals = [1, 2].map((descriptor) => fstatSync(descriptor).rdev);
  return JSON.stringify([bundle?.codeDigest, PACKAGE_ROOT, process.cwd(), args, settings, terminals]);
}
