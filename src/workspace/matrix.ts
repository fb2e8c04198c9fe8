// Expands a step's matrix into one variant for each combination of values.

import type { Manifest } from "./manifest.ts";
import type { KeyPath } from "./shapes.ts";

const MOST_VARIANTS = 100_000;

export interface Variant {
  /** The group's name and the values. It does not change when other values are added. */
  readonly name: string;
  readonly values: Readonly<Record<string, string>>;
}

export function variants(
  manifest: Manifest,
  at: readonly [kind: string, group: string],
  matrix: Readonly<Record<string, readonly string[]>> = {},
): Variant[] {
  const size = Object.values(matrix).reduce((product, values) => product * values.length, 1);
  if (size > MOST_VARIANTS) {
    const where: KeyPath = [...at, "matrix"];
    manifest.complain(where, `this matrix has ${size} combinations; the limit is ${MOST_VARIANTS}`);
    return [];
  }
  let result: Variant[] = [{ name: at[1], values: {} }];
  for (const [variable, values] of Object.entries(matrix)) {
    result = result.flatMap((variant) =>
      values.map((value) => ({
        name: `${variant.name}-${value.replace(/[^\p{L}\p{N}.+-]+/gu, "_")}`,
        values: { ...variant.values, [variable]: value },
      })),
    );
  }
  return result;
}

/** Replaces each `{variable}` of the matrix. Other braces, as in a Python or awk program, stay. */
export function fill(text: string, { values }: Variant): string {
  return text.replace(/\{([^{}]+)\}/g, (whole, name: string) => (Object.hasOwn(values, name) ? values[name] : whole));
}
