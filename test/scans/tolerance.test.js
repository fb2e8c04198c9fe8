// What `dbuild test` lets pass when a test states no tolerance.

import test from "ava";
import { project } from "../support/dbuild.js";
import { compare } from "../support/unpacker.js";

function nrrd(values, type) {
  const components = Array.isArray(values[0]) && values[0].length;
  const axes = components
    ? `dimension: 2\nsizes: ${components} ${values.length}\nkinds: vector list`
    : `dimension: 1\nsizes: ${values.length}\nkinds: list`;
  return `NRRD0004\ntype: ${type}\n${axes}\nencoding: ascii\n\n${values.flat().join(" ")}\n`;
}

async function passes(t, expected, actual, { type = "double", tolerance } = {}) {
  const folder = project(t, { expected: nrrd(expected, type), actual: nrrd(actual, type) });
  const difference = await compare(folder.path("expected"), folder.path("actual"), tolerance);
  t.notRegex(difference ?? "", /cannot be compared/);
  return difference === undefined;
}

test("the verdict is the same in any unit", async (t) => {
  for (const unit of [1e-300, 1e-20, 1e-9, 1, 1e12, 1e300]) {
    const scaled = (values) => values.map((value) => value * unit);
    const expected = scaled([0, 1, -2, 3]);
    t.true(await passes(t, expected, scaled([1e-6, 1.000001, -2, 3])), `${unit}`);
    t.false(await passes(t, expected, scaled([1e-3, 1, -2, 3])), `${unit}`);
    t.false(await passes(t, expected, scaled([0, 1.001, -2, 3])), `${unit}`);
  }
});

test("large values hide no error in small ones", async (t) => {
  for (const large of [[1e9], [1e30, 1e30, 1e30, 1e30], ["inf", "-inf", "nan", "inf"]]) {
    t.true(await passes(t, [...large, 0, 1, 2], [...large, 1e-6, 1, 2]), `${large}`);
    t.false(await passes(t, [...large, 0, 1, 2], [...large, 0, 1.01, 2]), `${large}`);
  }
  const pairs = (first) => [first, [2e6, 2e-9], [3e6, 3e-9]];
  t.true(await passes(t, pairs([0, 0]), pairs([1, 1e-15])));
  t.false(await passes(t, pairs([0, 0]), pairs([0, 1e-10])));
});

test("expected zeros allow nothing, unless another component gives them a size", async (t) => {
  t.true(await passes(t, [0, 0], [0, "-0"]));
  t.false(await passes(t, [0, 0], [0, 1e-30]));
  t.true(await passes(t, [[1, 0]], [[1, 1e-7]]));
  t.false(await passes(t, [[1e-9, 1, 0]], [[1e-9, 1, 1e-7]]));
});

test("integers must be equal, and an infinity or NaN matches only itself", async (t) => {
  for (const type of ["int", "long long"]) t.false(await passes(t, [1_000_000], [1_000_001], { type }));
  t.false(await passes(t, ["inf", 1], [1e308, 1]));
  t.false(await passes(t, [1e308, 1], ["inf", 1]));
  t.false(await passes(t, ["nan", 1], [0, 1]));
});

test("a stated tolerance means what it says", async (t) => {
  t.true(await passes(t, [1e-9], [-1e-6], { tolerance: { absolute: 1e-5, relative: 0 } }));
  t.true(await passes(t, [1000], [1001], { type: "int", tolerance: { absolute: 0, relative: 1e-2 } }));
  t.false(await passes(t, [0, 1], [1e-9, 1], { tolerance: { absolute: 0, relative: 1e-2 } }));
});
