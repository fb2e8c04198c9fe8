// Which files `diderotc` may replace. Its products lie among the user's own files, under names that the user may have taken.

import { readFileSync, utimesSync } from "node:fs";
import { relative } from "node:path";
import type { Digest } from "../../cache/digest.ts";
import type { Store } from "../../cache/store.ts";
import type { SinglePlan } from "../../rules/single.ts";
import { BuildError } from "../engine/errors.ts";
import { RequestedFiles } from "../engine/outputs/requested.ts";
import { type Stamp, stampOf, statOf } from "../system/stamp.ts";

/** Lines near the top of the C++ and the headers that dbuild writes, and of those that the original compiler does. */
const BANNERS = [
  /^\/\/ ======== \S+ ========$/m,
  /^\/\* The C interface of a Diderot program, written by dbuild\./m,
  /^\/\* The C interface for loading Diderot programs at run time\./m,
  /^\/\*-+ begin [\w-]+\.in -+\*\/$/m,
  /^ \* (C interface to library g|G)enerated from .*\.(diderot|ddro)\.?$/m,
];
const BANNER_BYTES = 1024;

/** A product may replace what `diderotc` wrote there, and what the cache could bring back. Anything else is moved aside. */
export function productAuthorship(store: Store): RequestedFiles {
  return new RequestedFiles(store, (_, digest) => store.blobs.has(digest));
}

/**
 * Claims the products and dates them anew, since Make takes one that is older than its source for one that must be made
 * again. Gives their digests by path, or nothing if one has changed since the build saw it.
 */
export function redateProducts(
  plan: SinglePlan,
  authorship: RequestedFiles,
  observed: ReadonlyMap<string, Stamp>,
): Map<string, Digest> | undefined {
  const paths = Object.values(plan.products());
  const digests = new Map<string, Digest>();
  const now = new Date();
  for (const path of paths) {
    const digest = authorship.claim(path);
    if (digest && stampOf(path) === observed.get(path)) digests.set(path, digest);
    utimesSync(path, now, now);
  }
  return digests.size === paths.length ? digests : undefined;
}

/**
 * A hand-written source stays where it is, since the user's own build needs it there. Gives the plan without the
 * products that would replace one, or fails if the program is of no use without them.
 */
export function sparingSources(plan: SinglePlan, warn: (text: string) => void): SinglePlan {
  const products = plan.products();
  const advice = "give the products another name with -o";
  const folder = Object.values(products).find((path) => statOf(path)?.isDirectory());
  if (folder) throw new BuildError(`cannot write ${relative("", folder)}: it is a folder; ${advice}`);
  const { header, listing } = products;
  if (header && isHandWritten(header)) {
    throw new BuildError(`the library's header would replace the hand-written ${relative("", header)}; ${advice}`);
  }
  if (!listing || !isHandWritten(listing)) return plan;
  warn(`${relative("", listing)} is hand-written, so the generated C++ is not saved; ${advice} to have it`);
  return plan.withoutIntermediates();
}

function isHandWritten(path: string): boolean {
  const stats = statOf(path);
  if (!stats?.isFile() || stats.size === 0) return false;
  const start = readFileSync(path).toString("utf8", 0, BANNER_BYTES);
  return !BANNERS.some((banner) => banner.test(start));
}
