// Crashes, damage and company. What matters is that each ends with the right binaries.

import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import test from "ava";
import { cleanBuild, quickProject, resultOf, snapshot } from "../support/builds.js";
import { Project, project, temporaryFolder } from "../support/dbuild.js";
import { until } from "../support/servers.js";
import { isRunning, program } from "../support/stand-in.js";

const PROGRAMS = { "a.diderot": program({ factor: 3 }), "b.diderot": program({ factor: 5 }) };

function cutInHalf(t, cache, matches = () => true) {
  for (const path of new Project(t, cache)
    .list()
    .filter(matches)
    .map((name) => join(cache, name))) {
    fs.chmodSync(path, 0o644);
    fs.truncateSync(path, fs.statSync(path).size >> 1);
  }
}

test.serial(
  "with the real compiler: eight builds on an empty cache, then every cache file cut in half, then kills",
  async (t) => {
    const cache = temporaryFolder(t);
    const env = { DBUILD_CACHE_DIR: cache };
    const checkouts = Array.from({ length: 4 }, () => project(t, { "a.diderot": program({ factor: 3 }) }, env));
    const builds = await Promise.all([...checkouts, ...checkouts].map((checkout) => checkout.build()));
    for (const { ok, stderr } of builds) t.deepEqual({ ok, stderr }, { ok: true, stderr: "" });
    const runtimeObjects = builds.flatMap(({ ran }) => ran).filter((action) => /^runtime .*cpp$/.test(action));
    t.is(new Set(runtimeObjects).size, runtimeObjects.length, "each was compiled once");
    const binary = (checkout) => checkout.read("build/parallel/a", "base64");
    const right = binary(checkouts[0]);
    for (const checkout of checkouts) t.true(binary(checkout) === right);
    t.is(await resultOf(checkouts[0], "build/parallel/a"), 3);

    const [workspace] = checkouts;
    cutInHalf(t, cache);
    workspace.remove("build");
    for (const ms of [70, 130, 290, 610, 1130]) {
      const build = workspace.start(["build"]);
      await sleep(ms);
      await build.stop("SIGKILL");
    }
    t.true((await workspace.build()).ok);
    t.true(binary(workspace) === right);
  },
);

test.serial("a build that is killed at any moment leaves nothing that harms the next", async (t) => {
  const workspace = quickProject(t, PROGRAMS);
  // Each build is killed when it has printed one line more than the last, which reaches every stage.
  for (let lines = 1, ended = false; !ended; lines += 2) {
    workspace.write({ "a.diderot": program({ factor: lines }) });
    const build = workspace.start(["build"]);
    await build.until(({ stdout, ended }) => ended || stdout.split("\n").length > lines);
    ended = (await build.stop("SIGKILL")).status === 0 || lines > 20;
  }
  t.true((await workspace.build()).ok);
  t.deepEqual(snapshot(workspace, "build"), (await cleanBuild(t, workspace)).files);
  await workspace.dbuild(["cache", "gc"]);
  t.deepEqual(fs.readdirSync(join(workspace.tools.cache, "tmp")), []);
});

test.serial("Ctrl-C leaves no child process, no temporary file and nothing partial", async (t) => {
  const workspace = quickProject(t, PROGRAMS);
  const { tools } = workspace;
  tools.hold();
  const build = workspace.start(["build"]);
  await until("a compile has stopped halfway", () => tools.held().length > 0);
  t.is((await build.stop("SIGINT")).signal, "SIGINT");
  t.deepEqual(tools.held().filter(isRunning), []);
  t.deepEqual(fs.readdirSync(join(tools.cache, "tmp")), []);
  t.deepEqual(workspace.list(), Object.keys(PROGRAMS));
  tools.release();
  t.true((await workspace.build()).ran.includes("object a parallel strand.cpp"));
});

