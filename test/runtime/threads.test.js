import { readFileSync } from "node:fs";
import test from "ava";
import { readNrrd } from "../support/nrrd.js";
import { build, example } from "../support/programs.js";

const SWARM_FILES = ["pos.nrrd", "seen-len.nrrd", "seen-data.nrrd"];

test.serial("queries, new, die, reductions and print give the same bytes with 1, 2 and 7 threads", async (t) => {
  const { run, path } = await build(t, example("swarm"));
  const resultWith = async (threads) => {
    const { status, stdout } = await run(["-n", threads]);
    t.is(status, 0);
    return [Buffer.from(stdout), ...SWARM_FILES.map((name) => readFileSync(path(name)))];
  };
  const first = await resultWith("1");
  t.true(readNrrd(path("pos.nrrd")).values.length > 2 * 10000);
  for (const threads of ["2", "7", "7"]) {
    for (const [index, bytes] of (await resultWith(threads)).entries()) t.true(bytes.equals(first[index]));
  }
});

test.serial("without the spatial index, and on one thread, a swarm comes to the same within rounding", async (t) => {
  const centreOf = async (options) => {
    const { run, path } = await build(t, example("swarm"), options);
    await run(["-size", "30"]);
    const { values } = readNrrd(path("pos.nrrd"));
    return [values.length, (values.reduce((sum, value) => sum + value) / values.length).toFixed(2)];
  };
  const indexed = await centreOf({});
  t.deepEqual(await centreOf({ flags: ["--no-space-partition"] }), indexed);
  t.deepEqual(await centreOf({ target: "sequential" }), indexed);
});

function orbitLength(start, limit) {
  let steps = 0;
  for (let n = start; n !== 1 && n <= 1e8 && steps < limit; steps++) n = n % 2 === 0 ? n / 2 : 3 * n + 1;
  return steps;
}

test.serial("each strand of a tiled grid lands in its own place, also under a step limit", async (t) => {
  const { run, path } = await build(t, example("orbits"));
  for (const [threads, limit, rows, columns] of [
    [1, 0, 301, 173],
    [2, 40, 301, 173],
    [7, 0, 3, 20011],
    [7, 40, 20011, 3],
  ]) {
    await run(["-n", threads, "-l", limit, "-rows", rows, "-columns", columns].map(String));
    const expected = Array.from({ length: rows * columns }, (_, index) => orbitLength(index + 1, limit || Infinity));
    t.is(readNrrd(path("steps.nrrd")).values.join(), expected.join());
  }
});

test.serial(
  "a crowd that runs cell by cell sees all its neighbours, while some of it die or are nowhere",
  async (t) => {
    const source = `#version 2.0
    int step = 0;
    strand S(int i) {
      real pos = nan if i % 1000 == 0 else real(i * 7919 % 60000);
      output int near = -1;
      update { if (step == 0 && i % 20 == 1) die; near = length(sphere(2.5)); if (step == 1) stabilize; }
    }
    update { step += 1; }
    create_collection { S(i) | i in 0..59999 }`;
    const { run, path } = await build(t, source);
    const survivors = [...Array(60000).keys()].filter((i) => i % 20 !== 1);
    const placeOf = (i) => (i % 1000 === 0 ? Number.NaN : (i * 7919) % 60000);
    const taken = new Set(survivors.filter((i) => i % 1000 !== 0).map(placeOf));
    const expected = survivors.map((i) => [-2, -1, 1, 2].filter((away) => taken.has(placeOf(i) + away)).length);
    await run(["-n", "7"]);
    t.is(readNrrd(path("near.nrrd")).values.join(), expected.join());
  },
);

test.serial("new strands follow the order of their parents, whichever method made them", async (t) => {
  const source = `#version 2.0
    strand S(int id) {
      output int out = id;
      start { if (id < 5000) new S(10000 + 2 * id); }
      update { if (id < 5000) new S(10001 + 2 * id); if (id % 3 == 0) die; stabilize; }
    }
    create_collection { S(i) | i in 0..4999 }`;
  const { run, path } = await build(t, source);
  await run(["-n", "7"]);
  const expected = [...Array(20000).keys()].filter((id) => (id < 5000 || id >= 10000) && id % 3 !== 0);
  t.is(readNrrd(path("out.nrrd")).values.join(), expected.join());
});

test.serial("in a program with new, all start methods of a step print before any update", async (t) => {
  const source = `#version 2.0
    strand S(int id) {
      output int out = id;
      start { print("s", id, " "); if (id == 1) stabilize; }
      update { print("u", id, " "); if (id < 3) new S(10 + id); stabilize; }
    }
    create_collection { S(i) | i in 0..2 }`;
  const { run, path } = await build(t, source);
  t.like(await run(["-n", "2"]), { stdout: "s0 s1 s2 u0 u2 s10 s12 u10 u12 " });
  t.deepEqual(readNrrd(path("out.nrrd")).values, [0, 1, 2, 10, 12]);
});

const DYNASTY = `#version 2.0
input int size = 1;
input int steps = 1;
int step = 0;
strand S(int seed) {
  int luck = seed;
  output int[] past = {};
  update {
    luck = (25173 * luck + 13849) % 65536;
    if (luck % 16 == 0) past = past @ step;
    if (step >= steps || luck % 1024 == 1) stabilize;
    if (luck / 64 < (130 if numActive() < size else 90)) new S((luck + step) % 65536);
    if (luck / 64 >= 922) die;
  }
}
update { step += 1; }
create_collection { S(i * 7919 % 65536) | i in 0..size - 1 }`;

function dynasty(size, steps) {
  let strands = Array.from({ length: size }, (_, i) => ({ luck: (i * 7919) % 65536, past: [] }));
  for (let step = 0; step <= steps; step++) {
    const active = strands.filter(({ isStable }) => !isStable);
    const children = [];
    for (const strand of active) {
      const luck = (25173 * strand.luck + 13849) % 65536;
      if (luck % 16 === 0) strand.past.push(step);
      Object.assign(strand, { luck, isStable: step >= steps || luck % 1024 === 1 });
      if (strand.isStable) continue;
      if (luck >> 6 < (active.length < size ? 130 : 90)) children.push({ luck: (luck + step) % 65536, past: [] });
      strand.isDead = luck >> 6 >= 922;
    }
    strands = [...strands.filter(({ isDead }) => !isDead), ...children];
  }
  return strands.flatMap(({ past }) => past);
}

test.serial(
  "a population keeps its order when threads share its births and deaths, or leave short steps to one",
  async (t) => {
    const { run, path } = await build(t, DYNASTY);
    for (const [size, steps] of [
      [30000, 25],
      [300, 8000],
    ]) {
      const expected = dynasty(size, steps).join();
      for (const threads of [1, 2, 7]) {
        t.like(await run(["-n", threads, "-size", size, "-steps", steps].map(String)), { status: 0 });
        t.true(readNrrd(path("past-data.nrrd")).values.join() === expected, `${size} strands on ${threads} threads`);
      }
    }
  },
);
