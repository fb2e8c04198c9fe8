import { deflateSync } from "node:zlib";
import test from "ava";
import fc from "fast-check";
import { dataFilesIn } from "../../src/nrrd/data-files.ts";
import { HeaderError, parseHeader } from "../../src/nrrd/header.ts";
import { describeHeader, describeImage } from "../../src/nrrd/image.ts";
import { project } from "../support/dbuild.js";

const nrrd = (fields) => `NRRD0005\n# a comment\nkey:=value: 1\n${fields}\nencoding: raw\nendian: little\n\n\xff\0\n\n`;
const vtk = (attribute) =>
  `# vtk DataFile Version 3.0\ntitle\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS 2 3 4\nPOINT_DATA 24\n${attribute}\n`;

function png(colours, depth, ...extra) {
  const chunk = ([type, data]) => `\0\0\0${String.fromCharCode(data.length)}${type}${data}CRC!`;
  const start = ["IHDR", `\0\0\0\x05\0\0\0\x06${String.fromCharCode(depth, colours)}\0\0\0`];
  return `\x89PNG\r\n\x1a\n${[start, ...extra, ["IDAT", deflateSync("").toString("latin1")]].map(chunk).join("")}`;
}

const COLOUR = nrrd("type: unsigned char\ndimension: 3\nsizes: 3 4 5\nkinds: RGB-color space ???");

/** Each with its dimension, components, sample type and whether it holds matrices. */
const FILES = {
  "no kinds": [nrrd("type: double\ndimension: 3\nsizes: 3 4 5"), 3, 1, "real"],
  colours: [COLOUR, 2, 3, "u8"],
  "a byte order mark and CRLF": [`\xef\xbb\xbf${COLOUR.replaceAll("\n", "\r\n")}`, 2, 3, "u8"],
  matrices: [
    nrrd("TYPE: Int16\ndimension: 3\nsizes: 4 4 5\nkinds: 2D-matrix domain time\nspace dimension: 2"),
    2,
    4,
    "i16",
    true,
  ],
  "a list axis": [
    nrrd("type: float\ndimension: 4\nsizes: 7 2 2 2\nkinds: list space space space\nspace: LPS"),
    3,
    7,
    "real",
  ],
  "a detached header": ["NRRD0004\ntype: ushort\ndimension: 1\nsizes: 9\nencoding: raw\ndata file: x.raw", 1, 1, "u16"],
  "a long header": [nrrd(`${"# filler\n".repeat(20_000)}type: int8\ndimension: 1\nsizes: 9`), 1, 1, "i8"],
  "plain text": ["# points\n1, 2 3\n4 5 6\n", 2, 1, "real"],
  "text with kinds": ["# kinds: 3-vector space\n1 2 3\n", 1, 3, "real"],
  "grey PNG": [png(0, 16), 2, 1, "u16"],
  "colour PNG": [png(2, 8), 2, 3, "u8"],
  "PNG with kinds": [png(3, 8, ["tRNS", "a"], ["tEXt", "NRRD\0kinds: RGBA-color space space"]), 2, 4, "u8"],
  PGM: ["P5\n# made by hand\n4 5\n255\n", 2, 1, "u8"],
  PPM: ["P3 4 5 255 ", 2, 3, "u8"],
  "VTK scalars": [vtk("SCALARS s unsigned_short"), 3, 1, "u16"],
  "VTK pairs": [vtk("SCALARS s vtktypeint64 2"), 3, 2, "real"],
  "VTK colours": [vtk("COLOR_SCALARS c 4"), 3, 4, "u8"],
  "a table with a header": ['2 scans\n"a";"b"\n1,5;2\n', 2, 1, "real"],
  "a list axis last": [nrrd("type: short\ndimension: 3\nsizes: 4 3 5\nkinds: space space list"), 2, 5, "i16"],
  "a fourth axis": [nrrd("type: float\ndimension: 4\nsizes: 4 6 3 5\nkinds: space time space space"), 3, 6, "real"],
  "a slice in 3-D": [nrrd("type: float\ndimension: 2\nsizes: 4 3\nspace: RAS"), 2, 1, "real"],
  "vectors that may turn": [
    nrrd("type: short\ndimension: 4\nsizes: 3 2 2 2\nkinds: vector space space space\nspace: LPS"),
    3,
    3,
    "real",
  ],
  "VTK tensors": [vtk("TENSORS t float"), 3, 9, "real", true],
};