test.serial("a damaged index costs one warning and one rebuild", async (t) => {
  const workspace = quickProject(t, PROGRAMS);
  await workspace.build();
  const right = snapshot(workspace, "build");
  const index = join(workspace.tools.cache, "index.sqlite");
  const overwriteFrom = (start) => fs.writeFileSync(index, fs.readFileSync(index).fill("x", start));
  const harms = [
    () => overwriteFrom(0),
    () => fs.truncateSync(index, fs.statSync(index).size >> 1),
    () => {
      overwriteFrom(4096);
      workspace.remove("build");
    },
  ];
  for (const harm of harms) {
    harm();
    const rebuilt = await workspace.build();
    t.regex(rebuilt.stderr, /^dbuild: warning: the cache's index .* was damaged; starting a new one\n$/);
    t.deepEqual(snapshot(workspace, "build"), right);
    t.like(await workspace.build(), { ok: true, stderr: "", stdout: '{"ok":true,"actions":[]}\n' });
  }
});

test.serial("blobs cut in half under a whole index are made again", async (t) => {
  const workspace = quickProject(t, PROGRAMS);
  await workspace.build();
  cutInHalf(t, workspace.tools.cache, (name) => name.startsWith("blobs/"));
  workspace.write({ "a.diderot": program({ factor: 4 }) }).remove("build/parallel/b");
  t.like(await workspace.build(), { ok: true, stderr: "" });
  t.deepEqual(snapshot(workspace, "build"), (await cleanBuild(t, workspace)).files);
});

test.serial("builds succeed while the cache is cleared again and again", async (t) => {
  const workspace = quickProject(t, PROGRAMS);
  let isBuilding = true;
  const clearing = (async () => {
    while (isBuilding) t.is((await workspace.dbuild(["cache", "clear"])).status, 0);
  })();
  for (const factor of [6, 7, 8]) {
    workspace.write({ "a.diderot": program({ factor }) });
    t.like(await workspace.build(), { ok: true, stderr: "" });
  }
  isBuilding = false;
  await clearing;
  t.deepEqual(snapshot(workspace, "build"), (await cleanBuild(t, workspace)).files);
});

test.serial("a cache or an output folder that cannot be written gives one clear line", async (t) => {
  const workspace = quickProject(t, { ...PROGRAMS, build: "a file in the way" });
  const noCache = await workspace.build([], { env: { DBUILD_CACHE_DIR: workspace.path("build/cache") } });
  t.is(noCache.status, 1);
  t.regex(noCache.stderr, /^dbuild: error: cannot use the cache .*: not a directory; set DBUILD_CACHE_DIR .*\n$/);
  const noOutput = await workspace.build(["a"]);
  t.is(noOutput.stderr, "build/parallel/a: error: cannot write this output: not a directory\n");
  t.is(workspace.read("build"), "a file in the way");
});

test.serial("a report that cannot be written is not put down to the cache", async (t) => {
  const workspace = quickProject(t, PROGRAMS);
  const beside = `${workspace.tools.cache}-traces`;
  fs.mkdirSync(beside);
  for (const [path, cause] of [
    ["/dev/full", "no space left on device"],
    [beside, "it is a folder"],
  ]) {
    const { status, stderr } = await workspace.dbuild(["build", "a", "--trace", path]);
    t.deepEqual([status, stderr], [1, `dbuild: error: ${path}: ${cause}\n`]);
  }
});

test.serial("a folder that /proc refuses to make is an error, wherever it is named", async (t) => {
  const workspace = quickProject(t, PROGRAMS);
  const noCache = await workspace.build([], { env: { DBUILD_CACHE_DIR: "/proc/nope/x" } });
  t.regex(noCache.stderr, /^dbuild: error: cannot use the cache \/proc\/nope\/x: .*; set DBUILD_CACHE_DIR .*\n$/);
  for (const command of [["init"], ["cache", "export"], ["build", "--trace"]]) {
    const { status, stderr } = await workspace.dbuild([...command, "/proc/nope/x"]);
    t.deepEqual([status, stderr], [1, "dbuild: error: /proc/nope: no such file or directory\n"]);
  }
  workspace.remove("build");
  fs.symlinkSync("/proc", workspace.path("build"));
  const noOutput = await workspace.build(["a"]);
  t.is(noOutput.stderr, "build/parallel/a: error: cannot write this output: no such file or directory\n");
});
