// The workspace's record of outputs: its size over time, and what it takes over from a cache of dbuild 0.1.

import * as fs from "node:fs";
import { join } from "node:path";
import test from "ava";
import Sqlite from "better-sqlite3";
import { Store } from "../../cache/store.ts";
import { OutputRecord } from "../../src/engine/outputs/record.ts";
import { quickProject } from "../support/builds.js";
import { ROOT, temporaryFolder } from "../support/dbuild.js";
import { keptIn, shellStep } from "../support/kept.js";

/** dbuild 0.1 left the stored cache after it had written these files in the folder `RELEASED_ROOT`. */
const OUTPUTS = { "gen/kept.txt": "kept\n", "gen/former.txt": "former\n", "made.diderot": "// generated\n" };
const RELEASED_ROOT = "/tmp/released-workspace";

/** A workspace and a cache as that release left them, but in other folders. */
function releasedWorkspace(t) {
  const workspace = quickProject(t, OUTPUTS);
  const { cache } = workspace.tools;
  fs.cpSync(join(ROOT, "test/files/released/cache"), cache, { recursive: true });
  const index = new Sqlite(join(cache, "index.sqlite"));
  index
    .prepare("UPDATE notes SET topic = replace(topic, :from, :to), key = replace(key, :from, :to)")
    .run({ from: RELEASED_ROOT, to: workspace.root });
  for (const path of Object.keys(OUTPUTS).map((name) => workspace.path(name))) {
    const sql =
      "UPDATE notes SET value = json_set(value, '$.mtimeMs', json(?)) WHERE topic LIKE 'lasting %' AND key = ?";
    index.prepare(sql).run(String(fs.statSync(path).mtimeMs), path);
  }
  const keys = index.prepare("SELECT key FROM entries").pluck().all();
  index.close();
  return Object.assign(workspace, { keys });
}

test("a cache of dbuild 0.1 opens with all its entries and blobs", async (t) => {
  const { tools, keys } = releasedWorkspace(t);
  const store = await Store.open(tools.cache, { warn: t.fail });
  t.teardown(() => store.close());
  const texts = keys.flatMap((key) => Object.values(store.get(key)).map((blob) => String(store.blobs.read(blob))));
  t.deepEqual(texts.sort(), Object.values(OUTPUTS).sort());
});

test("the outputs that a cache of dbuild 0.1 recorded are carried over into the workspace", async (t) => {
  const workspace = releasedWorkspace(t);
  const steps = [
    shellStep("kept", "echo new > gen/kept.txt", { outputs: ["gen/kept.txt"] }),
    shellStep("source", "echo > made.diderot", { outputs: ["made.diderot"] }),
    shellStep("use", "cat gen/* > all", { inputs: ["gen/*"], outputs: ["all"] }),
    "[program.made]\n",
  ];
  t.like(await workspace.write({ "dbuild.toml": steps.join("") }).build(["kept"]), { ok: true, stderr: "" });
  fs.rmSync(workspace.tools.cache, { recursive: true });
  t.regex((await workspace.build(["use"])).stderr, /^gen\/former.txt: error: a step reads this former output/);
  await workspace.dbuild(["clean"]);
  t.deepEqual([workspace.list(), keptIn(workspace)], [["dbuild.toml"], []]);
});

test("the record does not grow with the number of builds, and keeps what another process adds meanwhile", (t) => {
  const root = temporaryFolder(t);
  const other = new OutputRecord(root);
  const paths = Array.from({ length: 100 }, (_, at) => join(root, `${at}`));
  for (let build = 0; build < 100; build++) {
    new OutputRecord(root).set(paths.map((path) => [path, { digest: `${build}`, mtimeMs: build }]));
    other.set([[join(root, `other-${build}`), { digest: "d" }]]);
  }
  t.true(fs.readFileSync(join(root, ".dbuild/written.jsonl"), "utf8").split("\n").length < 3000);
  for (const record of [other, new OutputRecord(root)]) {
    t.is(record.all().length, 200);
    // A crash between recording a file and writing it leaves the version before, at its own time.
    const versions = [
      ["99", 0],
      ["98", 98],
      ["98", 0],
      ["1", 1],
    ];
    t.deepEqual(
      versions.map((version) => record.wrote(paths[0], ...version)),
      [true, true, false, false],
    );
  }
});
