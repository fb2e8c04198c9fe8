import * as fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";
import test from "ava";
import { cleanBuild, codeEdit, quickProject, snapshot } from "../support/builds.js";
import { digest, project, temporaryFolder } from "../support/dbuild.js";
import { until } from "../support/servers.js";
import { image, isRunning, program } from "../support/stand-in.js";

/** `next(wanted)` gives the next build that `wanted` accepts: a slow machine may see a save half done. */
async function watching(t, files, args = []) {
  const workspace = quickProject(t, files);
  const watch = workspace.start(["watch", "--json", ...args]);
  const next = async (wanted = (build) => build.ok) => {
    for (;;) {
      const build = digest(await watch.line());
      if (wanted(build)) return build;
    }
  };
  const save = (name, text) => {
    workspace.write({ [`${name}.tmp`]: text });
    fs.renameSync(workspace.path(`${name}.tmp`), workspace.path(name));
  };
  await next();
  return { workspace, watch, next, save };
}

const linking = (name) => (build) => build.actions.some(({ stage, program }) => stage === "link" && program === name);
const failing = (build) => !build.ok;

for (const args of [[], ["--poll"]]) {
  test.serial(`every save is seen, in place or by renaming ${args}`.trim(), async (t) => {
    const { workspace, next, save } = await watching(t, { "a.diderot": program() }, args);
    for (const comment of [1, 2, 3, 4]) {
      save("a.diderot", program({ comment }));
      t.deepEqual((await next()).ran, ["parse a"]);
    }
    workspace.write({ "a.diderot": program({ factor: 7 }) });
    t.deepEqual((await next()).ran, codeEdit("a"));
  });
}

test.serial("new, renamed and deleted programs are noticed, also in a folder that appears with them", async (t) => {
  const { workspace, next } = await watching(t, { "a.diderot": program() });
  workspace.write({ "new/deep/b.diderot": program({ factor: 3 }) });
  await next(linking("b"));
  fs.renameSync(workspace.path("new/deep/b.diderot"), workspace.path("new/c.diderot"));
  t.deepEqual((await next(linking("c"))).ran, []);
  workspace.remove("a.diderot");
  await next(() => !workspace.exists("build/parallel/a"));
  t.deepEqual(workspace.list("build"), ["parallel/c"]);
});

test.serial("the manifest, images and the toolchain are noticed, and no error ends the watch", async (t) => {
  const manifest =
    '[program.a]\nsource = "a.diderot"\n[run.r]\nprogram = "a"\nargs = ["-o", "gen/r.nrrd"]\noutputs = ["gen/r.nrrd"]\n';
  const files = { "dbuild.toml": manifest, "a.diderot": program({ image: "i.nrrd" }), "i.nrrd": image() };
  const { workspace, next, save } = await watching(t, files);
  save("i.nrrd", image({ value: 1 }));
  t.deepEqual((await next()).ran, ["run r parallel"]);
  for (const name of Object.keys(files)) {
    save(name, "broken");
    await next(failing);
    workspace.remove(name);
    save(name, files[name]);
    await next();
  }
  save("dbuild.toml", manifest.replace("[run.r]", "double = true\n[run.r]"));
  await next((build) => build.ran.includes("parse a"));
  const { compiler } = workspace.tools;
  fs.renameSync(compiler, `${compiler}.away`);
  await next(failing);
  fs.appendFileSync(`${compiler}.away`, "# upgraded\n");
  fs.renameSync(`${compiler}.away`, compiler);
  t.true((await next()).ran.includes("object a parallel strand.cpp"));
});

test.serial("its own outputs and unrelated files start no build, but a damaged output does", async (t) => {
  const { workspace, next, save } = await watching(t, { "a.diderot": program() });
  workspace.write({ "notes.txt": "", "build/notes.txt": "" });
  await sleep(1200);
  save("a.diderot", program({ comment: "edited" }));
  t.deepEqual((await next(() => true)).ran, ["parse a"]);
  workspace.remove("build/parallel/a");
  t.deepEqual((await next()).named("restored"), ["link a parallel"]);
});

