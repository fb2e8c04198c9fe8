// Compares a run's output with a stored file: NRRD arrays by sample, within a tolerance, and anything else by byte.

import { readFileSync } from "node:fs";
import { causeOf } from "../system/cause.ts";
import { leadingComponents, sizesOf, storedType } from "./describe.ts";
import { type Header, readHeader } from "./header.ts";
import { readSamples, type Samples } from "./samples.ts";
import { defaultJudge, type Judge, judgeBy, type Tolerance } from "./tolerance.ts";

/** Says how `stored` differs, in words that complete a sentence about it. Nothing if it matches. */
export async function compareFiles(stored: string, actual: string, tolerance?: Tolerance): Promise<string | undefined> {
  try {
    const produced = nrrdHeader(actual);
    if (produced === undefined)
      return readFileSync(stored).equals(readFileSync(actual)) ? undefined : "has other bytes";
    const expected = readHeader(stored);
    if (expected.format !== "nrrd") return "is not a NRRD file";
    const [wanted, got] = [expected, produced].map(layoutOf);
    if (wanted !== got) return `holds ${wanted}, but the run wrote ${got}`;
    const samples = [await readSamples(stored, expected), await readSamples(actual, produced)] as const;
    const judge = tolerance ? judgeBy(tolerance, samples[0]) : defaultJudge(samples[0], leadingComponents(produced));
    return compareSamples(...samples, sizesOf(expected), judge);
  } catch (error) {
    return `cannot be compared: ${causeOf(error)}`;
  }
}

function nrrdHeader(path: string): Header | undefined {
  try {
    const header = readHeader(path);
    return header.format === "nrrd" ? header : undefined;
  } catch {
    return undefined;
  }
}

function layoutOf(header: Header): string {
  return `${sizesOf(header).join(" x ")} samples of type ${storedType(header)}`;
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
