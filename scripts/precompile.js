// Compiles the runtime into `dist/precompiled`, so that a first build on an empty cache does not have to.
//
// The folder is an exported cache. Its entries are keyed like any others, by the compiler and all that it read, so on
// a machine with other tools they are simply never found.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const DIST = join(import.meta.dirname, "..", "dist");
const PRECOMPILED = join(DIST, "precompiled");
const RUNNERS_MS = 120_000;
const PROGRAM = `#version 2.0
strand S(int i) { output int x = i; update { stabilize; } }
create_array { S(i) | i in 0..0 }
`;
const MANIFEST = `[defaults]
targets = ["sequential", "parallel"]
[program.executable]
source = "empty.diderot"
[program.module]
source = "empty.diderot"
kind = "module"
`;

const workspace = mkdtempSync(join(tmpdir(), "dbuild-precompile-"));
// An installer may run as root with the user's HOME, so it must not make the default cache.
const env = { DBUILD_CACHE_DIR: join(workspace, ".cache"), ...process.env, DBUILD_REMOTE_CACHE: "" };

function dbuild(...args) {
  return spawnSync(process.execPath, [join(DIST, "dbuild.cjs"), ...args], { cwd: workspace, env }).status === 0;
}

/** The preview's runner is built by a watcher alone. That prints a line as its first build ends. */
async function buildRunners() {
  const args = [join(DIST, "dbuild.cjs"), "watch", "--preview", "--json"];
  const limit = { timeout: RUNNERS_MS, killSignal: "SIGKILL" };
  const watcher = spawn(process.execPath, args, { cwd: workspace, env, stdio: ["ignore", "pipe", "ignore"], ...limit });
  watcher.stdout.once("data", () => watcher.kill("SIGTERM"));
  const [, signal] = await once(watcher, "close");
  if (signal !== "SIGTERM") console.error("dbuild: the preview's runner will be compiled when it is first needed");
}

try {
  writeFileSync(join(workspace, "empty.diderot"), PROGRAM);
  writeFileSync(join(workspace, "dbuild.toml"), MANIFEST);
  const isBuilt = dbuild("build");
  if (isBuilt) await buildRunners();
  if (isBuilt && dbuild("cache", "export", PRECOMPILED)) {
    // An export is private, but this one holds no user's data, and everyone who runs this dbuild reads it.
    for (const entry of readdirSync(PRECOMPILED, { recursive: true, withFileTypes: true })) {
      chmodSync(join(entry.parentPath ?? entry.path, entry.name), entry.isDirectory() ? 0o755 : 0o644);
    }
  } else {
    console.error("dbuild: the runtime will be compiled by the first build; `dbuild doctor` says what is missing");
  }
} finally {
  rmSync(workspace, { recursive: true });
}
