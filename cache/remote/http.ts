// Requests to a cache server: streamed, several at a time, retried, and given up when they stall.

import { setMaxListeners } from "node:events";
import { createReadStream } from "node:fs";
import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import { Refusal, retryDelay } from "./retries.ts";
import type { RemoteSettings } from "./settings.ts";

const CONNECTIONS = 12;
/** A GET or HEAD of a missing file gets one of these. Bazel's own client takes 204 for a miss too. */
const MISSES = new Set([204, 404, 410]);

/** A transfer has stalled unless it moves this much in each time-out, so that a trickle cannot hold up a build. */
const LEAST_PROGRESS = 64 * 1024;
/** A server needs time to store an upload before it answers, so it gets one more time-out for each so many bytes. */
const STORED_PER_TIMEOUT = 64 * 1024 * 1024;
/** Time is counted in ticks, so that a pause of this process, as for compiling, is not held against the server. */
const TICK_MS = 100;
/**
 * An answer that takes longer than this to begin counts as a delay. dbuild gives up on a server once its delays add up
 * to one time-out.
 */
const PROMPT_MS = 1000;
/** A server that has not been busy for this long gets its full time-out again. */
const BACKOFF_FORGOTTEN_MS = 60_000;

export type Body = Uint8Array | { readonly file: string; readonly size: number };

export interface Request<T> {
  readonly method: "GET" | "HEAD" | "PUT";
  /** Relative to the cache's URL. */
  readonly path: string;
  readonly body?: Body;
  /** Reads a successful answer. It is called anew on a retry. */
  readonly receive: (response: IncomingMessage, chunks: AsyncIterable<Buffer>) => Promise<T>;
}

export function sizeOf(body: Body): number {
  return body instanceof Uint8Array ? body.length : body.size;
}

export class Connection {
  private readonly settings: RemoteSettings;
  private readonly transport: typeof http | typeof https;
  private readonly agent: http.Agent;
  private readonly queue = new PQueue({ concurrency: CONNECTIONS });
  private readonly active = new Set<ClientRequest>();
  private lateMs = 0;
  /** The time in which look-ups have waited to be tried again, and when the last of those waits ends. */
  private backoff = { totalMs: 0, until: 0 };
  private readonly closing = new AbortController();

  constructor(settings: RemoteSettings) {
    this.settings = settings;
    this.transport = settings.url.protocol === "https:" ? https : http;
    this.agent = new this.transport.Agent({ keepAlive: true });
    setMaxListeners(0, this.closing.signal);
  }

  /** Gives nothing if the server has no such file. Look-ups go ahead of uploads, which no step waits for. */
  async send<T>(request: Request<T>): Promise<T | undefined> {
    const isLookup = request.method === "GET";
    let waitedMs = 0;
    for (let retries = 0; ; retries++) {
      try {
        return await this.queue.add(() => this.sendOnce(request), { priority: isLookup ? 1 : 0 });
      } catch (error) {
        if (Date.now() - this.backoff.until > BACKOFF_FORGOTTEN_MS) this.backoff.totalMs = 0;
        // Steps wait for look-ups one after another, so those share one time-out. Each upload has its own.
        const sharedMs = this.backoff.totalMs - Math.max(0, this.backoff.until - Date.now());
        const delayMs = retryDelay(error, retries, this.settings.timeoutMs - (isLookup ? sharedMs : waitedMs));
        if (delayMs === undefined) throw error;
        if (isLookup) this.countBackoff(delayMs);
        waitedMs += delayMs;
        await sleep(delayMs, undefined, { signal: this.closing.signal });
      }
    }
  }

  /** Ends every request, waiting ones included. */
  close(): void {
    this.closing.abort();
    for (const request of this.active) request.destroy(new Error("the connection was closed"));
    this.agent.destroy();
  }

  /** Several look-ups may wait at once. That time counts only once against their shared time-out. */
  private countBackoff(delayMs: number): void {
    const now = Date.now();
    const until = Math.max(this.backoff.until, now + delayMs);
    this.backoff = { totalMs: this.backoff.totalMs + until - Math.max(now, this.backoff.until), until };
  }

  private async sendOnce<T>({ method, path, body, receive }: Request<T>): Promise<T | undefined> {
    this.closing.signal.throwIfAborted();
    const { url, authorization, timeoutMs } = this.settings;
    const size = body ? sizeOf(body) : 0;
    const headers = {
      ...(authorization && { authorization }),
      ...(body && { "content-type": "application/octet-stream", "content-length": size }),
    };
    const request = this.transport.request(new URL(path, url), { method, headers, agent: this.agent });
    this.active.add(request);

    let moved = 0;
    let quietMs = 0;
    let answered = false;
    let stall: Error | undefined;
    async function* counted(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
      for await (const chunk of chunks) {
        moved += chunk.length;
        if (moved >= LEAST_PROGRESS) moved = quietMs = 0;
        yield chunk;
      }
    }
    const watchdog = setInterval(() => {
      quietMs += TICK_MS;
      if (!answered && !body && quietMs > PROMPT_MS) this.lateMs += TICK_MS / this.active.size;
      const allowedMs = timeoutMs * (request.writableEnded ? 1 + size / STORED_PER_TIMEOUT : 1);
      if (quietMs < allowedMs && this.lateMs < timeoutMs) return;
      stall = new Error(`it is too slow (DBUILD_REMOTE_CACHE_TIMEOUT is ${timeoutMs / 1000} s)`);
      request.destroy(stall);
    }, TICK_MS);

    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        request.on("response", resolve).on("error", reject);
        if (body === undefined || body instanceof Uint8Array) request.end(body);
        else pipeline(createReadStream(body.file), counted, request).catch(reject);
      });
      answered = true;
      const status = response.statusCode ?? 0;
      const absent = method !== "PUT" && MISSES.has(status);
      if (!absent && status >= 300) {
        // A 403 may be an ordinary miss, which should not cost a new connection.
        if (status === 403 && !body) await drain(response);
        throw new Refusal(status, response.headers["retry-after"]);
      }
      const result = absent ? undefined : await receive(response, counted(response));
      await drain(response);
      return result;
    } catch (error) {
      request.destroy();
      throw stall ?? error;
    } finally {
      clearInterval(watchdog);
      this.active.delete(request);
    }
  }
}

/** Reading an answer to its end frees the socket for the next request. */
async function drain(response: IncomingMessage): Promise<void> {
  if (!response.destroyed) for await (const _ of response);
}
