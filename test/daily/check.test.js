// `dbuild check`.

import test from "ava";
import { RAMP } from "../preview/rig.js";
import { project } from "../support/dbuild.js";

const BROKEN = RAMP.replace("gain * slope", "gian * slope");
const LINE = BROKEN.split("\n").findIndex((line) => line.includes("gian")) + 1;

test("it reports each program's errors, with no compiler, and writes nothing", async (t) => {
  const p = project(t, { "a.diderot": BROKEN, "b.diderot": BROKEN, "good.diderot": RAMP }, { CXX: "absent" });
  const { status, stdout, stderr } = await p.dbuild(["check"]);
  t.is(status, 1);
  t.regex(stderr, new RegExp(`^a\\.diderot:${LINE}:25: error: .*gian.*\\n.*gian \\* slope.*\\n {24}\\^~~~\\n`, "m"));
  t.regex(stderr, new RegExp(`^b\\.diderot:${LINE}:25: error: `, "m"));
  t.regex(stdout, /^checked 3 programs: 2 errors/);
  t.deepEqual(p.list(), ["a.diderot", "b.diderot", "good.diderot"]);
});

test("it takes names, and files inside or outside the workspace", async (t) => {
  const p = project(t, { "dbuild.toml": 'program.good.source = "a.diderot"', "a.diderot": RAMP, "b.diderot": BROKEN });
  const status = async (...args) => (await p.dbuild(["check", ...args])).status;
  t.deepEqual([await status("good"), await status("a.diderot"), await status("god")], [0, 0, 2]);
  t.is(await status("absent.diderot"), 1);
  const { ok, diagnostics } = JSON.parse((await p.dbuild(["check", "b.diderot", "--json"])).stdout);
  t.false(ok);
  t.like(diagnostics[0], { severity: "error", file: "b.diderot", line: LINE, column: 25 });
});

test("a program is checked even though its image has not been made yet", async (t) => {
  const p = project(t);
  await p.dbuild(["init", "-t", "volume"]);
  t.like(await p.dbuild(["check"]), { status: 0, stderr: "" });
  p.edit("glow.diderot", "F(p);", "∇F(p);");
  t.regex((await p.dbuild(["check"])).stderr, /^glow\.diderot:\d+:\d+: error: .*vec3/);
  t.false(p.exists("gen"));
});

test("a mistake in the manifest gives status 2", async (t) => {
  const { status, stderr } = await project(t, { "dbuild.toml": "[program.a]\nsorce = 1\n" }).dbuild(["check"]);
  t.is(status, 2);
  t.regex(stderr, /dbuild\.toml:2:1: error: /);
});
