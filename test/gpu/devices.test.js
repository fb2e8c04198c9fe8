// Choosing a device, what goes wrong with one, the cache of OpenCL binaries, and libraries.

import { readFileSync } from "node:fs";
import test from "ava";
import { runtimeTask } from "../../rules/runtime.ts";
import { cuda } from "../../src/targets/cuda/index.ts";
import { architectureFlags, cudaLibraries, findCuda } from "../../src/toolchain/cuda.ts";
import { findCxx } from "../../src/toolchain/cxx.ts";
import { readEnvironment } from "../../src/toolchain/environment.ts";
import { Probe, UNOBSERVED } from "../../src/toolchain/probe.ts";
import { project } from "../support/dbuild.js";
import { DEVICE_ENV, testWithNvcc } from "../support/devices.js";

const read = (name) => readFileSync(new URL(name, import.meta.url), "utf8");
const SMALL = ["-size", "10"];

async function succeeds(t, running) {
  const done = await running;
  t.is(done.status, 0, done.stdout + done.stderr);
  return done;
}

/** Gives the folder, and a function that runs the program there. */
async function build(t, flags = [], target = "opencl") {
  const files = { "program.diderot": read("programs/huge.diderot"), "flawed.c": read("flawed-driver.c") };
  const folder = project(t, files, DEVICE_ENV);
  await succeeds(t, folder.diderotc(["--exec", `--target=${target}`, ...flags, "program.diderot"]));
  return { folder, run: (args, env) => folder.exec(["./program", ...args], { env }) };
}

/** The environment that gives the driver a flaw, and the program and the driver caches of their own. */
async function flaw(t, folder, name) {
  await succeeds(t, folder.exec(["cc", "-shared", "-fPIC", "flawed.c", "-o", "flawed.so"]));
  return {
    LD_PRELOAD: folder.path("flawed.so"),
    FLAW: name,
    DBUILD_OPENCL_CACHE_DIR: folder.path("cache/of/binaries"),
    POCL_CACHE_DIR: folder.path("driver-cache"),
  };
}

function isRefusal(t, { status, stdout, stderr }, reason) {
  t.regex(stderr, new RegExp(`^Error: .*${reason}.*\n$`));
  t.deepEqual({ status, stdout }, { status: 1, stdout: "" });
}

test("a program lists the devices, and takes one by number, kind or part of its name", async (t) => {
  const { run } = await build(t);
  const { stdout } = await succeeds(t, run(["--list-devices"]));
  const [, number, name, kind] = /^(\d+): (.+) \((\w+), \d+ MiB\), the default$/m.exec(stdout);
  for (const choice of [number, kind, name.slice(1).toUpperCase()])
    await succeeds(t, run([...SMALL, "--device", choice]));
  for (const choice of ["99", "abacus"]) isRefusal(t, await run(["--device", choice]), `no device matches "${choice}"`);
});

test("without an OpenCL driver a program says so, and still shows its usage", async (t) => {
  const { folder, run } = await build(t);
  folder.write({ "vendors/none": "" });
  const env = { OCL_ICD_VENDORS: folder.path("vendors") };
  isRefusal(t, await run(SMALL, env), "no OpenCL device");
  isRefusal(t, await run(["--list-devices"], env), "no OpenCL device");
  await succeeds(t, run(["--help"], env));
});

testWithNvcc("without a GPU a CUDA program says so, and writes nothing", async (t) => {
  const { folder, run } = await build(t, [], "cuda");
  isRefusal(t, await run(SMALL, { CUDA_VISIBLE_DEVICES: "" }), "no CUDA device");
  t.false(folder.exists("row.nrrd"));
});

