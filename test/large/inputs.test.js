// Large inputs reach a step without being copied, unless the step would notice.

import { statSync, truncateSync } from "node:fs";
import test from "ava";
import { DBUILD, project, temporaryFolder } from "../support/dbuild.js";
import { shellCommand, unique } from "../support/lab.js";

const LARGE_BYTES = 33 << 20;
const CHUNK_BYTES = 3 << 20;
const CHUNKS = Array.from({ length: 12 }, (_, at) => `volume.zarr/${at}.0.0`);

function withData(t, files, env = { DBUILD_CACHE_DIR: temporaryFolder(t) }) {
  const p = project(t, { ...files, ...Object.fromEntries(["big", ...CHUNKS].map((name) => [name, ""])) }, env);
  truncateSync(p.path("big"), LARGE_BYTES);
  for (const name of CHUNKS) truncateSync(p.path(name), CHUNK_BYTES);
  return p;
}

/** A copy of any of the data would exceed this limit on the size of a file. */
const buildWithoutCopies = (p) => p.exec(["prlimit", `--fsize=${CHUNK_BYTES - 1}`, process.execPath, DBUILD, "build"]);

test("a command reads a large file and a folder of chunks where they are, and reruns when one changes", async (t) => {
  const script = "cat $(realpath big) volume.zarr/* | wc -c > out.txt";
  const p = withData(t, shellCommand(script, ["out.txt"], 'inputs = ["big", "volume.zarr"]'));
  const total = LARGE_BYTES + CHUNKS.length * CHUNK_BYTES;
  t.like(await buildWithoutCopies(p), { status: 0 });
  t.is(p.read("out.txt"), `${total}\n`);
  t.deepEqual((await p.build()).ran, []);
  truncateSync(p.path(CHUNKS[5]), CHUNK_BYTES - 7);
  t.like(await buildWithoutCopies(p), { status: 0 });
  t.is(p.read("out.txt"), `${total - 7}\n`);
});

test("a command that could tell a link from a file gets files", async (t) => {
  const cases = [
    ["wc -c < big > /dev/null; tar cf - big | tar xOf - | wc -c", LARGE_BYTES],
    ["cat volume.zarr/* > /dev/null; find volume.zarr -type f | wc -l", CHUNKS.length],
    [`echo >> ${CHUNKS[0]}; wc -c < ${CHUNKS[0]}`, CHUNK_BYTES + 1],
  ];
  const p = withData(t, {});
  for (const [script, expected] of cases) {
    p.write(shellCommand(`(${script}) > out.txt`, ["out.txt"], 'inputs = ["big", "volume.zarr"]'));
    t.like(await p.dbuild(["build"]), { status: 0 });
    t.is(p.read("out.txt"), `${expected}\n`, script);
  }
  t.is(statSync(p.path(CHUNKS[0])).size, CHUNK_BYTES);
});

test("a run pages a Zarr volume where it is, under the build's DBUILD_MEMORY", async (t) => {
  const layout = { zarr_format: 2, shape: [36, 1024, 1024], chunks: [3, 1024, 1024], dtype: "|u1", order: "C" };
  const files = {
    "volume.zarr/.zarray": JSON.stringify({ ...layout, fill_value: 9, compressor: null, filters: null }),
    "slice.diderot": `#version 2.0
      input image(3)[] img = load_image("volume.zarr");
      strand S(int z) {
        output real value = 1.0;
        update { value += (tent ⊛ img)([5.0, 5.0, real(z)]); stabilize; }
      }
      create_array { S(z) | z in 1..34 }`,
    "dbuild.toml": `
      program.slice = {}
      run.slice = { program = "slice", args = ["-v", "-o", "volume-line.txt"], outputs = ["volume-line.txt"], ${unique()} }`,
  };
  const p = withData(t, files, { DBUILD_MEMORY: "64M" });
  t.like(await p.dbuild(["build", "program.slice"]), { status: 0 });
  // The shared cache's index is too large for `buildWithoutCopies`. A shell's counts include those of its children.
  const script = '"$@" && grep wchar /proc/$$/io';
  const { status, stdout, stderr } = await p.exec(["sh", "-c", script, "sh", process.execPath, DBUILD, "build"]);
  t.is(status, 0, stderr);
  t.true(Number(/wchar: (\d+)/.exec(stdout)[1]) < CHUNKS.length * CHUNK_BYTES, stdout);
  t.regex(stdout + stderr, /paging volume.zarr/);
  t.is(p.read("volume-line.txt"), "1\n".repeat(34));
});
