// What the steps of one manifest inherit: from the root's manifest, their own `[defaults]` and the command line.

import type { OptionLayer } from "./definition.ts";
import type { Manifest } from "./manifest.ts";
import type { Resources, TargetName } from "./model.ts";
import { applyLayers, BUILT_IN_PROFILES, DEFAULTS_BY_TARGET, type OptionsByTarget } from "./options.ts";

export const DEFAULT_TARGETS: readonly TargetName[] = ["parallel"];

export interface Request {
  readonly profile: string;
  readonly buildDir: string;
  /** The targets that `--target` names, if it is given. */
  readonly targets?: readonly TargetName[];
}

export interface Scope {
  readonly manifest: Manifest;
  readonly request: Request;
  readonly targets: readonly TargetName[];
  readonly resources: Resources;
  /** The options that a program's own override. */
  readonly defaults: OptionsByTarget;
  /** The profile's options, which override a program's own. */
  readonly profile: readonly (OptionLayer | undefined)[];
}

export function scopeOf(manifest: Manifest, request: Request, parent?: Scope): Scope {
  const { targets, slurm, ...layer } = manifest.data.defaults ?? {};
  return {
    manifest,
    request,
    targets: targets ?? parent?.targets ?? DEFAULT_TARGETS,
    resources: { ...parent?.resources, ...slurm },
    defaults: applyLayers(parent?.defaults ?? DEFAULTS_BY_TARGET, [layer]),
    profile: [...(parent?.profile ?? [BUILT_IN_PROFILES[request.profile]]), manifest.data.profile?.[request.profile]],
  };
}

/** The targets to build a step for, given those that the manifest has for it. */
export function chosenTargets({ request }: Scope, declared: readonly TargetName[]): readonly TargetName[] {
  return request.targets ?? [...new Set(declared)];
}
