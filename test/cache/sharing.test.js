// A cache that several processes or machines use: its locks, and the journal of its index.

import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";
import { join } from "node:path";
import test from "ava";
import { Index } from "../../cache/database.ts";
import { digestOf } from "../../cache/digest.ts";
import { Session } from "../../cache/session.ts";
import { until } from "../support/daemon.js";
import { project, ROOT, temporaryFolder } from "../support/dbuild.js";

const KEY = digestOf("runtime");

/** Calls `body` while a function of one of Node's modules gives `answer`. */
function pretending(module, name, answer, body) {
  const real = module[name];
  module[name] = () => answer;
  syncBuiltinESMExports();
  try {
    return body();
  } finally {
    module[name] = real;
    syncBuiltinESMExports();
  }
}

test("a lock that another machine left holds up nobody, and its files are spared", (t) => {
  const folder = temporaryFolder(t);
  const foreign = pretending(os, "hostname", "another-node", () => new Session(folder));
  t.truthy(foreign.tryLock(KEY));
  const file = foreign.temporaryPath();
  fs.writeFileSync(file, "in use");
  t.truthy(new Session(folder).tryLock(KEY));
  t.falsy(new Session(folder).tryLock(KEY), "builds on this machine still take turns");
  t.true(fs.existsSync(file));
});

test("a lock holds while its holder runs, and not once that is suspended", async (t) => {
  const p = project(t);
  const script = `import { Session } from "${ROOT}/cache/session.ts";
    new Session("${p.root}").tryLock("${KEY}");
    console.log("locked");
    setInterval(() => {}, 1000);`;
  const holder = p.spawn([
    process.execPath,
    "--import",
    import.meta.resolve("tsx"),
    "--input-type=module",
    "-e",
    script,
  ]);
  await holder.line();
  const session = new Session(p.root);
  t.falsy(session.tryLock(KEY));
  holder.child.kill("SIGSTOP");
  await until("it is suspended", () => /State:\s+T/.test(fs.readFileSync(`/proc/${holder.child.pid}/status`, "utf8")));
  const unlock = session.tryLock(KEY);
  await holder.stop("SIGKILL");
  t.truthy(unlock);
});

test("the index uses WAL only on a file system that is known to be local", (t) => {
  const journalOn = (type) => {
    const path = join(temporaryFolder(t), "index.sqlite");
    const index = pretending(fs, "statfsSync", { type }, () => new Index(path, { warn: t.fail }));
    t.teardown(() => index.close());
    return index.get("PRAGMA journal_mode").journal_mode;
  };
  const shared = { ocfs2: 0x7461636f, gfs2: 0x01161970, kafs: 0x6b414653, nfs: 0x6969, unknown: 0x12345678 };
  for (const [name, type] of Object.entries(shared)) t.is(journalOn(type), "truncate", name);
  for (const [name, type] of Object.entries({ ext4: 0xef53, btrfs: 0x9123683e })) t.is(journalOn(type), "wal", name);
});
