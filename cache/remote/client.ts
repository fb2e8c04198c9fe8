// A cache server in Bazel's HTTP layout: `ac/KEY` holds an `ActionResult`, and `cas/SHA-256` a file's content.
// No method throws. A server that fails earns one warning, and is then treated as empty.

import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { digestOf } from "../digest.ts";
import { type ActionResult, type BlobName, decodeActionResult, encodeActionResult } from "./action-result.ts";
import type { Body, Request } from "./http.ts";
import { Refusal } from "./retries.ts";
import { CHECK_CREDENTIALS, Server } from "./server.ts";
import type { RemoteSettings } from "./settings.ts";
import { Uploader } from "./uploader.ts";

const LARGEST_ENTRY = 16 * 1024 * 1024;
/**
 * The empty blob. Every entry names it in its seal (see `seal.ts`), so a server that holds any entry holds this too.
 */
const EMPTY_BLOB: BlobName = { hash: digestOf(""), size: 0 };

export class RemoteClient {
  private readonly server: Server;
  private readonly uploader: Uploader;
  private accessCheck: Promise<void> | undefined;

  constructor(
    private readonly settings: RemoteSettings,
    warn: (message: string) => void,
  ) {
    this.server = new Server(settings, warn);
    this.uploader = new Uploader(this.server);
  }

  get writable(): boolean {
    return this.settings.writable && this.uploader.isOpen;
  }

  async getResult(key: string): Promise<ActionResult | undefined> {
    const bytes = await this.get(`ac/${key}`, (_, chunks) => buffer(upTo(LARGEST_ENTRY, chunks)));
    if (bytes === undefined) return undefined;
    const result = decodeActionResult(bytes);
    if (result === undefined) this.reportDamage();
    return result?.exitCode === 0 ? result : undefined;
  }

  /** Says whether `file` now holds the blob, verified. If not, there is no such file. */
  async download(blob: BlobName, file: string): Promise<boolean> {
    // Some servers answer 204 for an empty file, and others for a missing one.
    if (isSame(blob, EMPTY_BLOB)) {
      return writeFile(file, "").then(
        () => true,
        () => false,
      );
    }
    const received = await this.get(`cas/${blob.hash}`, (_, chunks) => save(upTo(blob.size, chunks), file));
    if (received && isSame(blob, received)) return true;
    this.uploader.markLost(blob);
    if (received) this.reportDamage();
    await rm(file, { force: true });
    return false;
  }

  /** The entry goes last, so that nobody finds one whose blobs have yet to arrive. */
  async upload(key: string, result: ActionResult, contentOf: (blob: BlobName) => Body): Promise<void> {
    if (!this.writable) return;
    // No reader downloads the empty blob, so an entry is whole without it.
    const isServed = async (blob: BlobName): Promise<boolean> =>
      (await this.uploader.putBlob(blob, contentOf(blob))) || blob.size === 0;
    const served = await Promise.all(result.files.map(isServed));
    if (served.every(Boolean)) await this.uploader.putEntry(key, encodeActionResult(result));
  }

  reportDamage(): void {
    const remedy = this.settings.writable ? "rebuilt and replaced" : "rebuilt";
    this.server.warnOnce("damage", `holds damaged entries, which are ${remedy}`);
  }

  /** Ends the use of the server: every later look-up is a miss. */
  close(): void {
    this.server.pause(Number.POSITIVE_INFINITY);
  }

  private async get<T>(path: string, receive: Request<T>["receive"]): Promise<T | undefined> {
    try {
      return await this.server.send({ method: "GET", path, receive });
    } catch (error) {
      if (error instanceof Refusal && error.status === 403) {
        this.accessCheck ??= this.checkAccess();
        await this.accessCheck;
      } else {
        this.server.giveUp(error);
      }
      return undefined;
    }
  }

  /**
   * S3 answers 403 for a missing file to a reader who may not list the bucket. To tell that from wrong credentials,
   * this asks for a file that must be there.
   */
  private async checkAccess(): Promise<void> {
    if (this.writable) await this.uploader.putBlob(EMPTY_BLOB, new Uint8Array());
    try {
      await this.server.send({ method: "GET", path: `cas/${EMPTY_BLOB.hash}`, receive: async () => true });
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 403)) return this.server.giveUp(error);
      const unless = this.settings.writable ? "" : ", unless the cache is still empty";
      this.server.warnOnce("failure", `refuses to be read: ${error.message} (${CHECK_CREDENTIALS}${unless})`);
    }
  }
}

function isSame(a: BlobName, b: BlobName): boolean {
  return a.hash === b.hash && a.size === b.size;
}

/** Writes the chunks to the file, and gives the hash and size of what arrived. */
async function save(chunks: AsyncIterable<Buffer>, file: string): Promise<BlobName> {
  const hash = createHash("sha256");
  let size = 0;
  async function* hashed(): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      hash.update(chunk);
      size += chunk.length;
      yield chunk;
    }
  }
  await pipeline(hashed, createWriteStream(file));
  return { hash: hash.digest("hex"), size };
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
