// Compares a run's output with a stored file, by value and by geometry. What has no reader is compared by byte.

import { readFileSync, statSync } from "node:fs";
import { companionsOf } from "../nrrd/names.ts";
import { causeOf } from "../system/cause.ts";
import { type Part, partsOf, type Samples, type Unpacker } from "./parts.ts";
import { defaultJudge, type Judge, judgeBy, type Tolerance } from "./tolerance.ts";

/** How far a sample may move, in steps of its grid. A tolerance for values says nothing about lengths. */
const MOST_STEPS_MOVED = 1e-3;
/** Some formats hold their geometry in 32-bit reals. */
const ROUNDING = 2 ** -22;
/** A table's titles and the names of its columns. An exponent's letter follows a digit or a point. */
const WORD = /(?<![\p{L}\d_'.])\p{L}[\p{L}\d_']*/gu;

/**
 * Says how `stored` differs, in words that complete a sentence about it. Nothing if it matches.
 * `unpacker` is called only if the files' bytes differ, since the program may have to be built.
 */
export async function compareFiles(
  stored: string,
  actual: string,
  unpacker: () => Promise<Unpacker>,
  tolerance?: Tolerance,
): Promise<string | undefined> {
  const isWhole = (path: string): boolean => statSync(path).isFile() && companionsOf(path, path).length === 0;
  const areWhole = isWhole(stored) && isWhole(actual);
  if (areWhole && readFileSync(stored).equals(readFileSync(actual))) return undefined;
  const unpack = await unpacker();
  const [expected, produced] = await Promise.allSettled([partsOf(stored, unpack), partsOf(actual, unpack)]);
  if (produced.status === "rejected")
    return areWhole ? "has other bytes" : `cannot be compared: ${causeOf(produced.reason)}`;
  if (expected.status === "rejected") return `cannot be compared: ${causeOf(expected.reason)}`;
  const isTable = produced.value.some(({ name, isMixed }) => name === "" && isMixed);
  return (
    (isTable ? compareWords(stored, actual) : undefined) ?? compareParts(expected.value, produced.value, tolerance)
  );
}

function compareWords(stored: string, actual: string): string | undefined {
  const [wanted, got] = [stored, actual].map((path) => readFileSync(path, "utf8").match(WORD) ?? []);
  const at = (wanted.length > got.length ? wanted : got).findIndex((_, index) => wanted[index] !== got[index]);
  const show = (word?: string): string => (word === undefined ? "no further word" : `the word "${word}"`);
  return at < 0 ? undefined : `has ${show(wanted[at])} where the run wrote ${show(got[at])}`;
}

function compareParts(expected: readonly Part[], actual: readonly Part[], tolerance?: Tolerance): string | undefined {
  const [wanted, got] = [expected, actual].map((parts) => parts.map(({ name }) => name || "one array").sort());
  if (wanted.join("\n") !== got.join("\n")) return `holds ${wanted.join("; ")}, but the run wrote ${got.join("; ")}`;
  const unmatched = [...actual];
  for (const part of expected) {
    const [other] = unmatched.splice(
      unmatched.findIndex(({ name }) => name === part.name),
      1,
    );
    const difference = comparePart(part, other, tolerance);
    if (difference) return part.name ? `${difference}, in ${part.name}` : difference;
  }
  return undefined;
}

function comparePart(expected: Part, actual: Part, tolerance?: Tolerance): string | undefined {
  const [wanted, got] = [expected, actual].map(({ sizes, type }) => `${sizes.join(" x ")} samples of type ${type}`);
  if (wanted !== got) return `holds ${wanted}, but the run wrote ${got}`;
  // A tolerance is for values. It must not let a line have more points, or a cell other ones.
  const isStructure = /^the (lengths|ends|indices) of /.test(expected.name);
  const judge =
    tolerance && !isStructure ? judgeBy(tolerance, expected.samples) : defaultJudge(expected.samples, actual);
  return compareGeometry(expected, actual) ?? compareSamples(expected.samples, actual.samples, expected.sizes, judge);
}

function compareGeometry(expected: Part, actual: Part): string | undefined {
  if (expected.space !== actual.space) {
    const [wanted, got] = [expected, actual].map(({ space }) => space || "no anatomical space");
    return `is in ${wanted}, but the run's file is in ${got}`;
  }
  // An axis that only one of the files calls spatial must have the default step in that one.
  const axes = Math.max(expected.places.length, actual.places.length) - 1;
  const [wanted, got] = [expected, actual].map(({ places }) =>
    Array.from({ length: axes + 1 }, (_, at) => places[at] ?? [1, 2, 3].map((axis) => Number(axis === at))),
  );
  const shortestStep = Math.min(...wanted.slice(1).map((step) => Math.hypot(...step)));
  const repeats = [1, ...expected.sizes.slice(expected.sizes.length - axes)];
  const at = wanted.findIndex((place, index) => {
    const error = Math.hypot(...place.map((coordinate, axis) => coordinate - got[index][axis]));
    return error > (MOST_STEPS_MOVED * shortestStep) / repeats[index] + ROUNDING * Math.hypot(...place);
  });
  if (at < 0) return undefined;
  const what = at === 0 ? "the origin" : `along axis ${at - 1} the step`;
  return `has ${what} (${wanted[at].join(", ")}), but the run wrote (${got[at].join(", ")})`;
}

function compareSamples(
  expected: Samples,
  actual: Samples,
  sizes: readonly number[],
  allows: Judge,
): string | undefined {
  let differing = 0;
  let worst = { at: 0, error: 0 };
  for (let at = 0; at < expected.length; at++) {
    const wanted = expected[at];
    const got = actual[at];
    if (wanted === got || Object.is(wanted, got)) continue;
    // Both are numbers or both bigints. The difference is NaN or infinite where only one of them is.
    const error = Math.abs(Number((wanted as number) - (got as number)));
    if (Number.isFinite(error) && allows(at, error)) continue;
    differing++;
    const size = Number.isFinite(error) ? error : Number.POSITIVE_INFINITY;
    if (size > worst.error) worst = { at, error: size };
  }
  if (differing === 0) return undefined;

  const index = sizes.map(
    (size, axis) => Math.floor(worst.at / sizes.slice(0, axis).reduce((a, b) => a * b, 1)) % size,
  );
  const show = (samples: Samples): number | bigint =>
    samples instanceof Float32Array ? Number(samples[worst.at].toPrecision(8)) : samples[worst.at];
  const where = `at [${index.join(", ")}] it has ${show(expected)} and the run wrote ${show(actual)}`;
  return `differs in ${differing} of ${expected.length} samples; ${where}`;
}
