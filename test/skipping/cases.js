// Random programs that test a probe, and scans on which a careless bound would decide those tests wrongly.

import { Random } from "../generated/random.js";

const KERNELS = ["bspln3", "ctmr", "tent", "c4hexic", "bspln5", "nearest", "ctmr"];
const BORDERS = ["scan", "scan", "scan", "mirror(scan)", "wrap(scan)", "border(scan, 900.0)"];
/** Each is false in air, and turns true where the value `v` passes `level`, or else comes near it. */
const TESTS = [
  "v > level",
  "v >= level",
  "!(v <= level)",
  "gain * v + 0.3 > gain * level + 0.3",
  "(level - v) / gain < 0.0",
  "gain * clamp(0.0, 1.0, (v - level) / 7.0) > 0.0",
  "|v - level - 30.0| < 30.0",
  "|v| > |level|",
  "v > level && v < 500.0",
  "-v < -level || v < -400.0",
  "clamp(0.0, 1.0, lerp(0.0, gain, least, v, least + 50.0)) > 0.0",
  "max(0.0, v - level) != 0.0",
];
/** Each uses the probe `v` only where it passes a threshold that differs from strand to strand, or from step to step. */
const OWN_VISITS = [
  "best = max(best, v);",
  "best = max(v, best);",
  "if (v > best) { best = v; hits = n; }",
  "if (v >= best) { best = v; hits += 1; }",
  "total = min(total, level - v);",
  "if (!(v * (gain + real(i % 3)) - 1.0 <= best * gain)) { total += v; hits += 1; }",
  "best = max(best, (0.01 * real(n) - 0.5) * v + level);",
  "if (v < -best) total += v;",
  "if (v > 2.0 * level + real(i % 2) && v < best + 400.0) total += v;",
  "total += max(0.0, v - best);",
  "total = min(-v, total); hits += 1;",
];
/** The state, the position, and what ends the step. All but the last let a strand leap. */
const MOTIONS = [
  ["", "from + real(n) * pace * way", "n += 1; if (n >= steps) stabilize;"],
  ["real t = 0;", "from + t * way", "t += pace; n += 1; if (t > real(steps) * pace) stabilize;"],
  ["VEC q = from;", "q", "q += pace * way; n += 1; if (n == steps) stabilize;"],
  [
    "int left = 2 * steps;",
    "from + way * (real(2 * steps - left) / 2.0) * pace",
    "left -= 2; if (left < 0) stabilize;",
  ],
  ["VEC q = from;", "q", "if (n > 5 && !inside(q, F)) stabilize; q -= way * -pace; n += 1; if (n > steps) stabilize;"],
  ["real t = 0;", "from + t * way", "t += pace * (1.0 + 0.002 * real(n)); n += 1; if (n >= steps) stabilize;"],
];
const HITS = [
  "total += v; hits += 1;",
  "total = 0.5 * total + v + SLOPE; hits += 1;",
  "total += v; hits += 1; if (hits > 9) stabilize;",
  "hits += n + 1;",
];
/** How the probe stands in `update`. */
const FRAMES = ["plain", "inside", "plain", "loop", "inside", "two", "stepped"];
const SAMPLES = ["float", "float", "short", "uchar"];

