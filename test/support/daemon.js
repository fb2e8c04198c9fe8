// Free ports, and a server's lifetime. Benchmarks use this too, so it does without ava.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { findTool } from "./tools.js";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

export async function until(what, condition) {
  for (const deadline = Date.now() + 120_000; !(await condition()); await sleep(50)) {
    if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}`);
  }
}

/** Starts a server in the foreground, waits until `ready()` holds, and gives the function that stops it. */
export async function startServer(tool, args, ready, env = process.env) {
  const child = spawn(findTool(tool), args, { env, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  const kill = () => child.kill();
  process.on("exit", kill);
  let log = "";
  child.stderr.on("data", (text) => {
    log += text;
  });
  await until(`${tool} is ready`, () => {
    if (child.exitCode !== null) throw new Error(`${tool} ended with status ${child.exitCode}:\n${log}`);
    return ready();
  });
  return async () => {
    process.off("exit", kill);
    kill();
    await exited;
  };
}
