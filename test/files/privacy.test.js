// The cache, and what is exported from it, are their owner's alone unless the cache has been shared.

import * as fs from "node:fs";
import { join } from "node:path";
import test from "ava";
import { quickProject } from "../support/builds.js";
import { shellStep } from "../support/kept.js";

const FILES = { "dbuild.toml": shellStep("c", "echo patient > out; echo patient", { outputs: ["out"] }) };

/** The files below a folder that its group, or others, could reach and read. */
function readable(folder, bits) {
  if ((fs.statSync(folder).mode & bits & 0o111) === 0) return [];
  return fs.readdirSync(folder).flatMap((name) => {
    const stats = fs.statSync(join(folder, name));
    if (stats.isDirectory()) return readable(join(folder, name), bits);
    return stats.mode & bits & 0o444 ? [name] : [];
  });
}

process.umask(0o022);

test("a new cache is private, and so is one that an earlier release left open", async (t) => {
  const workspace = quickProject(t, FILES);
  const { cache } = workspace.tools;
  await workspace.build();
  t.deepEqual(readable(cache, 0o077), []);
  await workspace.exec(["chmod", "-R", "go+rX", cache]);
  t.true(readable(cache, 0o077).includes("index.sqlite"));
  await workspace.dbuild(["cache", "stats"]);
  t.deepEqual(readable(cache, 0o077), []);
});

test("a folder that holds other files stays open, but not what dbuild keeps in it", async (t) => {
  const workspace = quickProject(t, { ...FILES, "scratch/theirs": "" });
  for (const _ of [1, 2]) await workspace.build([], { env: { DBUILD_CACHE_DIR: workspace.path("scratch") } });
  t.deepEqual(readable(workspace.path("scratch"), 0o077), ["theirs"]);
});

test("an export and the files that were moved aside are private", async (t) => {
  const workspace = quickProject(t, { ...FILES, out: "mine" });
  await workspace.build();
  t.regex((await workspace.dbuild(["cache", "export", "saved"])).stdout, /^exported [1-9]/);
  t.deepEqual(readable(workspace.path("saved"), 0o077), ["dbuild-export"]);
  t.deepEqual(readable(workspace.path(".dbuild/kept"), 0o077), []);
});

test("a shared cache is open to its group, and to nobody else, until it is unshared", async (t) => {
  const workspace = quickProject(t, FILES);
  const { cache } = workspace.tools;
  t.regex((await workspace.dbuild(["cache", "share"])).stdout, /is shared with its group/);
  await workspace.build();
  t.true(readable(cache, 0o070).some((name) => /^[0-9a-f]{64}$/.test(name)));
  t.deepEqual(readable(cache, 0o007), []);
  const needed = [
    "index.sqlite",
    "tmp",
    "receipts",
    ...fs.readdirSync(join(cache, "blobs")).map((name) => `blobs/${name}`),
  ];
  t.deepEqual(
    needed.filter((name) => (fs.statSync(join(cache, name)).mode & 0o060) !== 0o060),
    [],
  );
  await workspace.dbuild(["cache", "unshare"]);
  t.deepEqual(readable(cache, 0o077), []);
});
