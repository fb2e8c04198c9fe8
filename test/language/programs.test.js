// Runs the programs beside this file, which carry what they must print: `//= ` begins an exact line, and `//~ ` one whose
// numbers may differ by rounding. The lines come from the language's definition, not from a run.

import { readdirSync, readFileSync } from "node:fs";
import test from "ava";
import { project } from "../support/dbuild.js";
import { agree } from "../support/printed.js";

const FOLDER = new URL("programs/", import.meta.url);
const FILES = Object.fromEntries(
  readdirSync(FOLDER).map((name) => [name, readFileSync(new URL(name, FOLDER), "utf8")]),
);
const VARIANTS = process.env.DBUILD_TEST_SWEEP === "full" ? [[], ["--no-optimize"]] : [[]];

for (const [name, source] of Object.entries(FILES).filter(([name]) => name.endsWith(".diderot"))) {
  const expected = [...source.matchAll(/\/\/([=~]) (.*)/g)];
  const options = /^\/\/ options: (.*)/m.exec(source)?.[1].split(" ") ?? [];
  for (const extra of VARIANTS) {
    test.serial(`${[name, ...extra].join(" ")} prints what it says it does`, async (t) => {
      const folder = project(t, FILES);
      const built = await folder.diderotc(["--exec", "-o", "program", ...options, ...extra, name]);
      t.is(built.status, 0, built.stderr);
      const { status, stdout, stderr } = await folder.exec(["./program"]);
      t.deepEqual({ status, stderr }, { status: 0, stderr: "" });
      const lines = stdout
        .split("\n")
        .slice(0, -1)
        .map((line, index) => {
          const [, how, wanted] = expected[index] ?? [];
          return how === "~" && agree(line, wanted, 2e-5) ? wanted : line.trimEnd();
        });
      t.deepEqual(
        lines,
        expected.map(([, , line]) => line),
      );
    });
  }
}

test.serial("an escape in a string is one byte, whether or not it is part of a character", async (t) => {
  const source = FILES["independent.diderot"].replace('"end "', '"\\200\\195\\169\\195"');
  const folder = project(t, { "a.diderot": source });
  await folder.diderotc(["--exec", "a.diderot"]);
  await folder.exec(["./a", "-print", "printed"]);
  t.true(folder.read("printed", "latin1").includes("u \xc8\xc3\xa9\xc3u"));
});
