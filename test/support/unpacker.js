// The program through which `dbuild test` reads files, for tests that call its comparison directly.

import test from "ava";
import { compareFiles } from "../../src/compare/compare.ts";
import { project } from "./dbuild.js";
import { RAMP } from "./lab.js";

let built;
const teardowns = [];
test.after.always(async () => {
  for (const teardown of teardowns.reverse()) await teardown();
});

/** A failing `dbuild test` builds the program, in a folder that lasts as long as the test file. */
export function unpacker() {
  built ??= build();
  return built;
}

export const compare = (stored, actual, tolerance) => compareFiles(stored, actual, unpacker, tolerance);

async function build() {
  const folder = project(
    { teardown: (remove) => teardowns.push(remove) },
    {
      "ramp.diderot": RAMP,
      stored: "",
      "dbuild.toml": 'program.ramp = {}\ntest.a = { program = "ramp", expected = { "v.nrrd" = "stored" } }',
    },
  );
  await folder.dbuild(["test"]);
  return { executable: folder.path("build/tests/unpack") };
}
