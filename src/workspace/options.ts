// Combines the layers of options that apply to a program: defaults, its own, and the profile's.

import type { OptionLayer } from "./definition.ts";
import { type BuildOptions, TARGET_NAMES, type TargetName } from "./model.ts";

export type OptionsByTarget = Readonly<Record<TargetName, BuildOptions>>;

export const DEFAULT_OPTIONS: BuildOptions = {
  kind: "executable",
  double: false,
  longInt: false,
  constants: {},
  macros: {},
  namespace: "Diderot",
  json: false,
  snapshot: false,
  debug: false,
  debugger: false,
  runtimeLog: false,
  forceBsp: false,
  mpi: false,
  scalar: false,
  spacePartition: true,
  narrowImages: false,
  optimize: true,
  fastMath: false,
};

export const DEFAULT_PROFILE = "release";
export const BUILT_IN_PROFILES: Readonly<Record<string, OptionLayer>> = { release: {}, debug: { debug: true } };

function byTarget(optionsFor: (target: TargetName) => BuildOptions): OptionsByTarget {
  return Object.fromEntries(TARGET_NAMES.map((target) => [target, optionsFor(target)])) as OptionsByTarget;
}

export const DEFAULTS_BY_TARGET = byTarget(() => DEFAULT_OPTIONS);

/** A constant's text is a Diderot literal, so one that can only be a string gets the quotes that TOML took off. */
function asLiteral(text: string): string {
  return /^\s*(["[{]|(true|false|[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)\s*$)/i.test(text) ? text : JSON.stringify(text);
}

function override(base: BuildOptions, changes: Partial<BuildOptions> = {}): BuildOptions {
  const changed = Object.entries(changes.constants ?? {}).map(([name, text]) => [name, asLiteral(text)]);
  const constants = { ...base.constants, ...Object.fromEntries(changed) };
  return { ...base, ...changes, constants, macros: { ...base.macros, ...changes.macros } };
}

/** Later layers win, and within a layer a target's own options do. Programs that add nothing share one result. */
export function applyLayers(base: OptionsByTarget, layers: readonly (OptionLayer | undefined)[]): OptionsByTarget {
  let result = base;
  for (const layer of layers) {
    if (layer === undefined || Object.keys(layer).length === 0) continue;
    const { target: own, ...common } = layer;
    const below = result;
    result = byTarget((target) => override(override(below[target], common), own?.[target]));
  }
  return result;
}
