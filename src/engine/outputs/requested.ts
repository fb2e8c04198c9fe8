// The files that dbuild writes on request and that are no workspace's outputs: what `diderotc` makes, reports, stored
// test results, and what `dbuild run` leaves. The cache remembers them; if it forgets one, that is moved aside once.

import type { Digest } from "../../../cache/digest.ts";
import type { Notes, Store } from "../../../cache/store.ts";
import { statOf } from "../../system/stamp.ts";
import type { Authorship } from "./ownership.ts";

export class RequestedFiles implements Authorship {
  /** By absolute path. */
  private readonly digests: Notes<Digest>;

  /** `isRecognized` is asked about a file that is not on record, which an earlier release or another tool may have made. */
  constructor(
    private readonly store: Store,
    private readonly isRecognized: (path: string, digest: Digest) => boolean = () => false,
  ) {
    this.digests = store.notes("requested");
  }

  latest(path: string): Digest | undefined {
    return this.digests.get(path);
  }

  wrote(path: string, digest: Digest | undefined): boolean {
    if (digest === undefined) return false;
    // An empty file, as `mktemp` makes, holds nothing to lose.
    return this.latest(path) === digest || statOf(path)?.size === 0 || this.isRecognized(path, digest);
  }

  /** Notes what the file holds now as dbuild's own, and gives its digest. */
  claim(path: string): Digest | undefined {
    if (!statOf(path)?.isFile()) return undefined;
    const { digest } = this.store.hasher.both(path);
    this.digests.set(path, digest);
    return digest;
  }
}