test.serial("a save kills the compile that it made obsolete, and lets the others go on", async (t) => {
  const files = { "a.diderot": program({ factor: 1 }), "b.diderot": program({ factor: 2 }) };
  const { workspace, next, save } = await watching(t, files, ["-j", "4"]);
  const { tools } = workspace;
  const compiles = (count) => until(`${count} compiles have begun`, () => tools.held().length === count);
  tools.hold();
  save("a.diderot", program({ factor: 3 }));
  await compiles(1);
  save("b.diderot", program({ factor: 4 }));
  await compiles(2);
  save("b.diderot", program({ factor: 5 }));
  await compiles(3);
  const [kept, obsolete] = tools.held();
  await until("the obsolete compile is gone", () => !isRunning(obsolete));
  t.true(isRunning(kept));
  tools.release();
  t.deepEqual((await next()).ran, [...codeEdit("a"), ...codeEdit("b")].sort(), "also what cancelled builds did");
  t.deepEqual(snapshot(workspace, "build"), (await cleanBuild(t, workspace)).files);
});

test.serial("a branch switch takes few builds, and ends equal to a clean one", async (t) => {
  const branch = (base) =>
    Object.fromEntries(
      Array.from({ length: 12 }, (_, at) => [`p${base + at}.diderot`, program({ factor: base * 50 + at })]),
    );
  const { workspace, watch, next } = await watching(t, branch(1));
  workspace.remove("p1.diderot");
  workspace.write(branch(2));
  await next(linking("p13"));
  t.true(watch.stdout.split("\n").length <= 5);
  t.deepEqual(snapshot(workspace, "build"), (await cleanBuild(t, workspace)).files);
});

test.serial("run --watch restarts the program after each good build, and not for what it writes", async (t) => {
  const workspace = quickProject(t, { "a.diderot": program() });
  fs.appendFileSync(workspace.tools.compiler, `echo 'echo $$; exec sleep 600' >> "$output"\n`);
  const watch = workspace.start(["run", "--watch", "a", "--", "-o", "out.nrrd"]);
  const started = async () => [await watch.line(), Number(await watch.line())][1];
  const first = await started();
  workspace.write({ "a.diderot": "broken" });
  await watch.until(({ stderr }) => stderr.includes("build failed"));
  t.true(isRunning(first));
  workspace.write({ "a.diderot": program({ factor: 3 }) });
  const second = await started();
  await sleep(700);
  t.deepEqual([isRunning(first), isRunning(second)], [false, true]);
  await watch.stop("SIGINT");
  t.false(isRunning(second));
});

test.serial("at the inotify limit, the message names the limit and the polling option", async (t) => {
  const { default: realFs } = await import("node:fs");
  const { watch } = realFs;
  realFs.watch = () => {
    throw Object.assign(new Error("System limit for number of file watchers reached"), { code: "ENOSPC" });
  };
  syncBuiltinESMExports();
  t.teardown(() => Object.assign(realFs, { watch }));
  const { Hints } = await import("../../src/watch/hints.ts");
  const message = await new Promise((failed) =>
    new Hints({ hint() {}, failed }).follow(new Map([[temporaryFolder(t), 0]])),
  );
  t.regex(message, /fs\.inotify\.max_user_watches.*--poll/);
});

test.serial(
  "a host program that never compiled is tried again when its header appears, and when that is mended",
  async (t) => {
    const workspace = project(t, {
      "dbuild.toml": '[host.tool]\nsources = ["tool.c"]\n',
      "tool.c": '#include "answer.h"\nint main(void) { return ANSWER; }\n',
    });
    const watch = workspace.start(["watch", "--json"]);
    t.false(digest(await watch.line()).ok);
    workspace.write({ "answer.h": "#define ANSWER misspelt\n" });
    await watch.until(({ stderr }) => stderr.includes("misspelt"));
    workspace.write({ "answer.h": "#define ANSWER 42\n" });
    await watch.until(({ stdout }) => stdout.includes('"ok":true'));
    t.is((await workspace.exec([workspace.path("build/parallel/tool")])).status, 42);
  },
);

