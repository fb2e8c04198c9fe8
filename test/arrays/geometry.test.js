import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import test from "ava";
import { DEVICE_ENV } from "../support/devices.js";
import { build, scratch } from "../support/programs.js";

const HOSTS = fileURLToPath(new URL("../runtime/hosts", import.meta.url));

const nrrd = (sizes, fields, values, type = "float") =>
  `NRRD0005\ntype: ${type}\ndimension: ${sizes.length}\nsizes: ${sizes.join(" ")}\n` +
  `${fields.map((field) => `${field}\n`).join("")}encoding: ascii\n\n${values.join(" ")}\n`;

/** The sample at (x, y, z) is x + 10 y + 100 z, so a probe with `tent` gives the index at which it fell. */
const RAMP = [0, 1, 10, 11, 100, 101, 110, 111];
const everywhere = (value, count = 8) => Array(count).fill(value).flat();

/** Each space's signs against LPS. */
const SPACES = { LPS: [1, 1, 1], RAS: [-1, -1, 1], LAS: [1, -1, 1] };
const signed = (space, vector) => vector.map((value, axis) => value * SPACES[space][axis] + 0);
const vectors = (list) => list.map((vector) => `(${vector})`).join(" ");

/** One oblique volume in any space. In LPS, `POINT` lies at the index (0.25, 0.5, 0.75). */
function placed(space, { before = "", after = "", time = false } = {}) {
  const all = [
    [0, 2, 0],
    [-4, 0, 0],
    [1, 0, 2],
    [10, 20, 30],
  ].map((vector) => [...signed(space, vector), ...(time ? [0] : [])]);
  return [
    `space: ${space}${time ? "T" : ""}`,
    `space directions: ${before}${vectors(all.slice(0, 3))}${after}`,
    `space origin: (${all[3]})`,
  ];
}
const POINT = [8.75, 20.5, 31.5];
const AT_POINT = 80.25;

const valued = (space, kind, value, more = []) =>
  nrrd(
    [value.length, 2, 2, 2],
    [`kinds: ${kind} space space space`, ...placed(space, { before: "none " }), ...more],
    everywhere(value),
  );

const IMAGES = {
  first: [3, []],
  second: [3, []],
  vector: [3, [3]],
  stress: [3, [3, 3]],
  six: [3, [6]],
  seven: [3, [7]],
  plane: [2, []],
  flow: [2, [2]],
  strain: [2, [2, 2]],
  line: [1, []],
};
const POSITIONS = ["", "p[0]", "[p[0], p[1]]", "p"];
const eachImage = (line) =>
  Object.entries(IMAGES)
    .map(([name, [dimension, shape]]) => line(name, dimension, shape))
    .join("\n");
const SOURCE = `#version 2.0
input vec3 p = [0.5, 0.5, 0.5];
${eachImage((name, dimension, shape) => `input image(${dimension})[${shape}] ${name} = load_image("${name}.nrrd");`)}
strand S() {
  output int out = 0;
  update {
    ${eachImage((name, dimension) => `print("${name} ", (tent ⊛ clamp(${name}))(${POSITIONS[dimension]}), "\\n");`)}
    stabilize;
  }
}
create_array { S() | i in 0..0 }`;

const PROXIES = Object.fromEntries(
  Object.entries(IMAGES).map(([name, [dimension, shape]]) => {
    const sizes = [shape.reduce((a, b) => a * b, 1), ...Array(dimension).fill(2)];
    const zeros = everywhere(0, sizes[0] * 2 ** dimension);
    return [`${name}.nrrd`, nrrd(sizes, [`kinds: list${" space".repeat(dimension)}`], zeros)];
  }),
);

/** Gives a function that runs the program on files with the given contents, and gives its probes by name. */
async function prober(t, target = "parallel") {
  const { run, write } = await build(t, SOURCE, { target, files: PROXIES, env: DEVICE_ENV });
  return async (images, point = POINT, more = []) => {
    const args = Object.entries(images).flatMap(([name, contents]) => {
      write({ [`given-${name}`]: contents });
      return [`-${name}`, `given-${name}`];
    });
    const { stdout, stderr } = await run([...args, "-p", ...point.map(String), ...more]);
    const probes = stdout.split("\n").flatMap((line) => (line ? [line.split(" ")] : []));
    return { error: stderr, ...Object.fromEntries(probes.map(([name, value]) => [name, JSON.parse(value)])) };
  };
}

const TENSOR = [
  [1, 2, 3],
  [2, 4, 5],
  [3, 5, 6],
];
const signedTensor = (space) => TENSOR.map((row, i) => signed(space, row).map((value) => value * SPACES[space][i]));
const upper = (matrix) => matrix.flatMap((row, i) => row.slice(i));

