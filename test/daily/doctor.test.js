// `dbuild doctor`.

import test from "ava";
import { project } from "../support/dbuild.js";

async function examine(t, env) {
  const { status, stdout } = await project(t, {}, env).dbuild(["doctor", "--json"]);
  const { tools, devices, targets } = JSON.parse(stdout);
  return { status, ...Object.fromEntries([...tools, ...devices, ...targets].map((row) => [row.name, row])) };
}

test.serial("it finds the compiler, Teem and an OpenCL device, and says how to get nvcc", async (t) => {
  const found = await examine(t, { NVCC: "absent" });
  t.like(found, { status: 0, parallel: { runs: true }, opencl: { runs: true }, Teem: { ok: true } });
  t.like(found.cuda, { builds: false, needs: "CUDA toolkit" });
  t.regex(found["CUDA toolkit"].text, /apt-get install nvidia-cuda-toolkit/);
  t.regex(found["C++ compiler"].text, /version \d+/);
  t.regex(found["OpenCL device"].text, /\d+ MiB/);
});

test.serial("a target without a device can build but not run", async (t) => {
  const found = await examine(t, { NVCC: "absent", OCL_ICD_VENDORS: project(t).root });
  t.like(found.opencl, { builds: true, runs: false });
  t.regex(found["OpenCL device"].text, /apt-get install pocl-opencl-icd/);
});

test.serial("without a compiler it names the package, and fails", async (t) => {
  const { status, stdout } = await project(t, {}, { CXX: "absent" }).dbuild(["doctor"]);
  t.is(status, 1);
  t.regex(stdout, /no {2}C\+\+ compiler .*apt-get install g\+\+/);
  t.regex(stdout, /no {2}parallel +cannot build/);
});

test.serial("a cache that cannot be used is a finding", async (t) => {
  const found = await examine(t, { CXX: "absent", DBUILD_CACHE_DIR: project(t, { file: "" }).path("file/cache") });
  t.false(found.cache.ok);
  t.regex(found.cache.text, /DBUILD_CACHE_DIR/);
});
