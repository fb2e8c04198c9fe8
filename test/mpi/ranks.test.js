// A run leaves the same bytes on any number of ranks: on a CPU, those of the parallel target.

import { testOnCuda } from "../support/devices.js";
import { MPICH, OPEN_MPI } from "../support/mpi.js";
import { readNrrd } from "../support/nrrd.js";
import { built, source } from "./support.js";

const FULL = process.env.DBUILD_TEST_SWEEP === "full";

/** Each case is the numbers of ranks and the arguments. Gives what the runs left. */
async function agree(t, { run }, cases, reference = 0) {
  const results = [];
  for (const [counts, line] of cases) {
    const args = line.split(" ").filter(Boolean);
    const expected = await run(reference, args);
    for (const ranks of FULL ? [1, 2, 3, 4, 7] : counts)
      t.deepEqual(await run(ranks, args), expected, `${ranks}: ${line}`);
    results.push(expected);
  }
  return results;
}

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

async function sharesDevices(t, target) {
  const relax = await built(t, OPEN_MPI, "relax", { target });
  await agree(t, relax, [[[2], ""]]);
  // These are too many strands for one tile.
  const [shared] = await agree(t, relax, [[[3], "-count 600000"]], 1);
  const numbers = ({ stdout }) => stdout.match(/^all .*/gm).flatMap((line) => line.split(" ").slice(1).map(Number));
  const [alone, together] = [numbers(await relax.run(0, ["-count", "600000"])), numbers(shared)];
  t.true(alone.length > 15 && alone.length === together.length);
  t.deepEqual(
    alone.filter((value, at) => Math.abs(value - together[at]) > 1e-5 * Math.abs(value)),
    [],
    "only the order of a sum differs from one device's",
  );
  const text = source("grid").replace(/start \{.*?\n {4}\}/s, "");
  await agree(t, await built(t, OPEN_MPI, "grid", { target, text }), [[[3], ""]]);
}

/** Counts are exact in any order, so one device that has all the strands gives the same, but for the order of new ones. */
async function sharesQueries(t, target) {
  const census = await built(t, OPEN_MPI, "census", { target });
  const alone = await census.run(0);
  const [{ stdout }] = await agree(t, census, [[[3], ""]], 1);
  t.regex(stdout, /^(step \d: [1-9]\d{6} strands\n){3}$/);
  t.is(stdout, alone.stdout);
  const sorted = (run) => Int32Array.from(readNrrd(census.p.path(`run-${run}/seen.nrrd`)).values).sort();
  t.true(Buffer.from(sorted(0).buffer).equals(Buffer.from(sorted(1).buffer)));
  const { stderr } = await census.run(2, ["-v"]);
  t.true(Number(/sent (\d+) bytes/.exec(stderr)[1]) > 50_000, "halos have passed between the ranks");
}

OPEN_MPI.test("queries reach the strands on another rank's OpenCL device", (t) => sharesQueries(t, "opencl"));
testOnCuda("queries reach the strands of another rank on a CUDA GPU", (t) => sharesQueries(t, "cuda"));
OPEN_MPI.test("an OpenCL device in each rank", (t) => sharesDevices(t, "opencl"));
testOnCuda("ranks share a CUDA GPU", (t) => sharesDevices(t, "cuda"));
