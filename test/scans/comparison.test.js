// `dbuild test` on each output format: it compares values and geometry, and not bytes.

import test from "ava";
import { project } from "../support/dbuild.js";
import { compare } from "../support/unpacker.js";

const PROGRAM = `#version 2.0
  input image(3)[] scan;
  input real gain = 1;
  input real shift = 0;
  input int extra = 0;
  strand S(vec3 p) {
    output real level = gain * (scan ⊛ nearest)(p);
    output vec3 spot = p + [shift, 0, 0];
    output vec3[] path = { p + [shift, k, 0] | k in 0 .. 1 + extra };
    update { stabilize; }
  }
  create_array { S(p) | p in voxels(scan) }`;
const scan = ({ x = 10, step = 2, space = "RAS" } = {}) =>
  `NRRD0005\ntype: float\ndimension: 3\nsizes: 2 2 2\nspace: ${space}\nspace origin: (${x},20,30)\n` +
  `space directions: (${step},0,0) (0,3,0) (0,0,4)\nencoding: ascii\n\n1.5 2.5 3.5 4.5 5.5 6.5 7.5 8.5\n`;
const PLACED = ["nii", "nii.gz", "nrrd", "nrrd.gz", "vti", "vtk", "zarr", "tif"].map((ending) => `level.${ending}`);
const GRIDS = [...PLACED, "level.npy"];
const SHAPES = ["spot.csv", "spot.ply", "spot.vtp", "path.tck", "path.trk", "path.vtp"];
const FILES = [...GRIDS, ...SHAPES];

test.serial("each format passes within the tolerance, and fails on a value, a place or a count", async (t) => {
  const table = (name) => `
    [test."${name.replaceAll(".", "-")}"]
    program = "map"
    args = ["-scan", "scan.nrrd", "-o-${name.split(".")[0]}", "${name}", MORE]
    expected = { "${name}" = "stored/${name}" }`;
  const p = project(t, { "map.diderot": PROGRAM });
  const failures = async (more, geometry, flags = []) => {
    const manifest = `program.map = {}\n${FILES.map(table).join("\n")}`.replaceAll("MORE", more);
    const { stdout, stderr } = await p
      .write({ "dbuild.toml": manifest, "scan.nrrd": scan(geometry) })
      .dbuild(["test", ...flags]);
    t.regex(stdout, /\d+ passed, \d+ failed/, stderr);
    t.notRegex(stdout, /cannot be compared|other bytes|error/);
    return [...stdout.matchAll(/^ +stored\/(\S+) /gm)].map(([, name]) => name).sort();
  };
  t.deepEqual(await failures("", {}, ["--update"]), []);
  t.deepEqual(await failures('"-gain", 1.000001, "-shift", 1e-5', { x: 10.00001 }), []);
  t.deepEqual(await failures('"-gain", 1.01'), FILES.filter((name) => name !== "path.tck").sort());
  t.deepEqual(await failures('"-extra", 1'), SHAPES.filter((name) => name.startsWith("path")).sort());
  t.deepEqual(await failures("", { x: 10.1 }), [...PLACED, ...SHAPES].sort());

  // A stored folder is replaced as a whole, and what was in it is kept.
  p.write({ "stored/level.zarr/notes.txt": "mine" });
  t.deepEqual(await failures("", { step: 2.1 }, ["--update"]), []);
  t.false(p.exists("stored/level.zarr/notes.txt"));
  t.true(p.list(".dbuild/kept").some((name) => name.endsWith("notes.txt")));
});

const differenceOf = (t, stored, actual, tolerance) => {
  const p = project(t, { stored, actual });
  return compare(p.path("stored"), p.path("actual"), tolerance);
};

test("no tolerance for values hides a change of geometry", async (t) => {
  const loose = { absolute: 1000, relative: 1 };
  t.regex(
    await differenceOf(t, scan(), scan({ x: 11 }), loose),
    /^has the origin \(10, 20, 30\), but the run wrote \(11,/,
  );
  t.regex(await differenceOf(t, scan(), scan({ step: 2.01 }), loose), /^has along axis 0 the step \(2, 0, 0\)/);
  t.is(await differenceOf(t, scan(), scan({ space: "LPS" }), loose), "is in RAS, but the run's file is in LPS");
});

test("a table's words and whole numbers must be equal", async (t) => {
  const table = "count,mean\n1000000,1.5e-3\n";
  t.is(await differenceOf(t, table, "count,mean\r\n1000000,0.0015000001\r\n"), undefined);
  t.regex(await differenceOf(t, table, table.replace("1000000", "1000001")), /^differs in 1 of 2/);
  t.is(
    await differenceOf(t, table, table.replace("mean", "max")),
    'has the word "mean" where the run wrote the word "max"',
  );
});
