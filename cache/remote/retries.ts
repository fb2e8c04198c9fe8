// Which failed requests to a cache server are tried again, and after how long.

import { STATUS_CODES } from "node:http";

/** Faults that are often gone a moment later. */
const PASSING_STATUSES = new Set([408, 500, 502, 504]);
const PASSING_ERRORS = new Set(["ECONNRESET", "EPIPE", "EAI_AGAIN", "ERR_STREAM_PREMATURE_CLOSE"]);
const PASSING_DELAYS_MS = [50, 250];

/** The server asks for fewer requests. Google Cloud Storage does after more than one write a second to one file. */
const BUSY_STATUSES = new Set([429, 503]);
const FIRST_BUSY_DELAY_MS = 200;

/** The server answered with an error status. */
export class Refusal extends Error {
  readonly status: number;
  /** How long the server's `Retry-After` asks to wait, or 0. */
  readonly retryAfterMs: number;

  constructor(status: number, retryAfter = "") {
    super(`it answered ${status} ${STATUS_CODES[status] ?? ""}`.trim());
    this.status = status;
    const ms = /^\d+$/.test(retryAfter) ? 1000 * Number(retryAfter) : Date.parse(retryAfter) - Date.now();
    this.retryAfterMs = Math.max(0, ms || 0);
  }
}

export function isPassing(error: unknown): boolean {
  if (error instanceof Refusal) return PASSING_STATUSES.has(error.status);
  return PASSING_ERRORS.has((error as NodeJS.ErrnoException).code ?? "");
}

/** The time to wait before the next try, or nothing to give up. A busy server is given at most `patienceMs` more. */
export function retryDelay(error: unknown, retries: number, patienceMs: number): number | undefined {
  if (isPassing(error)) return PASSING_DELAYS_MS[retries];
  if (!(error instanceof Refusal && BUSY_STATUSES.has(error.status))) return undefined;
  if (patienceMs <= 0 || error.retryAfterMs > patienceMs) return undefined;
  // The random part keeps requests that were refused together from coming back together.
  const backoffMs = FIRST_BUSY_DELAY_MS * 2 ** retries * (1 + Math.random() / 2);
  return Math.min(patienceMs, Math.max(error.retryAfterMs, backoffMs));
}
