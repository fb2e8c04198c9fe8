// `diderotc`'s command line, products and messages, and `dbuild ir`.

import { statSync, utimesSync } from "node:fs";
import test from "ava";
import { resultOf } from "../support/builds.js";
import { project } from "../support/dbuild.js";
import { program } from "../support/stand-in.js";

const SOURCE = program({ factor: 3 });

test.serial("each mode leaves its products next to the source, or where -o says, and prints nothing", async (t) => {
  const modes = [
    [["--exec"], ["src/a", "src/a.cxx", "src/a.o"]],
    [
      ["--exec", "--target=pthread", "-o", "out/b", "--log"],
      ["out/b", "out/b.cxx", "out/b.log", "out/b.o"],
    ],
    [["--json"], ["src/a.cxx", "src/a.h", "src/a.json", "src/a.o", "src/a.so"]],
    [
      ["--static", "--output=lib.o"],
      ["lib.cxx", "lib.h", "lib.o"],
    ],
    [
      ["--target=debugger", "-o", "d.obj"],
      ["d.cxx", "d.h", "d.json", "d.o", "d.so"],
    ],
  ];
  for (const [flags, products] of modes) {
    const workspace = project(t, { "src/a.ddro": SOURCE });
    t.like(await workspace.diderotc([...flags, "src/a.ddro"]), { status: 0, stdout: "", stderr: "" });
    t.deepEqual(workspace.list(), [...products, "src/a.ddro"].sort());
  }
});

test.serial("products that were deleted come back from the cache, and are never older than the source", async (t) => {
  const name = `a b#$&:'"é`;
  const workspace = project(t, { [`${name}.diderot`]: SOURCE });
  const compile = () => workspace.dbuild(["compile", "--exec", "-g", "--stats", `${name}.diderot`]);
  await compile();
  for (const suffix of [".o", ".cxx"]) workspace.remove(name + suffix);
  utimesSync(workspace.path(name), 1e9, 1e9);
  t.notRegex((await compile()).stderr, /^ran/m);
  t.is(workspace.list().length, 4);
  t.true(statSync(workspace.path(name)).mtimeMs >= statSync(workspace.path(`${name}.diderot`)).mtimeMs);
  t.is(await resultOf(workspace, name), 3);
});

test.serial("constants and --double reach the program", async (t) => {
  const source =
    "#version 2\nconst real K = 1.0;\nstrand S(int i) { output real x = K / 3; update { stabilize; } }\ncreate_array { S(i) | i in 0..0 }\n";
  const workspace = project(t, { "a.diderot": source });
  t.like(await workspace.diderotc(["--double", "--CK=7", "--CK=2", "--DUNUSED", "--exec", "a.diderot"]), { status: 0 });
  t.is(await resultOf(workspace, "a"), 2 / 3);
});

test("help and version are what scripts look for", async (t) => {
  const workspace = project(t);
  for (const args of [[], ["-h"], ["--help"], ["-H"]]) {
    const { status, stdout, stderr } = await workspace.diderotc(args);
    t.deepEqual([status, stdout, stderr.startsWith("usage: diderotc")], [0, "", true]);
  }
  t.regex((await workspace.diderotc(["--version"])).stdout, /^vis15:.+\n$/);
  t.regex((await workspace.diderotc(["--about"])).stdout, /Diderot/);
});

test("a wrong command line has status 1, and says what is wrong", async (t) => {
  const workspace = project(t, { "a.diderot": SOURCE });
  const mistakes = {
    "--exec": /no source/,
    "a.diderot a.diderot": /only one/,
    "a.txt": /must end in/,
    "--dubble a.diderot": /unknown option --dubble.*--double/,
    "--target=gpu a.diderot": /unknown target/,
    "--exec --static a.diderot": /--static is for libraries/,
    "--exec --json a.diderot": /--json is for libraries/,
    "--namespace=diderot a.diderot": /namespace/,
    "--Cx= a.diderot": /--Cname=value/,
    "--exec -o a.diderot a.diderot": /would replace the source/,
    "--cuda-batch --cuda-global-queue a.diderot": /cannot be combined with --cuda-batch: the queue/,
    "--cpu=abacus --exec a.diderot": /cannot compile for the CPU "abacus".*error: .*abacus/,
    "missing.diderot": /^\[missing.diderot\] Error: there is no such file\n$/,
  };
  for (const [line, complaint] of Object.entries(mistakes)) {
    const { status, stderr } = await workspace.diderotc(line.split(" "));
    t.is(status, 1, line);
    t.regex(stderr, complaint);
  }
  t.deepEqual(workspace.list(), ["a.diderot"]);
});

test("warnings are one line each in the reference's form, and an error leaves no product", async (t) => {
  const source = SOURCE.replace("#version 1.0", "").replace("= scaled", "= unknown");
  const workspace = project(t, { "a.diderot": source });
  const { status, stderr } = await workspace.diderotc(["--exec", "./a.diderot"]);
  const kept = stderr.split("\n").filter((line) => !/^\[.*\.diderot.*\] Warning: /.test(line));
  t.regex(stderr, /^\[\.\/a.diderot\] Warning: /m);
  t.regex(kept.join("\n"), /^\[\.\/a.diderot:9.13-19\] Error: .*unknown.*\n {4}value = unknown;\n {12}\^~{6}\n$/);
  t.deepEqual([status, workspace.list()], [1, ["a.diderot"]]);
});

test.serial("the IR that `dbuild ir` prints is a source that builds the same binary", async (t) => {
  const workspace = project(t, { "a.diderot": SOURCE });
  const { stdout: ir } = await workspace.dbuild(["ir", "a.diderot"]);
  workspace.write({ "b.dir": ir, "broken.dir": ir.replace(/\n/, "\nnonsense\n") });
  t.is((await workspace.dbuild(["ir", "b.dir"])).stdout, ir);
  t.not((await workspace.dbuild(["ir", "--double", "a.diderot"])).stdout, ir);
  for (const source of ["a.diderot", "b.dir"]) t.like(await workspace.diderotc(["--exec", source]), { status: 0 });
  t.true(workspace.read("a", null).equals(workspace.read("b", null)));
  const broken = await workspace.dbuild(["ir", "broken.dir"]);
  t.deepEqual([broken.status, broken.stdout, /^broken.dir:2:1: error: /.test(broken.stderr)], [1, "", true]);
});
