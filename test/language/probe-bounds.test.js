// An image may end where readable memory does, so a probe must read no byte before or after its samples.

import test from "ava";
import { DEFAULT_COMPILE_OPTIONS } from "../../src/compiler/api.ts";
import { compile } from "../../src/compiler/index.ts";
import { parseIr } from "../../src/ir/parse.ts";
import { strandCode } from "../../src/targets/emit/index.ts";
import { build } from "../support/programs.js";

const SIZE = 7;
const TAPS = { tent: 2, bspln3: 4, bspln5: 6 };
/** Dimension, components and kernel. Most of these rows are no whole number of quads. */
const FIELDS = [
  [1, 1, "tent"],
  [3, 1, "tent"],
  [2, 3, "tent"],
  [2, 1, "bspln5"],
  [1, 3, "bspln5"],
  [1, 1, "bspln3"],
];

function imageOf(dimension, components) {
  const sizes = [...(components > 1 ? [components] : []), ...Array(dimension).fill(SIZE)];
  const kinds = sizes.map((size) => (size === SIZE ? "space" : "3-vector"));
  const header = `type: uchar\ndimension: ${sizes.length}\nsizes: ${sizes.join(" ")}\nkinds: ${kinds.join(" ")}`;
  return `NRRD0004\n${header}\nencoding: ascii\n\n${"1 ".repeat(components * SIZE ** dimension)}\n`;
}

/** Strands walk the diagonal from before the first sample to past the last. Every probe gives ones. */
function sourceOf(fields) {
  const each = (make) => fields.map((field, k) => make(k, ...field)).join("\n");
  const point = (dimension) => (dimension === 1 ? "t" : `[${Array(dimension).fill("t")}]`);
  return `#version 2.0
${each((k, d, n, kernel) => `field#0(${d})[${n > 1 ? n : ""}] F${k} = ${kernel} ⊛ load_image("${k}.nrrd");`)}
strand S(real t) {
  output real error = 0;
  update {
    ${each((k, d, n) => `error += |F${k}(${point(d)}) - ${n > 1 ? "[1, 1, 1]" : "1"}|;`)}
    stabilize;
  }
}
update { print(max{ s.error | s in S.all } < 1e-4); }
create_array { S(i/64.0) | i in -64..${64 * SIZE} }`;
}

const env = { DBUILD_CXXFLAGS: "-O1 -fsanitize=address,undefined -fno-sanitize-recover=all" };
const files = Object.fromEntries(FIELDS.map(([d, n], k) => [`${k}.nrrd`, imageOf(d, n)]));

for (const flags of [[], ["--scalar", "--narrow-images"]]) {
  test.serial(`${["probes", ...flags].join(" ")} stay within an image's samples`, async (t) => {
    const { run } = await build(t, sourceOf(FIELDS), { flags, files, env });
    t.like(await run([], { env }), { status: 0, stdout: "true", stderr: "" });
  });
}

test("on a GPU, the last load from a window's row ends with the row", (t) => {
  for (const [dimension, components, kernel] of FIELDS) {
    const image = () => ({ dimension, components, matrix: false, sample: "real" });
    const { output } = compile(sourceOf([[dimension, components, kernel]]), DEFAULT_COMPILE_OPTIONS, image);
    const code = strandCode(parseIr(output.ir), {}, { folder: "gpu/kernels", device: "gpu" });
    const loads = [...code.matchAll(/DD_LOAD_ROW\(cx, w, form, (quad|pair), .*, (\d+)\)/g)];
    const ends = loads.map(([, width, first]) => Number(first) + (width === "quad" ? 4 : 2));
    t.is(Math.max(...ends), TAPS[kernel] * components, `${kernel} of ${components}`);
  }
});
