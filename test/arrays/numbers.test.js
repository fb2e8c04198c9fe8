import { readFileSync } from "node:fs";
import test from "ava";
import fc from "fast-check";
import { lineOf, readNrrd } from "../support/nrrd.js";
import { build } from "../support/programs.js";

const SOURCE = `#version 2.0
input int i = 0;
input real r = 0;
input int[] ints = {0};
input real[] reals = {0};
input bool[] flags = {false};
input vec2[] pairs = {[0, 0]};
input vec3[] points = {[0, 0, 0]};
input mat2[] turns = {identity[2]};
strand S(int k) { output real out = reals[k]; update { stabilize; } }
start { print(i, " ", r, " ", ints, " ", reals, " ", flags, " ", pairs, " ", points, " ", turns); }
create_collection { S(k) | k in 0..length(reals) - 1 }`;
const NAMES = ["i", "r", "ints", "reals", "flags", "pairs", "points", "turns"];
const WIDE = ["--double", "--long-int"];

/** Each case is a word or a file's contents, and what the input then prints as or a pattern of the error. */
async function reads(t, folder, name, cases) {
  for (const [given, expected] of cases) {
    folder.write({ table: given });
    const { status, stdout, stderr } = await folder.run([`-${name}`, name.length === 1 ? given : "table"]);
    if (typeof expected === "string") t.is(stderr + stdout.split(" ")[NAMES.indexOf(name)], expected, String(given));
    else t.regex(status === 1 ? stderr : "it was accepted", expected, String(given));
  }
}
const all = (expected, ...givens) => givens.map((given) => [given, expected]);

test.serial("a number on the command line is read whole, or refused", async (t) => {
  const [narrow, wide] = [await build(t, SOURCE), await build(t, SOURCE, { flags: WIDE })];
  await reads(t, narrow, "i", [
    ...all("1000000", "1e6", "1000000.000", "0.001E9", "+1000000", " 1000000\r", "0xF4240", "10000000e-1", "01000000"),
    ...all("0", "-0", "0e999999999999999999999"),
    ["-2147483648", "-2147483648"],
    ...all(/needs an integer/, "2.7", "1e-1", "3abc", "1/4", "", "1 2", "nan", "inf", "0x", "1e", "--1"),
    ["1.00000000000000000000001", /needs an integer/],
    ...all(/does not fit an int of 32 bits/, "2147483648", "1e10", "0x80000000", "1e999999999999999999999"),
  ]);
  await reads(t, narrow, "r", [
    ...all("0.25", ".25", "25e-2", "0x1p-2"),
    ["-0", "-0"],
    ["-NaN", "nan"],
    ["-Infinity", "-inf"],
    ...all(/needs a number/, "1/4", "1.5.2", "2mm", "1e", ""),
    ["1e39", /too large for a real of 32 bits/],
    ["1e-50", /too small for a real of 32 bits/],
  ]);
  await reads(t, wide, "i", [
    ...all("9007199254740993", "9007199254740993", "9.007199254740993e15"),
    ["-9223372036854775808", "-9223372036854775808"],
    ...all(/does not fit an int of 64 bits/, "9223372036854775808", "0x1ffffffffffffffff"),
  ]);
  await reads(t, wide, "r", [
    ["1e39", "9.9999999999999994e+38"],
    ["1e400", /too large for a real of 64 bits/],
  ]);
  t.regex((await narrow.run(["-l", "1.5"])).stderr, /-l needs an integer/);
});

