// Runs under a small DBUILD_MEMORY must give the bytes of runs that hold everything.

import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import test from "ava";
import { DEBIAN_PYTHON } from "../formats/pythons.js";
import { project, ROOT } from "../support/dbuild.js";
import { GRADIENT } from "./gradient.js";

const SMALL = { env: { DBUILD_MEMORY: "3M" } };

async function built(t, source, flags = ["--target=parallel"]) {
  const folder = project(t, { "program.diderot": source });
  t.like(await folder.exec([DEBIAN_PYTHON, `${ROOT}/test/large/write_volumes.py`]), { status: 0, stderr: "" });
  t.like(await folder.diderotc(["--exec", ...flags, "program.diderot"]), { status: 0, stderr: "" });
  folder.run = (args, options) => folder.exec(["./program", "-v", ...args], options);
  return folder;
}

const bytesOf = (folder, name) => fs.readFileSync(folder.path(name));
const sparseHeader = (sizes) =>
  `NRRD0004\ntype: ushort\ndimension: 3\nsizes: ${sizes}\nendian: little\nencoding: raw\n\n`;

test.serial("each format is paged, and a map of it that runs in parts has the usual bytes", async (t) => {
  const folder = await built(t, GRADIENT);
  const whole = await folder.run(["-img", "attached.nrrd", "-o", "whole.raw"]);
  t.notRegex(whole.stderr, /paging|in parts/);
  const names = "attached.nrrd detached.nhdr fortran.npy scaled.nii tiled.tif plain.tif boxes.zarr columns.zarr";
  for (const name of names.split(" ")) {
    const { status, stderr } = await folder.run(["-img", name, "-o", "paged.raw", "-n", "4"], SMALL);
    t.is(status, 0, stderr);
    t.regex(stderr, /^paging .*in parts/ms);
    t.true(bytesOf(folder, "paged.raw").equals(bytesOf(folder, "whole.raw")), name);
  }

  const justWritten = "touch boxes.zarr && ./program -img boxes.zarr -o paged.raw";
  t.like(await folder.exec(["sh", "-c", justWritten], SMALL), { status: 0, stderr: "" });

  await folder.run(["-img", "boxes.zarr", "-o", "whole.npy"]);
  t.like(await folder.run(["-img", "boxes.zarr", "-o", "map.zarr"], SMALL), { status: 0 });
  await folder.run(["-img", "boxes.zarr", "-o", "whole.zarr"]);
  t.like(await folder.exec(["diff", "-r", "map.zarr", "whole.zarr"]), { status: 0 }, "the budget shapes no chunk");
  const compare = "import numpy, zarr; assert (zarr.open('map.zarr/0')[:] == numpy.load('whole.npy')).all()";
  t.like(await folder.exec([DEBIAN_PYTHON, "-c", compare]), { status: 0, stderr: "" });

  await folder.run(["-img", "attached.nrrd", "-o", "whole.nrrd"]);
  t.like(await folder.run(["-img", "attached.nrrd", "-o", "attached.nrrd"], SMALL), { status: 0 });
  t.true(bytesOf(folder, "attached.nrrd").equals(bytesOf(folder, "whole.nrrd")), "an output replaces its input");
});

test.serial("what cannot fit is refused, with the sizes and a remedy", async (t) => {
  const folder = await built(t, GRADIENT, ["--target=parallel", "--snapshot"]);
  const refusal = async (args, options = SMALL) => (await folder.run(args, options)).stderr.split("\n").at(-2);
  t.regex(
    await refusal(["-img", "gzip.nrrd"]),
    /131 x 101 x 67 of the type float, need 3.5 MB, .* the 3.1 MB that DBUILD_MEMORY allows. .* Zarr or tiled TIFF$/,
  );
  t.regex(await refusal(["-img", "boxes.zarr", "-s", "1"]), /886477 strands need 4.4 MB, .* without snapshots/);
  const slurm = { env: { SLURM_MEM_PER_CPU: "1", SLURM_CPUS_ON_NODE: "2" } };
  t.regex(await refusal(["-img", "gzip.nrrd"], slurm), /the 2.1 MB that the Slurm job allows/);
  t.regex(await refusal(["-img", "gzip.nrrd"], { env: { DBUILD_MEMORY: "8" } }), /must be a size .* not "8"$/);
  folder.write({ "vast.zarr/.zarray": folder.read("boxes.zarr/.zarray") });
  folder.edit("vast.zarr/.zarray", "67,", "30000,").edit("vast.zarr/.zarray", "101,", "60000,");
  folder.edit("vast.zarr/.zarray", "131", "20000").edit("vast.zarr/.zarray", "16,", "1600,");
  t.regex(await refusal(["-img", "vast.zarr"], {}), /144.0 TB, and the disk|more than this process has addresses for/);
  t.false(folder.exists("slope.nrrd"));
});