testWithNvcc("a driver or GPU that does not fit the CUDA toolkit is named, with a remedy", async (t) => {
  const folder = project(t, { "sprouts.diderot": read("programs/sprouts.diderot"), "old.c": read("old-cuda.c") });
  await succeeds(t, folder.diderotc(["--target=cuda", "--static", "sprouts.diderot"]));
  const probe = new Probe(readEnvironment(), UNOBSERVED);
  const libraries = [...cudaLibraries(await findCuda(probe, await findCxx(probe))), "-lteem", "-lstdc++", "-lm"];
  await succeeds(t, folder.exec(["cc", "-DHOST", "old.c", "sprouts.o", "-zmuldefs", ...libraries, "-o", "host"]));
  await succeeds(t, folder.exec(["cc", "-shared", "-fPIC", "old.c", "-o", "libcuda.so.1"]));
  for (const [answers, message] of [
    [{ START_STATUS: 35 }, /driver is too old: it supports CUDA 10\.2, .* built with CUDA 1\d\.\d; update the driver/],
    [{ LOAD_STATUS: 222 }, /too old to compile .* Abacus: it supports CUDA 10\.2, .*--gpu-arch=sm_86, or update/],
    [{ LOAD_STATUS: 221 }, /compiler is missing or turned off.*--gpu-arch=sm_86/],
    [{ LOAD_STATUS: 209 }, /built for other GPUs than Abacus, which is sm_86; build it with --gpu-arch=sm_86/],
    [{ LOAD_STATUS: 209, ARCHITECTURE: 30 }, /Abacus is too old for this program: it is sm_30, .*opencl target/],
    [{ LOAD_STATUS: 222, ARCHITECTURE: 30 }, /Abacus is too old for this program/],
  ]) {
    const env = { LD_LIBRARY_PATH: folder.root, DRIVER: 10020, ARCHITECTURE: 86, ...answers };
    t.regex((await folder.exec(["./host"], { env })).stdout, message);
  }
});

test("no choice of GPU architectures takes the runtime that was built for another", (t) => {
  const toolkit = { architectures: [75, 90], present: [] };
  const choices = [[], ["sm_75"], ["sm_90"], ["compute_90"], ["sm_75", "sm_90"]];
  const tasks = choices.map((choice) => runtimeTask({ id: "" }, cuda, architectureFlags(toolkit, choice)).id);
  t.is(new Set(tasks).size, choices.length);
});

test("more strands than a device holds are refused", async (t) => {
  const { run } = await build(t, ["--long-int", "--force-bsp"]);
  isRefusal(t, await run(["-size", "2147483647"]), "too little device memory");
  isRefusal(t, await run(["-size", "2147483648"]), "too many strands");
});

test("what fits the device but not its largest allocation is refused with both sizes", async (t) => {
  const { run } = await build(t);
  const refused = await run(["--device", "cpu", "-size", "3000000"], { POCL_MEMORY_LIMIT: "1" });
  isRefusal(
    t,
    refused,
    "too large for one allocation: .* needs \\d+ MiB in one piece, .* at most \\d+ of its 1024 MiB",
  );
});

for (const name of ["colony", "flock"]) {
  test(`${name} gives the same bytes however few threads a kernel's work-group may have`, async (t) => {
    const files = { "program.diderot": read(`programs/${name}.diderot`), "flawed.c": read("flawed-driver.c") };
    const folder = project(t, files, DEVICE_ENV);
    await succeeds(t, folder.diderotc(["--exec", "--target=opencl", "program.diderot"]));
    const { LD_PRELOAD, FLAW } = await flaw(t, folder, "small-groups");
    const results = async (env) => {
      const { stdout } = await succeeds(t, folder.exec(["./program"], { env }));
      const outputs = folder.list().filter((file) => file.endsWith(".nrrd"));
      t.not(outputs.length, 0);
      return [stdout, ...outputs.map((file) => folder.read(file, "base64"))];
    };
    const expected = await results({});
    for (const GROUP_LIMIT of [1, 100]) t.deepEqual(await results({ LD_PRELOAD, FLAW, GROUP_LIMIT }), expected);
  });
}

test("a block size that the device cannot run is refused", async (t) => {
  const { run } = await build(t, ["--block-size=1000000"]);
  isRefusal(t, await run(SMALL), "the block size 1000000 is too large");
});

