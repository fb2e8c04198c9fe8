// Damages real programs and their IR at random. Whatever comes of it must be a result or a plain diagnostic.

import { readdirSync, readFileSync } from "node:fs";
import test from "ava";
import { DEFAULT_COMPILE_OPTIONS } from "../../src/compiler/api.ts";
import { compile, compileIr } from "../../src/compiler/index.ts";
import { verify } from "../../src/ir/verify/index.ts";
import { Random, seeds } from "./random.js";

const CASES = new URL("../conformance/cases/", import.meta.url);
const SOURCES = readdirSync(CASES)
  .sort()
  .map((name) => readFileSync(new URL(`${name}/program.diderot`, CASES), "utf8"));
const WORD = /\s+|"[^"\n]*"|[\p{L}%][\w']*|\d+(?:\.\d+)?|[<>=!+*/-]=|./gsu;
const ODDITIES = [
  "\0",
  "\ufeff",
  "\ud800",
  "𝜑",
  "\r",
  "/*",
  '"',
  "\\",
  "99999999999999999999",
  "1e999",
  "-1",
  "0",
  "{}",
  "nan",
  "__proto__",
  "constructor",
];

/** Answers as the last image or field type before the name of the file would have it. */
function obligingImages(source) {
  return (path) => {
    const types = [...source.slice(0, source.indexOf(path)).matchAll(/\((\d)\)\[([\d, ]*)]/g)];
    const [, dimension = "2", shape = ""] = types.at(-1) ?? [];
    const components = shape.split(",").reduce((count, size) => count * (Number(size) || 1), 1);
    return { dimension: Number(dimension), components, matrix: false, sample: "real" };
  };
}

/** Swapping a word for one of its kind often gets past the parser, and so tests what lies behind it. */
function kindOf(word) {
  return [/^\d/, /^%\w/, /^\p{L}/u, /^[-+*/%^@•×⊗:⊛<>]$/].findIndex((pattern) => pattern.test(word));
}

function damage(random, text, donor) {
  const words = text.match(WORD);
  const spare = donor.match(WORD);
  for (let edits = 1 + random.below(2); edits > 0; edits--) {
    const at = random.below(words.length);
    const alike = words.filter((word) => kindOf(word) === kindOf(words[at]));
    const from = random.below(spare.length);
    random.pick([
      () => words.splice(at, 1, random.pick(alike)),
      () => words.splice(at, 1, random.pick(alike)),
      () => words.splice(at, 1, random.pick(alike)),
      () => words.splice(at, 1, random.pick(ODDITIES)),
      () => words.splice(at, 1 + random.below(6), " "),
      () => words.splice(at, 0, ...spare.slice(from, from + 1 + random.below(12))),
      () => words.splice(at + 1),
    ])();
  }
  return words.join("");
}

/** What is wrong with a compilation's outcome, if anything. */
function faultOf({ output, diagnostics }, text) {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  if (Boolean(output) === errors.length > 0) return "there must be either a result or an error";
  const lines = text.split(/\r\n?|\n/).length;
  const bad = diagnostics.find(
    ({ message, range }) => /^internal|[\r\n]/.test(message) || range?.line < 1 || range?.endLine > lines,
  );
  if (bad) return bad.message;
  return output && compileIr(output.ir).output?.ir !== output.ir ? "the IR does not survive parsing" : undefined;
}

function fuzz(t, seed, originals, run) {
  const random = new Random(seed);
  let accepted = 0;
  for (let round = 0; round < 1000; round++) {
    const original = random.pick(originals);
    const text = damage(random, original, random.pick(originals));
    const outcome = run(text, original);
    const fault = faultOf(outcome, text);
    if (fault) t.fail(`${fault}\n${text}`);
    if (outcome.output) accepted++;
  }
  t.true(accepted > 20 && accepted < 900, "the damage should be neither always fatal nor always harmless");
}

const compileSource = (text, original = text) =>
  compile(text, DEFAULT_COMPILE_OPTIONS, obligingImages(original), verify);
const IRS = SOURCES.filter((_, index) => index % 3 === 0).flatMap((source) => compileSource(source).output?.ir ?? []);

for (const seed of seeds(1, 30)) {
  test(`damaged sources never crash the compiler (seed ${seed})`, (t) => fuzz(t, seed, SOURCES, compileSource));
  test(`damaged IR never crashes its reader (seed ${seed})`, (t) =>
    fuzz(
      t,
      seed,
      IRS.filter((ir) => ir.length < 20_000),
      compileIr,
    ));
}
