// Volumes and outputs that are too large for a rank's memory.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { DEBIAN_PYTHON } from "../formats/pythons.js";
import { GRADIENT } from "../large/gradient.js";
import { ROOT } from "../support/dbuild.js";
import { LIBRARIES, MPICH, OPEN_MPI } from "../support/mpi.js";
import { built } from "./support.js";

const SMALL = { DBUILD_MEMORY: "3M" };

async function withVolumes(t, mpi, text, flags) {
  const lab = await built(t, mpi, "", { text, flags });
  t.like(await lab.p.exec([DEBIAN_PYTHON, `${ROOT}/test/large/write_volumes.py`]), { status: 0, stderr: "" });
  return lab;
}

for (const mpi of LIBRARIES) {
  mpi.test("ranks page a volume, and run their tiles in parts", async (t) => {
    const { run } = await withVolumes(t, mpi, GRADIENT);
    const whole = await run(0, ["-img", "../attached.nrrd", "-o", "slope.raw"]);
    for (const [ranks, name] of [
      [3, "boxes.zarr"],
      [1, "attached.nrrd"],
    ]) {
      const { status, stderr, files } = await run(ranks, ["-v", "-img", `../${name}`, "-o", "slope.raw"], SMALL);
      t.regex(stderr, /^paging .*in parts/ms);
      t.deepEqual([status, files], [0, whole.files]);
    }
  });
}

MPICH.test("tiles in parts keep the order of a collection, its sequences and its text", async (t) => {
  const text = `#version 2.0
    input int divisor = 7;
    strand S(int i, int j) {
      output vec3 value = [real(i), real(j), 0.0];
      output int[] history = {};
      update {
        if (j % divisor == 0) { die; }
        history = history @ i;
        if (j == 5 && i % 10 == 0) { print(i, " ", value, "\\n"); }
        if (length(history) > j % 3) { stabilize; }
      }
    }
    create_collection { S(i, j) | i in 0..599, j in 0..399 }`;
  const { run } = await built(t, MPICH, "", { text });
  const [whole, { stderr, ...inParts }] = [await run(0), await run(3, ["-v"], SMALL)];
  t.regex(stderr, /in parts/);
  t.deepEqual({ ...inParts, stderr: "" }, whole);
  t.deepEqual(await run(3, ["-divisor", "0"], SMALL), await run(0, ["-divisor", "0"]));
});

async function readsItsPart(t, target) {
  const { p } = await built(t, OPEN_MPI, "", { text: GRADIENT, target });
  const layout = { zarr_format: 2, shape: [1024, 64, 64], chunks: [32, 64, 64], dtype: "<f8", order: "C" };
  p.write({ "v.zarr/.zarray": JSON.stringify({ ...layout, fill_value: 0, compressor: null, filters: null }) });
  p.write({ "tiny.zarr/.zarray": p.read("v.zarr/.zarray").replace("1024", "4") });
  for (let chunk = 0; chunk < 32; chunk++) p.write({ [`v.zarr/${chunk}.0.0`]: "\0".repeat(1 << 20) });
  // A shell's counts include those of the children that it has waited for.
  const rank = ["sh", "-c", "./ranked -img $0 -o /dev/null && grep rchar /proc/$$/io"];
  const env = { DBUILD_MEMORY: "60M" };
  const bytesRead = async (volume) => {
    const { stdout, stderr } = await p.exec([...OPEN_MPI.launcher, "-n", "4", ...rank, volume], { env });
    t.is(stdout.match(/\d+/g)?.length, 4, stderr);
    return stdout.match(/\d+/g).reduce((sum, bytes) => sum + Number(bytes), 0);
  };
  // A device's driver reads files of its own, and more in its first run.
  const driver = target === "parallel" ? 0 : await bytesRead("tiny.zarr").then(() => bytesRead("tiny.zarr"));
  const read = ((await bytesRead("v.zarr")) - driver) / (32 << 20);
  // Ranks take over each other's work, so only the sum is steady. If all read everything, it would be 4.
  t.true(read >= 0.99 && read < 2.5, `${read}`);
}

for (const target of ["parallel", "opencl"])
  OPEN_MPI.test(`${target}: a rank reads only its part of a chunked volume`, (t) => readsItsPart(t, target));

OPEN_MPI.test("a volume that shrinks ends all ranks, with one message and no output", async (t) => {
  const text = GRADIENT.replace("create_array", "update { print(numActive()); } create_array");
  const { p, start } = await withVolumes(t, OPEN_MPI, text);
  execFileSync("mkfifo", [p.path("gate")]);
  const job = start(3, ["-v", "-img", "../attached.nrrd", "-print", "../gate"], { DBUILD_MEMORY: "12M" });
  await job.until(({ stderr }) => stderr.includes("paging"));
  fs.truncateSync(p.path("attached.nrrd"), 1500000);
  t.is(await fs.promises.readFile(p.path("gate"), "utf8"), "");
  const { status, stderr } = await job.done;
  t.deepEqual([status, stderr.match(/^Error: cannot load the image/gm).length, job.files()], [1, 1, {}], stderr);
});

OPEN_MPI.test("what the ranks of a machine cannot hold together is refused", async (t) => {
  const { run } = await withVolumes(t, OPEN_MPI, GRADIENT, ["--snapshot"]);
  const job = { SLURM_MEM_PER_NODE: "4" };
  const image = await run(3, ["-img", "../gzip.nrrd"], job);
  t.regex(
    image.stderr,
    /^Error: .*need 3.5 MB, .* 1.4 MB that the Slurm job allows for each of the 3 ranks here\. .*\n$/,
  );
  const strands = await run(2, ["-img", "../boxes.zarr", "-s", "1"], job);
  t.regex(strands.stderr, /^Error: out of memory: 443239 strands in each rank need 2.2 MB, .*\n$/);
  t.deepEqual([image.status, image.files, strands.status, strands.files], [1, {}, 1, {}]);
});
