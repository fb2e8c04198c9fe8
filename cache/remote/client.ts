// A cache server in Bazel's HTTP layout: `ac/KEY` holds an `ActionResult`, and `cas/SHA-256` a file's content.
// No method fails. A server in trouble earns one warning, and after that it seems to be empty.

import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { rm } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { type ActionResult, type BlobName, decodeActionResult, encodeActionResult } from "./action-result.ts";
import { type Body, Connection, Refusal, type Request } from "./http.ts";
import type { RemoteSettings } from "./settings.ts";

const LARGEST_ENTRY = 16 * 1024 * 1024;
/** Below this size, sending a blob costs no more than asking whether the server has it. */
const WORTH_ASKING = 256 * 1024;
/** Only a long-lived process, such as `dbuild watch`, gets to try a failed server again. */
const REST_MS = 5 * 60 * 1000;

export class RemoteClient {
  private readonly settings: RemoteSettings;
  private readonly warn: (message: string) => void;
  private readonly warned = new Set<string>();
  /** Blobs that the server holds wrongly, and that an upload must therefore replace. */
  private readonly damaged = new Set<string>();
  private connection: Connection | undefined;
  private restingUntil = 0;
  private takesUploads: boolean;

  constructor(settings: RemoteSettings, warn: (message: string) => void) {
    this.settings = settings;
    this.warn = warn;
    this.takesUploads = settings.writable;
  }

  get writable(): boolean {
    return this.takesUploads && Date.now() >= this.restingUntil;
  }

  async getResult(key: string): Promise<ActionResult | undefined> {
    const bytes = await this.send({
      method: "GET",
      path: `ac/${key}`,
      receive: (_, chunks) => buffer(upTo(LARGEST_ENTRY, chunks)),
    });
    if (bytes === undefined) return undefined;
    const result = decodeActionResult(bytes);
    if (result === undefined) this.reportDamage();
    return result?.exitCode === 0 ? result : undefined;
  }

  /** Says whether `file` now holds the blob, verified. If not, there is no such file. */
  async download(blob: BlobName, file: string): Promise<boolean> {
    const received = await this.send({
      method: "GET",
      path: `cas/${blob.hash}`,
      async receive(_, chunks): Promise<BlobName> {
        const hash = createHash("sha256");
        let size = 0;
        async function* hashed(): AsyncGenerator<Buffer> {
          for await (const chunk of upTo(blob.size, chunks)) {
            hash.update(chunk);
            size += chunk.length;
            yield chunk;
          }
        }
        await pipeline(hashed, createWriteStream(file));
        return { hash: hash.digest("hex"), size };
      },
    });
    if (received && this.verify(blob, received)) return true;
    await rm(file, { force: true });
    return false;
  }

  /** The entry goes last, so that nobody finds one whose blobs have yet to arrive. */
  async upload(key: string, result: ActionResult, contentOf: (blob: BlobName) => Body): Promise<void> {
    if (!this.writable) return;
    const blobs = new Map(result.files.map((file) => [file.hash, file]));
    const stored = await Promise.all([...blobs.values()].map((blob) => this.putBlob(blob, contentOf(blob))));
    if (stored.every(Boolean)) await this.put(`ac/${key}`, encodeActionResult(result));
  }

  reportDamage(): void {
    const remedy = this.settings.writable ? "rebuilt and replaced" : "rebuilt";
    this.warnOnce("damage", `holds damaged entries, which are ${remedy}`);
  }

  /** From here on the server seems to be empty. */
  close(): void {
    this.rest(Number.POSITIVE_INFINITY);
  }

  private rest(ms: number): void {
    this.restingUntil = Date.now() + ms;
    this.connection?.close();
    this.connection = undefined;
  }

  private verify(wanted: BlobName, received: BlobName): boolean {
    if (received.hash === wanted.hash && received.size === wanted.size) return true;
    this.damaged.add(wanted.hash);
    this.reportDamage();
    return false;
  }

  private async putBlob({ hash, size }: BlobName, body: Body): Promise<boolean> {
    const path = `cas/${hash}`;
    if (size >= WORTH_ASKING && !this.damaged.has(hash)) {
      const held = await this.send({
        method: "HEAD",
        path,
        receive: async ({ headers }) => headers["content-length"],
      });
      if (Number(held) === size) return true;
    }
    return this.put(path, body);
  }

  private async put(path: string, body: Body): Promise<boolean> {
    return this.writable && (await this.send({ method: "PUT", path, body, receive: async () => true })) === true;
  }

  private async send<T>(request: Request<T>): Promise<T | undefined> {
    if (Date.now() < this.restingUntil) return undefined;
    this.connection ??= new Connection(this.settings);
    const connection = this.connection;
    try {
      return await connection.send(request);
    } catch (error) {
      if (connection === this.connection) this.giveUp(request.method, error as NodeJS.ErrnoException);
      return undefined;
    }
  }

  private giveUp(method: string, error: NodeJS.ErrnoException): void {
    const status = error instanceof Refusal ? error.status : undefined;
    const reason = reasonOf(error, status);
    if (status === 413) this.warnOnce("size", `refuses large files: ${reason}`);
    else if (status !== undefined && method === "PUT") {
      this.takesUploads = false;
      this.warnOnce("failure", `takes no uploads: ${reason}`);
    } else if (error.path === undefined) {
      this.rest(REST_MS);
      this.warnOnce("failure", `cannot be used: ${reason}; building without it`);
    }
    // An error with a path is of a file here, such as a blob that was just evicted, and says nothing of the server.
  }

  private warnOnce(topic: string, message: string): void {
    if (!this.warned.has(topic)) this.warn(`the remote cache at ${this.settings.url.origin} ${message}`);
    this.warned.add(topic);
  }
}

function reasonOf({ message, code = "" }: NodeJS.ErrnoException, status: number | undefined): string {
  const said = (message || code).trim();
  if (status === 401 || status === 403) return `${said} (check DBUILD_REMOTE_CACHE_TOKEN, or _USER and _PASSWORD)`;
  if (/SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY)/.test(code))
    return `${said} (name its authority in NODE_EXTRA_CA_CERTS)`;
  return /wrong version number|packet length too long/.test(said) ? "it does not speak HTTPS on that port" : said;
}

/** Stops after the chunk that passes `limit`, so that an endless answer fills neither memory nor the disk. */
async function* upTo(limit: number, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of chunks) {
    yield chunk;
    size += chunk.length;
    if (size > limit) return;
  }
}
