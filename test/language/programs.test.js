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

test.serial("locals and fields outlast more early exits than are nested", async (t) => {
  const stages = Array.from({ length: 45 }, (_, index) => index + 1).map(
    (k) => `int a${k} = sum + ${k}; field(1)[] G${k} = a${k}*X;
      if (n == ${k}) return a${k};
      foreach (int j in 0..1) { if (n == 100 + 2*${k} + j) return -a${k} - j; }
      sum = a${k};`,
  );
  const source = `#version 2.0
    field(1)[] X(x) = x;
    function real triangle(int n) { int sum = 0; ${stages.join("\n")} return a1 + a40 + G44(10); }
    strand S(int n) { output real x = triangle(n); update { print(x, " "); stabilize; } }
    create_array { S(n) | n in {1, 33, 45, 102, 135, 189, 0} }`;
  const folder = project(t, { "a.diderot": source });
  await folder.diderotc(["--exec", "a.diderot"]);
  t.like(await folder.exec(["./a"]), { stdout: "1 561 1035 -1 -154 -991 10721 " });
});

test.serial("an escape in a string is one byte, whether or not it is part of a character", async (t) => {
  const source = FILES["independent.diderot"].replace('"end "', '"\\200\\195\\169\\195"');
  const folder = project(t, { "a.diderot": source });
  await folder.diderotc(["--exec", "a.diderot"]);
  await folder.exec(["./a", "-print", "printed"]);
  t.true(folder.read("printed", "latin1").includes("u \xc8\xc3\xa9\xc3u"));
});

test.serial("a zero byte ends its own string, and not the text that is printed after it", async (t) => {
  const source = String.raw`#version 2.0
    input string s = "a\000b";
    strand S() { output int x = 0; update { print("x\000y", "z ", s == "a", "\n"); stabilize; } }
    create_array { S() | i in 0..0 }`;
  const folder = project(t, { "a.diderot": source });
  await folder.diderotc(["--exec", "a.diderot"]);
  t.like(await folder.exec(["./a"]), { stdout: "xz true\n" });
});
