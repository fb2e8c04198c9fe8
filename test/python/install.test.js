// The Python package, installed into a new environment outside the checkout.

import { cpSync, readdirSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import test from "ava";
import { project, ROOT } from "../support/dbuild.js";
import { SYSTEM_PYTHON, succeeds, testInFullSweep } from "../support/python.js";

const NOT_SOURCE = /^(node_modules|dist|build|test|\.(?!gitignore).*)$/;
const PIP = ["env/bin/python", "-m", "pip", "--disable-pip-version-check"];
/** The system's setuptools and NumPy do, so no index is asked. */
const OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation"];

const FILES = {
  "work/fa.diderot": `#version 2.0
input image(3)[3,3] img;
input real threshold = 0;
strand Voxel(vec3 p) {
  mat3 d = (img ⊛ nearest)(p);
  real fa = sqrt(1.5) * |d - trace(d) / 3 * identity[3]| / |d|;
  output real anisotropy = fa if fa > threshold else 0;
  update { stabilize; }
}
create_array { Voxel(p) | p in voxels(img) }
`,
  "work/example.py": `import diderot, nibabel, numpy
tensors = nibabel.Nifti1Image(numpy.float32([[0, 0, 0, 0, 0, 1], [1, 0, 1, 0, 0, 1.1]]).reshape(2, 1, 1, 1, 6), numpy.eye(4))
tensors.header.set_intent("symmetric matrix", (3,))
nibabel.save(tensors, "tensors.nii.gz")

fa = diderot.load("fa.diderot")
result = fa(img=nibabel.load("tensors.nii.gz"), threshold=0.2)
print(result.anisotropy.round(4), "site-packages" in diderot.__file__)
`,
};

async function withSources(t) {
  // npm may need the user's certificates to reach its registry.
  const { NODE_EXTRA_CA_CERTS } = process.env;
  const p = project(t, FILES, { NODE_EXTRA_CA_CERTS, PYTHONPATH: undefined, npm_config_prefer_offline: "true" });
  cpSync(ROOT, p.path("source"), { recursive: true, filter: (path) => !NOT_SOURCE.test(relative(ROOT, path)) });
  await succeeds(p, [SYSTEM_PYTHON, "-m", "venv", "--system-site-packages", "--without-pip", "env"]);
  return p;
}

async function runsTheExample(t, p) {
  t.is(await succeeds(p, [p.path("env/bin/python"), "example.py"], { cwd: "work" }), "[[[1. 0.]]] True\n");
}

test.serial("from a wheel, the README's example works", async (t) => {
  const p = await withSources(t);
  symlinkSync(join(ROOT, "node_modules"), p.path("source/node_modules"));
  await succeeds(p, [...PIP, "wheel", ...OFFLINE, "--wheel-dir=wheels", "./source"]);
  p.remove("source");
  const [wheel] = readdirSync(p.path("wheels"));
  t.regex(wheel, /^diderot-.*-py3-none-linux_\w+\.whl$/);
  await succeeds(p, [...PIP, "install", ...OFFLINE, `wheels/${wheel}`]);
  await runsTheExample(t, p);
});

testInFullSweep("from a git URL, it works too", async (t) => {
  const p = await withSources(t);
  const commit = "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm Sources";
  await succeeds(p, ["sh", "-c", commit], { cwd: "source" });
  await succeeds(p, [...PIP, "install", ...OFFLINE, `git+file://${p.path("source")}`]);
  p.remove("source");
  await runsTheExample(t, p);
});
