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
  1e20,
  3e38,
  Infinity,
];
const ARGUMENTS = [...MAGNITUDES.flatMap((x) => [x, -x]), Number.NaN].map(Math.fround);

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
const SOURCE = `#version 2.0
input real[] numbers = {${ARGUMENTS.map(literal)}};
strand S(real x, real y) {
  output tensor[${Object.keys(FUNCTIONS).length}] results = nan[${Object.keys(FUNCTIONS).length}];
  update { results = [${Object.keys(FUNCTIONS).join(", ")}]; stabilize; }
}
create_array { S(x, y) | x in numbers, y in numbers }`;

for (const options of [[], ["--scalar"]]) {
  test.serial(`${["the functions", ...options].join(" ")} are right to a few units in the last place`, async (t) => {
    const folder = project(t, { "program.diderot": SOURCE });
    t.like(await folder.diderotc(["--exec", ...options, "program.diderot"]), { status: 0 });
    await folder.exec(["./program"]);
    const found = readNrrd(folder.path("results.nrrd")).values.values();
    const wrong = new Set();
    for (const [x, y] of ARGUMENTS.flatMap((x) => ARGUMENTS.map((y) => [x, y]))) {
      for (const [text, meaning] of Object.entries(FUNCTIONS)) {
        const [value, wanted] = [found.next().value, Math.fround(meaning(x, y))];
        const near =
          wanted !== 0 && Number.isFinite(wanted) && Math.abs(value - wanted) <= 5e-7 * Math.abs(wanted) + 3e-45;
        if (!near && !Object.is(value, wanted))
          wrong.add(`${text.replace(/\bx\b/, x).replace(/\by\b/, y)} is ${value}, not ${wanted}`);
      }
    }
    t.deepEqual([...wrong], []);
  });
}
