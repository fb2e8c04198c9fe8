// What the builtins for scans cannot do is refused when compiling, with the reason.

import test from "ava";
import { DEFAULT_COMPILE_OPTIONS } from "../../src/compiler/api.ts";
import { compile, compileIr } from "../../src/compiler/index.ts";
import { imageByName, program } from "../support/front.js";

const SCAN = "input image(2)[] img;";
const compiled = (source) => compile(source, DEFAULT_COMPILE_OPTIONS, imageByName);
const errorsOf = ({ diagnostics }) =>
  diagnostics.flatMap(({ severity, message }) => (severity === "error" ? message : [])).join("\n");

test("each misuse has its message", (t) => {
  const probe = "(gaussian(img, s) ⊛ tent)([0, 0])";
  const cases = [
    [{ globals: SCAN, update: `real s = x; x = ${probe};` }, /'gaussian' smooths a whole image once/],
    [{ globals: `${SCAN} real g = sum{ ${probe} | s in 1..3 };`, update: "x = g;" }, /outside loops and conditions/],
    [{ globals: SCAN, update: "x = |grad(img ⊛ nearest)([0, 0])|;" }, /cannot apply 'grad'.*no continuous derivative/],
    [{ globals: "input real r = random(1);" }, /must be constant/],
    [{ after: "update { print(sum{ random() | s in S.all }); }" }, /reduction over strands cannot draw/],
    [{ update: "x = int([1, 2]);" }, /cannot apply 'int' to vec2/],
  ];
  for (const [parts, message] of cases) t.regex(errorsOf(compiled(program(parts))), message);
  const grid = program({ globals: SCAN, grid: true }).replace("0..0 }", "0..0, p in voxels(img) }");
  t.regex(errorsOf(compiled(grid)), /can have no other iterator/);
  t.is(errorsOf(compiled(grid.replace("create_array", "create_collection"))), "");
});

test("the IR of a smoothed map reads back, and one that could probe an unmade image is refused", (t) => {
  const globals = `${SCAN} image(2)[] unused = gaussian(img, 1); image(2)[] soft = gaussian(img, 2);`;
  const source = program({ globals, update: "x = (soft ⊛ nearest)([x, random()]);", grid: true });
  const { ir } = compiled(source.replace("S(i) | i in 0..0", "S(int(p[0])) | p in voxels(soft)")).output;
  t.deepEqual(ir.match(/^(image|voxels| {2}smooth).*/gm), [
    "image 2 [] real",
    "image 2 [] real from 0",
    "voxels 1",
    "  smooth[1 clamp] 2.0",
  ]);
  t.is(compileIr(ir).output.ir, ir);
  t.regex(errorsOf(compileIr(ir.replace(/ {2}smooth.*\n/, ""))), /must smooth each image/);
  t.regex(errorsOf(compileIr(ir.replace("from 0", "from 1"))), /earlier source/);
  t.regex(errorsOf(compileIr(ir.replace("voxels 1", "voxels 2"))), /voxels needs a grid/);
});