for (const [name, flags, reason] of [
  ["no-doubles", ["--double"], "has no double precision"],
  ["failing-launch", [], "failed to launch a kernel"],
]) {
  test(`a driver with the flaw ${name} gives one clear line`, async (t) => {
    const { folder, run } = await build(t, flags);
    isRefusal(t, await run(SMALL, await flaw(t, folder, name)), reason);
  });
}

test("a device that lays data out differently from the host is found out at the start", async (t) => {
  const { folder, run } = await build(t);
  const { status, stderr } = await run(SMALL, await flaw(t, folder, "padded-structs"));
  t.is(status, 1);
  t.regex(stderr, /Error: .* out differently from the host\n$/);
});

test("a second run compiles nothing, and a damaged binary is compiled anew", async (t) => {
  const { folder, run } = await build(t);
  const noCompiler = await flaw(t, folder, "no-compiler");
  const sound = { ...noCompiler, FLAW: "none" };
  isRefusal(t, await run(SMALL, noCompiler), "it has no compiler");
  await succeeds(t, run(SMALL, sound));
  await succeeds(t, run(SMALL, noCompiler));

  const file = `cache/${folder.list("cache").find((name) => name.endsWith(".bin"))}`;
  const bytes = folder.read(file, null);
  bytes[bytes.length - 100] ^= 1;
  folder.write({ [file]: bytes });
  isRefusal(t, await run(SMALL, noCompiler), "it has no compiler");
  await succeeds(t, run(SMALL, sound));
  await succeeds(t, run(SMALL, noCompiler));
  await succeeds(t, run(SMALL, { ...sound, DBUILD_OPENCL_CACHE_DIR: folder.path("flawed.c/not-a-folder") }));
});

test("runs that start together compile once", async (t) => {
  const { folder, run } = await build(t);
  const env = await flaw(t, folder, "slow-compiler");
  const runs = await Promise.all([1, 2, 3, 4].map((n) => succeeds(t, run([...SMALL, "-o", `${n}.nrrd`], env))));
  t.is(runs.map(({ stdout }) => stdout).join(""), "compiling\n");
});

test("a binary on which the driver crashes is not loaded again", async (t) => {
  const { folder, run } = await build(t);
  const env = await flaw(t, folder, "crashing-loader");
  await succeeds(t, run(SMALL, env));
  t.is((await run(SMALL, env)).status, 134);
  await succeeds(t, run(SMALL, env));
  await succeeds(t, run(SMALL, { ...env, FLAW: "no-compiler" }));
});

for (const [kind, flags, libraries] of [
  ["shared", [], ["./sprouts.so"]],
  ["static", ["--static"], ["sprouts.o", "-lstdc++", "-lm", "-lOpenCL"]],
]) {
  test(`a ${kind} library runs two worlds on a device, with snapshots and the debugger`, async (t) => {
    const folder = project(
      t,
      { "sprouts.diderot": read("programs/sprouts.diderot"), "host.c": read("host.c") },
      DEVICE_ENV,
    );
    await succeeds(t, folder.diderotc(["--target=opencl", "--snapshot", "--debugger", ...flags, "sprouts.diderot"]));
    await succeeds(t, folder.exec(["cc", "host.c", ...libraries, "-lteem", "-o", "host"]));
    t.like(await folder.exec(["./host"], { env: { LD_LIBRARY_PATH: "." } }), { status: 0, stdout: "ok\n", stderr: "" });
  });
}

test("the runtime log shows the device's start, launches and index builds", async (t) => {
  const folder = project(t, { "program.diderot": read("programs/lattice.diderot") }, DEVICE_ENV);
  await succeeds(
    t,
    folder.diderotc(["--exec", "--target=opencl", "--double", "--long-int", "--runtime-log", "program.diderot"]),
  );
  await succeeds(t, folder.exec(["./program", "-l", "2"]));
  const names = JSON.parse(folder.read("program.trace.json")).traceEvents.map(({ name }) => name);
  const count = (name) => names.filter((other) => other === name).length;
  t.deepEqual(["start device", "index", "launch"].map(count), [1, 2, 3]);
});