for (const target of ["parallel", "opencl"]) {
  test.serial(`one scan gives the same values from every anatomical space, on ${target}`, async (t) => {
    const probe = await prober(t, target);
    const pairs = Object.keys(SPACES).flatMap((world) => Object.keys(SPACES).map((own) => [world, own]));
    for (const [world, own] of target === "parallel" ? pairs : [["RAS", "LAS"]]) {
      const images = {
        first: nrrd([2, 2, 2], placed(world), RAMP),
        second: nrrd([2, 2, 2], placed(own, { time: true }), RAMP),
        vector: valued(own, "3-vector", signed(own, [1, 2, 3])),
        stress: valued(own, "3D-matrix", signedTensor(own).flat()),
        six: valued(own, "3D-symmetric-matrix", upper(signedTensor(own))),
        seven: valued(own, "3D-masked-symmetric-matrix", [0.5, ...upper(signedTensor(own))]),
      };
      const expected = (space) => ({
        error: "",
        first: AT_POINT,
        second: AT_POINT,
        vector: signed(space, [1, 2, 3]),
        stress: signedTensor(space),
        six: upper(signedTensor(space)),
        seven: [0.5, ...upper(signedTensor(space))],
      });
      t.like(await probe(images, signed(world, POINT)), expected(world), `${own} in ${world}`);
      t.like(await probe(images, signed(own, POINT), ["--space", own.toLowerCase()]), expected(own), `--space ${own}`);
    }
  });
}

test.serial("colours, lists and images without an anatomical space are used as they are", async (t) => {
  const probe = await prober(t);
  const frame = "measurement frame: (0,1,0) (-1,0,0) (0,0,1)";
  for (const kind of ["RGB-color", "3-color", "list"]) {
    t.like(await probe({ vector: valued("RAS", kind, [1, 2, 3], [frame]) }, POINT, ["--space", "LPS"]), {
      vector: [1, 2, 3],
    });
  }
  const unnamed = (line) => nrrd([2, 2, 2], [line, ...placed("LPS").slice(1)], RAMP);
  for (const line of ["space: scanner-xyz", "space: 3D-left-handed", "space dimension: 3"]) {
    t.like(await probe({ first: unnamed(line) }, POINT, ["--space", "RAS"]), { first: AT_POINT });
  }
  t.like(await probe({ first: unnamed("space dimension: 3"), second: nrrd([2, 2, 2], placed("LPS"), RAMP) }), {
    second: AT_POINT,
  });
  t.regex((await probe({}, POINT, ["--space", "XYZ"])).error, /^ERROR: .*RAS, LAS or LPS, not "XYZ"/);
});

test.serial("a measurement frame turns vectors and tensors, before any change of space", async (t) => {
  const probe = await prober(t);
  // The stored x is the world's y, the stored y its z, and the stored z its x.
  const frame = ["measurement frame: (0,1,0) (0,0,1) (1,0,0)"];
  const images = {
    vector: valued("RAS", "vector", [1, 2, 3], frame),
    stress: valued("RAS", "3D-masked-symmetric-matrix", [1, ...upper(TENSOR)], frame),
    six: valued("RAS", "3D-symmetric-matrix", upper(TENSOR), frame),
  };
  t.like(await probe(images), { vector: [3, 1, 2], six: [6, 3, 5, 1, 2, 4] });
  t.like(await probe(images, POINT, ["--space", "LPS"]), {
    vector: [-3, -1, 2],
    stress: [
      [6, 3, -5],
      [3, 1, -2],
      [-5, -2, 4],
    ],
  });
  const stretched = ["measurement frame: (2,0,0) (0,4,0) (0,0,1)"];
  t.like(await probe({ vector: valued("LPS", "3-vector", [8, 8, 8], stretched) }), { vector: [16, 32, 8] });
  t.like(await probe({ vector: valued("LPS", "covariant-vector", [8, 8, 8], stretched) }), { vector: [4, 2, 8] });
  t.like(await probe({ vector: valued("LPS", "???", [1, 2, 3], frame) }), { vector: [3, 1, 2] });
  t.like(await probe({ stress: valued("LPS", "3D-masked-matrix", [1, 1, 2, 3, 4, 5, 6, 7, 8, 9], frame) }), {
    stress: [
      [9, 7, 8],
      [3, 1, 2],
      [6, 4, 5],
    ],
  });
  const flat = (kind, value) =>
    nrrd(
      [value.length, 2, 2],
      [`kinds: ${kind} space space`, "space dimension: 2", "measurement frame: (0,1) (-1,0)"],
      everywhere(value, 4),
    );
  t.like(await probe({ flow: flat("2-vector", [1, 2]), strain: flat("2D-masked-symmetric-matrix", [1, 3, 4, 5]) }), {
    flow: [-2, 1],
    strain: [
      [5, -4],
      [-4, 3],
    ],
  });
  const singular = valued("LPS", "vector", [1, 2, 3], ["measurement frame: (0,0,0) (0,1,0) (0,0,1)"]);
  t.regex((await probe({ vector: singular })).error, /its measurement frame does not span its space/);
});

