// Holds the scalar functions to JavaScript's, on ordinary and awkward arguments, in SIMD lanes and out of them.

import test from "ava";
import { project } from "../support/dbuild.js";
import { readNrrd } from "../support/nrrd.js";

const MAGNITUDES = [
  0,
  1e-42,
  1e-30,
  1e-5,
  0.49999997,
  0.49999999999999994,
  0.5,
  0.99999994,
  1,
  1.5,
  Math.PI,
  2.5,
  7,
  88.5,
  100,
  12345.678,
  8388609,
  3e9,
  2 ** 52 - 0.5,
  2 ** 52 + 1,
  1e20,
  3e38,
  Infinity,
];
const ARGUMENTS = [...MAGNITUDES.flatMap((x) => [x, -x]), Number.NaN];

/** Where C and JavaScript differ, C's rule is the language's. */
const pow = (x, y) => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y);
const SHARED = "sqrt exp sin cos tan asin acos atan log log2 log10 floor ceil trunc".split(" ");
const FUNCTIONS = {
  ...Object.fromEntries(SHARED.map((name) => [`${name}(x)`, Math[name]])),
  "round(x)": (x) => Math.sign(x) * Math.round(Math.abs(x)),
  "|x|": Math.abs,
  "atan2(x, y)": Math.atan2,
  "pow(x, y)": pow,
  "x^0.5": (x) => pow(x, 0.5),
  "fmod(x, y)": (x, y) => x % y,
  "x/y": (x, y) => x / y,
  "max(x, y)": (x, y) => (Number.isNaN(y) || x === y ? x : Math.max(x, y)),
  "min(x, y)": (x, y) => (Number.isNaN(y) || x === y ? x : Math.min(x, y)),
  "clamp(y, 2, x)": (x, y) => (x <= y ? y : Math.min(x, 2)),
  "0 if !(x < y) else 1": (x, y) => Number(x < y),
};

const literal = (x) =>
  Number.isNaN(x)
    ? "nan"
    : (x < 0 || Object.is(x, -0) ? "-" : "") + Math.abs(x).toExponential().replace("Infinity", "inf");
const sourceFor = (numbers) => `#version 2.0
input real[] numbers = {${numbers.map(literal)}};
strand S(real x, real y) {
  output tensor[${Object.keys(FUNCTIONS).length}] results = nan[${Object.keys(FUNCTIONS).length}];
  update { results = [${Object.keys(FUNCTIONS).join(", ")}]; stabilize; }
}
create_array { S(x, y) | x in numbers, y in numbers }`;

const SINGLE = { round: Math.fround, tolerance: 5e-7, least: 3e-45 };
const DOUBLE = { round: (x) => x, tolerance: 1e-15, least: 1e-323 };

for (const options of [[], ["--scalar"], ["--double"], ["--double", "--cpu=portable"]]) {
  const { round, tolerance, least } = options.includes("--double") ? DOUBLE : SINGLE;
  const numbers = ARGUMENTS.map(round);
  test.serial(`${["the functions", ...options].join(" ")} are right to a few units in the last place`, async (t) => {
    const folder = project(t, { "program.diderot": sourceFor(numbers) });
    t.like(await folder.diderotc(["--exec", ...options, "program.diderot"]), { status: 0 });
    await folder.exec(["./program"]);
    const found = readNrrd(folder.path("results.nrrd")).values.values();
    const wrong = new Set();
    for (const [x, y] of numbers.flatMap((x) => numbers.map((y) => [x, y]))) {
      for (const [text, meaning] of Object.entries(FUNCTIONS)) {
        const [value, wanted] = [found.next().value, round(meaning(x, y))];
        const near =
          wanted !== 0 && Number.isFinite(wanted) && Math.abs(value - wanted) <= tolerance * Math.abs(wanted) + least;
        if (!near && !Object.is(value, wanted))
          wrong.add(`${text.replace(/\bx\b/, x).replace(/\by\b/, y)} is ${value}, not ${wanted}`);
      }
    }
    t.deepEqual([...wrong], []);
  });
}
