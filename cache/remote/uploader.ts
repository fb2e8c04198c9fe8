// Sends files to a cache server. Each blob is sent once, and a file that the server refuses does not stop the others.

import type { BlobName } from "./action-result.ts";
import { type Body, sizeOf } from "./http.ts";
import { isPassing, Refusal } from "./retries.ts";
import { isLocal, PAUSE_MS, reasonOf, type Server } from "./server.ts";

/** Below this size, sending a blob costs no more than asking whether the server has it. */
const WORTH_ASKING = 256 * 1024;
/** How long a blob counts as sent. A server may evict it, so a long-lived process must not remember it for ever. */
const REMEMBERED_MS = 5 * 60 * 1000;

/** These statuses are about every upload: the user is unknown, or the server does not take PUT. */
const ABOUT_ALL = new Set([401, 405, 501]);
/** Servers refuse a file over their size limit with these. bazel-remote uses 400, as S3 does. */
const ABOUT_SIZE = new Set([400, 413]);
/** After this many refusals in a row for other reasons, the server evidently takes nothing. */
const MOST_REFUSALS = 16;

export class Uploader {
  private readonly blobs = new Map<string, Promise<boolean>>();
  private blobsSince = Date.now();
  /** Blobs whose download failed. An upload must replace these, whatever the server says that it holds. */
  private readonly lost = new Set<string>();
  private refusals = 0;
  private pausedUntil = 0;

  constructor(private readonly server: Server) {}

  get isOpen(): boolean {
    return !this.server.isPaused && Date.now() >= this.pausedUntil;
  }

  /** Says whether the server now holds the blob. */
  putBlob(blob: BlobName, body: Body): Promise<boolean> {
    if (Date.now() - this.blobsSince > REMEMBERED_MS) {
      this.blobs.clear();
      this.blobsSince = Date.now();
    }
    const stored = this.blobs.get(blob.hash) ?? this.sendBlob(blob, body);
    this.blobs.set(blob.hash, stored);
    return stored;
  }

  async putEntry(key: string, bytes: Uint8Array): Promise<void> {
    await this.put(`ac/${key}`, bytes).catch((error) => this.report(error, bytes));
  }

  markLost({ hash }: BlobName): void {
    this.blobs.delete(hash);
    this.lost.add(hash);
  }

  private async sendBlob(blob: BlobName, body: Body): Promise<boolean> {
    const replaces = this.lost.delete(blob.hash);
    // Every build has the empty blob to send, and some servers limit how often one file is written.
    const asksFirst = !replaces && (blob.size >= WORTH_ASKING || blob.size === 0);
    if (asksFirst && (await this.isHeld(blob))) return true;
    try {
      return await this.put(`cas/${blob.hash}`, body);
    } catch (error) {
      // The refusal may be because another build has just written the blob, or because nobody may overwrite it.
      if (!replaces && error instanceof Refusal && (await this.isHeld(blob))) return true;
      this.report(error, body);
      return false;
    }
  }

  private async isHeld({ hash, size }: BlobName): Promise<boolean> {
    try {
      const length = await this.server.send({
        method: "HEAD",
        path: `cas/${hash}`,
        receive: async ({ headers }) => headers["content-length"],
      });
      return Number(length) === size;
    } catch (error) {
      if (!(error instanceof Refusal)) this.server.giveUp(error);
      return false;
    }
  }

  private async put(path: string, body: Body): Promise<boolean> {
    const stored = this.isOpen && (await this.server.send({ method: "PUT", path, body, receive: async () => true }));
    if (stored) this.refusals = 0;
    return stored === true;
  }

  private report(error: unknown, body: Body): void {
    if (isLocal(error)) return;
    const status = error instanceof Refusal ? error.status : undefined;
    // A server that refuses a large file may hang up before it has read it all, so that its answer is lost.
    const hungUp = status === undefined && isPassing(error) && sizeOf(body) >= WORTH_ASKING;
    if (hungUp || ABOUT_SIZE.has(status ?? 0)) {
      const file = `a file of ${sizeOf(body).toLocaleString("en")} bytes`;
      this.server.warnOnce("size", `refuses ${file}, which may be over its size limit: ${reasonOf(error)}`);
    } else if (status === undefined) {
      this.server.giveUp(error);
    } else if (ABOUT_ALL.has(status) || ++this.refusals >= MOST_REFUSALS) {
      this.pausedUntil = Date.now() + PAUSE_MS;
      this.server.warnOnce("failure", `takes no uploads: ${reasonOf(error)}`);
    } else {
      this.server.warnOnce("failure", `refused an upload: ${reasonOf(error)}`);
    }
  }
}