test.serial("the components may lie on any axis, and axes of length 1 are dropped", async (t) => {
  const probe = await prober(t);
  const layout = (axis) => {
    const inner = 2 ** axis;
    const values = Array.from({ length: 24 }, (_, at) => {
      const voxel = (at % inner) + inner * Math.floor(at / (3 * inner));
      return RAMP[voxel] + 1000 * (Math.floor(at / inner) % 3);
    });
    const put = (item, other) => Array(3).fill(other).toSpliced(axis, 0, item);
    return { values, sizes: put(3, 2), kinds: (kind) => `kinds: ${put(kind, "space").join(" ")}` };
  };
  const expected = { vector: [AT_POINT, 1000 + AT_POINT, 2000 + AT_POINT] };
  const index = [0.25, 0.5, 0.75];
  for (const axis of [0, 1, 2, 3]) {
    const { values, sizes, kinds } = layout(axis);
    t.like(await probe({ vector: nrrd(sizes, [kinds("list")], values, "short") }, index), expected);
    t.like(await probe({ vector: nrrd(sizes, [kinds("time")], values) }, index), expected);
  }
  const { values, sizes } = layout(3);
  t.like(await probe({ vector: nrrd(sizes, [], values) }, index), expected);
  t.like(await probe({ vector: nrrd(sizes, placed("LPS", { after: " none" }), values) }), expected);
  t.like(await probe({ vector: nrrd(sizes, placed("LPS", { after: " (0,0,0,2)", time: true }), values) }), expected);
  const header = "NRRD0005\ntype: int16\ndimension: 4\nsizes: 2 2 2 3\nendian: big\nencoding: gzip\n\n";
  const packed = Buffer.concat([Buffer.from(header), gzipSync(Buffer.from(Int16Array.from(values).buffer).swap16())]);
  t.like(await probe({ vector: packed }, index), expected);

  t.like(await probe({ first: nrrd([1, 2, 2, 2], placed("LPS", { before: "none " }), RAMP) }), { first: AT_POINT });
  t.like(await probe({ line: nrrd([1, 2, 1], ["spacings: 5 2 7"], [0, 1]) }, [0.5, 0, 0]), { line: 0.25 });
  t.regex((await probe({ first: nrrd(sizes, [], values) })).error, /4 spatial axes, but image\(3\)\[\] needs 3/);
});

test.serial("a slice that is placed in 3-D is read in its own plane", async (t) => {
  const probe = await prober(t);
  const fields = (third) => ["space: RAS", `space directions: (0,0,-2) (0,4,0)${third}`, "space origin: (7,8,9)"];
  const second = nrrd([2, 2, 2], placed("LPS"), RAMP);
  for (const plane of [
    nrrd([2, 2], fields(""), RAMP.slice(0, 4)),
    nrrd([2, 2, 1], fields(" (1,0,0)"), RAMP.slice(0, 4)),
  ]) {
    t.like(await probe({ plane, second }, [0.5, 2, 0]), { plane: 5.25 });
  }
});

