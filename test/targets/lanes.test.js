// Code in SIMD lanes, for each width of vector that this processor has, against code that runs one strand at a time.

import { readFileSync } from "node:fs";
import test from "ava";
import { readNrrd } from "../support/nrrd.js";
import { build } from "../support/programs.js";
import { testWith } from "../support/servers.js";

const FLAGS = readFileSync("/proc/cpuinfo", "utf8");
const WIDTHS = { "x86-64": "sse2", "x86-64-v3": "avx2", "x86-64-v4": "avx512dq" };
const CPUS = process.arch === "x64" ? Object.keys(WIDTHS).filter((cpu) => FLAGS.includes(WIDTHS[cpu])) : ["native"];

const ODD = [0, -0, 0.5, -0.5, 1.5, -2.5, 0.49999997, 1e-42, -87.5, -103, 88.7, 89.5, 5000, -1e20, 2 ** 23 + 1];
const ARGUMENTS = [...ODD, Infinity, -Infinity, Number.NaN, ...Array.from({ length: 4000 }, (_, k) => (k - 2000) / 37)];
const round = (x) => (x < 0 ? -Math.round(-x) : Math.round(x));
const { exp, log, sin, cos, sqrt, floor, ceil, trunc, atan } = Math;
const FUNCTIONS = { exp, log, sin, cos, sqrt, floor, ceil, trunc, round, atan };

const MATH = `#version 2.0
input real[] xs;
strand S(int i) {
  output real[10] y = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
  update { y = {${Object.keys(FUNCTIONS).map((name) => `${name}(xs[i])`)}}; stabilize; }
}
create_array { S(i) | i in 0..length(xs) - 1 }`;

const nrrd = (type, sizes, fields, bytes) =>
  Buffer.concat([
    Buffer.from(
      `NRRD0005\ntype: ${type}\ndimension: ${sizes.length}\nsizes: ${sizes.join(" ")}\n${fields}endian: little\nencoding: raw\n\n`,
    ),
    Buffer.from(bytes.buffer),
  ]);
const noise = (Type, count) => Type.from({ length: count }, (_, k) => (k * k * 31 + k * 7) % 101);

/** Strands wander through and beyond the images, branch apart, and live for different times. */
const WANDER = `#version 2.0
image(3)[] cube = load_image("cube.nrrd");
image(2)[3] colours = load_image("colours.nrrd");
field#2(3)[] F = bspln3 ⊛ cube;
field#4(2)[3] M = c4hexic ⊛ mirror(colours);
field#2(3)[2,2] T = bspln3 ⊛ clamp(load_image("tensors.nrrd"));
field#0(2)[3] W = tent ⊛ wrap(colours);
field#1(3)[] B = ctmr ⊛ border(cube, 7);
input int[6] table = {3, -1, 4, 0, -5, 9};
function real triangle(int n) { real total = 0; foreach (int k in 1..n) { if (k == 5) return -total; total += k; } return total; }
strand S(int i) {
  output real[4] sums = {0, 0, 0, 0};
  output int mixed = i;
  output bool flag = false;
  int age = 0;
  update {
    vec3 p = [i % 11 - 2.3, i % 7 + 0.37*age - 1, i/100.0 - 1];
    vec2 q = 1.7*[p[0], p[2]];
    real near = 0;
    if (inside(p, F)) { near = F(p) + |T(p)| + |∇⊗T(p)|; if (near > 50) near += |∇⊗∇F(p)|; } else flag = !flag;
    sums = {sums[0] + near + F(p), sums[1] + |∇⊗M(q)| + W(q)[1], sums[2] + B(p) + |∇B(p)|, sums[3] + triangle(age) + sums[i % 3]/8};
    if (table[i % 6] != 0) mixed = 70001*mixed/table[i % 6] + mixed % table[i % 6];
    age += 1;
    if (age > i % 9) { if (i % 13 == 0) die; stabilize; }
  }
}
create_collection { S(i) | i in 0..999 }`;

const IMAGES = {
  "cube.nrrd": nrrd("short", [7, 6, 8], "", noise(Int16Array, 7 * 6 * 8)),
  "tensors.nrrd": nrrd(
    "float",
    [4, 6, 7, 5],
    "kinds: 2D-matrix space space space\n",
    noise(Float32Array, 4 * 6 * 7 * 5),
  ),
  "colours.nrrd": nrrd("unsigned char", [3, 5, 9], "kinds: 3-vector space space\n", noise(Uint8Array, 3 * 5 * 9)),
};