test.serial("a number in a file keeps its value, or is refused", async (t) => {
  const [narrow, wide] = [await build(t, SOURCE), await build(t, SOURCE, { flags: WIDE })];
  const raw = (type, samples) =>
    Buffer.concat([Buffer.from(lineOf([""], type, "endian: little\n").replace("ascii\n\n\n", "raw\n\n")), samples]);
  await reads(t, narrow, "ints", [
    ["16777217\n1e6\n2.0\n0x10\n", "{16777217,1000000,2,16}"],
    ["1\n2.7\n", /line 2 has "2.7", which is not a whole number/],
    [lineOf([2.5]), /2.5 does not fit the type int32/],
    [lineOf([2.5], "int"), /"2.5", which is not a whole number/],
    [lineOf([300], "uchar"), /"300", which does not fit/],
    [lineOf(["7up"], "int"), /"7up", which is not a number/],
    [lineOf(["nan"]), /nan does not fit/],
  ]);
  await reads(t, narrow, "reals", [
    ["1\n1e39\n", /line 2 .* too large/],
    ["1e-50\n", /too small/],
    [raw("double", Buffer.from(Float64Array.of(1e300).buffer)), /1e\+300 does not fit the type float/],
  ]);
  await reads(t, narrow, "flags", [["TRUE\nfalse\n0.5\n0\n", "{true,false,true,false}"]]);
  await reads(t, wide, "ints", [
    ...all("{9007199254740993}", "9007199254740993\n", lineOf(["9007199254740993"], "uint64")),
    [raw("uint64", Buffer.from(BigUint64Array.of(2n ** 63n).buffer)), /does not fit the type int64/],
  ]);
  const npy = `\x93NUMPY\x01\0\x50\0${"{'descr': '|u1', 'fortran_order': True, 'shape': (2, 2, 2)}".padEnd(80)}`;
  await reads(t, narrow, "turns", [
    [Buffer.from(`${npy}\x01\x05\x03\x07\x02\x06\x04\x08`, "latin1"), "{[[1,2],[3,4]],[[5,6],[7,8]]}"],
  ]);
  narrow.write({ a: "skip\n1 2", b: "skip\n3 4.5" });
  const listed = "NRRD0005\ntype: int\ndimension: 2\nsizes: 2 2\nencoding: ascii\nline skip: 1\ndata file: LIST\n";
  await reads(t, narrow, "pairs", [
    [`${listed}a\na\n`, "{[1,2],[1,2]}"],
    [`${listed}a\nb\n`, /value 4 is "4.5"/],
    [
      "NRRD0005\ntype: int\ndimension: 2\nsizes: 2 2\nkinds: list 2-vector\nencoding: ascii\n\n1 2 3 4",
      "{[1,3],[2,4]}",
    ],
  ]);
});

test.serial("text that a program wrote reads back as the same values", async (t) => {
  for (const [flags, Samples, reals] of [
    [[], Float32Array, fc.float()],
    [WIDE, Float64Array, fc.double()],
  ]) {
    const { run, write, path } = await build(t, SOURCE, { flags });
    const values = [-0, 0.1, ...fc.sample(reals, { seed: 1, numRuns: 2000 })];
    const header = lineOf(values, flags.length ? "double" : "float", "endian: little\n").replace(/ascii.*/s, "raw\n\n");
    write({ given: Buffer.concat([Buffer.from(header), Buffer.from(Samples.from(values).buffer)]) });
    await run(["-reals", "given", "-o", "out.txt"]);
    await run(["-reals", "out.txt"]);
    t.regex(readFileSync(path("out.txt"), "utf8"), /^-0\n0\.1\n/);
    t.deepEqual(readNrrd(path("out.nrrd")).values, [...Samples.from(values)]);
  }
});

