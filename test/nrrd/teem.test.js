// Generated NRRD files, which dbuild and Teem must read alike.

import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import test from "ava";
import fc from "fast-check";
import { partsOf } from "../../src/compare/parts.ts";
import { dataFilesOf } from "../../src/nrrd/data-files.ts";
import { temporaryFolder } from "../support/dbuild.js";
import { unpacker } from "../support/unpacker.js";

const [WIDTH, ROWS] = [3, 2];

/** Each gives the value of `data file`, and the names that it stands for. */
const NAMINGS = {
  attached: () => [undefined, []],
  single: () => ["one.dat", ["one.dat"]],
  "single, with odd characters": () => ["a b:=c 100%% %s.dat ", ["a b:=c 100%% %s.dat "]],
  "single, absolute": (folder) => [`${folder}/one.dat`, [`${folder}/one.dat`]],
  "single, with an escaped conversion": () => ["x%%d.dat", ["x%%d.dat"]],
  list: () => ["LIST", ["# b: 1.dat", " a.dat "]],
  "list with a dimension": () => ["LIST 2", ["b.dat", "./a.dat"]],
  "skip list": () => ["SKIPLIST", ["b 1.dat", "a.dat"]],
  "skip list with a dimension": () => ["SKIPLIST 1", ["7", " a.dat"]],
  series: () => ["s%d.dat 9 10 1", ["s9.dat", "s10.dat"]],
  "series with percent signs": (folder) => [
    `${folder}/p%%%02d%%.dat 0 1 1`,
    [`${folder}/p%00%.dat`, `${folder}/p%01%.dat`],
  ],
  "series that runs down past zero": () => ["s%03d.dat\t+2 -3 -4 1", ["s002.dat", "s-02.dat"]],
  "series padded with spaces": () => ["%%d%3d  1  2  1", ["%d  1", "%d  2"]],
};

const LAYOUTS = fc.record({
  naming: fc.constantFrom(...Object.keys(NAMINGS)),
  encoding: fc.constantFrom("raw", "gzip", "gz", "bzip2", "bz2", "hex", "ascii", "TEXT"),
  endian: fc.constantFrom("little", "big"),
  lineSkip: fc.nat(2),
  byteSkip: fc.constantFrom(0, 0, 3, -1, -4),
  lineEnd: fc.constantFrom("\n", "\r\n", "\r"),
  field: fc.constantFrom("data file: ", "datafile: ", "DATA FILE:  \t"),
  values: fc.array(fc.integer({ min: -30000, max: 30000 }), { minLength: WIDTH * ROWS, maxLength: WIDTH * ROWS }),
});

function encode(values, { encoding, endian, lineSkip, lineEnd }, skip) {
  const padded = (bytes) =>
    Buffer.concat([Buffer.from("x".repeat(skip < 0 ? 5 : skip)), bytes, Buffer.alloc(skip < 0 ? -skip - 1 : 0)]);
  const raw = Buffer.from(Int16Array.from(values).buffer);
  if (endian === "big") raw.swap16();
  const encoders = {
    ra: () => padded(raw),
    gz: () => gzipSync(padded(raw)),
    bz: () => execFileSync("bzip2", { input: padded(raw) }),
    he: () => padded(Buffer.from(raw.toString("hex").toUpperCase().replace(/.../g, "$& \n"))),
  };
  // Each file may hold more than its share.
  const data = encoders[encoding.slice(0, 2)]?.() ?? padded(Buffer.from(`${values.join(" \n")} 77\n`));
  // A sample that looked like a line feed would join a carriage return before it.
  const end = data[0] === 10 ? "\n" : lineEnd;
  return Buffer.concat([Buffer.from(`skipped${end}`.repeat(lineSkip)), data]);
}

/** Writes `a.nhdr` and its data files, and gives the paths of those. */
function write(folder, layout) {
  const { naming, encoding, endian, lineSkip, byteSkip, lineEnd, field, values } = layout;
  const [value, names] = NAMINGS[naming](folder);
  const isSkipList = value?.startsWith("SKIPLIST");
  const skips = names.map((_, at) => (isSkipList && byteSkip >= 0 ? byteSkip + at : byteSkip));
  const lines = [
    ...["NRRD0006", "type: short", "dimension: 2", `sizes: ${WIDTH} ${ROWS}`, `encoding: ${encoding}`],
    ...[`endian: ${endian}`, `line skip: ${lineSkip}`, ...(isSkipList ? [] : [`byte skip: ${byteSkip}`])],
    value ? field + value : "",
    ...(value?.includes("LIST") ? names.map((name, at) => (isSkipList ? `${skips[at]} ${name}` : name)) : []),
  ];
  const header = Buffer.from(lines.map((line) => line + (value ? lineEnd : "\n")).join(""));
  writeFileSync(join(folder, "a.nhdr"), value ? header : Buffer.concat([header, encode(values, layout, byteSkip)]));
  const share = values.length / names.length;
  for (const [at, name] of names.entries()) {
    writeFileSync(resolve(folder, name), encode(values.slice(at * share, (at + 1) * share), layout, skips[at]));
  }
  return names.map((name) => resolve(folder, name));
}

test("dbuild and Teem agree on which files a header names, and on what they hold", async (t) => {
  const parent = temporaryFolder(t);
  const numRuns = process.env.DBUILD_TEST_SWEEP === "full" ? 20_000 : 500;
  const read = new Set();
  for (const [at, layout] of fc.sample(LAYOUTS, { numRuns, seed: 1 }).entries()) {
    const [folder, about] = [join(parent, String(at)), JSON.stringify(layout)];
    mkdirSync(folder);
    const files = write(folder, layout);
    const path = join(folder, "a.nhdr");
    const teem = spawnSync("teem-unu", ["save", "-i", path, "-f", "nrrd", "-e", "ascii"], { encoding: "utf8" });
    // Teem refuses some combinations, such as a skip from the end of a text, and then no program reads the file.
    if (teem.status !== 0) continue;
    for (const feature of [layout.naming, layout.encoding, `skip ${layout.byteSkip}`]) read.add(feature);
    const samples = teem.stdout.split("\n\n")[1].trim().split(/\s+/).map(Number);
    const [part] = await partsOf(path, await unpacker());
    t.deepEqual([...part.samples], samples, about);
    // Teem ignores some skips in compressed files, and then reads other samples than were written.
    const mayIgnoreSkip = /^[gb]z/.test(layout.encoding) && (layout.byteSkip < 0 || layout.naming.startsWith("skip"));
    if (!mayIgnoreSkip) t.deepEqual(samples, layout.values, about);
    t.deepEqual(
      dataFilesOf(path).map((name) => resolve(folder, name)),
      files,
      about,
    );
  }
  const features = [...Object.keys(NAMINGS), "bzip2", "gzip", "hex", "ascii", "skip 3", "skip -1", "skip -4"];
  t.deepEqual(
    features.filter((feature) => !read.has(feature)),
    [],
  );
});