test.serial("a file that changes during a run is an error, and the old output stays", async (t) => {
  const folder = await built(t, GRADIENT);
  folder.write({ "slope.nrrd": "old" });
  execFileSync("mkfifo", [folder.path("gate")]);
  const cases = [
    ["attached.nrrd", (path) => fs.truncateSync(path("attached.nrrd"), 100000), /"attached.nrrd" shrank/],
    ["detached.nhdr", (path) => fs.rmSync(path("detached.raw")), /detached.raw" vanished/],
    ["plain.tif", (path) => fs.renameSync(path("scaled.nii"), path("plain.tif")), /"plain.tif" was replaced/],
    ["boxes.zarr", (path) => fs.rmSync(path("boxes.zarr/3.1.1")), /"boxes.zarr" changed/],
    ["columns.zarr", (path) => fs.truncateSync(path("columns.zarr/2.1.1"), 20), /2.1.1" shrank/],
  ];
  for (const [name, change, message] of cases) {
    // The program has opened its image when it waits for a reader of its printed text.
    const run = folder.spawn(["./program", "-v", "-img", name, "-print", "gate"], SMALL);
    await run.until(({ stderr }) => stderr.includes("paging"));
    change((file) => folder.path(file));
    await fs.promises.readFile(folder.path("gate"));
    const { status, stderr } = await run.done;
    t.is(status, 1);
    t.regex(
      stderr,
      new RegExp(`Error: cannot load the image "${name}" for "img": .*${message.source} during the run\n$`),
    );
  }
  t.is(folder.read("slope.nrrd"), "old");
});

test.serial("paged vectors and tensors are turned, and strands in parts keep their order", async (t) => {
  const folder = await built(
    t,
    `#version 2.0
    input image(3)[3] vectors = load_image("vectors.nii");
    input image(3)[3,3] tensors = load_image("tensors.nrrd");
    vec3 first = (tent ⊛ vectors)([1.5, 2.5, 3.5]);
    strand S(int i, int j) {
      vec3 p = [real(i % 50) + 0.3, real(j % 45) + 0.4, real((i + j) % 41) + 0.2];
      output vec3 value = first;
      output int[] history = {};
      update {
        if (j % 7 == 0) { die; }
        value += (tent ⊛ tensors)(p) • (tent ⊛ vectors)(p);
        history = history @ i;
        if (j == 5 && i % 10 == 0) { print(i, " ", value, "\\n"); }
        if (length(history) > j % 3) { stabilize; }
      }
    }
    create_collection { S(i, j) | i in 0..299, j in 0..199 }`,
  );
  const results = async (options) => {
    const { stdout, stderr } = await folder.run([], options);
    const files = ["value.nrrd", "history-len.nrrd", "history-data.nrrd"].map((name) => bytesOf(folder, name));
    return { stderr, all: Buffer.concat([Buffer.from(stdout), ...files]) };
  };
  const [whole, paged] = [await results(), await results(SMALL)];
  t.regex(paged.stderr, /paging vectors.*paging tensors.*in parts/s);
  t.true(paged.all.equals(whole.all));
});

test.serial("a slice of a volume far beyond `ulimit -v` takes little memory, narrow or widened", async (t) => {
  const source = `#version 2.0
    input image(3)[] img = load_image("sparse.nrrd");
    strand S(int z, int y) {
      output real value = 0.0;
      update { value = (tent ⊛ img)([1000.0, real(y) + 1500.0, real(z) + 1990.0]); stabilize; }
    }
    create_array { S(z, y) | z in 0..39, y in 0..99 }`;
  const header = sparseHeader("2048 2048 2048");
  const folder = project(t, { "program.diderot": source, "sparse.nrrd": header });
  fs.truncateSync(folder.path("sparse.nrrd"), header.length + 2 ** 34);
  const file = fs.openSync(folder.path("sparse.nrrd"), "r+");
  fs.writeSync(file, Uint8Array.of(7, 1), 0, 2, header.length + 2 * (1000 + 2048 * (1503 + 2048 * 2020)));
  fs.closeSync(file);
  const expected = new Float32Array(4000);
  expected[30 * 100 + 3] = 263;
  for (const flags of [[], ["--narrow-images"]]) {
    t.like(await folder.diderotc(["--exec", "--target=parallel", ...flags, "program.diderot"]), { status: 0 });
    for (const limit of ["-v 80000", "-d 40000"]) {
      t.like(await folder.exec(["sh", "-c", `ulimit ${limit}; ./program -o slice.raw`]), { status: 0, stderr: "" });
      t.true(bytesOf(folder, "slice.raw").equals(Buffer.from(expected.buffer)));
    }
  }
});

test.serial("a library pages an image, and leaves its host's signals as they were", async (t) => {
  const source = GRADIENT.replace("stabilize;", 'if (|p| == 0.0) { print("origin\\n"); } stabilize;');
  const folder = project(t, { "program.diderot": source });
  await folder.exec([DEBIAN_PYTHON, `${ROOT}/test/large/write_volumes.py`]);
  t.like(await folder.diderotc(["--target=parallel", "--namespace=P", "program.diderot"]), { status: 0 });
  const sources = [`${ROOT}/test/large/host.c`, "./program.so", `-I${ROOT}/test/runtime/hosts`, "-I."];
  t.like(await folder.exec(["cc", ...sources, "-lteem", "-pthread", "-o", "host"]), { status: 0, stderr: "" });
  t.like(await folder.exec(["./host"], { env: { DBUILD_MEMORY: "6M" } }), { status: 0, stderr: "" });
});

test.serial("a paged image skips its empty space only if all of it fits easily, with the same bytes", async (t) => {
  const source = `#version 2.0
    input image(3)[] img;
    strand Ray(int y, int x) {
      real z = 0;
      output real total = 0;
      update {
        real value = (ctmr ⊛ img)([10.0 * real(x), 10.0 * real(y), z]);
        if (value > 5) total += value;
        z += 1;
        if (z > 1030) stabilize;
      }
    }
    create_array { Ray(y, x) | y in 0..3, x in 0..50 }`;
  const header = sparseHeader("512 512 1030");
  const folder = project(t, { "program.diderot": source, "scan.nrrd": header });
  const scan = fs.openSync(folder.path("scan.nrrd"), "r+");
  fs.ftruncateSync(scan, header.length + 2 * 512 * 512 * 1030);
  fs.writeSync(scan, Uint16Array.of(700), 0, 2, header.length + 2 * (512 * (512 * 1027 + 20) + 30));
  fs.closeSync(scan);
  t.like(await folder.diderotc(["--exec", "--target=parallel", "program.diderot"]), { status: 0, stderr: "" });
  for (const [memory, skips] of [
    ["8G", true],
    ["2G", false],
  ]) {
    const env = { DBUILD_MEMORY: memory, DBUILD_SKIP_EMPTY: "always" };
    const { stderr } = await folder.exec(["./program", "-v", "-img", "scan.nrrd", "-o", "out.txt"], { env });
    t.regex(stderr, /^paging /m);
    t.is(/skipping empty space/.test(stderr), skips);
    const totals = folder.read("out.txt").trim().split(/\s+/).map(Number);
    t.deepEqual(
      totals,
      Array(4 * 51)
        .fill(0)
        .with(2 * 51 + 3, 700),
    );
  }
});
