// Requests to a cache server: streamed, several at a time, retried a few times, and given up when they stall.

import { createReadStream } from "node:fs";
import http, { type ClientRequest, type IncomingMessage } from "node:http";
import https from "node:https";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import PQueue from "p-queue";
import type { RemoteSettings } from "./settings.ts";

const CONNECTIONS = 12;
const RETRY_DELAYS_MS = [50, 250];
const PASSING_STATUSES = new Set([408, 429, 500, 502, 503, 504]);
const PASSING_ERRORS = new Set(["ECONNRESET", "EPIPE", "EAI_AGAIN", "ERR_STREAM_PREMATURE_CLOSE"]);

/** A transfer has stalled unless it moves this much in each time-out, so that a trickle cannot hold up a build. */
const LEAST_PROGRESS = 64 * 1024;
/** How much of an upload a server may still have to store, for each time-out that it is given to answer. */
const STORED_PER_TIMEOUT = 64 * 1024 * 1024;
/** Time is counted in ticks, so that a pause of this process, as for compiling, is not held against the server. */
const TICK_MS = 100;
/** What a server takes beyond this to begin its answers adds up, and may come to one time-out in all. */
const PROMPT_MS = 1000;

export type Body = Uint8Array | { readonly file: string; readonly size: number };

export interface Request<T> {
  readonly method: "GET" | "HEAD" | "PUT";
  /** Relative to the cache's URL. */
  readonly path: string;
  readonly body?: Body;
  /** Reads a successful answer. It is called anew on a retry. */
  readonly receive: (response: IncomingMessage, chunks: AsyncIterable<Buffer>) => Promise<T>;
}

/** The server answered, and said no. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number) {
    super(`it answered ${status} ${http.STATUS_CODES[status] ?? ""}`.trim());
    this.status = status;
  }
}

export class Connection {
  private readonly settings: RemoteSettings;
  private readonly transport: typeof http | typeof https;
  private readonly agent: http.Agent;
  private readonly queue = new PQueue({ concurrency: CONNECTIONS });
  private readonly active = new Set<ClientRequest>();
  private lateMs = 0;
  private closed = false;

  constructor(settings: RemoteSettings) {
    this.settings = settings;
    this.transport = settings.url.protocol === "https:" ? https : http;
    this.agent = new this.transport.Agent({ keepAlive: true });
  }

  /** Gives nothing if the server has no such file. Look-ups go ahead of uploads, which no step waits for. */
  send<T>(request: Request<T>): Promise<T | undefined> {
    return this.queue.add(() => this.sendWithRetries(request), { priority: request.method === "GET" ? 1 : 0 });
  }

  /** Ends every request, waiting ones included. */
  close(): void {
    this.closed = true;
    for (const request of this.active) request.destroy(new Error("the connection was closed"));
    this.agent.destroy();
  }

  private async sendWithRetries<T>(request: Request<T>): Promise<T | undefined> {
    for (let attempt = 0; ; attempt++) {
      if (this.closed) throw new Error("the connection was closed");
      try {
        return await this.sendOnce(request);
      } catch (error) {
        const { code = "" } = error as NodeJS.ErrnoException;
        const passing = error instanceof Refusal ? PASSING_STATUSES.has(error.status) : PASSING_ERRORS.has(code);
        if (!passing || attempt === RETRY_DELAYS_MS.length) throw error;
        await sleep(RETRY_DELAYS_MS[attempt]);
      }
    }
  }

  private async sendOnce<T>({ method, path, body, receive }: Request<T>): Promise<T | undefined> {
    const { url, authorization, timeoutMs } = this.settings;
    const size = body instanceof Uint8Array ? body.length : (body?.size ?? 0);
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
      const absent = status === 404 && method !== "PUT";
      if (!absent && status >= 300) throw new Refusal(status);
      const result = absent ? undefined : await receive(response, counted(response));
      // Reading an answer to its end frees the socket for the next request.
      if (!response.destroyed) for await (const _ of response);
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
