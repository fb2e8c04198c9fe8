// dbuild's entries as `ActionResult` messages on a server.

import type { Digest } from "../digest.ts";
import type { Blob, Entry, RemoteCache } from "../entry.ts";
import { RemoteClient } from "./client.ts";
import { seal, unseal } from "./seal.ts";
import type { RemoteSettings } from "./settings.ts";

export class HttpCache implements RemoteCache {
  private readonly client: RemoteClient;

  constructor(settings: RemoteSettings, warn: (message: string) => void) {
    this.client = new RemoteClient(settings, warn);
  }

  get writable(): boolean {
    return this.client.writable;
  }

  async lookup(key: Digest): Promise<Entry | undefined> {
    const result = await this.client.getResult(key);
    if (result === undefined) return undefined;
    const entry = unseal(key, result.files);
    if (entry === undefined) this.client.reportDamage();
    return entry;
  }

  download({ digest, size }: Blob, path: string): Promise<boolean> {
    return this.client.download({ hash: digest, size }, path);
  }

  upload(key: Digest, entry: Entry, pathOf: (blob: Blob) => string): Promise<void> {
    return this.client.upload(key, { files: seal(key, entry), exitCode: 0 }, ({ hash, size }) =>
      size === 0 ? new Uint8Array() : { file: pathOf({ digest: hash as Digest, size, executable: false }), size },
    );
  }

  close(): void {
    this.client.close();
  }
}
