// The operations that generated programs use, each with its meaning in JavaScript. Tensors and sequences are nested
// arrays. Operands are wrapped so that results stay finite, and real comparisons are offset so that they never tie.

export const map = (x, f) => (Array.isArray(x) ? x.map((part) => map(part, f)) : f(x));
const zip = (x, y, f) => (Array.isArray(x) ? x.map((part, i) => zip(part, y[i], f)) : f(x, y));
const add = (x, y) => zip(x, y, (a, b) => a + b);
const scale = (x, factor) => map(x, (a) => a * factor);
const norm = (x) => Math.hypot(...[x].flat(2));
const transpose = (m) => m[0].map((_, j) => m.map((row) => row[j]));
const inner = (x, y) =>
  Array.isArray(x[0]) ? x.map((row) => inner(row, y)) : y.map((part, i) => scale(part, x[i])).reduce(add);
const cross = (u, v) => [0, 1, 2].map((i) => u[(i + 1) % 3] * v[(i + 2) % 3] - u[(i + 2) % 3] * v[(i + 1) % 3]);
const wrap = (i, n) => ((i % n) + n) % n;
export const clamp = (x, bound) => map(x, (a) => Math.min(Math.max(a, -bound), bound));

export const TENSORS = ["real", "vec2", "vec3", "mat2", "mat3", "tensor[2,3]"];
export const DYNAMIC = ["int[]", "real[]", "vec2[]"];
export const TYPES = ["bool", "int", "string", "int[3]", "vec2[2]", ...TENSORS, ...DYNAMIC];

/** The image that generated programs probe: 8×8 samples, half a unit apart, the first at (-2, -1). */
const sample = (i, j) => ((wrap(i, 8) * 7 + wrap(j, 8) ** 2 * 3) % 11) - 5;
export const IMAGE = [
  "NRRD0004\ntype: short\ndimension: 2\nsizes: 8 8\nspace dimension: 2\nspace origin: (-2,-1)",
  "space directions: (0.5,0) (0,0.5)\nencoding: ascii\n",
  `${Array.from({ length: 64 }, (_, n) => sample(n % 8, n >> 3)).join(" ")}\n`,
].join("\n");

const toIndex = ([x, y]) => [2 * x + 4, 2 * y + 2];
const spline = (t) => (Math.max(2 - Math.abs(t), 0) ** 3 - 4 * Math.max(1 - Math.abs(t), 0) ** 3) / 6;
const slope = (t) => -Math.sign(t) * (Math.max(2 - Math.abs(t), 0) ** 2 - 4 * Math.max(1 - Math.abs(t), 0) ** 2);

function probe(position, across, down) {
  const [u, v] = toIndex(position);
  const taps = (at) => [-1, 0, 1, 2].map((offset) => Math.floor(at) + offset);
  return taps(u)
    .flatMap((i) => taps(v).map((j) => sample(i, j) * across(u - i) * down(v - j)))
    .reduce(add);
}

export const RANGE = [
  "int[]",
  ["int", "int"],
  "$ % 2 .. $ % 4",
  (a, b) => Array.from({ length: (b % 4) - (a % 2) + 1 }, (_, i) => (a % 2) + i),
];

