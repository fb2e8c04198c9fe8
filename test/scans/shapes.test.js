// Points and lines, as their own tools read them, and as `dbuild test` compares them.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import test from "ava";
import { project } from "../support/dbuild.js";

const FOLDER = fileURLToPath(new URL(".", import.meta.url));
const SOURCE = readFileSync(`${FOLDER}shapes.diderot`, "utf8");

for (const flags of process.env.DBUILD_TEST_SWEEP === "full" ? [[], ["--double", "--long-int"]] : [[]]) {
  test.serial(`VTK, NiBabel and MRtrix find the points and lines where they were put ${flags.join(" ")}`, async (t) => {
    const folder = project(t, { "shapes.diderot": SOURCE });
    t.like(await folder.diderotc(["--exec", "--target=parallel", ...flags, "shapes.diderot"]), { status: 0 });
    t.like(await folder.exec(["/usr/bin/python3", `${FOLDER}shapes.py`, "./shapes"]), { stderr: "", status: 0 });
  });
}
