// Tunes V8's optimiser for the compiler's calls. While a flag is changed, Node compiles its own modules anew, so this waits
// until a call is due, when those are loaded.

import { setFlagsFromString } from "node:v8";

const LONG_TEXT = 50_000;
/** The V8 of Node 20 optimises a function after running so many bytes of it. Later ones have a cheaper tier, and no such flag. */
const BUDGETS = process.versions.v8.startsWith("11.3.") ? { usual: 67_584, patient: 1_000_000 } : undefined;

export function tuneFor(inputs: Readonly<Record<string, string>>): void {
  const isLong = Object.values(inputs).some((text) => text.length > LONG_TEXT);
  // Most short texts are done before optimised code could pay, and making it would add a quarter to their time.
  if (BUDGETS) setFlagsFromString(`--interrupt-budget=${isLong ? BUDGETS.usual : BUDGETS.patient}`);
  // On a long text, V8 spends more time on inlining the compiler's code than that saves: a fifth of the whole.
  if (isLong) setFlagsFromString("--no-turbo-inlining");
}
