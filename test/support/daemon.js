// Free ports, and a server's lifetime. Benchmarks use this too, so it does without ava.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findTool } from "./tools.js";

/** How long a test waits for what must happen. It allows for compiling the runtime on a busy machine. */
export const PATIENCE_MS = 480_000;

/** Below those that the kernel hands out, which any process could get before the server has started. */
const FIRST_PORT = 20_000;
const LAST_PORT = 30_000;

async function listening(...address) {
  const server = createServer().listen(...address);
  return once(server, "listening").then(
    () => server,
    () => undefined,
  );
}

/** A port that no other test gets while this process lives: it holds an abstract socket that is named after it. */
export async function freePort() {
  for (let port = FIRST_PORT; port <= LAST_PORT; port++) {
    const claim = (await listening(`\0dbuild-test-port-${port}`))?.unref();
    const probe = claim && (await listening(port, "127.0.0.1"));
    if (!probe) continue;
    await once(probe.close(), "close");
    return port;
  }
  throw new Error("no port is free");
}

export async function until(what, condition) {
  for (const deadline = Date.now() + PATIENCE_MS; !(await condition()); await sleep(50)) {
    if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}`);
  }
}

/** Starts a server in the foreground, waits until `ready()` holds, and gives the function that stops it. */
export async function startServer(tool, args, ready, env = process.env) {
  // Not a pipe, which would fill and stop the server while this process waits for a command.
  const log = join(mkdtempSync(join(tmpdir(), "dbuild-server-")), "log");
  const descriptor = openSync(log, "w");
  const child = spawn(findTool(tool), args, { env, stdio: ["ignore", "ignore", descriptor] });
  closeSync(descriptor);
  const exited = once(child, "exit");
  const kill = () => child.kill();
  process.on("exit", kill);
  await until(`${tool} is ready`, () => {
    if (child.exitCode !== null) throw new Error(`${tool} ended with status ${child.exitCode}:\n${readFileSync(log)}`);
    return ready();
  });
  return async () => {
    process.off("exit", kill);
    kill();
    await exited;
    rmSync(dirname(log), { recursive: true, force: true });
  };
}
