// One variant of a step's table in a manifest, and how its words are read.

import { join } from "node:path";
import { fill, type Variant } from "./matrix.ts";
import type { Scope } from "./scope.ts";
import type { KeyPath } from "./shapes.ts";

/** Begins a path into the build folder, wherever the profile puts that. */
export const BUILD = "{build}/";

export interface Declaration<T = unknown> {
  readonly scope: Scope;
  readonly at: readonly [kind: string, group: string];
  readonly variant: Variant;
  readonly table: T;
}

export function pathIn({ scope, variant }: Declaration, written: string): string {
  const path = fill(written, variant);
  return path.startsWith(BUILD) ? join(scope.request.buildDir, path.slice(BUILD.length)) : scope.manifest.path(path);
}

export function complain({ scope, at }: Declaration, key: KeyPath, message: string, culprit?: string): void {
  scope.manifest.complain([...at, ...key], message, culprit);
}
