// The preview's pure parts: drafts, words, and edits of a manifest.

import { readFileSync } from "node:fs";
import test from "ava";
import { DEFAULT_COMPILE_OPTIONS } from "../../src/compiler/api.ts";
import { compile } from "../../src/compiler/index.ts";
import { withSettings } from "../../src/preview/keep.ts";
import { problemWith } from "../../src/preview/words.ts";
import { RAMP, VOLUME } from "./rig.js";

const volume = () => ({ dimension: 3, components: 1, matrix: false, sample: "real" });
const draftOf = (source) => compile(source, { ...DEFAULT_COMPILE_OPTIONS, draft: true }, volume).output;

test("no number of a volume renderer is part of its draft's code", (t) => {
  const source = readFileSync(new URL("../../example-workspace/render.diderot", import.meta.url), "utf8");
  const code = source.replace(/\/\/.*|#version.*/g, (comment) => " ".repeat(comment.length));
  // The digits of types and constant indices are no numbers to tune.
  const numbers = [...code.matchAll(/(?<![\w.#]|image\(|#\d\(|[\w)]\[)\d+(\.\d+)?/g)];
  t.true(numbers.length > 80);
  const draft = draftOf(source);
  const changeAll = (change) =>
    numbers.reduceRight(
      (text, { 0: old, index }) => text.slice(0, index) + change(old) + text.slice(index + old.length),
      source,
    );
  for (const whole of ["0", "1", "2", "77"]) {
    const edited = draftOf(changeAll((old) => (old.includes(".") ? `${whole}.0` : whole)));
    t.is(edited.ir, draft.ir);
    t.deepEqual(
      [...new Set(Object.values(edited.draftValues).flat())].filter((word) => word.replace("-", "") !== whole),
      [],
    );
  }
});

test("a draft does not depend on the one before it", (t) => {
  const edits = [
    ["gain * slope", "gain / 2 * slope"],
    ["[column, row]", "[row, column]"],
    ["value < 2", "value > 2"],
    ["nothing[index]", "nothing[0]"],
    ["nothing[index]", "nothing[1]"],
    ["flip = false", "flip = true"],
    ['"plain"', '"other"'],
    ["    update", "\n    update"],
    ["columns - 1", "columns - 1000"],
  ];
  let source = RAMP;
  for (const [from, to] of edits) {
    draftOf(source);
    source = RAMP.replace(from, to);
    const afterSimilar = draftOf(source);
    draftOf(VOLUME);
    t.deepEqual(afterSimilar, draftOf(source), to);
    draftOf(RAMP);
    t.deepEqual(afterSimilar, draftOf(source), to);
  }
});

test("a word is refused exactly if the program could not take it whole", (t) => {
  const cases = [
    [
      "int",
      32,
      ["0", "-2147483648", "+7", "1e6", "2.0"],
      ["", "2.5", "1e21", "2147483648", "1,5", "0x10", "1e999", "nan"],
    ],
    ["int", 64, ["9223372036854775807"], ["9223372036854775808", "1e21"]],
    ["count", 64, ["0"], ["-1"]],
    ["real", 32, ["1e21", ".5", "-inf", "nan", "0e-99", "1e-40"], ["", "1e39", "1e-50", "1/4", "1e", "-"]],
    ["real", 64, ["1e39"], ["1e309"]],
  ];
  for (const [kind, bits, good, bad] of cases) {
    for (const word of good) t.is(problemWith({ kind, bits }, word), undefined, word);
    for (const word of bad) t.truthy(problemWith({ kind, bits }, word), word);
  }
});

const inputs = [
  { flag: "-gain", label: "gain", width: 1 },
  { flag: "-eye", label: "eye", width: 2 },
];
const keep = (text, settings) => withSettings(text, "a", { inputs }, settings);

test("keeping settings changes only their words in a manifest, however it is written", (t) => {
  const settings = { "-gain": ["2"], "-eye": ["-1", "0"] };
  const cases = [
    [
      `# ρ 🙂\n[run.b]\nprogram='p'\nargs=["-gain","1"]\n[run.a] # mine\nprogram = 'p'\nargs = [ '-eye', '-1', "5", "--input-gain","1" ] # why\n`,
      `# ρ 🙂\n[run.b]\nprogram='p'\nargs=["-gain","1"]\n[run.a] # mine\nprogram = 'p'\nargs = [ '-eye', '-1', "0", "--input-gain","2" ] # why\n`,
    ],
    [
      `\ufeff[run."a"]\r\nprogram = "p"\r\nargs = [\r\n  "-gain", "1" # low, for now\r\n]\r\n`,
      `\ufeff[run."a"]\r\nprogram = "p"\r\nargs = [\r\n  "-gain", "2", # low, for now\r\n  "-eye", "-1", "0",\r\n]\r\n`,
    ],
    [`run.a = { program = "p" }`, `run.a = { program = "p", args = ["-gain", "2", "-eye", "-1", "0"] }`],
    [`[run]\n  a.program = "p" # x`, `[run]\n  a.program = "p" # x\n  a.args = ["-gain", "2", "-eye", "-1", "0"]`],
    [
      `[run.a]\nargs = ["-o", "{outputs}"]\nprogram = "p"`,
      `[run.a]\nargs = ["-o", "{outputs}", "-gain", "2", "-eye", "-1", "0"]\nprogram = "p"`,
    ],
    [`[run.a]\nargs = []\nprogram = "p"`, `[run.a]\nargs = ["-gain", "2", "-eye", "-1", "0"]\nprogram = "p"`],
    [`[run.b]\nprogram = "p"`, undefined],
  ];
  for (const [before, after] of cases) t.is(keep(before, settings), after);
  t.throws(() => keep(`[run.a]\nprogram = "p"\nargs = ["-gain", "{g}"]`, settings), {
    message: /gives -gain as "\{g\}"/,
  });
});
