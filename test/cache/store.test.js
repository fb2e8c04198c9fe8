import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import test from "ava";
import { digestOf } from "../../cache/digest.ts";
import { collect, keepWithinLimit, usage } from "../../cache/gc.ts";
import { parseSize } from "../../cache/location.ts";
import { MIGRATIONS } from "../../cache/schema.ts";
import { Store } from "../../cache/store.ts";
import { describeError } from "../../src/engine/errors.ts";
import { temporaryFolder } from "../support/dbuild.js";

async function open(t, directory = temporaryFolder(t), options = {}) {
  const warnings = [];
  const store = await Store.open(directory, { warn: (text) => warnings.push(text), ...options });
  t.teardown(() => store.close());
  return Object.assign(store, { warnings });
}

function put(store, name, text = name) {
  const blob = store.blobs.adoptText(text);
  store.put(digestOf(name), { out: blob });
  store.release();
  return blob;
}

function get(store, name) {
  const entry = store.get(digestOf(name));
  return entry && store.blobs.read(entry.out)?.toString();
}

test("the least recently used entries are evicted first", async (t) => {
  const store = await open(t);
  for (const name of ["a", "b", "c", "d"]) {
    put(store, name, name.repeat(1000));
    await sleep(2);
  }
  store.touch(new Set([digestOf("a")]));
  keepWithinLimit(store, 2500);
  t.deepEqual(
    ["a", "b", "c", "d"].filter((name) => get(store, name)),
    ["a", "d"],
  );
  t.deepEqual(usage(store), { entries: 2, blobs: 2, bytes: 2000 });
  t.is(store.blobs.list().length, 2);
});

test("an entry larger than the limit does not push out the others", async (t) => {
  const store = await open(t);
  put(store, "small");
  await sleep(2);
  put(store, "huge", "x".repeat(5000));
  collect(store, 1000);
  t.deepEqual([get(store, "small"), get(store, "huge")], ["small", undefined]);
});

test("a pinned blob outlives a collection by another process", async (t) => {
  const store = await open(t);
  const blob = put(store, "kept");
  t.true(store.blobs.pin(blob));
  collect(await open(t, store.directory), 0);
  t.is(store.blobs.read(blob).toString(), "kept");
});

test("a damaged blob is never handed out, and is removed", async (t) => {
  const store = await open(t);
  const blob = put(store, "text");
  fs.chmodSync(store.blobs.pathOf(blob), 0o644);
  fs.writeFileSync(store.blobs.pathOf(blob), "tent");
  const copy = join(store.directory, "copy");
  t.false(store.blobs.copy(blob, copy));
  t.deepEqual([fs.existsSync(copy), store.blobs.list()], [false, []]);
});

test("clearing removes no file that the cache did not make", async (t) => {
  const store = await open(t);
  put(store, "entry");
  const foreign = ["notes.txt", "tmp/notes.txt", "blobs/ab/notes.txt", "receipts/notes.txt"].map((name) =>
    join(store.directory, name),
  );
  for (const path of foreign) {
    fs.mkdirSync(join(path, ".."), { recursive: true });
    fs.writeFileSync(path, "");
  }
  collect(store, 0);
  t.is(usage(store).entries, 0);
  t.true(foreign.every(fs.existsSync));
});

test("an old index is migrated with its entries, and a migration that fails changes nothing", async (t) => {
  const old = await open(t);
  put(old, "entry");
  old.close();
  const added = "ALTER TABLE entries ADD COLUMN hits INTEGER DEFAULT 7";
  await t.throwsAsync(open(t, old.directory, { migrations: [...MIGRATIONS, added, "NOT SQL"] }), { any: true });
  const migrated = await open(t, old.directory, { migrations: [...MIGRATIONS, added] });
  t.is(get(migrated, "entry"), "entry");
  t.deepEqual(migrated.index.all("SELECT hits FROM entries"), [{ hits: 7 }]);
});

test("a cache of a newer dbuild is left unharmed", async (t) => {
  const newer = await open(t, undefined, { migrations: [...MIGRATIONS, "CREATE TABLE future (x)"] });
  const blob = put(newer, "theirs");
  newer.close();
  const before = fs.readFileSync(join(newer.directory, "index.sqlite"));
  const older = await open(t, newer.directory);
  put(older, "ours");
  t.is(get(older, "ours"), "ours");
  collect(older, 0);
  t.regex(older.warnings.join(), /newer dbuild/);
  t.deepEqual(fs.readFileSync(join(newer.directory, "index.sqlite")), before);
  t.true(fs.existsSync(newer.blobs.pathOf(blob)));
});

test("on a network file system the index does without WAL", async (t) => {
  const local = await open(t);
  put(local, "entry");
  local.close();
  const store = await open(t, local.directory, { networked: true });
  put(store, "another");
  t.is(get(store, "entry"), "entry");
  t.deepEqual(
    fs.readdirSync(store.directory).filter((name) => /-(wal|shm)$/.test(name)),
    [],
  );
});

test("a full disk is an error that says what to do", async (t) => {
  const store = await open(t);
  store.index.get("PRAGMA max_page_count = 1");
  const error = t.throws(() => store.notes("topic").set("key", "x".repeat(100_000)), {
    any: true,
    code: "SQLITE_FULL",
  });
  t.regex(describeError(error, store.directory), /disk is full; free some space.*DBUILD_CACHE_DIR/);
  const noSpace = t.throws(() => fs.writeFileSync("/dev/full", "x"));
  t.regex(describeError(noSpace, store.directory), /no space left on device; free some space/);
});

test("sizes are read with and without units", (t) => {
  t.deepEqual(["0", "512", "2k", "1.5MB", "3GiB", "big", "-1"].map(parseSize), [
    0,
    512,
    2048,
    1572864,
    3 * 2 ** 30,
    undefined,
    undefined,
  ]);
});
