// Holds probes to the defining sum, for each kernel and border, inside an image, across its edges and far outside.

import test from "ava";
import { Random, seeds } from "../generated/random.js";
import { project } from "../support/dbuild.js";
import { readNrrd } from "../support/nrrd.js";
import { isNear } from "../support/printed.js";

/** The coefficients of each piece on the positive side, with their common divisor. */
const KERNELS = {
  tent: [1, [1, -1]],
  ctmr: [2, [2, 0, -5, 3], [4, -8, 5, -1]],
  bspln3: [6, [4, 0, -6, 3], [8, -12, 6, -1]],
  bspln5: [120, [66, 0, -60, 0, 30, -10], [51, 75, -210, 150, -45, 5], [243, -405, 270, -90, 15, -1]],
  c4hexic: [
    480,
    [414, 0, -690, 0, 570, -280, 30],
    [9, 2100, -5115, 4800, -2205, 500, -45],
    [4617, -11340, 11205, -5760, 1635, -244, 15],
  ],
};

const modulo = (i, n) => ((i % n) + n) % n;
const FILL = [3, -2];
const BORDERS = {
  $: (i, n) => Math.min(Math.max(i, 0), n - 1),
  "clamp($)": (i, n) => Math.min(Math.max(i, 0), n - 1),
  "wrap($)": modulo,
  "mirror($)": (i, n) => Math.min(modulo(i, 2 * n), 2 * n - 1 - modulo(i, 2 * n)),
  [`border($, [${FILL}])`]: (i, n) => (i >= 0 && i < n ? i : Number.NaN),
};

function weight(kernel, order, t) {
  const [divisor, ...pieces] = KERNELS[kernel];
  let terms = t < 0 ? pieces[-Math.floor(t) - 1].map((c, m) => c * (-1) ** m) : pieces[Math.floor(t)];
  for (let taken = 0; taken < order; taken++) terms = terms.slice(1).map((c, m) => c * (m + 1));
  return terms.reduceRight((sum, c) => sum * t + c, 0) / divisor;
}

/** The partial derivative along `axes`, in index space. */
function probe({ sizes, samples }, kernel, border, index, component, axes) {
  const support = KERNELS[kernel].length - 1;
  const sum = (axis, offset) => {
    if (axis < 0) return samples[2 * offset + component] ?? FILL[component];
    let total = 0;
    for (let tap = 1 - support; tap <= support; tap++) {
      const at = Math.floor(index[axis]) + tap;
      const order = axes.filter((each) => each === axis).length;
      total +=
        weight(kernel, order, index[axis] - at) *
        sum(axis - 1, offset * sizes[axis] + BORDERS[border](at, sizes[axis]));
    }
    return total;
  };
  return sum(sizes.length - 1, 0);
}

/** Axis `a` of the image runs along axis `a + 1` of the world, twice as wide. All positions are exact in binary. */
function draw(seed) {
  const random = new Random(seed);
  const dimension = 1 + (seed % 3);
  const sizes = Array.from({ length: dimension }, () => random.pick([1, 2, 5, 8, 9, 12]));
  const samples = Array.from({ length: sizes.reduce((count, size) => count * size, 2) }, () => random.below(9));
  const coordinate = (size) =>
    random.pick([
      random.below(64 * size) / 64,
      random.below(64 * size) / 64,
      random.below(size + 6) - 3,
      random.below(999) / 8 - 60,
    ]);
  const indices = Array.from({ length: 83 }, () => sizes.map(coordinate));
  const fields = Object.keys(KERNELS).map((kernel, k) => [kernel, Object.keys(BORDERS)[(k + seed) % 5]]);
  const directions = sizes.map((_, a) => `(${sizes.map((_, w) => 2 * (w === (a + 1) % dimension))})`).join(" ");
  const header = [
    ...[
      "NRRD0004",
      `type: ${random.pick(["uchar", "short", "float"])}`,
      `dimension: ${dimension + 1}`,
      `sizes: 2 ${sizes.join(" ")}`,
    ],
    ...[
      `kinds: 2-vector${" space".repeat(dimension)}`,
      `space dimension: ${dimension}`,
      `space directions: none ${directions}`,
    ],
    ...[`space origin: (${sizes.map(() => 1)})`, "encoding: ascii", "", samples.join(" "), ""],
  ];
  const points = indices.map((index) => sizes.map((_, w) => 1 + 2 * index[modulo(w - 1, dimension)]).join(" "));
  const [point, axis] = dimension === 1 ? ["real", ""] : [`vec${dimension}`, `,${dimension}`];
  const each = (make) => fields.map((field, k) => make(k, ...field)).join("\n");
  const source = `#version 2.0
image(${dimension})[2] img = load_image("image.nrrd");
${point}[] points = load_sequence("points.txt");
${each((k, kernel, border) => `field#2(${dimension})[2] F${k} = ${kernel}#2 ⊛ ${border.replace("$", "img")};`)}
strand S(${point} p) {
${each((k) => `output bool in${k} = false; output vec2 f${k} = nan[2]; output tensor[2${axis}${axis}] h${k} = nan[2${axis}${axis}];`)}
update {
${each((k) => `in${k} = inside(p, F${k}); f${k} = F${k}(p); h${k} = ∇⊗∇⊗F${k}(p);`)}
stabilize; } }
create_array { S(p) | p in points }`;
  const files = { "program.diderot": source, "image.nrrd": header.join("\n"), "points.txt": `${points.join("\n")}\n` };
  return { sizes, samples, indices, fields, files };
}

function expectedOutputs(image) {
  const axes = image.sizes.map((_, w) => modulo(w - 1, image.sizes.length));
  const pairs = axes.flatMap((a) => axes.map((b) => [a, b]));
  return image.fields.flatMap(([kernel, border], k) => {
    const support = KERNELS[kernel].length - 1;
    const partials = (list) =>
      image.indices.flatMap((index) =>
        [0, 1].flatMap((component) =>
          list.map((along) => probe(image, kernel, border, index, component, along) / 2 ** along.length),
        ),
      );
    const isInside = (index) => Number(index.every((u, axis) => u > support - 1 && u < image.sizes[axis] - support));
    return [
      [`in${k}`, image.indices.map(isInside)],
      [`f${k}`, partials([[]])],
      [`h${k}`, partials(pairs)],
    ];
  });
}

const OPTIONS = [[], ["--scalar"], ["--narrow-images"], ["--double"]];

for (const seed of seeds(4, 60)) {
  const options = OPTIONS[seed % OPTIONS.length];
  test.serial(`${[`probes of image ${seed}`, ...options].join(" ")} are the sums that define them`, async (t) => {
    const image = draw(seed);
    const folder = project(t, image.files);
    const built = await folder.diderotc(["--exec", ...options, "program.diderot"]);
    t.is(built.status, 0, built.stderr);
    t.like(await folder.exec(["./program"]), { status: 0, stderr: "" });
    const tolerance = options.includes("--double") ? 1e-9 : 1e-4;
    for (const [name, wanted] of expectedOutputs(image)) {
      const { values } = readNrrd(folder.path(`${name}.nrrd`));
      t.deepEqual(
        values.map((value, at) => (isNear(value, wanted[at], tolerance) ? wanted[at] : value)),
        wanted,
        name,
      );
    }
  });
}
