// `diderotc` among the user's own files.

import test from "ava";
import { quickProject } from "../support/builds.js";
import { temporaryFolder } from "../support/dbuild.js";
import { keptIn } from "../support/kept.js";
import { program } from "../support/stand-in.js";

test("a hand-written header stops a library, and a hand-written source is left with its object", async (t) => {
  const mine = { "v.cxx": "// my host", "v.h": "// my header", "v.o": "my object" };
  const workspace = quickProject(t, { "v.diderot": program(), ...mine });
  const library = await workspace.diderotc(["v.diderot"]);
  t.is(library.status, 1);
  t.regex(library.stderr, /would replace the hand-written v\.h; give the products another name with -o/);
  const executable = await workspace.diderotc(["--exec", "v.diderot"]);
  t.is(executable.status, 0);
  t.regex(executable.stderr, /^diderotc: warning: v\.cxx is hand-written/);
  t.deepEqual(workspace.list(), ["v", "v.cxx", "v.diderot", "v.h", "v.o"]);
  for (const [name, text] of Object.entries(mine)) t.is(workspace.read(name), text);
});

test("its own products are replaced without a word, and leave no other file", async (t) => {
  const workspace = quickProject(t, {});
  for (const factor of [2, 3, 4]) {
    workspace.write({ "v.diderot": program({ factor }) });
    const result = await workspace.diderotc(["--json", "--log", "--depfile", "v.d", "v.diderot"]);
    t.like(result, { status: 0, stderr: "" });
  }
  t.deepEqual(workspace.list(), ["v.cxx", "v.d", "v.diderot", "v.h", "v.json", "v.log", "v.o", "v.so"]);

  // Another cache does not know them, so it cannot tell whether they were edited.
  workspace.write({ "v.diderot": program({ gain: 5 }) });
  const env = { DBUILD_CACHE_DIR: temporaryFolder(t) };
  t.is((await workspace.diderotc(["--log", "--depfile", "v.d", "v.diderot"], { env })).status, 0);
  t.false(keptIn(workspace).some((line) => /^v\.(d|log):/.test(line)));
});

test("other files with a product's name, the original compiler's too, are moved aside", async (t) => {
  const files = {
    "v.cxx": "/*---------- begin cxx-head.in ----------*/",
    "v.d": "all: mine",
    "v.h": "/*---------- begin lib-h-head.in ----------*/",
    "v.json": "settings",
    "v.log": "lab notes",
    "v.so": "other",
  };
  const workspace = quickProject(t, { "v.diderot": program(), ...files });
  const { status, stderr } = await workspace.diderotc(["--json", "--log", "--depfile", "v.d", "v.diderot"]);
  t.is(status, 0);
  t.is(stderr.match(/was moved to \.dbuild\/kept\//g).length, 6);
  t.deepEqual(
    keptIn(workspace),
    Object.entries(files).map((file) => file.join(": ")),
  );

  workspace.write({ "v.cxx": `${workspace.read("v.cxx")}// tuned by hand` });
  await workspace.diderotc(["v.diderot"]);
  t.true(keptIn(workspace).some((line) => line.endsWith("// tuned by hand")));
});

test("a folder with the program's name stays where it is", async (t) => {
  const workspace = quickProject(t, { "v.diderot": program(), "v/scan": "" });
  t.regex((await workspace.diderotc(["--exec", "v.diderot"])).stderr, /cannot write v: it is a folder/);
  t.deepEqual(workspace.list(), ["v.diderot", "v/scan"]);
});
