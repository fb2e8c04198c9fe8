// A CUDA toolkit that does not fit the machine's compiler or GPU.

import test from "ava";
import { findCuda } from "../../src/toolchain/cuda.ts";
import { findCxx } from "../../src/toolchain/cxx.ts";
import { readEnvironment } from "../../src/toolchain/environment.ts";
import { checkAge } from "../../src/toolchain/examine.ts";
import { Probe, UNOBSERVED } from "../../src/toolchain/probe.ts";
import { project } from "../support/dbuild.js";
import { testWithNvcc } from "../support/devices.js";
import { findTool } from "../support/tools.js";

async function hostCompiler(folder, env = {}) {
  const probe = new Probe(readEnvironment({ PATH: `${folder.root}:${process.env.PATH}`, ...env }), UNOBSERVED);
  return (await findCuda(probe, await findCxx(probe))).hostCompiler.command[0];
}

const gxx = (flags = "") => `#!/bin/sh\nexec ${findTool("g++")} ${flags} "$@"\n`;

testWithNvcc("nvcc gets an older g++ where it refuses the default one", async (t) => {
  const folder = project(t, { "g++": gxx("-U__GNUC__ -D__GNUC__=99"), "g++-9": gxx(), "g++-99": gxx() });
  t.regex(await hostCompiler(folder), /\/g\+\+-(9|1\d)$/);
  await t.throwsAsync(hostCompiler(folder, { NVCC_CCBIN: folder.path("g++") }), {
    message: /takes g\+\+ up to version \d+, and refuses .*; set NVCC_CCBIN to an older one/,
  });
});

test("where no compiler is old enough for nvcc, the message names the package", async (t) => {
  const refusal =
    "host_config.h:132:2: error: #error -- unsupported GNU version! gcc versions later than 7 are not supported!";
  const folder = project(t, { nvcc: `#!/bin/sh\necho '${refusal}' >&2\nexit 1\n` });
  await t.throwsAsync(hostCompiler(folder), { message: /takes g\+\+ up to version 7.*apt-get install g\+\+-7$/ });
});

test("the doctor marks a GPU that the toolkit is too new for", (t) => {
  const check = (text) => checkAge({ name: "CUDA device", ok: true, text }, { architectures: [75, 80] });
  t.true(check("Tesla T4, sm_75, 15360 MiB").ok);
  t.false(check("Tesla V100, sm_70, 16384 MiB").ok);
  t.regex(check("Tesla V100, sm_70, 16384 MiB").text, /needs sm_75 or newer; install the toolkit of CUDA 12/);
});
