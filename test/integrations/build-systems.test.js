// dbuild under Make's jobserver, CMake and Bazel.

import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { bazelIn } from "../support/bazel.js";
import { DBUILD, project, ROOT, temporaryFolder } from "../support/dbuild.js";
import { hostOf, PROBE, RAMP, shellCommand } from "../support/lab.js";
import { lineOf, readNrrd } from "../support/nrrd.js";
import { testWith } from "../support/servers.js";

/** A project with `dbuild` on its PATH. */
function withDbuild(t, files) {
  const bin = temporaryFolder(t);
  symlinkSync(DBUILD, `${bin}/dbuild`);
  return project(t, files, { PATH: `${bin}:${process.env.PATH}` });
}

async function succeed(p, ...argv) {
  const { status, stdout, stderr } = await p.exec(argv);
  if (status !== 0) throw new Error(`${argv.join(" ")} failed:\n${stdout}${stderr}`);
  return stdout + stderr;
}

/** Builds 8 steps, each of which waits until `together` have started, and gives the most that ran at once. */
async function mostAtOnce(t, recipe, together) {
  const marks = temporaryFolder(t);
  mkdirSync(`${marks}/now`);
  const line = `cd ${marks}; touch now/{n}; ls now | wc -l >> counts
    until [ $(wc -l < counts) -ge ${together} ]; do sleep 0.05; done; sleep 0.2; ls now | wc -l >> counts; rm now/{n}`;
  const steps = shellCommand(line, [], "matrix.n = [1, 2, 3, 4, 5, 6, 7, 8]");
  const p = withDbuild(t, { ...steps, Makefile: `all:\n\t@${recipe}` });
  t.notRegex(await succeed(p, "make", "-j3"), /jobserver/, "Make got all of its tokens back");
  return Math.max(...(await succeed(p, "cat", `${marks}/counts`)).trim().split("\n").map(Number));
}

testWith("make")("under make -j3, dbuild runs three jobs at once and no more", async (t) => {
  t.is(await mostAtOnce(t, "+dbuild build -j8", 3), 3);
});

testWith("make")("in a recipe that Make does not share its jobserver with, dbuild keeps its own limit", async (t) => {
  t.is(await mostAtOnce(t, "MAKEFLAGS='-j3 --jobserver-auth=3,4' dbuild build -j4", 4), 4);
});

testWith("make")("dbuild shares a jobserver that is a named pipe, as Make 4.4 makes them", async (t) => {
  const recipe = `mkfifo pipe; exec 7<>pipe; printf x >&7; MAKEFLAGS=--jobserver-auth=fifo:pipe dbuild build -j8`;
  t.is(await mostAtOnce(t, `${recipe}; timeout 60 head -c1 <&7`, 2), 2);
});

for (const [generator, tool, linkage] of [
  ["Ninja", "ninja", "STATIC"],
  ["Unix Makefiles", "make", "SHARED"],
]) {
  testWith("cmake", tool)(
    `CMake with ${generator} builds a program and a library, and follows their images`,
    async (t) => {
      const p = withDbuild(t, {
        "my lab/probe.diderot": PROBE,
        "my lab/ramp.diderot": RAMP,
        "my lab/data.nrrd": lineOf([0, 5, 0]),
        "my lab/main.c": hostOf("ramp", "v[3]"),
        "my lab/CMakeLists.txt": `
        cmake_minimum_required(VERSION 3.20)
        project(lab C)
        include("${ROOT}/integrations/cmake/Diderot.cmake")
        add_diderot_executable(probe probe.diderot CONSTANTS GAIN=2.0)
        add_diderot_library(ramp ramp.diderot ${linkage} NAMESPACE ramp)
        add_executable(viewer main.c)
        target_link_libraries(viewer PRIVATE ramp)`,
      });
      await succeed(p, "cmake", "-G", generator, "-S", "my lab", "-B", "out");
      const build = async () => (await succeed(p, "cmake", "--build", "out")).match(/(?<=Diderot program )\w+/g) ?? [];
      t.deepEqual((await build()).sort(), ["probe", "ramp"]);
      t.regex(await succeed(p, "out/viewer"), /host 3/);
      await succeed(p, "out/probe", "-img", "my lab/data.nrrd");
      t.deepEqual(readNrrd(p.path("v.nrrd")).values, [10]);

      t.deepEqual(await build(), []);
      p.write({ "my lab/data.nrrd": lineOf([0, 6, 0]) });
      t.deepEqual([await build(), await build()], [["probe"], []]);
    },
  );
}

