// SHA-256 names actions and blobs. XXH64 is the quick check that bytes are still the ones that were named.

import { createHash } from "node:crypto";
import { closeSync, openSync, readSync } from "node:fs";
import xxhash, { type XXHashAPI } from "xxhash-wasm";

/** SHA-256, in hexadecimal. */
export type Digest = string & { readonly brand: "Digest" };
/** XXH64, in hexadecimal. */
export type Checksum = string & { readonly brand: "Checksum" };

export function digestOf(content: string | Uint8Array): Digest {
  return createHash("sha256").update(content).digest("hex") as Digest;
}

export function isDigest(text: string): text is Digest {
  return /^[0-9a-f]{64}$/.test(text);
}

type Sink = (chunk: Uint8Array) => void;

const buffer = Buffer.allocUnsafe(1 << 18);

/** Reads a file of any size in constant memory, and gives that size. */
export function readChunks(path: string, sink: Sink): number {
  const descriptor = openSync(path, "r");
  try {
    let size = 0;
    for (let count = readSync(descriptor, buffer); count > 0; count = readSync(descriptor, buffer)) {
      sink(buffer.subarray(0, count));
      size += count;
    }
    return size;
  } finally {
    closeSync(descriptor);
  }
}

export interface FileHashes {
  readonly digest: Digest;
  readonly checksum: Checksum;
  readonly size: number;
}

/** Both hashes of a file, each in one pass that can also copy it. */
export class Hasher {
  private constructor(private readonly xxh: XXHashAPI) {}

  static async create(): Promise<Hasher> {
    return new Hasher(await xxhash());
  }

  checksum(path: string, sink?: Sink): Checksum {
    const state = this.xxh.create64();
    readChunks(path, (chunk) => {
      state.update(chunk);
      sink?.(chunk);
    });
    return state.digest().toString(16) as Checksum;
  }

  both(path: string, sink?: Sink): FileHashes {
    const sha = createHash("sha256");
    let size = 0;
    const checksum = this.checksum(path, (chunk) => {
      sha.update(chunk);
      size += chunk.length;
      sink?.(chunk);
    });
    return { digest: sha.digest("hex") as Digest, checksum, size };
  }
}
