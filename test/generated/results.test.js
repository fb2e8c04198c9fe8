// Builds generated programs, with and without the optimiser, and holds both to what the language's rules give.

import { readFileSync } from "node:fs";
import test from "ava";
import { project } from "../support/dbuild.js";
import { readNrrd } from "../support/nrrd.js";
import { agree, isNear } from "../support/printed.js";
import { FIELD_IMAGES, generateFieldProgram } from "./fields.js";
import { IMAGE } from "./operations.js";
import { generateProgram } from "./programs.js";
import { seeds } from "./random.js";

const DATA = new URL("../conformance/data/", import.meta.url);

async function buildAndRun(t, folder, options) {
  const built = await folder.diderotc(["--exec", ...options, "program.diderot"]);
  t.is(built.status, 0, built.stderr);
  const { status, stdout, stderr } = await folder.exec(["./program"]);
  t.is(status, 0, stderr);
  return stdout.split("\n");
}

for (const seed of seeds(10, 160)) {
  test.serial(`program ${seed} gives the right results, optimised or not`, async (t) => {
    const { source, options: needed, tolerance, printed, outputs } = generateProgram(seed);
    const expected = printed.split("\n");
    for (const options of [needed, [...needed, "--no-optimize"]]) {
      const folder = project(t, { "program.diderot": source, "image.nrrd": IMAGE });
      const lines = await buildAndRun(t, folder, options);
      const wrong = expected.findIndex((line, index) => !agree(lines[index] ?? "(nothing)", line, tolerance));
      t.is(lines[wrong], expected[wrong], `line ${wrong + 1} ${options}`);
      t.is(lines.length, expected.length);
      for (const [name, wanted] of Object.entries(outputs)) {
        const { values } = readNrrd(folder.path(`${name}.nrrd`));
        const rounded = values.map((value, index) => (isNear(value, wanted[index], tolerance) ? wanted[index] : value));
        t.deepEqual(rounded, wanted, `${name} ${options}`);
      }
    }
  });
}

for (const seed of seeds(3, 45)) {
  test.serial(
    `the fields of program ${seed} agree with their probes, and their derivatives with differences`,
    async (t) => {
      const count = 6;
      const images = Object.values(FIELD_IMAGES)
        .flat()
        .map((name) => [name, readFileSync(new URL(name, DATA))]);
      const folder = project(t, {
        "program.diderot": generateFieldProgram(seed, count),
        ...Object.fromEntries(images),
      });
      const lines = (await buildAndRun(t, folder, ["--double"])).slice(0, -1);
      t.is(lines.length, 4 * 2 * count);
      t.deepEqual(
        lines.filter((line) => /nan|inf/.test(line) || !agree(...line.split(" = "), 1e-6)),
        [],
      );
    },
  );
}
