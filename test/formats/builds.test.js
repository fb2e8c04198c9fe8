// Images in the other formats as a build meets them: in a source, as folders, and with their data in other files.

import test from "ava";
import { project } from "../support/dbuild.js";

const bytes = (value) => Buffer.alloc(8, value);
const SOURCE = `#version 2.0
input image(3)[] img = load_image("scan.mhd");
strand S(int i, int j) {
  output real out = (tent ⊛ clamp(img))([4.0, 0.0, 0.0]) + (tent ⊛ clamp(img))([0.0, 0.0, 0.0]);
  update { stabilize; }
}
create_array { S(i, j) | i in 0..1, j in 0..1 }`;

const metaImage = (data) => `NDims = 3\nDimSize = 2 2 2\nElementType = MET_UCHAR\nElementDataFile = ${data}\n`;
const zarray = (shape) => JSON.stringify({ zarr_format: 2, shape, chunks: shape, dtype: "|u1", order: "C" });
const multiscales = (scale) => {
  const datasets = [{ path: "0", coordinateTransformations: [{ type: "scale", scale: [1, 1, scale] }] }];
  return JSON.stringify({ multiscales: [{ axes: ["z", "y", "x"], datasets }] });
};

function analyzeHeader() {
  const header = Buffer.alloc(348);
  header.writeInt32LE(348);
  for (const [at, value] of [3, 2, 2, 2].entries()) header.writeInt16LE(value, 40 + 2 * at);
  for (const at of [1, 2, 3]) header.writeFloatLE(1, 76 + 4 * at);
  return header.fill(2, 70, 71);
}

const run = (name, args, output = `${name}.txt`) =>
  `[run.${name}]\nprogram = "p"\nargs = ${JSON.stringify([...args, "-o", output])}\noutputs = ["${output}"]\n`;

test("a run is keyed by all that a folder or a header stands for", async (t) => {
  const folder = project(t, {
    "p.diderot": SOURCE,
    "dbuild.toml": [
      '[program.p]\nsource = "p.diderot"\ntargets = ["sequential"]\n',
      run("meta", []),
      run("pair", ["-img", "pair.hdr"]),
      run("store", ["-img", "data/scan.zarr"]),
      run("level", ["-img", "data/scan.zarr/0"]),
    ].join("\n"),
    "scan.mhd": metaImage("scan.raw"),
    "scan.raw": bytes(1),
    "pair.hdr": analyzeHeader(),
    "pair.img": bytes(2),
    "data/scan.zarr/.zgroup": '{"zarr_format": 2}',
    "data/scan.zarr/.zattrs": multiscales(8),
    "data/scan.zarr/0/.zarray": zarray([2, 2, 2]),
  });
  const build = async (files) => {
    const { status, stderr, ran } = await folder.write(files).build();
    t.is(status, 0, stderr);
    const names = ran.filter((line) => line.startsWith("run ")).map((line) => line.split(" ")[1]);
    return Object.fromEntries(names.map((name) => [name, Number.parseFloat(folder.read(`${name}.txt`))]));
  };
  // The cache is shared with earlier runs of the tests, whose results must not be hits.
  await build({ "p.diderot": SOURCE.replace("input image", `input int unique = ${Date.now() % 1e9};\ninput image`) });
  t.deepEqual(await build({ "scan.raw": bytes(3) }), { meta: 6 });
  t.deepEqual(await build({ "pair.img": bytes(4) }), { pair: 8 });
  t.deepEqual(await build({ "data/scan.zarr/0/0.0.0": Buffer.from([0, 10, 0, 0, 0, 0, 0, 0]) }), {
    level: 5,
    store: 5,
  });
  t.deepEqual(await build({ "data/scan.zarr/.zattrs": multiscales(4) }), { level: 10, store: 10 });
  t.deepEqual(await build({}), {});
});

/** A TIFF file with only a description. */
function described(text) {
  const start = Buffer.from("4d4d002a000000080001010e0002000000000000001a00000000", "hex");
  start.writeUInt32BE(text.length, 14);
  return Buffer.concat([start, Buffer.from(text)]);
}

test("an OME-TIFF or .pvti file brings the files that it names", async (t) => {
  const folder = project(t, {
    "dbuild.toml": `[command.list]\ninputs = ["a/0.ome.tif", "b/0.ome.tif", "c/all.pvti"]\noutputs = ["list.txt"]
      args = ["sh", "-c", "find a b c -type f | sort > list.txt"]`,
    "a/0.ome.tif": described('<OME><UUID FileName="0.ome.tif"/><UUID FileName="1&amp;2.ome.tif"/></OME>'),
    "b/0.ome.tif": described("<OME><BinaryOnly MetadataFile='all.ome'/></OME>"),
    "b/all.ome": '<OME><UUID FileName="1.ome.tif"/></OME>',
    "c/all.pvti": '<VTKFile><Piece Source="all/0.vti"/></VTKFile>',
    ...Object.fromEntries(["a/1&2.ome.tif", "a/3.ome.tif", "b/1.ome.tif", "c/all/0.vti"].map((name) => [name, "?"])),
  });
  await folder.build();
  t.is(
    folder.read("list.txt").replaceAll("\n", " "),
    "a/0.ome.tif a/1&2.ome.tif b/0.ome.tif b/1.ome.tif b/all.ome c/all.pvti c/all/0.vti ",
  );
});

