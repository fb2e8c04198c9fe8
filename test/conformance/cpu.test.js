import test from "ava";
import { CASES, passes } from "../support/conformance.js";

for (const name of CASES) {
  test(`${name} passes on sequential and parallel`, async (t) => {
    // One after the other, so that the second finds the objects that they share in the cache.
    await passes(t, name, "sequential");
    await passes(t, name, "parallel");
  });
}
