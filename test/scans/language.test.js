// The builtins for work on scans, on each kind of generated code. `judge.py` makes the inputs and judges the results.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import test from "ava";
import { project } from "../support/dbuild.js";
import { DEVICE_ENV, hasNvidiaGpu, testWithNvcc } from "../support/devices.js";

const FOLDER = fileURLToPath(new URL(".", import.meta.url));
const FULL = process.env.DBUILD_TEST_SWEEP === "full";
const BUILDS = [
  ["--target=parallel", ["voxels", "chance"]],
  ["--target=opencl", ["voxels", "chance"]],
  ["--target=sequential --scalar --double --long-int", ["chance"]],
  ["--target=sequential --scalar", []],
  ["--target=parallel --double", []],
  ["--target=parallel --cpu=portable", []],
  ["--target=parallel --no-optimize", []],
];
const PROGRAMS = ["voxels", "chance"];

async function judge(t, name, flags, runs = true) {
  const folder = project(t, { "program.diderot": readFileSync(`${FOLDER}${name}.diderot`, "utf8") }, DEVICE_ENV);
  t.like(await folder.diderotc(["--exec", ...flags.split(" "), "program.diderot"]), { stderr: "", status: 0 });
  if (!runs) return;
  const judged = await folder.exec(["/usr/bin/python3", `${FOLDER}judge.py`, name, "./program"]);
  t.like(judged, { stderr: "", status: 0 });
}

for (const [flags, sample] of BUILDS) {
  for (const name of FULL ? PROGRAMS : sample) {
    test.serial(`${name} with ${flags} agrees with SciPy`, (t) => judge(t, name, flags));
  }
}

for (const name of PROGRAMS) {
  testWithNvcc(`${name} compiles for cuda, and agrees if there is a GPU`, (t) =>
    judge(t, name, "--target=cuda", hasNvidiaGpu),
  );
}

test.serial("a library's map has the geometry of a slice that lies in 3-D", async (t) => {
  const folder = project(t, {
    "slice.nrrd":
      "NRRD0005\ntype: short\ndimension: 2\nsizes: 3 2\nspace: LPS\nspace directions: (0,2,0) (0,0,-3)\n" +
      "space origin: (7,8,9)\nencoding: ascii\n\n1 2 3 4 5 -6\n",
    "map.diderot": `#version 1.0
      input image(2)[] img = image("slice.nrrd");
      strand S(vec2 p) { output real v = 0.0; update { v = (img ⊛ nearest)(p); stabilize; } }
      initially [ S(p) | p in voxels(img) ];`,
    "host.c": `#include "map.h"
      int main(void) {
        Diderot_world_t *world = Diderot_new_world();
        Nrrd *v = nrrdNew();
        if (Diderot_init_world(world) || Diderot_create_strands(world) || !Diderot_run(world, 0)) return 1;
        if (Diderot_output_get_v(world, v)) return 1;
        printf("%s %g %g %g %g", airEnumStr(nrrdSpace, v->space), v->spaceOrigin[0], v->axis[0].spaceDirection[1],
               v->axis[1].spaceDirection[2], ((float *)v->data)[5]);
      }`,
  });
  await folder.diderotc(["--target=parallel", "--narrow-images", "map.diderot"]);
  const hosted = await folder.exec(["sh", "-c", "cc host.c ./map.so -lteem -o host && ./host"]);
  t.like(hosted, { stdout: "left-posterior-superior 7 2 -3 -6", stderr: "" });
});