async function wander(t, flags, env) {
  const folder = await build(t, WANDER, { flags, files: IMAGES, env });
  t.like(await folder.run(), { status: 0, stderr: "" });
  t.is(readFileSync(folder.path("program.cxx"), "utf8").includes("dd_lanes"), !flags.includes("--scalar"));
  const [sums, mixed, flag] = ["sums", "mixed", "flag"].map((name) => readNrrd(folder.path(`${name}.nrrd`)).values);
  return { sums, exact: { mixed, flag } };
}

const scalars = {};
async function agreesWithScalar(t, precision, flags, env) {
  scalars[precision] ??= await wander(t, [...precision, "--scalar"]);
  const scalar = scalars[precision];
  const { sums, exact } = await wander(t, [...precision, ...flags], env);
  const tolerance = precision.includes("--double") ? 1e-13 : 2e-5;
  t.deepEqual(exact, scalar.exact);
  t.is(sums.length, 4 * 923);
  t.deepEqual(
    sums.filter((sum, at) => !(Math.abs(sum - scalar.sums[at]) <= tolerance * Math.max(100, Math.abs(sum)))),
    [],
  );
}

for (const cpu of CPUS) {
  test.serial(`functions of vectors are within three units in the last place on ${cpu}`, async (t) => {
    const xs = Float32Array.from(ARGUMENTS);
    const folder = await build(t, MATH, {
      flags: [`--cpu=${cpu}`],
      files: { "xs.nrrd": nrrd("float", [xs.length], "", xs) },
    });
    t.like(await folder.run(["-xs", "xs.nrrd"]), { status: 0, stderr: "" });
    const { values } = readNrrd(folder.path("y.nrrd"));
    const wrong = [...xs].flatMap((x, strand) =>
      Object.entries(FUNCTIONS).flatMap(([name, exact], at) => {
        const [found, wanted] = [values[10 * strand + at], Math.fround(exact(x))];
        const isClose =
          Number.isFinite(wanted) && Math.abs(found - wanted) <= 3 * Math.max(Math.abs(wanted) * 2 ** -23, 2 ** -149);
        return Object.is(found, wanted) || isClose ? [] : `${name}(${x}) is ${wanted}, not ${found}`;
      }),
    );
    t.deepEqual(wrong, []);
  });

  const doubles = WIDTHS[cpu]?.startsWith("avx") ? [["--double"], ["--double", "--long-int"]] : [];
  for (const precision of [[], ["--long-int"], ...doubles]) {
    const title = `branches, loops, tables and probes at every border agree with scalar code on ${cpu}`;
    test.serial([title, ...precision].join(" "), (t) => agreesWithScalar(t, precision, [`--cpu=${cpu}`]));
  }
}

for (const precision of [[], ...(FLAGS.includes("avx2") ? [["--double"]] : [])]) {
  const titled = (title) => [title, ...precision].join(" ");
  test.serial(titled("lanes read narrow samples"), (t) => agreesWithScalar(t, precision, ["--narrow-images"]));
  testWith("clang++")(titled("clang++ builds lanes too"), (t) =>
    agreesWithScalar(t, precision, [], { CXX: "clang++" }),
  );
}

