// The local and the remote cache as one. A remote blob is fetched only when something reads it.

import { rmSync } from "node:fs";
import type { Digest } from "../../../cache/digest.ts";
import type { Blob, Entry, RemoteCache } from "../../../cache/entry.ts";
import type { Store } from "../../../cache/store.ts";
import { Importer } from "../../../cache/transfer.ts";
import { LostBlob } from "../errors.ts";

/** Stands for an output that a dry run did not make. It is in no key that a real build has stored. */
export function unknownBlob(key: Digest): Blob {
  return { digest: `?${key}` as Digest, size: 0, executable: false };
}

export function isUnknown(digest: Digest | undefined): boolean {
  return digest?.startsWith("?") ?? false;
}

export interface Hit {
  readonly entry: Entry;
  readonly fetched: boolean;
}

export class Artifacts {
  private readonly downloads = new Map<Digest, Promise<boolean>>();
  private readonly uploads = new Map<Digest, Promise<void>>();

  constructor(
    readonly store: Store,
    private readonly remote?: RemoteCache,
    private readonly precompiled?: string,
  ) {}

  /** With `pinsHits`, an entry counts as a hit only once its blobs are pinned, so that no collection can remove them. */
  async lookup(key: Digest, pinsHits: boolean): Promise<Hit | undefined> {
    const local = this.store.get(key);
    if (local && (!pinsHits || (await this.pinAll(local)))) return { entry: local, fetched: false };
    const hit = await this.lookupElsewhere(key, pinsHits);
    if (hit) this.store.put(key, hit.entry);
    return hit;
  }

  /** Looks among what was compiled when dbuild was installed, and then in the remote cache. */
  async lookupElsewhere(key: Digest, pinsHits: boolean): Promise<Hit | undefined> {
    const installed = this.precompiled && new Importer(this.store, this.precompiled).take(key);
    if (installed && (await this.pinAll(installed))) return { entry: installed, fetched: false };
    const entry = await this.remote?.lookup(key);
    return entry && (!pinsHits || (await this.pinAll(entry))) ? { entry, fetched: true } : undefined;
  }

  save(key: Digest, entry: Entry): void {
    this.store.put(key, entry);
    if (this.remote?.writable) this.uploads.set(key, this.upload(key, entry, this.uploads.get(key)));
  }

  /** Uploads a local hit, unless the remote cache has it. */
  share(key: Digest, entry: Entry): void {
    const { remote } = this;
    if (!remote?.writable || this.uploads.has(key)) return;
    this.uploads.set(
      key,
      remote.lookup(key).then((found) => (found ? undefined : this.upload(key, entry))),
    );
  }

  async finishUploads(): Promise<void> {
    await Promise.allSettled(this.uploads.values());
    this.uploads.clear();
  }

  async copy(blob: Blob, destination: string): Promise<void> {
    await this.insist(blob, () => this.store.blobs.copy(blob, destination) || undefined);
  }

  async text(blob: Blob, limit?: number): Promise<string> {
    if (isUnknown(blob.digest)) return "";
    return (await this.insist(blob, () => this.store.blobs.read(blob, limit))).toString();
  }

  private async insist<T>(blob: Blob, read: () => T | undefined): Promise<T> {
    const result = read() ?? ((await this.download(blob)) ? read() : undefined);
    if (result === undefined) throw new LostBlob();
    return result;
  }

  private async pinAll(entry: Entry): Promise<boolean> {
    const pins = Object.values(entry).map((blob) => this.store.blobs.pin(blob) || this.download(blob));
    return (await Promise.all(pins)).every(Boolean);
  }

  private async upload(key: Digest, entry: Entry, earlier?: Promise<void>): Promise<void> {
    const { blobs } = this.store;
    await earlier;
    if (Object.values(entry).every((blob) => blobs.pin(blob))) {
      await this.remote?.upload(key, entry, (blob) => blobs.pathOf(blob));
    }
  }

  private download(blob: Blob): Promise<boolean> {
    const fetchOnce = async (): Promise<boolean> => {
      const { blobs, session } = this.store;
      const path = session.temporaryPath();
      const whole = (await this.remote?.download(blob, path)) && blobs.adopt(path).digest === blob.digest;
      if (whole) blobs.publish(blob);
      else rmSync(path, { force: true });
      return whole ?? false;
    };
    const download = this.downloads.get(blob.digest) ?? fetchOnce().finally(() => this.downloads.delete(blob.digest));
    this.downloads.set(blob.digest, download);
    return download;
  }
}
