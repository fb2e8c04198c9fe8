// Files that the formats' own libraries wrote give the same values, at the same world positions, in a program.

import { fileURLToPath } from "node:url";
import test from "ava";
import { project } from "../support/dbuild.js";
import { build } from "../support/programs.js";
import { CONDA_PYTHON, DEBIAN_PYTHON, hasModules } from "./pythons.js";

const WRITERS = fileURLToPath(new URL("writers", import.meta.url));

const TYPES = [
  [3, []],
  [3, [2]],
  [3, [3]],
  [3, [3, 3]],
  [2, []],
  [2, [3]],
].map(([dimension, shape], number) => ({ dimension, shape, number, text: `image(${dimension})[${shape}]` }));
const each = (line) => TYPES.map(line).join("\n");

const SOURCE = `#version 2.0
input int which = 0;
input vec3[] at;
${each(({ text, number }) => `input ${text} image${number} = load_image("${number}.nrrd");`)}
strand S(vec3 p) {
  output int out = 0;
  update {
    ${each(({ dimension, number }) => `if (which == ${number}) { print((tent ⊛ clamp(image${number}))(${dimension === 3 ? "p" : "[p[0], p[1]]"}), "\\n"); }`)}
    stabilize;
  }
}
create_array { S(at[i]) | i in 0 .. length(at) - 1 }`;

function proxy({ dimension, shape }) {
  const components = shape.reduce((a, b) => a * b, 1);
  const sizes = `dimension: ${dimension + 1}\nsizes: ${components}${" 1".repeat(dimension)}`;
  return `NRRD0004\ntype: float\n${sizes}\nkinds: list${" space".repeat(dimension)}\nencoding: ascii\n\n${"0 ".repeat(components)}\n`;
}
const PROXIES = {
  "origin.txt": "0 0 0\n",
  ...Object.fromEntries(TYPES.map((type) => [`${type.number}.nrrd`, proxy(type)])),
};

async function readsFilesOf(t, python, script) {
  const program = await build(t, SOURCE, { target: "sequential", flags: ["--double"], files: PROXIES });
  const folder = project(t, PROXIES);
  const written = await folder.exec([python, "-B", `${WRITERS}/${script}.py`]);
  if (written.status !== 0) return t.fail(written.stderr);
  const wrong = [];
  for (const { name, type, args, values, message } of JSON.parse(written.stdout)) {
    const { number } = TYPES.find(({ text }) => text === type);
    const words = ["-which", String(number), `-image${number}`, name, ...(values ? args : ["-at", "origin.txt"])];
    const { status, stdout, stderr } = await folder.exec([program.path("program"), ...words]);
    const found = stdout.match(/[^\s,[\]]+/g)?.map(Number) ?? [];
    const isClose = (value, at) => Math.abs(found[at] - value) <= 1e-4 * (Math.abs(value) + 100);
    const isRight = values
      ? stderr === "" && found.length === values.length && values.every(isClose)
      : status === 1 && stderr.includes(`"${name}"`) && new RegExp(message).test(stderr);
    if (!isRight)
      wrong.push(`${name} as ${type}: ${stderr || `${found.slice(0, 6)} for ${values?.slice(0, 6) ?? message}`}`);
  }
  t.deepEqual(wrong, []);
}

for (const [title, python, script, ...modules] of [
  ["NIfTI by NiBabel, and .npy by NumPy", DEBIAN_PYTHON, "with_nibabel", "nibabel"],
  ["DICOM by pydicom", DEBIAN_PYTHON, "with_pydicom", "pydicom"],
  ["TIFF by tifffile", DEBIAN_PYTHON, "with_tifffile", "tifffile"],
  ["Zarr 2 by zarr", DEBIAN_PYTHON, "with_zarr2", "zarr"],
  ["Zarr 3 by zarr, and MetaImage by SimpleITK", CONDA_PYTHON, "with_zarr3", "zarr", "SimpleITK"],
  ["images by VTK", DEBIAN_PYTHON, "with_vtk", "vtkmodules"],
]) {
  (hasModules(python, ...modules) ? test.serial : test.skip)(`reads ${title}`, readsFilesOf, python, script);
}