test.serial("spacings, bounds and a VTK file's origin all place an image", async (t) => {
  const probe = await prober(t);
  const headers = [
    ["space dimension: 1", "spacings: 4", "space origin: (100)"],
    ["space dimension: 1", "spacings: 4", "axis mins: 100", "centers: node"],
    ["spacings: 4", "axis mins: 98"],
    ["spacings: 4", "axis maxs: 106", "centers: cell"],
    ["spacings: 4", "axis maxs: 104", "centers: node"],
    ["axis mins: 98", "axis maxs: 106"],
  ];
  for (const fields of headers) t.like(await probe({ line: nrrd([2], fields, [0, 1]) }, [101, 0, 0]), { line: 0.25 });
  const ras = nrrd([2, 2, 2], ["space: RAS", "spacings: 2 2 2", "space origin: (1,1,1)"], RAMP);
  t.like(await probe({ first: ras }, [-1.5, -2, 2.5], ["--space", "LPS"]), { first: AT_POINT });
  const table = "# spacings: 4 2\n# axis mins: 100 0\n# centers: node node\n0 1\n10 11\n";
  t.like(await probe({ plane: table }, [101, 1, 0]), { plane: 5.25 });

  const vtk = (grid, values = RAMP) =>
    `# vtk DataFile Version 5.1\n\nASCII\nDATASET STRUCTURED_POINTS\n${grid} ${values.length}\n` +
    `SCALARS s int 1\nLOOKUP_TABLE default\n${values.join(" ")}\n`;
  const grids = [
    "DIMENSIONS 2 2 2\nSPACING 4 2 1\nORIGIN 7.75 19.5 30.75\nPOINT_DATA",
    "DIMENSIONS 3 3 3\nORIGIN 5.75 18.5 30.25\nASPECT_RATIO 4 2 1\nCELL_DATA",
    "DIMENSIONS 2 2 2\nSPACING 2 4 2\nORIGIN 10.75 20 30\nDIRECTION 0 -1 0 1 0 0 0 0 1\nPOINT_DATA",
  ];
  for (const grid of grids) t.like(await probe({ first: vtk(grid) }), { first: AT_POINT }, grid);
  t.regex((await probe({ first: vtk(grids[0], [0, 1, 2.7, 3, 4, 5, 6, 7]) })).error, /"2.7", which is not a whole/);
  const shares = RAMP.map((value) => (value / 255).toFixed(6));
  const colours = vtk(grids[0], shares).replace(/SCALARS.*default/s, "COLOR_SCALARS s 1");
  t.like(await probe({ first: colours }), { first: AT_POINT });
  t.regex((await probe({ first: vtk(grids[0], [0, 1]) })).error, /DIMENSIONS do not give its 2 values/);
});

test.serial("a header with impossible sizes or damaged numbers is refused", async (t) => {
  const probe = await prober(t);
  const raw = (sizes) => nrrd(sizes, ["endian: little"], []).replace("ascii", "raw");
  for (const sizes of [Array(3).fill(2 ** 22), [2 ** 32, 2 ** 32, 1], [2 ** 20, 2 ** 20, 2 ** 20]]) {
    t.regex((await probe({ first: raw(sizes) })).error, /beyond any memory|too large/);
  }
  t.regex((await probe({ first: raw([40000, 40000, 40000]) })).error, /it is truncated/);
  t.regex((await probe({ first: raw(["1e3", 1, 1]) })).error, /line 4 of its header has "1e3"/);
  t.regex((await probe({ line: nrrd([2], ["spacings: 1,5"], [0, 1]) })).error, /"1,5", which is not a number/);
  const fraction = ["space dimension: 1", "space origin: (1/2)"];
  t.regex((await probe({ line: nrrd([2], fraction, [0, 1]) })).error, /"1\/2", which is not a number/);
});

test.serial("the first image that is declared gives the space, even if it is never probed", async (t) => {
  const source = `#version 2.0
    image(3)[] unused = load_image("ras.nrrd");
    image(3)[2] last = load_image("last.nrrd");
    image(2)[] slice = load_image("slice.nrrd");
    image(3)[3,3] tensors = load_image("six.nrrd");
    vec3 p = [${signed("RAS", POINT)}];
    strand S() {
      output int out = 0;
      update { print((tent ⊛ last)(p), size(slice), (tent ⊛ tensors)(p)[0, 2]); stabilize; }
    }
    create_array { S() | i in 0..0 }`;
  const files = {
    "ras.nrrd": nrrd([2, 2, 2], placed("RAS"), RAMP),
    "last.nrrd": nrrd([2, 2, 2, 2], placed("LPS", { after: " none" }), [...RAMP, ...everywhere(1)]),
    "slice.nrrd": nrrd([2, 1, 4], placed("LPS"), RAMP),
    "six.nrrd": valued("LPS", "3D-symmetric-matrix", upper(TENSOR)),
  };
  t.like(await (await build(t, source, { files })).run(), { stdout: `[${AT_POINT},1]{2,4}-3`, stderr: "" });
});

test.serial("a host may set images in any order, and choose the space", async (t) => {
  const { compile, shell } = scratch(t, {
    "places.diderot": SOURCE,
    ...PROXIES,
    "ras.nrrd": nrrd([2, 2, 2], placed("RAS"), RAMP),
    "lps.nrrd": valued("LPS", "3-vector", [1, 2, 3]),
  });
  await compile(["--namespace=Places", "--target=parallel", "places.diderot"]);
  const { stdout, stderr } = await shell(`cc -I. '${HOSTS}/spaces.c' ./places.so -lteem && ./a.out`);
  t.is(stderr, "");
  t.deepEqual(stdout.match(/^(first|vector) .*/gm), [
    "first 80.25",
    "vector [-1,-2,3]",
    "first 80.25",
    "vector [1,2,3]",
  ]);
});
