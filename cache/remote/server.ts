// Whether a cache server is in use, and the warnings about it. One that has failed is left alone for a while.

import { Connection, type Request } from "./http.ts";
import { Refusal } from "./retries.ts";
import type { RemoteSettings } from "./settings.ts";

/** How long a failed server is left alone. Only a long-lived process, such as `dbuild watch`, gets to try it again. */
export const PAUSE_MS = 5 * 60 * 1000;
export const CHECK_CREDENTIALS = "check DBUILD_REMOTE_CACHE_TOKEN, or _USER and _PASSWORD";

export class Server {
  private readonly warned = new Set<string>();
  private connection: Connection | undefined;
  private pausedUntil = 0;

  constructor(
    private readonly settings: RemoteSettings,
    private readonly warn: (message: string) => void,
  ) {}

  get isPaused(): boolean {
    return Date.now() < this.pausedUntil;
  }

  /** Gives nothing if the server has no such file, or is paused. */
  async send<T>(request: Request<T>): Promise<T | undefined> {
    if (this.isPaused) return undefined;
    this.connection ??= new Connection(this.settings);
    const connection = this.connection;
    try {
      return await connection.send(request);
    } catch (error) {
      // A pause ends the requests under way, whose errors then say nothing new.
      if (connection === this.connection) throw error;
      return undefined;
    }
  }

  /** Pauses the server because of this error, and says so. */
  giveUp(error: unknown): void {
    if (isLocal(error) || this.isPaused) return;
    this.pause(Math.max(PAUSE_MS, error instanceof Refusal ? error.retryAfterMs : 0));
    this.warnOnce("failure", `cannot be used: ${reasonOf(error)}; building without it`);
  }

  pause(ms: number): void {
    this.pausedUntil = Date.now() + ms;
    this.connection?.close();
    this.connection = undefined;
  }

  warnOnce(topic: string, message: string): void {
    if (!this.warned.has(topic)) this.warn(`the remote cache at ${this.settings.url.origin} ${message}`);
    this.warned.add(topic);
  }
}

/** Whether the error is about a file on this machine, such as a blob that was just evicted, and not about the server. */
export function isLocal(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).path !== undefined;
}

export function reasonOf(error: unknown): string {
  const { message, code = "" } = error as NodeJS.ErrnoException;
  const said = (message || code).trim();
  if (error instanceof Refusal && [401, 403].includes(error.status)) return `${said} (${CHECK_CREDENTIALS})`;
  if (/SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY)/.test(code))
    return `${said} (name its authority in NODE_EXTRA_CA_CERTS)`;
  return /wrong version number|packet length too long/.test(said) ? "it does not speak HTTPS on that port" : said;
}