test.serial("a table reads the same however it was saved", async (t) => {
  await reads(
    t,
    await build(t, SOURCE),
    "points",
    all(
      "{[1.5,-2,3],[4,5,6]}",
      "1.5 -2 3\n4 5 6",
      "\uFEFF\r\n 1.5, -2,\t3,\r\n\r\n,,\r\n4, 5, 6;\r\n",
      "1.5\t−2\t3\r4\t5\t6\r",
      "# a b c\n#comment\n1.5 -2 3 # the first\n# 7 8 9\n4 5 6\n",
      'Scan 7, of 2024\n\n"left (mm)","front, mm","up"\n"1.5","-2","3"\n"4","5","6"\n',
      "sep=;\na;b;c\n1,5;-2;3\n4;5;6\n",
      "a\tb\tc\n1,5\t-2\t3\n4\t5\t6\n",
      ",a,b,c\n0,1.5,-2,3\n1,4,5,6\n",
      '"","a","b","c"\n"1",1.5,-2,3\n"2",4,5,6\n',
      ";;a;b;c\n;;1.5;-2;3\n;;4;5;6\n",
      "P2,P3,P5\n1.5,-2,3\n4,5,6\n",
      'label,x,y,z\n"the\n""tip"",\nleft",1.5,-2,3\nbase,4,5,6\n',
      "label,x,y,z\n-,mm,mm,mm\ntip,1.5,-2,3\nbase,4,5,6\n",
      '"Scan 7\nlabel,x,y,z\n"tip",1.5,-2,3\n"base",4,5,6\n',
      "z y x\n3 -2 1.5\n6 5 4\n",
      'label,Z (mm),X (mm),Y (mm),note\n,mm,mm,mm\n#1,3,1.5,-2,"left, low"\nF 2,6,4,5,\n',
    ),
  );
});

test.serial("a row that may hold data is never passed over", async (t) => {
  const folder = await build(t, SOURCE);
  await reads(t, folder, "points", [
    ["1,2,3\n#N/A,5,6\n7,8,9\n", /line 2 has "#N\/A", which is not a number/],
    ["#DIV/0!,2,3\n4,5,6\n", /line 1 has "#DIV\/0!"/],
    ["1 2 3\n#4 5 6\n", /line 2 has "#4".* begin it with "# "/],
    ["1.5x 2 3\n4 5 6\n", /line 1 has "1.5x"/],
    ["NA NA NA\n4 5 6\n", /line 1 has "NA"/],
    ["1 2 3\n4 5\n", /line 2 has 2 numbers, but line 1 has 3/],
    ["1,2,3,\n4,,5,6\n", /lines 1 and 2 have empty cells in different columns/],
    ["1 2 3\ntotal 5 6\n", /line 2 has "total"/],
    ["x,y,z\n1,,3\n", /line 2 has no value for y/],
    ["label,x,y,z\ntip,,,\nbase,4,5,6\n", /line 2 has no value for x/],
    ['label,x,y,z\n"the\ntip",1,2,3\nTotal,1,2,3\n', /line 4, "Total", seems to sum up/],
    ["x,y,z\n1,5,2,3\n", /line 2 has 4 columns, but the header on line 1 has 3/],
    ["1,234;2;3\n", /line 1 may mark decimals or thousands/],
    ["1,5;2;3\n1.000;2;3\n", /line 1 has a decimal comma, but line 2 has a decimal point/],
    [Buffer.from("\uFEFF1 2 3\n", "utf16le"), /UTF-16/],
    ["no numbers here\n", /no row of numbers/],
    ["", /it is empty/],
    ["x,y,z\n", "{}"],
  ]);
  await reads(t, folder, "reals", [
    ["#comment\n2024 results\nvalue\n1\n2\n", "{1,2}"],
    ["#N/A\n1\n", /line 1 has "#N\/A"/],
  ]);
  await reads(t, folder, "pairs", [["x,y,z\n1,2,3\n", /its sizes are 3 x 1, but vec2\[\] needs 2 x N/]]);
});

test.serial("a run that finds nothing writes an empty table, which reads as an empty sequence", async (t) => {
  const { run, write, path } = await build(t, SOURCE);
  write({ "none.txt": "", "out.txt": "old" });
  t.like(await run(["-reals", "none.txt", "-o", "out.txt"]), { status: 0, stderr: "" });
  t.is(readFileSync(path("out.txt"), "utf8"), "");
  t.regex((await run(["-reals", "none.txt", "-o", "out.nrrd"])).stderr, /no stable strands/);
});
