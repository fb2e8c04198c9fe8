// Ranks that each have a device: OpenCL's wherever there is one, and CUDA's on a machine with such a GPU.

import { DEBIAN_PYTHON } from "../formats/pythons.js";
import { ROOT } from "../support/dbuild.js";
import { testOnCuda } from "../support/devices.js";
import { OPEN_MPI } from "../support/mpi.js";
import { readNrrd } from "../support/nrrd.js";
import { agree, built, source } from "./support.js";

function testOnDevices(title, body) {
  OPEN_MPI.test(`opencl: ${title}`, (t) => body(t, "opencl"));
  testOnCuda(`cuda: ${title}`, (t) => body(t, "cuda"));
}

testOnDevices("ranks share super-steps, and independent strands that start and print", async (t, target) => {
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
  const [usual, failed] = await agree(t, await built(t, OPEN_MPI, "grid", { target }), [
    [[3], ""],
    [[2], "-faulty 1400"],
  ]);
  t.regex(usual.stdout, /^(start \d+\n){27}strand 0 /);
  t.like(failed, { status: 1, stderr: "Error: integer division by zero in the update method\n" });
});

testOnDevices("tiles move to idle ranks, and are halved as they grow", async (t, target) => {
  const lopsided = await built(t, OPEN_MPI, "lopsided", { target });
  const work = target === "cuda" ? "2000000" : "600";
  const verbose = async (ranks, args) => {
    const { stderr, ...rest } = await lopsided.run(ranks, ["-v", ...args]);
    return [stderr, rest];
  };
  const [[, alone], [said, moved]] = [await verbose(1, ["-work", work]), await verbose(2, ["-work", work])];
  t.regex(said, /^moving \d of 4 tiles/m);
  t.deepEqual(moved, alone);
  t.regex(alone.stdout, /^(start .*\n){11}3 .*^step 0.*\n(start .*\n)+3 /ms, "in each step, `start` comes first");

  const growth = ["-count", "50000", "-breeders", "1", "-work", "1"];
  const [[, one], [grown, three]] = [await verbose(1, growth), await verbose(3, growth)];
  t.regex(grown, /^the strands now make 2 tiles/m);
  t.deepEqual(three, one);
  const counts = ({ stdout }) => stdout.match(/^step \d: \d+/gm);
  t.deepEqual(counts(one), counts(await lopsided.run(0, growth)));

  const [failed] = await agree(t, lopsided, [[[2], "-work 1 -faulty 700028"]]);
  t.like(failed, { status: 1, stderr: "Error: integer division by zero in the start method\n" });
});

/**
 * Counts are exact in any order, so one device that has all the strands gives the same, but for the order of new ones.
 * Gives what a run on three ranks said.
 */
async function findsAllNeighbours(t, { p, run }, steps, args) {
  const [alone, one] = [await run(0, args), await run(1, args)];
  const { stderr, ...three } = await run(3, ["-v", ...args]);
  t.deepEqual({ ...three, stderr: "" }, one);
  t.regex(one.stdout, new RegExp(`^(step \\d: [1-9]\\d{6} strands\\n){${steps}}$`));
  t.is(one.stdout, alone.stdout);
  const sorted = (number) => Int32Array.from(readNrrd(p.path(`run-${number}/seen.nrrd`)).values).sort();
  t.true(Buffer.from(sorted(0).buffer).equals(Buffer.from(sorted(1).buffer)));
  return stderr;
}

testOnDevices("queries reach the strands of another rank, and their sequences", async (t, target) => {
  const said = await findsAllNeighbours(t, await built(t, OPEN_MPI, "census", { target }), 3, []);
  t.true(Number(/sent (\d+) bytes/.exec(said)[1]) > 50_000, "halos have passed between the ranks");
});

testOnDevices("a tile with queries is halved as it grows", async (t, target) => {
  const twins = "if (step == 0 && id % 4 == 0) new P(pos + [0.3, 0.1], id + 1); if (step == 0)";
  const text = source("census").replace("if (id % 101 == step)", twins).replace("step == 3", "step == 2");
  const said = await findsAllNeighbours(t, await built(t, OPEN_MPI, "", { target, text }), 2, ["-side", "1400"]);
  t.regex(said, /^the strands now make 2 tiles/m);
});

testOnDevices("a device holds only the bricks of an image that its strands read", async (t, target) => {
  const { p, run } = await built(t, OPEN_MPI, "prober", { target });
  t.like(await p.exec([DEBIAN_PYTHON, `${ROOT}/test/large/write_volumes.py`]), { status: 0, stderr: "" });
  const files = (volume) => ["-img", `../${volume}`, "-vectors", "../vectors.nii", "-flat", "../flat.npy"];
  const whole = await run(0, files("attached.nrrd"));
  t.regex(whole.stdout, /^mean \d+/m);
  // The last of these holds a third of the bricks.
  for (const [ranks, volume, env] of [
    [1, "attached.nrrd", {}],
    [2, "boxes.zarr", { DBUILD_MEMORY: "3M" }],
    [1, "attached.nrrd", { DBUILD_MEMORY: "3M", DBUILD_DEVICE_MEMORY: "8M" }],
  ]) {
    const { stderr, ...rest } = await run(ranks, ["-v", ...files(volume)], env);
    t.is(stderr.match(/^paging/gm)?.length, env.DBUILD_MEMORY && 3, stderr);
    t.deepEqual({ ...rest, stderr: "" }, whole);
  }
  const small = { DBUILD_MEMORY: "3M", DBUILD_DEVICE_MEMORY: "1M" };
  const refused = await run(1, [...files("attached.nrrd"), "-far", "500"], small);
  t.regex(refused.stderr, /^Error: too little device memory: one step of a strand .*\n$/);
  t.deepEqual([refused.status, refused.files], [1, {}]);
});
