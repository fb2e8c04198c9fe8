import { readdirSync } from "node:fs";
import test from "ava";
import { project, ROOT } from "../support/dbuild.js";

const CORE = [
  "array",
  "budget",
  "components",
  "context",
  "error",
  "faults",
  "file-stamps",
  "image",
  "image-axes",
  "log",
  "memory",
  "paged-image",
  "pages",
  "reader",
  "samples",
  "spill-file",
  "text",
];

test("arrays are shared where they fit, converted elsewhere, and keep their geometry, with no program linked", async (t) => {
  const io = readdirSync(`${ROOT}/runtime/io`, { recursive: true }).filter((name) => name.endsWith(".cpp"));
  const sources = [
    ...CORE.map((name) => `core/${name}.cpp`),
    ...io.map((name) => `io/${name}`),
    "dicom-decoder/embed.cpp",
  ];
  // One translation unit compiles in a third of the time.
  const folder = project(t, { "all.cpp": sources.map((source) => `#include "${source}"\n`).join("") });
  const flags = ["-std=c++17", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-pthread"];
  const includes = [`-I${ROOT}/runtime`, `-I${ROOT}/test/runtime/hosts`];
  const compiled = await folder.exec([
    "c++",
    ...flags,
    ...includes,
    "all.cpp",
    `${ROOT}/test/arrays/arrays.cpp`,
    "-lteem",
  ]);
  t.like(compiled, { status: 0, stderr: "" });
  t.like(await folder.exec(["./a.out"]), { status: 0, stderr: "" });
});
