// Exactly which stages each kind of edit runs, with the real compilers.

import { utimesSync } from "node:fs";
import test from "ava";
import { codeEdit, novelNumber, resultOf } from "../support/builds.js";
import { project } from "../support/dbuild.js";
import { testWith } from "../support/servers.js";
import { image, program } from "../support/stand-in.js";

const BINARY = "build/parallel/a";

async function built(t, manifest = "") {
  const factor = novelNumber();
  const workspace = project(t, {
    "dbuild.toml": `[program.a]\nsource = "a.diderot"\n${manifest}`,
    "a.diderot": program({ factor, image: "proxy.nrrd" }),
    "proxy.nrrd": image(),
  });
  const first = await workspace.build();
  t.true(first.ok, first.stderr);
  const ran = async () => {
    const result = await workspace.build();
    t.true(result.ok, result.stderr);
    return result.ran;
  };
  return { workspace, factor, ran };
}

test.serial("touching files, or switching to a branch and back, runs nothing", async (t) => {
  const { workspace, factor, ran } = await built(t);
  for (const name of ["a.diderot", "proxy.nrrd", "dbuild.toml"])
    utimesSync(workspace.path(name), new Date(), new Date());
  t.deepEqual(await ran(), []);
  const source = workspace.read("a.diderot");
  workspace.edit("a.diderot", `${factor}`, `${novelNumber()}`);
  t.deepEqual(await ran(), codeEdit("a"));
  workspace.write({ "a.diderot": source });
  t.deepEqual(await ran(), []);
  t.is(await resultOf(workspace, BINARY), factor);
});

test.serial("a comment, the layout, a local's name or unused code runs only the parser", async (t) => {
  const { workspace, ran } = await built(t);
  const edits = [
    (text) => text.replace("// ", "// a remark\n\n"),
    (text) => text.replaceAll("  ", "\t").replace("update {", "update\n{"),
    (text) => text.replaceAll("scaled", "amplified"),
    (text) => text.replace("stabilize;", "real unused = sin(gain); stabilize;"),
    (text) => text.replace("strand ", "function real twice(real x) = 2 * x;\nreal spare = gain + 1;\nstrand "),
  ];
  for (const edit of edits) {
    workspace.write({ "a.diderot": edit(workspace.read("a.diderot")) });
    t.deepEqual(await ran(), ["parse a"], String(edit));
  }
});

test.serial(
  "new voxels, sizes, sample type or orientation in a proxy run nothing, and another shape is seen",
  async (t) => {
    const { workspace, factor, ran } = await built(t);
    for (const change of [{ value: 1 }, { sizes: [3, 5] }, { extra: "spacings: 2 3\n" }, { type: "short", value: 7 }]) {
      workspace.write({ "proxy.nrrd": image(change) });
      t.deepEqual(await ran(), [], JSON.stringify(change));
    }
    t.is(await resultOf(workspace, BINARY), factor + 7);
    workspace.write({ "proxy.nrrd": image({ sizes: [2, 2, 2] }) });
    t.deepEqual((await workspace.build()).named("failed"), ["parse a"]);
  },
);

test.serial("under narrow-images the proxy's sample type is an input", async (t) => {
  const { workspace, factor, ran } = await built(t, "narrow-images = true");
  workspace.write({ "proxy.nrrd": image({ type: "uchar", value: 9 }) });
  t.true((await ran()).includes("object a parallel strand.cpp"));
  t.is(await resultOf(workspace, BINARY), factor + 9);
});

test.serial("an input's default or description runs parse, codegen, the host table and link", async (t) => {
  const { workspace, factor, ran } = await built(t);
  const expected = ["codegen a parallel", "link a parallel", "object a parallel description.cpp", "parse a"];
  workspace.edit("a.diderot", "the gain", `gain number ${factor}`);
  t.deepEqual(await ran(), expected);
  workspace.edit("a.diderot", "= 1.0", "= 0.5");
  t.deepEqual(await ran(), expected);
  t.is(await resultOf(workspace, BINARY), factor / 2);
});

test.serial("a strand's code runs that program's kernel object and link, and nothing of another program", async (t) => {
  const { workspace, factor, ran } = await built(
    t,
    '[program.b]\nsource = "a.diderot"\n[program.c]\nsource = "a.diderot"',
  );
  const changed = novelNumber();
  workspace.write({ "b.diderot": workspace.read("a.diderot").replace(`${factor}`, `${changed}`) });
  workspace.edit("dbuild.toml", '[program.b]\nsource = "a', '[program.b]\nsource = "b');
  t.deepEqual(await ran(), codeEdit("b"));
  t.is(await resultOf(workspace, "build/parallel/b"), changed);
  t.is(await resultOf(workspace, BINARY), factor);
});

test.serial("one target's option runs only that target", async (t) => {
  const { workspace, ran } = await built(
    t,
    'targets = ["sequential", "parallel"]\n[program.a.target.sequential]\ndouble = false',
  );
  workspace.edit("dbuild.toml", "double = false", "double = true");
  const actions = await ran();
  t.true(actions.includes("link a sequential"));
  t.deepEqual(
    actions.filter((action) => !action.includes(" sequential")),
    [],
  );
});

testWith("nvcc")("on cuda, an input's default does not run nvcc, and a strand's code runs it once", async (t) => {
  const { workspace, factor, ran } = await built(t, 'targets = ["cuda"]');
  workspace.edit("a.diderot", "= 1.0", `= ${factor}.5`);
  t.deepEqual(await ran(), ["codegen a cuda", "link a cuda", "object a cuda description.cpp", "parse a"]);
  workspace.edit("a.diderot", `* ${factor}`, `* ${novelNumber()}`);
  t.deepEqual(await ran(), ["codegen a cuda", "link a cuda", "object a cuda strand.cu", "parse a"]);
});

test.serial("a run's detached output brings its data file along, and new samples in it rerun the reader", async (t) => {
  const gain = novelNumber();
  const run = (name, args, output) =>
    `[run.${name}]\nprogram = "${name}"\nargs = [${args}"-o", "${output}"]\noutputs = ["${output}"]\n`;
  const workspace = project(t, {
    "dbuild.toml": `[program.maker]\nsource = "maker.diderot"\n[program.reader]\nsource = "reader.diderot"
${run("maker", `"-gain", "${gain}", `, "gen/made.nhdr")}${run("reader", "", "gen/read.nrrd")}`,
    "maker.diderot": program({ factor: 1 }).replace("i in 0..0", "j in 0..0, i in 0..0"),
    "reader.diderot": program({ factor: 0, image: "gen/made.nhdr" }),
  });
  t.like(await workspace.build(), { ok: true });
  workspace.edit("dbuild.toml", `${gain}`, `${gain + 1}`);
  t.deepEqual((await workspace.build()).ran, ["run maker parallel", "run reader parallel"]);
  const bytes = workspace.read("gen/read.nrrd", null);
  t.is(bytes.readFloatLE(bytes.length - 4), gain + 1);
});
