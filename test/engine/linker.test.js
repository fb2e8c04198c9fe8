// A program's link calls the linker without g++, and must be the link that g++ would make.

import { copyFileSync } from "node:fs";
import test from "ava";
import { novelNumber, resultOf } from "../support/builds.js";
import { project } from "../support/dbuild.js";
import { program } from "../support/stand-in.js";
import { findTool } from "../support/tools.js";

const withLinker = ["ld.mold", "ld.lld", "ld.gold"].some(findTool) ? test.serial : test.skip;

/** With a flag for the linker, both ways take the runtime as an archive. */
const FLAGS = "-Werror -Wl,-z,now";

/** Gives the link's command line, or nothing if the link did not run. */
async function link(workspace, env = {}) {
  const { status, stderr } = await workspace.diderotc(["--exec", "--verbose", "a.diderot"], { env });
  return { status, stderr, command: /^link a \(sequential\): (.*)$/m.exec(stderr)?.[1] };
}

withLinker("the linker alone makes the bytes that it makes under g++", async (t) => {
  const factor = novelNumber();
  const workspace = project(t, { "a.diderot": program({ factor }), flags: FLAGS });
  t.regex((await link(workspace, { DBUILD_CXXFLAGS: FLAGS })).command, /^\S+\/ld\.\w+ /);
  t.is(await resultOf(workspace, "a"), factor);
  const direct = workspace.read("a", null);
  // g++ itself must read a file of flags.
  t.regex((await link(workspace, { DBUILD_CXXFLAGS: `@${workspace.path("flags")}` })).command, /^\S+\/g\+\+ /);
  t.true(workspace.read("a", null).equals(direct));
});

test.serial("a program that takes the joined runtime needs no C++ library, and still reports its errors", async (t) => {
  const workspace = project(t, { "a.diderot": program({ factor: novelNumber() }) });
  t.regex((await link(workspace)).command, / runtime\.o /);
  t.notRegex((await workspace.exec(["ldd", "a"])).stdout, /libstdc/);
  const { status, stderr } = await workspace.exec(["./a", "-o", "/proc/nowhere/out.nrrd"]);
  t.deepEqual([status, /nowhere/.test(stderr)], [1, true]);
});

withLinker("a library folder, a library or a start file that appears later is used", async (t) => {
  const workspace = project(t, { "a.diderot": program({ factor: novelNumber() }) });
  const env = { DBUILD_CXXFLAGS: `-Werror -L${workspace.path("lib")}`, LIBRARY_PATH: workspace.path("start") };
  t.like(await link(workspace, env), { status: 0 });
  workspace.write({ "lib/libteem.so": "no library" });
  t.regex((await link(workspace, env)).stderr, /lib\/libteem\.so.*\n(.*\n)*.*link a \(sequential\) failed/);
  workspace.remove("lib");
  t.like(await link(workspace, env), { status: 0 });

  const { stdout } = await workspace.exec(["g++", "-print-multiarch"]);
  const start = `start/${stdout.trim()}/crti.o`;
  workspace.write({ [start]: "" });
  copyFileSync((await workspace.exec(["g++", "-print-file-name=crti.o"])).stdout.trim(), workspace.path(start));
  const chosen = await workspace.exec(["g++", "-print-file-name=crti.o"], { env });
  t.true((await link(workspace, env)).command.includes(chosen.stdout.trim()));
});
