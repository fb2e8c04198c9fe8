// The conformance cases on 1, 3 and 4 ranks. A sample, unless DBUILD_TEST_SWEEP=full; the two libraries take turns.

import { readFileSync } from "node:fs";
import { CASES, passes } from "../support/conformance.js";
import { LIBRARIES } from "../support/mpi.js";

const EVERY = process.env.DBUILD_TEST_SWEEP === "full" ? 1 : 18;
const runs = (name) => !("reject" in JSON.parse(readFileSync(new URL(`cases/${name}/case.json`, import.meta.url))));

CASES.filter(runs)
  .filter((_, at) => at % EVERY === 0)
  .forEach((name, at) => {
    const { test, launcher, env } = LIBRARIES[at % 2];
    const more = ["--launcher", launcher.join(" "), ...["1", "3", "4"].flatMap((count) => ["--ranks", count])];
    for (const target of EVERY === 1 || at % 3 === 0 ? ["parallel", "opencl"] : ["parallel"])
      test(`${name} passes on 1, 3 and 4 ranks of ${target}`, (t) => passes(t, name, target, { env, more }));
  });
