// `dbuild init`.

import test from "ava";
import { TEMPLATES } from "../../src/cli/commands/init.ts";
import { RAMP, VOLUME } from "../preview/rig.js";
import { project } from "../support/dbuild.js";

for (const template of Object.keys(TEMPLATES)) {
  test.serial(`the ${template} template builds, without a warning, into its outputs`, async (t) => {
    const p = project(t);
    t.is((await p.dbuild(["init", "new folder", "--template", template])).status, 0);
    const { ok, diagnostics } = await p.build([], { cwd: "new folder" });
    t.deepEqual({ ok, diagnostics }, { ok: true, diagnostics: undefined });
    t.not(p.list("new folder/out").length, 0);
  });
}

test.serial("an empty folder gets the picture template", async (t) => {
  const p = project(t);
  await p.dbuild(["init"]);
  t.deepEqual(p.list(), [".gitignore", "dbuild.toml", "ripples.diderot"]);
});

test.serial("programs that are there get a manifest that builds them as before", async (t) => {
  const p = project(t, { "ramp.diderot": RAMP, 'é "x"/my volume.diderot': VOLUME, ".gitignore": "*.bak" });
  await p.build();
  t.is((await p.dbuild(["init"])).status, 0);
  t.regex(p.read("dbuild.toml"), /workdir = "é \\"x\\""/);
  t.is(p.read(".gitignore"), "*.bak\nbuild/\n");
  t.like(await p.build(), { ok: true, ran: [] });
  t.deepEqual(p.list("build/parallel"), ["my volume", "ramp"]);
});

test.serial("a template joins the programs that are there", async (t) => {
  const p = project(t, { "ramp.diderot": RAMP });
  await p.dbuild(["init", "-t", "picture"]);
  t.regex((await p.dbuild(["check"])).stdout, /^checked 2 programs: 0 errors/);
});

test.serial("nothing is overwritten", async (t) => {
  for (const name of ["dbuild.toml", "ripples.diderot"]) {
    const p = project(t, { [name]: "mine" });
    const { status, stderr } = await p.dbuild(["init", "-t", "picture"]);
    t.deepEqual([status, stderr], [2, `dbuild: error: ${name} exists already; nothing was written\n`]);
    t.deepEqual([p.list(), p.read(name)], [[name], "mine"]);
  }
});
