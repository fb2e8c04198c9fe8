// The writers and readers without a program, under the sanitizers, and without the DICOM decoder.

import { readdirSync, readFileSync, statSync } from "node:fs";
import test from "ava";
import { project, ROOT } from "../support/dbuild.js";
import { DEBIAN_PYTHON, hasModules } from "./pythons.js";

const CORE =
  "array budget components context error faults file-stamps image image-axes log memory paged-image pages reader samples spill-file text".split(
    " ",
  );
const HERE = `${ROOT}/test/formats`;
const VOLUME = `NRRD0005\ntype: short\ndimension: 3\nsizes: 4 3 2\nspace: LPS\nspace directions: (1,0,0) (0,2,0) (0,0,3)
encoding: ascii\n\n${[...Array(24).keys()].join(" ")}\n`;

let converter;
/** A folder with the program `convert`. */
async function withConverter(t, files) {
  converter ??= compile(t);
  const folder = project(t, files, { ASAN_OPTIONS: "allocator_may_return_null=1" }).write({ convert: "#!" });
  return folder.write({ convert: await converter });
}

async function compile(t) {
  const io = readdirSync(`${ROOT}/runtime/io`, { recursive: true }).filter((name) => name.endsWith(".cpp"));
  const sources = [...CORE.map((name) => `core/${name}.cpp`), ...io.map((name) => `io/${name}`)];
  const all = [...sources, "dicom-decoder/embed.cpp", `${HERE}/convert.cpp`];
  const folder = project(t, { "all.cpp": all.map((source) => `#include "${source}"\n`).join("") });
  const flags = ["-std=c++17", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", `-I${ROOT}/runtime`];
  const { status, stderr } = await folder.exec(["c++", ...flags, "all.cpp", "-lteem", "-ldl", "-pthread"]);
  if (status !== 0) throw new Error(stderr);
  return readFileSync(folder.path("a.out"));
}

const convert = (folder, from, ...to) => folder.exec(["./convert", from, "3", "1", "float", ...to]);

const withLibraries = hasModules(DEBIAN_PYTHON, "nibabel", "tifffile", "zarr", "vtkmodules") ? test.serial : test.skip;
withLibraries("what dbuild writes opens in NiBabel, tifffile, zarr, VTK and NumPy, in the same place", async (t) => {
  const folder = await withConverter(t);
  t.like(await folder.exec([DEBIAN_PYTHON, "-B", `${HERE}/check_written.py`]), { stdout: "all agree\n", stderr: "" });
});

test.serial("a file that ends early is refused, and a damaged one crashes no reader", async (t) => {
  const folder = await withConverter(t, { "a.nrrd": VOLUME });
  const names = ["a.nii", "a.nii.gz", "a.tif", "a.npy", "a.vti", "a.zarr"];
  t.like(await convert(folder, "a.nrrd", ...names), { status: 0 });
  const files = [...names.slice(0, -1), "a.zarr/.zattrs", "a.zarr/0/.zarray", "a.zarr/0/0/0/0"];
  const trials = process.env.DBUILD_TEST_SWEEP === "full" ? 400 : 12;
  for (const file of files) {
    const whole = folder.read(file, null);
    // What follows the samples of a .vti file, and a TIFF file's last link, are not needed.
    const needed = whole.length - (file === "a.vti" ? 28 : 4);
    for (let trial = 0; trial < trials; trial++) {
      const at = Math.floor(((trial * 0.618034 + 0.05) % 1) * needed);
      const cut = await convert(folder.write({ [file]: whole.subarray(0, at) }), file.split("/")[0]);
      t.is(cut.status, 3, `${file} cut at ${at}: ${cut.stderr}`);
      const changed = Buffer.from(whole).fill([0xff, 0x39, 0][trial % 3], at, at + 2);
      const damaged = await convert(folder.write({ [file]: changed }), file.split("/")[0]);
      t.true([0, 3].includes(damaged.status), `${file} changed at ${at}: ${damaged.stderr}`);
    }
    folder.write({ [file]: whole });
  }
});

test.serial("a Zarr folder replaces an earlier result whole, but nothing else", async (t) => {
  const folder = await withConverter(t, { "a.nrrd": VOLUME, "mine.zarr/notes.txt": "keep" });
  t.like(await convert(folder, "a.nrrd", "out.zarr/"), { status: 0 });
  const written = folder.list();
  await folder.write({ "out.zarr/0/9/9/9": "stale" }).exec(["chmod", "750", "out.zarr"]);
  t.like(await convert(folder, "a.nrrd", "out.zarr", "missing/b.nii"), { status: 3 });
  t.deepEqual(folder.list(), [...written, "out.zarr/0/9/9/9"].sort());
  t.like(await convert(folder, "a.nrrd", "out.zarr"), { status: 0 });
  t.deepEqual(folder.list(), written);
  t.is(statSync(folder.path("out.zarr")).mode & 0o777, 0o750);
  t.regex((await convert(folder, "a.nrrd", "mine.zarr")).stderr, /holds "notes.txt", which would be lost/);
  t.deepEqual(folder.list(), written);
});

test.serial("a missing library is named with its package, and only by a file that needs it", async (t) => {
  const folder = await withConverter(t, { "a.nrrd": VOLUME, "a.dcm": `${"\0".repeat(128)}DICM` });
  t.regex((await convert(folder, "a.dcm")).stderr, /DICOM needs GDCM.*libgdcm-dev \(Debian\) or gdcm \(conda-forge\)/);
  // The loader gives up on a name at the first file that has it.
  folder.write({ "broken/libtiff.so.6": "", "broken/libtiff.so.5": "" }).env.LD_LIBRARY_PATH = folder.path("broken");
  t.like(await convert(folder, "a.nrrd", "a.tif"), { status: 0 });
  t.regex((await convert(folder, "a.tif")).stderr, /TIFF needs libtiff .* package libtiff6 \(Debian\)/);
  const { formats } = JSON.parse((await folder.dbuild(["doctor", "--json"])).stdout);
  t.like(
    formats.find(({ name }) => name === "zlib"),
    { ok: true },
  );
  t.regex(formats.find(({ name, ok }) => name === "libtiff" && !ok).text, /apt-get install libtiff6/);
});

withLibraries("a scan in micrometres stays one, through NIfTI and NRRD", async (t) => {
  const folder = await withConverter(t, { "mm.nrrd": VOLUME });
  const python = async (code) => (await folder.exec([DEBIAN_PYTHON, "-c", `import nibabel, numpy; ${code}`])).stdout;
  await python(
    "i = nibabel.Nifti1Image(numpy.ones((2, 3, 4)), numpy.eye(4)); i.header.set_xyzt_units('micron', 'sec'); i.to_filename('a.nii')",
  );
  for (const [from, to] of [
    ["a.nii", "b.nrrd"],
    ["b.nrrd", "c.nii"],
    ["mm.nrrd", "d.nii"],
  ])
    t.like(await convert(folder, from, to), { status: 0, stderr: "" });
  t.is(await python("print(*(nibabel.load(f'{n}.nii').header.get_xyzt_units()[0] for n in 'cd'))"), "micron mm\n");
});