test("a Zarr store among a command's inputs comes with its hidden files", async (t) => {
  const folder = project(t, {
    "dbuild.toml": `[command.list]\ninputs = ["data"]\noutputs = ["list.txt"]
      args = ["sh", "-c", "find data -type f | sort > list.txt"]`,
    "data/.zshrc": "",
    "data/a.zarr/.zarray": zarray([2]),
    "data/a.zarr/0": "12",
  });
  await folder.build();
  t.is(folder.read("list.txt"), "data/a.zarr/.zarray\ndata/a.zarr/0\n");
  await folder.write({ "data/a.zarr/.zattrs": "{}" }).build();
  t.regex(folder.read("list.txt"), /\.zattrs/);
});

test("a Zarr folder is one step's output and another's input", async (t) => {
  const folder = project(t, {
    "p.diderot": SOURCE,
    "r.diderot": `#version 2.0
      input image(2)[] img = load_image("made.zarr");
      strand S() { output real out = (tent ⊛ img)([0.5, 0.5]); update { stabilize; } }
      create_array { S() | i in 0..0 }`,
    "q.diderot": `#version 2.0
      field#0(2)[] F = tent ⊛ clamp(load_image("made.zarr"));
      strand S() { output real out = F([0.5, 0.5]); update { stabilize; } }
      create_array { S() | i in 0..0 }`,
    "dbuild.toml": `[program.p]\nsource = "p.diderot"\ntargets = ["sequential"]
      [program.q]\nsource = "q.diderot"\ntargets = ["sequential"]
      ${run("make", [], "made.zarr")}${run("use", []).replace('"p"', '"q"')}
      [program.r]\nsource = "r.diderot"\ntargets = ["sequential"]
      ${run("level", ["-img", "made.zarr/0"]).replace('"p"', '"r"')}`,
    "scan.mhd": metaImage("scan.raw"),
  });
  for (const value of [1, 21]) {
    const { status, stderr, ran } = await folder.write({ "scan.raw": bytes(value) }).build();
    t.is(status, 0, stderr);
    for (const name of ["use.txt", "level.txt"]) t.is(Number.parseFloat(folder.read(name)), 2 * value);
    if (value > 1) t.false(ran.some((line) => /^(codegen|object|link)/.test(line)));
  }
});

test("the compiler takes a declared type on trust, and otherwise asks the runtime's reader", async (t) => {
  const program = (globals) => `#version 2.0\n${globals}
    strand S(int i) { output real out = |F([real(i) + 0.5, 0.5, 0.5])|; update { stabilize; } }
    create_array { S(i) | i in 0..0 }`;
  const folder = project(t, {
    "six.zarr/.zarray": zarray([2, 2, 2, 6]),
    "six.zarr/0.0.0.0": Buffer.alloc(48, 1),
    "cut.nii": analyzeHeader().subarray(0, 100),
    "scan.mhd": metaImage("scan.raw"),
    "scan.raw": bytes(7),
  });
  const compile = (globals, ...flags) =>
    folder.write({ "p.diderot": program(globals) }).diderotc(["--exec", "--target=sequential", ...flags, "p.diderot"]);
  const result = async (...args) =>
    Number.parseFloat((await folder.exec(["./p", ...args, "-o", "out.txt"])).stderr || folder.read("out.txt"));

  const tensors = 'image(3)[3,3] img = load_image("six.zarr#tensor=xx,xy,xz,yy,yz,zz");';
  t.like(await compile(`${tensors} field#0(3)[3,3] F = tent ⊛ img;`), { status: 0, stderr: "" });
  t.is(await result(), 3);
  t.regex((await compile('field#0(3)[] F = tent ⊛ load_image("cut.nii");')).stderr, /"cut.nii": it is truncated/);

  t.like(
    await compile('input image(3)[] img = load_image("scan.mhd"); field#0(3)[] F = tent ⊛ img;', "--narrow-images"),
    { status: 0 },
  );
  t.is(await result(), 7);
  folder.write({ "wide.mha": `${metaImage("LOCAL").replace("UCHAR", "SHORT")}${"\x01".repeat(16)}` });
  t.regex((await folder.exec(["./p", "-img", "wide.mha"])).stderr, /its value 257 does not fit the type uint8/);
});
