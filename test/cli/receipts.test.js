// A receipt answers a command with nothing to do. It must notice all that the command itself would.

import { chmodSync, readdirSync, renameSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import test from "ava";
import { FINE_TICK_MS, folderMark, stampOf } from "../../src/system/stamp.ts";
import { tableHolds, tableOf } from "../../src/system/stamp-table.ts";
import { quickProject } from "../support/builds.js";
import { Project, project } from "../support/dbuild.js";
import { keptIn } from "../support/kept.js";
import { image, program } from "../support/stand-in.js";

const FLAGS = ["--exec", "--depfile", "a.d", "a.diderot"];

/** `answered` says whether a receipt did: a real build writes its receipt anew. */
async function compiled(t, source = program({ image: "proxy.nrrd" })) {
  const workspace = quickProject(t, { "a.diderot": source, "proxy.nrrd": image() });
  const folder = join(workspace.tools.cache, "receipts");
  const receipts = () => String(readdirSync(folder).map((name) => stampOf(join(folder, name))));
  const first = await workspace.diderotc(FLAGS);
  const again = async (flags = FLAGS, options = {}) => {
    const before = receipts();
    const result = await workspace.diderotc(flags, options);
    return { ...result, answered: result.status === 0 && receipts() === before };
  };
  return { workspace, first, again };
}

test("diderotc repeats its warnings, and dates its products anew", async (t) => {
  const unused = program().replace("value = scaled", "int{2} two = {1, 2}; int never = two{5}; value = scaled");
  const { workspace, first, again } = await compiled(t, unused);
  t.regex(first.stderr, /Warning/);
  const products = ["a", "a.cxx", "a.o", "a.d"].map((name) => workspace.path(name));
  for (const _ of [1, 2]) {
    for (const path of products) utimesSync(path, 1e9, 1e9);
    t.like(await again(), { answered: true, stdout: "", stderr: first.stderr });
    for (const path of products) t.true(statSync(path).mtimeMs >= statSync(workspace.path("a.diderot")).mtimeMs);
  }
});

test("diderotc notices a source, a proxy, a tool, a variable and a flag", async (t) => {
  const { workspace, again } = await compiled(t);
  const binaries = new Set([workspace.read("a")]);
  const differs = async (...args) => {
    t.like(await again(...args), { status: 0, answered: false });
    t.false(binaries.has(workspace.read("a")));
    binaries.add(workspace.read("a"));
    t.true((await again(...args)).answered);
  };
  workspace.edit("a.diderot", "* 2.0", "* 3.0");
  await differs();
  await differs(["--double", ...FLAGS]);
  await differs(FLAGS, { env: { DBUILD_CXXFLAGS: "-DOTHER" } });
  // The first receipt is still there, and the product is no longer its own.
  t.false((await again()).answered);
  new Project(t, "/").edit(workspace.tools.compiler, 'echo "$*"', 'echo "new $*"');
  await differs();
  workspace.write({ "proxy.nrrd": image({ sizes: [2, 2, 2, 2] }) });
  t.is((await again()).status, 1);
});

test("diderotc mends a product that was removed, edited, linked or made unrunnable, and keeps the edit", async (t) => {
  const { workspace, again } = await compiled(t);
  const products = () => ["a", "a.o", "a.d"].map((name) => [workspace.read(name), statSync(workspace.path(name)).mode]);
  const before = products();
  const mishaps = [
    () => workspace.remove("a.o"),
    () => workspace.remove("a.d"),
    () => chmodSync(workspace.path("a"), 0o644),
    () => workspace.write({ "a.o": before[1][0].replace(/^./, "x") }),
    () => {
      renameSync(workspace.path("a"), workspace.path("moved"));
      symlinkSync(workspace.path("moved"), workspace.path("a"));
    },
  ];
  for (const mishap of mishaps) {
    mishap();
    t.like(await again(), { status: 0, answered: false });
    t.deepEqual(products(), before);
    t.like(await again(), { answered: true, stderr: "" });
  }
  t.true(keptIn(workspace).some((line) => line.startsWith("a.o: x")));
});

test("diderotc reports, logs and warns of a hand-written listing every time", async (t) => {
  const { workspace, again } = await compiled(t);
  for (const _ of [1, 2]) {
    t.regex((await again(["--stats", ...FLAGS])).stderr, /^fresh +link/m);
    await again(["--log", ...FLAGS]);
    t.regex(workspace.read("a.log"), /^vis15:/);
    workspace.remove("a.log");
  }
  workspace.write({ "a.cxx": "// my host" });
  for (const _ of [1, 2]) t.regex((await again()).stderr, /a\.cxx is hand-written/);
});

test("a table of stamps holds until a file changes, comes or goes, or a folder is replaced", (t) => {
  const changes = [
    (files) => chmodSync(files.path("here"), 0o600),
    (files) => files.write({ here: "2" }),
    (files) => files.remove("here"),
    (files) => files.write({ absent: "" }),
    (files) => {
      renameSync(files.path("folder"), files.path("old"));
      files.write({ "folder/entry": "" });
    },
  ];
  for (const change of changes) {
    const files = project(t, { here: "1", "folder/entry": "" });
    const paths = [
      files.path("here"),
      files.path("absent"),
      files.path("here/below"),
      folderMark(files.path("folder")),
    ];
    const table = tableOf(paths.map((path) => [path, stampOf(path)]));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, FINE_TICK_MS);
    files.write({ "folder/another": "" });
    t.true(tableHolds(table));
    change(files);
    t.false(tableHolds(table));
  }
});