const bytesOf = (text) => Buffer.from(text, "latin1");

test("every format is described as a program will load it", (t) => {
  const folder = project(t);
  for (const [name, [text, dimension, components, sample, matrix = false]] of Object.entries(FILES)) {
    t.like(
      describeImage(folder.write({ [name]: bytesOf(text) }).path(name)),
      { dimension, components, matrix, sample },
      name,
    );
  }
});

test("a file that is no image says why", (t) => {
  const folder = project(t);
  const problem = (text) => describeImage(folder.write({ file: bytesOf(text) }).path("file")).problem;
  t.is(problem(""), "it is empty");
  t.is(problem("hello\n"), "it is not in a known format");
  t.is(problem(nrrd("type: float\ndimension: 2")), 'its header has no "sizes"');
  t.is(problem(nrrd("type: float\ndimension: 2\nsizes: 4")), "its sizes do not fit its dimension");
  t.regex(problem(nrrd("type: block\ndimension: 1\nsizes: 4")), /type "block"/);
  t.regex(
    problem(nrrd("type: float\ndimension: 2\nsizes: 4 3\nkinds: list 3-vector")),
    /two of its axes hold components/,
  );
  t.regex(
    problem(nrrd("type: float\ndimension: 3\nsizes: 2 4 3\nkinds: list space space\nspace dimension: 1")),
    /space has 1 dim/,
  );
  t.is(problem(png(0, 8).slice(0, 30)), "its header is incomplete");
  t.is(describeImage(folder.path("absent")).problem, "no such file or directory");
  t.is(describeImage("/dev/zero").problem, "it is not a file");
});

test("a detached header's data files are one name, a list or a series", (t) => {
  const files = (value) =>
    dataFilesIn(parseHeader(bytesOf(`NRRD0004\ndatafile: ${value}\n`), true)).map(({ name }) => name);
  t.deepEqual(files("../my data.raw"), ["../my data.raw"]);
  t.deepEqual(files("LIST 2\na.raw\nb: c.raw"), ["a.raw", "b: c.raw"]);
  t.deepEqual(files("s%03d.raw 12 8 -2 2"), ["s012.raw", "s010.raw", "s008.raw"]);
  t.throws(() => files("s%d.raw 0 1 0"), { message: /is not a series/ });
});

test("no damage to a header gives anything but a description or a refusal", (t) => {
  const samples = Object.values(FILES).flatMap(([text]) => (text.length < 1000 ? [text] : []));
  const noise = fc.oneof(
    fc.string({ unit: "binary", maxLength: 4 }),
    fc.constantFrom("\n", "\xff\xff\xff\xff", "-1", "1e99", ": ", " ", "\n\n"),
  );
  const splices = fc.array(fc.tuple(fc.nat(200), fc.nat(12), noise), { maxLength: 4 });
  const property = fc.property(fc.constantFrom(...samples), splices, fc.boolean(), (sample, edits, isWhole) => {
    const text = edits.reduce(
      (before, [at, length, inserted]) => before.slice(0, at) + inserted + before.slice(at + length),
      sample,
    );
    try {
      const header = parseHeader(bytesOf(text), isWhole);
      if (!header) return !isWhole;
      dataFilesIn(header);
      const { dimension, components } = describeHeader(header);
      return Number.isInteger(dimension) && dimension >= 0 && Number.isSafeInteger(components) && components > 0;
    } catch (error) {
      return error instanceof HeaderError;
    }
  });
  t.notThrows(() =>
    fc.assert(
      property,
      process.env.DBUILD_TEST_SWEEP === "full" ? { numRuns: 1_000_000 } : { numRuns: 10_000, seed: 1 },
    ),
  );
});