test.serial("a host program that never built is tried again wherever what it lacks turns up", async (t) => {
  const workspace = project(t, {
    "dbuild.toml": `[host.tool]
      sources = ["tool.c"]
      include-dirs = ["include"]
      link-flags = ["first.a", "-Llib", "-lsecond"]`,
    "tool.c": '#include "deep/a.h"\nint main(void) { return ANSWER; }\n',
    "include/deep/a.h": '#include "../deep/misspelt.h"\n',
    "lib/notes.txt": "",
  });
  const watch = workspace.start(["watch", "--json"]);
  const misses = (name) => watch.until(({ stderr }) => stderr.includes(name));
  const archive = "!<arch>\n";
  await misses("misspelt.h");
  workspace.write({ "include/deep/a.h": '#pragma once\n#include "../deep/a.h"\n#include "answer.h"\n' });
  await misses("answer.h");
  workspace.write({ "include/deep/answer.h": "#define ANSWER 42\n" });
  await misses("first.a");
  const before = watch.stderr.length;
  workspace.write({ "first.a": archive });
  await watch.until(({ stderr }) => /second/.test(stderr.slice(before)));
  workspace.write({ "lib/libsecond.a": archive });
  await watch.until(({ stdout }) => stdout.includes('"ok":true'));
  t.is((await workspace.exec([workspace.path("build/parallel/tool")])).status, 42);
});

test.serial("a folder of inputs that is moved away and back is a folder again", async (t) => {
  const manifest = 'command.c = { args = ["cp", "{inputs}", "out"], inputs = ["in"], outputs = ["out"] }';
  const { workspace, next } = await watching(t, { "dbuild.toml": manifest, "in/a": "1" });
  fs.renameSync(workspace.path("in"), workspace.path("away"));
  await next((build) => build.named("failed").length > 0);
  workspace.write({ "away/a": "2" });
  fs.renameSync(workspace.path("away"), workspace.path("in"));
  await next();
  t.is(workspace.read("out"), "2");
});

test.serial("an input that was a file stands for the files of a folder that takes its place", async (t) => {
  const manifest = 'command.c = { args = ["cp", "{inputs}", "out"], inputs = ["in"], outputs = ["out"] }';
  const { workspace, next } = await watching(t, { "dbuild.toml": manifest, in: "1", "folder/a": "2" });
  workspace.remove("in");
  await next((build) => build.named("failed").length > 0);
  fs.renameSync(workspace.path("folder"), workspace.path("in"));
  await next();
  t.is(workspace.read("out"), "2");
});

test.serial("run --watch outlives a program that cannot be started", async (t) => {
  const manifest = 'program.a = {}\nrun.r = { program = "a", outputs = ["out/x.nrrd"] }';
  const workspace = quickProject(t, { "dbuild.toml": manifest, "a.diderot": program(), out: "not a folder" });
  const watch = workspace.start(["run", "--watch", "r"]);
  await watch.until(({ stderr }) => /cannot start the program: .*out.*: not a directory/.test(stderr));
  workspace.remove("out");
  workspace.write({ "a.diderot": program({ factor: 3 }) });
  await watch.line();
  t.true(fs.statSync(workspace.path("out")).isDirectory());
});

test.serial("run --watch says so when its program becomes a library", async (t) => {
  const workspace = quickProject(t, { "dbuild.toml": "[program.a]", "a.diderot": program() });
  const watch = workspace.start(["run", "--watch", "a"]);
  await watch.line();
  workspace.write({ "dbuild.toml": '[program.a]\nkind = "shared-library"' });
  await watch.until(({ stderr }) => stderr.includes("is a library"));
  t.regex(watch.stderr, /^dbuild: warning: "a" is a library, which cannot be run$/m);
});
