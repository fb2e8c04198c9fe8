// Which files `diderotc` may replace. Its products lie among the user's own files, under names that the user may have taken.

import type { Store } from "../../cache/store.ts";
import { RequestedFiles } from "../engine/outputs/requested.ts";

export function productAuthorship(store: Store): RequestedFiles {
  return new RequestedFiles(store, (_, digest) => store.blobs.has(digest));
}
