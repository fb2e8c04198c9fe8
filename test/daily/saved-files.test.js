// Sources and manifests as people save them give the same result as clean ones, or a message that names the cause.

import test from "ava";
import { project } from "../support/dbuild.js";
import { testWith } from "../support/servers.js";

const SOURCE = `#version 2.0
// Größe der Ränder
const real OFFSET = 0.0;
input real scale ("Maßstab") = 1.5;
input vec2[] seeds = load_sequence("NAME.txt");
strand Seed(vec2 p) {
    output real x = OFFSET + scale * p • [1, 0.5];
    update { print(x, "\\n"); stabilize; }
}
create_collection { Seed(p) | p in seeds }
`;

const MANIFEST = `[program.sum]
    source = "NAME.diderot"
    constants = { OFFSET = 0.125 }
[run.sum]
    program = "sum"
    args = ["-scale", "2.5", "-o", "NAME/x.txt"]
    outputs = ["NAME/x.txt"]
`;

function workspace(t, { save = (text) => text, name = "plain", env }) {
  const files = { [`${name}.diderot`]: SOURCE, "dbuild.toml": MANIFEST };
  const saved = Object.entries(files).map(([path, text]) => [`${name}/${path}`, save(text.replaceAll("NAME", name))]);
  return project(t, { ...Object.fromEntries(saved), [`${name}/${name}.txt`]: "1.5 1\n0.25 2\n" }, env);
}

async function givesTheCleanResult(t, { name = "plain", ...form }) {
  const p = workspace(t, { name, ...form });
  const { status, stderr } = await p.dbuild(["build"], { cwd: name });
  t.deepEqual([status, stderr], [0, ""]);
  t.deepEqual(p.read(`${name}/${name}/x.txt`).trim().split(/\s+/), ["5.125", "3.25"]);
  const direct = await p.exec(["build/parallel/sum", "-scale", "0.5", "-o", "/dev/null"], { cwd: name });
  t.deepEqual(direct.stdout.split("\n").sort(), ["", "0.75", "1.125"]);
}

const FORMS = {
  "clean files": {},
  "CRLF line ends": { save: (text) => text.replaceAll("\n", "\r\n") },
  "a byte order mark": { save: (text) => `\ufeff${text}` },
  "tabs, trailing blanks and no final newline": {
    save: (text) => text.replaceAll("    ", "\t").replaceAll("\n", " \t\n").trimEnd(),
  },
  "accents and spaces in paths": { name: "Ré sumé e\u0301" },
};

for (const [title, form] of Object.entries(FORMS)) {
  test.serial(`the result is right with ${title}`, (t) => givesTheCleanResult(t, form));
}

testWith("localedef")("the result is right in a locale with a decimal comma", async (t) => {
  const locales = project(t);
  await locales.exec(["localedef", "-i", "de_DE", "-f", "UTF-8", locales.path("de_DE.UTF-8")]);
  const env = { LOCPATH: locales.root, LC_ALL: "de_DE.UTF-8" };
  t.is((await locales.exec(["locale", "decimal_point"], { env })).stdout, ",\n");
  await givesTheCleanResult(t, { env });
});

test.serial("a number typed with a decimal comma is refused, not cut short", async (t) => {
  const { status, stderr } = await workspace(t, {}).dbuild(["run", "program.sum", "--", "-scale", "2,5"], {
    cwd: "plain",
  });
  t.is(status, 1);
  t.regex(stderr, /2,5/);
});

test.serial("a file saved as UTF-16 gets a message that says so", async (t) => {
  for (const path of ["plain/plain.diderot", "plain/dbuild.toml"]) {
    const p = workspace(t, {});
    p.write({ [path]: Buffer.from(`\ufeff${p.read(path)}`, "utf16le") });
    t.regex((await p.dbuild(["build"], { cwd: "plain" })).stderr, /UTF-8/, path);
  }
});