testWith("bazel")("Bazel builds a program from a generated image, and a library", async (t) => {
  const p = withDbuild(t, {
    "MODULE.bazel": `bazel_dep(name = "rules_diderot")
local_path_override(module_name = "rules_diderot", path = "${ROOT}/integrations/bazel")`,
    "lab/probe.diderot": PROBE,
    "lab/ramp.diderot": RAMP,
    "lab/raw.txt": lineOf([0, 5, 0]),
    "lab/main.c": hostOf("ramp", "v[3]"),
    "lab/copy.bzl": `def _copy(ctx):
    ctx.actions.expand_template(template = ctx.file.src, output = ctx.outputs.out)
copy = rule(_copy, attrs = {"src": attr.label(allow_single_file = True), "out": attr.output()})`,
    "lab/BUILD.bazel": `load("@rules_diderot//:defs.bzl", "diderot_executable", "diderot_library")
load(":copy.bzl", "copy")
copy(name = "image", src = "raw.txt", out = "data.nrrd")
diderot_executable(name = "probe", src = "probe.diderot", data = ["data.nrrd"], constants = {"GAIN": "2.0"})
diderot_executable(name = "forgetful", src = "probe.diderot")
diderot_library(name = "ramp", src = "ramp.diderot", namespace = "ramp", json = True)
diderot_library(name = "shared", src = "ramp.diderot", shared = True)`,
  });
  const bazel = bazelIn(t, p.root, p.env);
  await bazel("//lab:probe", "//lab:ramp", "//lab:shared");
  t.regex(await succeed(p, "nm", "-D", "bazel-bin/lab/shared.so"), /T Diderot_run/);
  await succeed(p, "bazel-bin/lab/probe", "-img", "lab/raw.txt");
  t.deepEqual(readNrrd(p.path("v.nrrd")).values, [10]);
  await succeed(p, "g++", "-Ibazel-bin/lab", "lab/main.c", "bazel-bin/lab/ramp.o", "-lteem", "-pthread");
  t.regex(await succeed(p, "./a.out"), /host 3/);
  t.is(JSON.parse(p.read("bazel-bin/lab/ramp.json")).program, "ramp");
  await t.throwsAsync(bazel("//lab:forgetful"), { message: /probe.diderot.*Error: .*data.nrrd/ });

  // An upgrade may change the runtime alone.
  const copy = project(t);
  for (const folder of ["dist", "runtime"]) cpSync(`${ROOT}/${folder}`, copy.path(folder), { recursive: true });
  symlinkSync(`${ROOT}/node_modules`, copy.path("node_modules"));
  const withCopy = () => bazel("//lab:ramp", `--repo_env=DBUILD=${copy.path("dist/dbuild.cjs")}`);
  await withCopy();
  copy.write({ "runtime/core/log.cpp": "#error upgraded" });
  await t.throwsAsync(withCopy(), { message: /#error upgraded/ });

  p.write({ telltale: '#!/bin/sh\necho "seen $DBUILD_CACHE_SIZE $CPATH $LIBRARY_PATH $CUDA_HOME" >&2; exit 1' });
  const variables = [
    `DBUILD=${p.path("telltale")}`,
    "DBUILD_CACHE_SIZE=90G",
    "CPATH=/i",
    "LIBRARY_PATH=/l",
    "CUDA_HOME=/c",
  ];
  await t.throwsAsync(bazel("//lab:ramp", ...variables.map((each) => `--repo_env=${each}`)), {
    message: /seen 90G \/i \/l \/c/,
  });
});