/** The seed walks through each list at its own pace, so that a few seeds meet every choice. */
export function caseOf(seed, hasOwnThreshold = false) {
  const random = new Random(seed);
  const walk = (choices) => choices[(seed + Math.floor(seed / choices.length)) % choices.length];
  const dimension = seed % 5 === 0 ? 2 : 3;
  const [kernel, sample, frame] = [KERNELS[seed % KERNELS.length], walk(SAMPLES), walk(FRAMES)];
  const [state, position, ending] = MOTIONS[seed % MOTIONS.length];
  const condition = TESTS[seed % TESTS.length];
  // If nothing needed the value, the compiler would take all below the lower threshold for air.
  const hits = condition.includes("||") ? HITS.filter((hit) => /\bv\b/.test(hit)) : HITS;
  const hit = random.pick(hits).replace("SLOPE", ["tent", "nearest"].includes(kernel) ? "1.0" : "|∇F(p)|");
  const visit = `real v = F(p); ${hasOwnThreshold ? OWN_VISITS[seed % OWN_VISITS.length] : `if (${condition}) { ${hit} }`}`;
  const body = {
    inside: `if (inside(p, F)) { ${visit} }`,
    loop: `foreach (int k in 0..2) { VEC p = p0 + real(k) * way; ${visit} }`,
    two: `${visit} if (G(p - way) > 2.0 * level) hits += 1000;`,
  }[frame];
  const vector = (make) => `[${[0, 1, 2].slice(0, dimension).map(make).join(", ")}]`;
  const source = `#version 2.0
input image(${dimension})[] scan = load_image("scan0.nrrd");
input real least = 100;
input real gain = 0.37;
input real pace = 0.3;
input real offset = 0;
input int steps = 300;
real level = least;
int rounds = 0;
field#0(${dimension})[] G = tent ⊛ scan;
field#${["tent", "nearest"].includes(kernel) ? 0 : 1}(${dimension})[] F = ${kernel} ⊛ ${random.pick(BORDERS)};
function real spread(int i, int j) = real((i * (7919 + 104 * j) + i * i * (j + 3)) % 1009) / 1009.0;
strand Ray(int i) {
  // Some rays run along the walls of blocks, some stand still, and some are nowhere.
  VEC aim = ${vector((axis) => `floor(50.0 * spread(i, ${axis})) + offset`)};
  VEC way = ${vector((axis) => `0.0 if (i + ${axis}) % 4 == 0 || i == 7 else 2.0 * spread(i, ${axis + 3}) - 1.0`)};
  VEC from = aim - (nan if i == 5 else inf if i == 22 else 1e12 if i == 41 else 45.0) * way;
  ${state}
  int n = 0;
  int hits = 0;
  real total = 0;
  real best = nan if i == 9 else inf if i == 50 else -inf if i == 99 else -0.0 if i % 64 < 20 else least;
  output vec4 result = [0, 0, 0, 0];
  update {
    VEC ${frame === "loop" ? "p0" : "p"} = ${position};
    ${body ?? visit}
    ${ending}
  }
  stabilize { result = [total, real(hits), real(n), ${hasOwnThreshold ? "best" : `(${position})[0]`}]; }
}
${frame === "stepped" ? "update { rounds += 1; if (rounds % 40 == 0) level -= 9.0; }" : ""}
create_array { Ray(i) | i in 0..2999 }
`.replaceAll("VEC", `vec${dimension}`);
  const trials = Array.from({ length: 5 }, (_, index) => trialOf(random, index, dimension, sample));
  return {
    source,
    files: Object.fromEntries(trials.map(({ scan }, index) => [`scan${index}.nrrd`, scan])),
    runs: trials.map(({ args }) => args),
    // Bounds are tried only for a probe of many samples. They also serve a threshold computed from a changing global.
    mustSkip:
      kernel !== "nearest" &&
      ((dimension === 3 && kernel !== "tent") ||
        !(hasOwnThreshold || (frame === "stepped" && /-level|\|level|\* level/.test(condition)))),
    isNarrow: sample !== "float",
  };
}

/** Air is flat or noisy, and as near to the level as it can be. It has specks, many of them on the border. */
function trialOf(random, index, dimension, sample) {
  const sizes = Array.from({ length: dimension }, () => 41 + random.below(14));
  const count = sizes.reduce((all, size) => all * size);
  const isWhole = sample !== "float";
  const air = [0, 100, isWhole ? 90 : 0.7, 100, 60][index];
  const level = [0, 100, isWhole ? 90 : 0.7, 100.5, 100][index];
  const values = new Float32Array(count).fill(air);
  const at = () =>
    sizes.reduceRight(
      (place, size) => place * size + (random.chance(15) ? random.pick([0, size - 1]) : random.below(size)),
      0,
    );
  if (index === 4) for (let speck = 0; speck < count / 20; speck++) values[(speck * 7919) % count] += speck % 39;
  // A dark speck lifts the field beside it through the kernel's negative lobes.
  const specks = { uchar: [255, 0, 130], short: [3000, -3000, 130, 0] }[sample];
  const odd = [3000, -3000, 130, 0, Number.NaN, Infinity, -Infinity, 3e38, 1e-42, 200];
  for (let speck = 0; speck < (dimension === 3 ? 40 : 5); speck++) values[at()] = random.pick(specks ?? odd);
  // Where the air is at the level, only a slab of it is, so that the rest can be skipped.
  if (index === 1 || index === 2)
    for (let place = 0; place < count / 2; place++)
      values[place] = values[place] === Math.fround(air) ? 0 : values[place];

  // Far from the origin, a position is rounded by a good part of a voxel in each step.
  const offset = index === 3 ? 30000 : 0;
  const vector = (make) => `(${sizes.map((_, axis) => make(axis)).join(",")})`;
  const shear = index === 4 ? 0.2 : 0;
  const header = [
    `NRRD0005\ntype: ${sample}\ndimension: ${dimension}\nspace dimension: ${dimension}\nsizes: ${sizes.join(" ")}`,
    `space directions: ${sizes.map((_, column) => vector((row) => (row === column ? 1 : row < column ? shear : -shear))).join(" ")}`,
    `space origin: ${vector(() => offset)}\nendian: little\nencoding: raw\n\n`,
  ].join("\n");
  const samples = { uchar: Uint8Array, short: Int16Array, float: Float32Array }[sample].from(values);
  const pace = index === 3 ? 0.043 : random.pick([0.25, 0.3, 1, 2.7]);
  const inputs = { scan: `scan${index}.nrrd`, least: level, pace, offset, steps: Math.ceil(90 / pace) };
  return {
    scan: Buffer.concat([Buffer.from(header), Buffer.from(samples.buffer)]),
    args: Object.entries(inputs).flatMap(([name, value]) => [`-${name}`, String(value)]),
  };
}
