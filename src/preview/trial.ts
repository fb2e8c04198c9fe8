// Runs a built program for the preview. Trials bypass the cache: most are seen once, while a slider moves.

import { spawn } from "node:child_process";
import type { Readable } from "node:stream";
import type { Subject } from "./subject.ts";

const MAX_PRINTED_CHARACTERS = 100_000;

export interface Trial {
  readonly printed: string;
  readonly error?: string;
  readonly ms: number;
}

/** The end of a text that is too long for the page. */
export function lastPart(text: string): string {
  return text.length > MAX_PRINTED_CHARACTERS ? `[…]${text.slice(-MAX_PRINTED_CHARACTERS)}` : text;
}

function collect(stream: Readable): () => string {
  let text = "";
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    text = lastPart(text + chunk);
  });
  return () => text;
}

/** Resolves once the process is gone, also when `signal` has killed it. */
export function runTrial(subject: Subject, args: readonly string[], signal: AbortSignal): Promise<Trial> {
  const started = performance.now();
  const child = spawn(subject.executable, args, {
    cwd: subject.workdir,
    env: { ...process.env, ...subject.env },
    stdio: ["ignore", "pipe", "pipe"],
    signal,
    killSignal: "SIGKILL",
  });
  const [printed, complaints] = [collect(child.stdout), collect(child.stderr)];
  let failure: string | undefined;
  child.on("error", (error) => {
    failure = error.message;
  });
  return new Promise((resolve) => {
    child.on("close", (status, killer) => {
      const ms = performance.now() - started;
      if (status === 0) return resolve({ printed: printed() + complaints(), ms });
      // The usage text that follows a bad option is of no use beside the controls.
      const [complaint] = complaints().split(/^usage:/im);
      const ending = killer ? `The program was ended by ${killer}.` : `The program ended with status ${status}.`;
      resolve({ printed: printed(), error: failure ?? (complaint.trim() || ending), ms });
    });
  });
}
