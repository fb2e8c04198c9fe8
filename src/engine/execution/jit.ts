// Tunes V8's optimiser to the size of a call.

import { setFlagsFromString } from "node:v8";

const LONG_TEXT = 50_000;
/** The V8 of Node 20 optimises a function after running this many bytes of it. Later ones have a cheap tier before that. */
const USUAL_BUDGET = process.versions.v8.startsWith("11.3.") ? 67_584 : undefined;
const PATIENT_BUDGET = 1_000_000;

export function tunedFor<T>(inputs: Readonly<Record<string, string>>, call: () => T): T {
  if (Object.values(inputs).some((text) => text.length > LONG_TEXT)) {
    // On a long text, V8 spends more time on inlining the compiler's code than that saves: a fifth of the whole.
    setFlagsFromString("--no-turbo-inlining");
    return call();
  }
  if (USUAL_BUDGET === undefined) return call();
  // Most short texts are done before optimised code could pay, and making it would add a quarter to their time.
  setFlagsFromString(`--interrupt-budget=${PATIENT_BUDGET}`);
  try {
    return call();
  } finally {
    // While a flag is changed, Node compiles its own modules anew.
    setFlagsFromString(`--interrupt-budget=${USUAL_BUDGET}`);
  }
}
