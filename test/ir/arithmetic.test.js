// The numbers that the compiler works out itself.

import test from "ava";
import { supportOf, tapPolynomials } from "../../src/ir/kernels.ts";
import { erf, erfc } from "../../src/ir/special-functions.ts";

const SAMPLES = [10, 20, 40, 80, 160, 320];

/** At the position 2.25. */
function probe(kernel, order) {
  const weights = tapPolynomials(kernel, order).map((powers) => powers.reduceRight((sum, c) => sum * 0.25 + c));
  return weights.reduce((sum, weight, tap) => sum + weight * SAMPLES[3 - supportOf(kernel) + tap], 0);
}

test("each kernel gives the language's check values", (t) => {
  const found = ["tent", "ctmr", "bspln3", "bspln5", "c4hexic"].map((kernel) =>
    [0, 1].map((order) => Number(probe(kernel, order).toFixed(6))),
  );
  t.deepEqual(found, [
    [50, 40],
    [47.65625, 31.875],
    [51.510417, 35.625],
    [53.613688, 37.163086],
    [47.269923, 32.686157],
  ]);
});

test("a derivative beyond a kernel's degree is zero", (t) => {
  t.deepEqual(tapPolynomials("tent", 2), [[0], [0]]);
});

test("the error functions agree with C's to the last few places", (t) => {
  const cases = [
    [erf(1e-9), 1.1283791670955127e-9],
    [erf(0.5), 0.5204998778130465],
    [erf(-1), -0.8427007929497149],
    [erfc(2), 0.004677734981047265],
    [erfc(10), 2.088487583762545e-45],
    [erfc(-3), 1.9999779095030015],
    [erf(Infinity), 1],
  ];
  for (const [found, exact] of cases) t.true(Math.abs(found / exact - 1) < 2e-15, `${found} is not ${exact}`);
  t.is(erf(Number.NaN), Number.NaN);
});
