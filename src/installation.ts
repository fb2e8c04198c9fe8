// Where this copy of dbuild lies. Both this file and the bundles are one folder below the package's root.

import { dirname, join } from "node:path";

export const PACKAGE_ROOT = dirname(dirname(import.meta.filename));
export const RUNTIME_FOLDER = join(PACKAGE_ROOT, "runtime");
export const PRECOMPILED_FOLDER = join(PACKAGE_ROOT, "dist", "precompiled");

/** Named after its code, so that a dbuild which is replaced while it runs never starts its successor's. */
export function workerScript(codeDigest: string): string {
  return join(PACKAGE_ROOT, "dist", `${codeDigest}.worker.cjs`);
}

/** Set by the bundler. */
declare const BUNDLE: { readonly version: string; readonly codeDigest: string } | undefined;

/** Absent when dbuild runs from its sources. */
export const bundle = typeof BUNDLE === "undefined" ? undefined : BUNDLE;
