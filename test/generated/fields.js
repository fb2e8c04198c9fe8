// Makes programs that hold random field expressions to two rules: an operation on fields is that operation on their
// probes, and a derivative is the limit of differences. Each printed line is two values that must agree.

import { Random } from "./random.js";

/** The scalar, vector and second scalar image of each dimension, in the conformance data. */
export const FIELD_IMAGES = {
  1: ["line-a.nrrd", "line-b.nrrd", "line-rgb.nrrd"],
  2: ["plane-a.nrrd", "plane-b.nrrd", "plane-u.nrrd"],
  3: ["volume-a.nrrd", "volume-b.nrrd", "volume-u.nrrd"],
};

/** Rows of a result's order, operands' orders and text, where `$0` is the first operand. All are smooth everywhere. */
const POINTWISE = [
  ...[0, 1, 2].flatMap((order) => [
    [order, [order, order], "$0 + $1"],
    [order, [order, order], "$0 - 2*$1"],
    [order, [0, order], "$0 * $1"],
    [order, [order, 0], "-$0 / (2 + $1^2)"],
    [order, [order], "$0 * t / 3"],
  ]),
  ...["sin($0)", "cos($0) + t", "exp(-$0^2)", "atan($0)^3", "sqrt(1 + $0*$0)", "tan(sin($0))"].map((text) => [
    0,
    [0],
    text,
  ]),
  ...["asin(sin($0)/2)", "acos(cos($0)/3)", "(2 + sin($0))^-2", "inv(2 + cos($0))", "|sin($0) - 2|"].map((text) => [
    0,
    [0],
    text,
  ]),
  [0, [0], "t / (3 + sin($0)) + normalize(2 + cos($0))"],
  [0, [1, 1], "$0 • $1"],
  [0, [1], "$0[1] + u • $0"],
  [0, [1], "|$0/(2 + $0•$0) + u|"],
  [0, [2], "trace($0) + det($0)/4"],
  [0, [2, 2], "$0 : $1"],
  [0, [2], "$0[1, 0]"],
  [1, [1, 1], "modulate($0, $1)"],
  [1, [1], "normalize($0/(2 + $0•$0) + u)"],
  [1, [2, 1], "$0 • $1"],
  [1, [1, 2], "$0 • $1"],
  [1, [0], "$0 * u"],
  [1, [2], "$0[:, 1] - $0[0, :]"],
  [2, [1, 1], "$0 ⊗ $1"],
  [2, [1], "u ⊗ $0"],
  [2, [2, 2], "transpose($0) • $1"],
  [2, [2], "inv($0/(2 + $0:$0) + I)"],
];

const BY_DIMENSION = {
  1: [
    [1, [0, 0, 0], "[$0, $1, $2]"],
    [1, [1], "∇⊗$0", 1],
    [0, [0], "∇$0", 1],
    [2, [2], "∇⊗$0", 1],
  ],
  2: [
    [1, [0, 0], "[$0, $1]"],
    [0, [1, 1], "$0 × $1"],
    [2, [1, 1], "[$0, $1]"],
    [0, [1], "∇×$0", 1],
  ],
  3: [
    [1, [0, 0, 0], "[$0, $1, $2]"],
    [1, [1, 1], "$0 × $1"],
    [1, [1], "∇×$0", 1],
  ],
};

/** The fourth column is how many derivatives the operation takes. */
const DIFFERENTIAL = [
  [1, [0], "∇$0", 1],
  [2, [1], "∇⊗$0", 1],
  [0, [1], "∇•$0", 1],
  [1, [2], "∇•$0", 1],
];

/** Gives the field's text, and the text of its value at `p` with only the images and derivatives probed. */
function drawField(random, dimension, order, depth, derivatives) {
  const probed = (field) => ({ field, value: `${field}(p)` });
  if (depth === 0) return probed(random.pick([["A", "B", "P"], ["U", "W"], ["M"]][order]));
  if (random.chance(6)) return probed(`(${drawField(random, dimension, order, depth - 1, derivatives).field} ∘ N)`);
  const rows = [...POINTWISE, ...BY_DIMENSION[dimension], ...(dimension > 1 ? [...DIFFERENTIAL, ...DIFFERENTIAL] : [])];
  const [, orders, template, cost = 0] = random.pick(
    rows.filter((row) => row[0] === order && (row[3] ?? 0) <= derivatives),
  );
  const operands = orders.map((each) =>
    drawField(random, dimension, each, random.below(2) ? depth - 1 : depth >> 1, derivatives - cost),
  );
  const fill = (part) => `(${template.replace(/\$(\d)/g, (_, index) => operands[index][part])})`;
  return cost > 0 ? probed(fill("field")) : { field: fill("field"), value: fill("value") };
}

/** Needs `--double`. */
export function generateFieldProgram(seed, count) {
  const random = new Random(seed);
  const dimension = 1 + (seed % 3);
  const size = dimension === 1 ? 3 : dimension;
  const [a, b, u] = FIELD_IMAGES[dimension];
  const point = dimension === 1 ? "real" : `vec${dimension}`;
  const vector = (length, make) => `[${Array.from({ length }, (_, axis) => make(axis)).join(", ")}]`;
  const type = (order) => `field#4(${dimension})[${Array(order).fill(size)}]`;
  const checks = Array.from({ length: count }, (_, index) => {
    const order = index % 3;
    const { field, value } = drawField(random, dimension, order, 3, 2);
    const derivative = `${order === 0 ? "∇" : "∇⊗"}E(p) ${dimension === 1 ? "*" : "•"} along`;
    return [
      `{ field#1(${dimension})[${Array(order).fill(size)}] E = ${field};`,
      `print(E(p), " = ", ${value}, "\\n");`,
      `tensor[${Array(order).fill(size)}] rise = zeros[${Array(order).fill(size)}];`,
      "foreach (vec2 tap in stencil) { rise += tap[1]*E(p + tap[0]*gap*along); }",
      `print(${derivative}, " = ", rise/(12*gap), "\\n"); }`,
    ].join("\n");
  });
  return `#version 2.0
input real gap = 0.00002;
input vec2[] stencil = {[-2, 1], [-1, -8], [1, 8], [2, -1]};
input tensor[${size}] u = ${vector(size, (axis) => 1 + axis / 2)};
tensor[${size},${size}] I = identity[${size}];
${type(0)} A = c4hexic ⊛ load_image("${a}");
${type(0)} B = mirror(load_image("${b}")) ⊛ bspln5;
${type(1)} U = c4hexic ⊛ load_image("${u}");
${type(2)} M = U ⊗ ${vector(size, (axis) => "ABA"[axis])} + B*I;
function real bump(${point} q) { real total = 0; foreach (int k in 1..3) { total = total/2 + sin(k*|q|^2); } return total; }
${type(0)} P(q) = bump(q) + log(2 + A(q/2)^2)*erf(q[0]);
${type(1)} W(q) = lerp(U(q), u, cos(q[0])) if q[0] > 0 else U(-q);
field#4(${dimension})[${dimension === 1 ? "" : dimension}] N(q) = 0.8*q + ${vector(dimension, (axis) => `sin(B(q) + ${axis})`)}/9;
strand S(int i) {
output ${point} p = ${vector(dimension, (axis) => `0.7*sin(${1.7 + axis}*i + 0.4)`)};
update {
real t = 0.3*i + 0.5;
${point} along = ${vector(dimension, (axis) => `cos(${2.3 + axis}*i)`)};
${checks.join("\n")}
stabilize;
}
}
create_array { S(i) | i in 0..3 }
`;
}