test.serial("doubles run one strand at a time where a register holds only two", async (t) => {
  const cpu = process.arch === "x64" ? "x86-64" : "generic";
  const folder = await build(t, WANDER, { flags: ["--double", `--cpu=${cpu}`], files: IMAGES });
  t.regex(readFileSync(folder.path("program.cxx"), "utf8"), /#define DD_IN_LANES 0/);
});

test.serial("a lane that is masked off cannot fail, and one that runs does", async (t) => {
  const source = `#version 2.0
input int guard = 0;
strand S(int i) { output int x = 0; update { if (i != guard) x = 100/i; stabilize; } }
create_array { S(i) | i in -20..20 }`;
  const folder = await build(t, source);
  t.is((await folder.run()).status, 0);
  const failed = await folder.run(["-guard", "1"]);
  t.is(failed.status, 1);
  t.regex(failed.stderr, /zero/);
});

test.serial("text and failures are those of one strand after another, wherever the failure lies", async (t) => {
  const source = `#version 2.0
input int inUpdate = -1;
input int inIndex = -1;
input int inStart = -1;
input int inStabilize = -1;
strand S(int i) {
  output real x = i; int age = 0; int[] seen = {};
  start { print("start ", 5/(i - inStart), "\\n"); }
  update {
    age += 1;
    x = |inv([[x, 1, 2], [3, age, 4], [5, 6, x]]) • [[1, x, 2], [3, 4, x], [x, 5, 6]]|;
    seen = seen @ age;
    if (age % 3 == 0) print(i, " at ", length(seen), " ");
    if (age == 1 + (50 - i) % 7) print(12/(i - inUpdate), " ", seen[99 if i == inIndex else 0], "\\n");
    if (age == 9 + i % 5) stabilize;
  }
  stabilize { print("end ", 7 % (i - inStabilize), "\\n"); }
}
create_array { S(i) | i in 0..49 }`;
  const [lanes, scalar] = [
    await build(t, source, { flags: ["--target=parallel"] }),
    await build(t, source, { flags: ["--scalar"] }),
  ];
  t.regex(readFileSync(lanes.path("program.cxx"), "utf8"), /#define DD_IN_LANES 1/);
  const failures = [
    "",
    "-inUpdate 0",
    "-inUpdate 22",
    "-inUpdate 22 -inIndex 19",
    "-inUpdate 19 -inIndex 22",
    "-inStart 30",
  ];
  for (const failure of [
    ...failures,
    "-inStabilize 20",
    "-inStabilize 19 -inUpdate 22",
    "-inStabilize 20 -inIndex 19",
  ]) {
    const args = failure.split(" ").filter(Boolean);
    const { status, stdout, stderr } = await scalar.run(args);
    t.is(status, failure ? 1 : 0);
    for (const threads of ["1", "3"])
      t.like(await lanes.run([...args, "-n", threads]), { status, stdout, stderr }, failure);
  }
});

const LONGS = [0n, 1n, -1n, 7n, -1000n, 2n ** 31n - 1n, 2n ** 31n, -(2n ** 31n), 2n ** 32n - 1n, 2n ** 32n + 3n];
LONGS.push(-(2n ** 40n) + 12345n, 0x123456789abcdefn, 2n ** 63n - 1n, -(2n ** 63n));
const ON_LONGS = {
  "a + b": (a, b) => a + b,
  "a - b": (a, b) => a - b,
  "a * b": (a, b) => a * b,
  "(a / b if b != 0 else 0)": (a, b) => (b === 0n ? 0n : a / b),
  "(a % b if b != 0 else 0)": (a, b) => (b === 0n ? 0n : a % b),
  "a / 1000 + b % 77": (a, b) => a / 1000n + (b % 77n),
  "abs(a)": (a) => (a < 0n ? -a : a),
  "min(a, b) - 3 * max(a, b)": (a, b) => (a < b ? a - 3n * b : b - 3n * a),
  "(1 if a < b else 2 if a == b else 3)": (a, b) => (a < b ? 1n : a === b ? 2n : 3n),
  "int(real(a) / 4)": (a) => BigInt(Math.trunc(Math.fround(Number(a)) / 4)),
  "(xs[a] if 0 <= a && a < length(xs) else a)": (a) => LONGS[a] ?? a,
};

test.serial("64-bit ints are exact in lanes of 32 bits", async (t) => {
  const expressions = Object.keys(ON_LONGS);
  const source = `#version 2.0
input int[] xs;
strand S(int i, int j) {
  output int a = xs[i]; int b = xs[j];
  output real weight = 0;
  update {
    print(${expressions.join(', " ", ')}, "\\n");
    weight = |inv([[a, 1, 2], [3, b, 4], [5, 6, a]])|;
    stabilize;
  }
}
create_array { S(i, j) | i in 0..length(xs) - 1, j in 0..length(xs) - 1 }`;
  const files = { "xs.nrrd": nrrd("long long", [LONGS.length], "", BigInt64Array.from(LONGS)) };
  const folder = await build(t, source, { flags: ["--long-int"], files });
  t.regex(readFileSync(folder.path("program.cxx"), "utf8"), /#define DD_IN_LANES 1/);
  const line = (a, b) => Object.values(ON_LONGS).map((exact) => BigInt.asIntN(64, exact(a, b)));
  const stdout = LONGS.flatMap((a) => LONGS.map((b) => `${line(a, b).join(" ")}\n`)).join("");
  t.like(await folder.run(["-xs", "xs.nrrd"]), { status: 0, stdout });
});

test.serial("long lives are counted to the step, and a limit ends them there", async (t) => {
  const source = `#version 2.0
strand S(int life) { output int age = 0; update { age += 1; if (age == life) stabilize; } }
create_collection { S(65535 + i%3 + i/3*65536) | i in 0..20 }`;
  const lives = Array.from({ length: 21 }, (_, i) => 65535 + (i % 3) + Math.floor(i / 3) * 65536);
  const folder = await build(t, source);
  t.regex(readFileSync(folder.path("program.cxx"), "utf8"), /#define DD_IN_LANES 1/);
  for (const limit of [65535, 65536, 65537, 131072, 200000, 2 ** 32 + 5]) {
    const { stderr } = await folder.run(["-v", "-l", String(limit)]);
    t.regex(stderr, new RegExp(`done: ${Math.min(limit, lives.at(-1))} steps`));
    t.deepEqual(
      readNrrd(folder.path("age.nrrd")).values,
      lives.filter((life) => life <= limit),
    );
  }
});
