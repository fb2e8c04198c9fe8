// Compares printed text in which the numbers may differ by rounding.

const NUMBER = /-?\d+(?:\.\d+)?(?:e[-+]?\d+)?/g;

/** The tolerance is relative above 1 and absolute below. */
export function isNear(found, expected, tolerance) {
  return Math.abs(found - expected) <= tolerance * Math.max(1, Math.abs(expected));
}

export function agree(found, expected, tolerance) {
  if (found.replace(NUMBER, "0") !== expected.replace(NUMBER, "0")) return false;
  const wanted = expected.match(NUMBER) ?? [];
  return (found.match(NUMBER) ?? []).every((number, index) => isNear(Number(number), Number(wanted[index]), tolerance));
}