/** Rows of a result type, operand types, text and meaning. The text holds each `$` once for each operand, in order. */
export const OPERATIONS = [
  ["bool", ["bool"], "!$", (a) => !a],
  ["bool", ["bool", "bool"], "$ != $", (a, b) => a !== b],
  ["bool", ["int", "int"], "$ < $", (a, b) => a < b],
  ["bool", ["int", "int"], "$ >= $", (a, b) => a >= b],
  ["bool", ["int", "int"], "$ % 3 == $ % 2", (a, b) => a % 3 === b % 2],
  ["bool", ["real", "real"], "$ > $ + 0.01234", (a, b) => a > b + 0.01234],
  ["bool", ["real", "int"], "$ - 0.04321 <= $", (a, b) => a - 0.04321 <= b],
  ["bool", ["string", "string"], "$ == $", (a, b) => a === b],
  [
    "bool",
    ["vec2"],
    "inside($ + [0.0123, 0.0321], F)",
    (p) => toIndex(add(p, [0.0123, 0.0321])).every((u) => u > 1 && u < 6),
  ],
  ["int", ["int", "int"], "$ + $", (a, b) => (a + b) | 0],
  ["int", ["int", "int"], "$ - $", (a, b) => (a - b) | 0],
  ["int", ["int", "int"], "$ * $ % 1009", (a, b) => (Math.imul(a, b) % 1009) | 0],
  ["int", ["int", "int"], "$ / ($ % 3 - 4)", (a, b) => (a / ((b % 3) - 4)) | 0],
  ["int", ["int", "int"], "$ % ($ % 3 + 4)", (a, b) => (a % ((b % 3) + 4)) | 0],
  ["int", ["int"], "-$ / 4", (a) => (-a / 4) | 0],
  ["int", ["int"], "| $ |", Math.abs],
  ["int", ["int", "int"], "max($, $)", Math.max],
  ["int", ["int", "int"], "min($, $)", Math.min],
  ["int", ["int[3]", "int"], "$[($ % 3 + 3) % 3]", (s, i) => s[wrap(i, 3)]],
  ["int", ["int[3]"], "$[1]", (s) => s[1]],
  ["int", ["int[]"], "sum($)", (s) => s.reduce(add, 0) | 0],
  ["real", ["int"], "real($ % 10)", (a) => a % 10],
  ["real", ["real", "real"], "$ / (1 + $^2)", (a, b) => a / (1 + b * b)],
  ["real", ["real", "int"], "(2 + sin($))^($ % 3)", (a, n) => (2 + Math.sin(a)) ** (n % 3)],
  ["real", ["real", "real"], "(2 + cos($))^atan($)", (a, b) => (2 + Math.cos(a)) ** Math.atan(b)],
  ["real", ["real"], "sqrt(1 + | $ |)", (a) => Math.sqrt(1 + Math.abs(a))],
  ["real", ["real"], "exp(-$^2)", (a) => Math.exp(-a * a)],
  ["real", ["real"], "log(2 + | $ |)", (a) => Math.log(2 + Math.abs(a))],
  ["real", ["real"], "floor($ + 0.0137)", (a) => Math.floor(a + 0.0137)],
  ["real", ["real"], "fmod($ + 0.0173, 2)", (a) => (a + 0.0173) % 2],
  ["real", ["real", "real"], "max($, $)", Math.max],
  ["real", ["real", "real"], "min($, $)", Math.min],
  ["real", ["vec3", "vec3"], "$ • $", inner],
  ["real", ["vec2", "vec2"], "$ × $", (u, v) => u[0] * v[1] - u[1] * v[0]],
  ["real", ["mat2", "mat2"], "$ : $", (a, b) => inner(a.flat(), b.flat())],
  ["real", ["mat3"], "det($/4)", (m) => inner(m[0], cross(m[1], m[2])) / 64],
  ["real", ["mat2"], "trace($)", (m) => m[0][0] + m[1][1]],
  ["real", ["vec2"], "$[1]", (v) => v[1]],
  ["real", ["tensor[2,3]", "int"], "$[1, ($ % 3 + 3) % 3]", (m, i) => m[1][wrap(i, 3)]],
  ["real", ["real[]"], "mean($ @ 1)", (s) => s.reduce(add, 1) / (s.length + 1)],
  ["real", ["vec2"], "F($)", (p) => probe(p, spline, spline)],
  ["vec2", ["vec2"], "∇F($)", (p) => [probe(p, slope, spline), probe(p, spline, slope)]],
  ["vec2", ["real", "int"], "[$, $ % 7]", (a, b) => [a, b % 7]],
  ["vec2", ["tensor[2,3]", "vec3"], "$ • $", inner],
  ["vec2", ["tensor[2,3]"], "$[:, 2]", (m) => transpose(m)[2]],
  ["vec2", ["vec2[2]", "int"], "$[| $ % 2 |]", (s, i) => s[wrap(i, 2)]],
  ["vec3", ["real", "real", "real"], "[$, $, $]", (...v) => v],
  ["vec3", ["vec3", "vec3"], "$ × $", cross],
  ["vec3", ["vec3", "vec3"], "modulate($, $)", (u, v) => zip(u, v, (a, b) => a * b)],
  ["vec3", ["vec2", "tensor[2,3]"], "$ • $", inner],
  ["vec3", ["real", "real"], "normalize([$, 1, $])", (a, b) => scale([a, 1, b], 1 / norm([a, 1, b]))],
  ["vec3", ["mat3"], "$[1, :]", (m) => m[1]],
  ["mat2", ["vec2", "vec2"], "[$, $]", (...rows) => rows],
  ["mat2", ["mat2", "mat2"], "$ • $", inner],
  ["mat2", ["tensor[2,3]", "tensor[2,3]"], "$ • transpose($)", (a, b) => inner(a, transpose(b))],
  ["mat3", ["vec3", "vec3"], "$ ⊗ $", (u, v) => u.map((a) => scale(v, a))],
  ["mat3", ["mat3"], "transpose($) + identity[3]", (m) => transpose(m).map((row, i) => row.with(i, row[i] + 1))],
  ["tensor[2,3]", ["vec2", "vec3"], "$ ⊗ $", (u, v) => u.map((a) => scale(v, a))],
  ["tensor[2,3]", ["mat2", "tensor[2,3]"], "$ • $", inner],
  ["int[3]", ["int", "int", "int"], "{$, $, $}", (...s) => s],
  ["vec2[2]", ["vec2", "vec2"], "{$, $}", (...s) => s],
  RANGE,
  ["int[]", ["int[3]", "int[]"], "$ @ $", (a, b) => [...a, ...b]],
  ["vec2[]", ["vec2[]", "vec2[2]"], "$ @ $", (a, b) => [...a, ...b]],
  ...TENSORS.flatMap((type) => [
    [type, [type, type], "$ + $", add],
    [type, [type, type], "$ - $", (x, y) => add(x, scale(y, -1))],
    [type, [type], "-$", (x) => scale(x, -1)],
    [type, ["real", type], "$ * $", (a, x) => scale(x, a)],
    [type, [type, "int"], "$ / ($ % 2 + 3)", (x, n) => scale(x, 1 / ((n % 2) + 3))],
    [type, [type, type, "real"], "lerp($, $, sin($))", (x, y, t) => zip(x, y, (a, b) => a + Math.sin(t) * (b - a))],
    ["real", [type], "| $ |", norm],
  ]),
  ...DYNAMIC.flatMap((type) => [
    [type, [type, elementOf(type)], "$ @ $", (s, x) => [...s, x]],
    [type, [elementOf(type), type], "$ @ $", (x, s) => [x, ...s]],
    [type, [type, type], "$ @ $", (a, b) => [...a, ...b]],
    ["int", [type], "length($)", (s) => s.length],
  ]),
];

export const COMPOUND = { "+=": add, "-=": (x, y) => add(x, scale(y, -1)) };

export function elementOf(type) {
  return type.replace(/\[\d*]$/, "");
}

/** As `print` writes it, but for the number of digits. */
export function show(value, type) {
  if (!Array.isArray(value)) return String(value);
  if (TENSORS.includes(type)) return JSON.stringify(value);
  return `{${value.map((element) => show(element, elementOf(type)))}}`;
}
