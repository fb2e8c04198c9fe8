// A run on CPUs leaves the same bytes on any number of ranks: those of the parallel target.

import { MPICH, OPEN_MPI } from "../support/mpi.js";
import { agree, built, source } from "./support.js";

OPEN_MPI.test("particles that meet, multiply and die", async (t) => {
  const swarm = await built(t, OPEN_MPI, "swarm", { flags: ["--snapshot"] });
  const [usual, , , failed] = await agree(t, swarm, [
    [[1, 3, 4], "-s 5"],
    [[4], "-leap 0.5 -wide 0.4"],
    [[2], "-doomed true -n 2"],
    [[4], "-faulty 2000"],
    [[2], "-side 250 -faulty 60000 -n 1"],
  ]);
  t.like(usual, { status: 0, stderr: "" });
  t.true("result.nrrd" in usual.files && usual.stdout.includes("step 11 "));
  t.like(failed, { status: 1, stderr: "Error: integer division by zero in the update method\n" });
  t.deepEqual(failed.files, {});
});

MPICH.test("particles in lanes, so many that they run cell by cell", async (t) => {
  const text = source("swarm").replace(/^ +if \((id % talk|luck > |step == 3).*\n/gm, "");
  const swarm = await built(t, MPICH, "swarm", { text });
  const [large] = await agree(t, swarm, [
    // Two ranks of one thread lend each other their cores.
    [[2, 3], "-side 420 -steps 3 -n 1"],
    [[4], "-side 150 -leap -0.3 -wide 0.2"],
  ]);
  t.is(large.status, 0);
});

MPICH.test("sequences that neighbours read move with their strands", async (t) => {
  const trails = await built(t, MPICH, "trails", { flags: ["--double"] });
  const [{ files }] = await agree(t, trails, [
    [[1, 3, 4], ""],
    [[5], "-count 3"],
  ]);
  t.deepEqual(Object.keys(files), ["trail-data.nrrd", "trail-len.nrrd"]);
});

OPEN_MPI.test("independent strands, also fewer than ranks", async (t) => {
  const grid = await built(t, OPEN_MPI, "grid");
  const [usual, , , , failed] = await agree(t, grid, [
    [[1, 3, 4], "-word voxel"],
    [[3], "-layers 2 -side 300 -l 2"],
    [[4], "-layers 2 -side 1"],
    [[2], "-layers 0"],
    [[4], "-faulty 1400 -endless 1500"],
  ]);
  t.regex(usual.stdout, /^start 1\n.*^voxel 0 /ms);
  t.like(failed, { status: 1, stderr: "Error: integer division by zero in the update method\n" });
});

MPICH.test("uneven strands whose creation can fail move to other ranks", async (t) => {
  const text = `#version 2.0
    input int badSeed = -1;
    input int badStep = -1;
    strand S (int i) {
      int left = 1000 / (i - badSeed) + (20000 if i < 1000 else 1);
      output real x = real(left);
      update { x = sin(x) + real(7 / (i - badStep)); left -= 1; if (left <= 0) stabilize; }
    }
    create_array { S(i) | i in 0 .. 9999 }`;
  const [, , failed] = await agree(t, await built(t, MPICH, "", { text, flags: ["--snapshot"] }), [
    [[3], ""],
    [[2], "-s 15000"],
    [[3], "-badSeed 9000 -badStep 5"],
  ]);
  t.regex(failed.stderr, /^Error: integer division by zero (?!in the update)/);
});
