// Holds the source to the floors of docs/architecture.md: imports go down or stay in a room, and form no circle.

import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import test from "ava";
import { ROOT } from "../support/dbuild.js";

/** From the lowest up. Rooms on one floor do not import each other. */
const FLOORS = [
  ["src/system", "src/installation.ts"],
  ["cache"],
  ["src/ir", "src/nrrd", "src/toolchain", "src/version.ts"],
  ["src/compare"],
  ["src/compiler", "src/targets", "src/engine", "src/workspace"],
  ["rules", "src/lsp"],
  ["src/watch"],
  ["src/preview"],
  ["src/cli"],
];

const FILES = ["src", "rules", "cache"].flatMap((top) =>
  readdirSync(join(ROOT, top), { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => join(top, name)),
);

const IMPORTS = new Map(
  FILES.map((file) => {
    const found = readFileSync(join(ROOT, file), "utf8").matchAll(/(?:from |import\(|import )"(\.[^"]+\.ts)"/g);
    return [file, [...found].map(([, path]) => join(dirname(file), path))];
  }),
);

const roomOf = (file) => FLOORS.flat().find((room) => file === room || file.startsWith(`${room}/`));
const floorOf = (file) => FLOORS.findIndex((rooms) => rooms.includes(roomOf(file)));

test("every source file is in a room, and imports only from its own room or a lower floor", (t) => {
  t.deepEqual(
    FILES.filter((file) => !roomOf(file)),
    [],
  );
  const isAllowed = (file, other) => roomOf(other) === roomOf(file) || floorOf(other) < floorOf(file);
  t.deepEqual(
    FILES.flatMap((file) =>
      IMPORTS.get(file).flatMap((other) => (isAllowed(file, other) ? [] : `${file} -> ${other}`)),
    ),
    [],
  );
});

test("no file of the rules imports itself through others", (t) => {
  const inCircle = (start) => {
    const reached = new Set(IMPORTS.get(start));
    for (const file of reached) for (const next of IMPORTS.get(file)) reached.add(next);
    return reached.has(start);
  };
  t.deepEqual(FILES.filter((file) => roomOf(file) === "rules").filter(inCircle), []);
});
