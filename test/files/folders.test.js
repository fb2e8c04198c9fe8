// Folders as outputs and inputs of steps, and the permissions of outputs.

import * as fs from "node:fs";
import test from "ava";
import { quickProject } from "../support/builds.js";
import { DBUILD, digest } from "../support/dbuild.js";
import { keptIn, shellStep } from "../support/kept.js";
import { startNginx } from "../support/nginx.js";
import { testWith } from "../support/servers.js";
import { program } from "../support/stand-in.js";

const SPLIT = shellStep(
  "split",
  "mkdir -p tiles/deep tiles/empty; for n in $(cat names); do echo $n > tiles/deep/$n.txt; done; echo x > tiles/.meta",
  { inputs: ["names"], outputs: ["tiles"] },
);
const PRIVATE = shellStep(
  "private",
  "echo a > a; chmod 600 a; echo b > b; chmod 775 b; echo c > c; mkdir -p d/e; echo f > d/e/f; chmod 640 d/e/f; chmod 500 d/e",
  { outputs: ["a", "b", "c", "d"] },
);
const modesIn = (workspace) =>
  ["a", "b", "c", "d/e", "d/e/f"].map((path) => (fs.statSync(workspace.path(path)).mode & 0o777).toString(8));
const buildWithUmask = (workspace, umask) =>
  workspace.exec(["sh", "-c", `umask ${umask}; exec "$@"`, "sh", process.execPath, DBUILD, "build"]);

test("a folder is an output: it is restored whole, loses the files that its step no longer writes, and is cleaned", async (t) => {
  const workspace = quickProject(t, { "dbuild.toml": SPLIT, names: "a b" });
  t.like(await workspace.build(), { ok: true, stderr: "" });
  t.deepEqual(workspace.list("tiles"), [".meta", "deep/a.txt", "deep/b.txt"]);
  t.like(await workspace.build(), { ok: true, ran: [] });

  t.like(await workspace.write({ names: "b c" }).build(), { ran: ["command split"], stderr: "" });
  t.deepEqual(workspace.list("tiles"), [".meta", "deep/b.txt", "deep/c.txt"]);
  for (const lost of ["tiles/deep/b.txt", "tiles/empty", "tiles"]) {
    workspace.remove(lost);
    t.like(await workspace.build(), { ok: true, ran: [], stderr: "" });
    t.true(workspace.exists(lost), lost);
  }
  t.is((await workspace.dbuild(["verify"])).status, 0);
  await workspace.dbuild(["clean"]);
  t.deepEqual(fs.readdirSync(workspace.root).sort(), ["dbuild.toml", "names"]);
});

test("watch mode builds a folder and its reader once for each edit", async (t) => {
  const reader = shellStep("read", "cat tiles/deep/* > all", { inputs: ["tiles"], outputs: ["all"] });
  const workspace = quickProject(t, { "dbuild.toml": SPLIT + reader, names: "a" });
  const watcher = workspace.start(["watch", "--json"]);
  await watcher.line();
  for (const names of ["b", "c"]) {
    fs.renameSync(workspace.write({ ".next": names }).path(".next"), workspace.path("names"));
    t.deepEqual(digest(await watcher.line()).ran, ["command read", "command split"]);
    t.is(workspace.read("all"), `${names}\n`);
  }
});

test("a step that fails halfway leaves the last good folder", async (t) => {
  const step = shellStep("make", "cat in > out/a; grep -q good in && cat in > out/b", {
    inputs: ["in"],
    outputs: ["out/"],
  });
  const workspace = quickProject(t, { "dbuild.toml": step, in: "good" });
  await workspace.build();
  t.false((await workspace.write({ in: "bad" }).build()).ok);
  t.deepEqual([workspace.read("out/a"), workspace.read("out/b")], ["good", "good"]);
});

test("a step reads another's folder whole, by one file, or through a pattern, and waits for it in the first build", async (t) => {
  const workspace = quickProject(t, {
    names: "a b",
    "dbuild.toml": [
      shellStep("whole", "find tiles | sort > whole", { inputs: ["tiles"], outputs: ["whole"] }),
      shellStep("one", "cat tiles/deep/a.txt > one", { inputs: ["tiles/deep/a.txt"], outputs: ["one"] }),
      `[command.some]
       args = ["sh", "-c", "echo $@ > some", "sh", "{inputs}", "end"]
       inputs = ["tiles/*/*.txt"]
       outputs = ["some"]\n`,
      shellStep("linked", "cat data/link/deep/* > linked", { inputs: ["data"], outputs: ["linked"] }),
      SPLIT,
    ].join(""),
    "data/other": "",
  });
  fs.symlinkSync("../tiles", workspace.path("data/link"));
  t.like(await workspace.build(), { ok: true, stderr: "" });
  const all = "tiles tiles/.meta tiles/deep tiles/deep/a.txt tiles/deep/b.txt tiles/empty";
  t.is(workspace.read("whole").trim().replaceAll("\n", " "), all);
  t.is(workspace.read("one"), "a\n");

  const { ran } = await workspace.write({ names: "a c" }).build();
  t.deepEqual(ran, ["command linked", "command some", "command split", "command whole"]);
  t.is(workspace.read("some"), "tiles/deep/a.txt tiles/deep/c.txt end\n");
  t.is(workspace.read("linked"), "a\nc\n");

  workspace.remove("tiles");
  const { actions } = await workspace.build(["--dry-run"]);
  t.deepEqual(
    actions.filter(({ would }) => would === "run"),
    [],
  );
});

test("a pattern that would miss a folder's files asks for the slash that marks the folder", async (t) => {
  const reader = shellStep("read", "cat */deep/*.txt > all", { inputs: ["*/deep/*.txt"], outputs: ["all"] });
  const workspace = quickProject(t, { "dbuild.toml": SPLIT + reader, names: "a", "mine/deep/m.txt": "m\n" });
  t.regex((await workspace.build()).stderr, /^tiles: error: .* end its name with "\/" in `outputs`/);
  t.true((await workspace.edit("dbuild.toml", '["tiles"]', '["tiles/"]').build()).ok);
  t.is(workspace.read("all"), "m\na\n");
});

test("a run writes into a folder that its arguments show to be one", async (t) => {
  const workspace = quickProject(t, {
    "p.diderot": program(),
    "dbuild.toml": '[program.p]\n[run.r]\nprogram = "p"\nargs = ["-o", "out/v.nrrd"]\noutputs = ["out"]\n',
  });
  t.like(await workspace.build(), { ok: true, stderr: "ran with -o out/v.nrrd\n" });
  t.deepEqual(workspace.list("out"), ["v.nrrd"]);
});

test("links in an output are stored as what they lead to, and a cycle or a dead one fails the step", async (t) => {
  const workspace = quickProject(t, { "pool/scan": "mine" });
  const build = (script) => workspace.write({ "dbuild.toml": shellStep("c", script, { outputs: ["out/"] }) }).build();
  t.true((await build(`echo a > out/a; ln -s a out/b; ln -s ${workspace.path("pool")} out/pool`)).ok);
  t.deepEqual(
    ["out/a", "out/b", "out/pool/scan", "pool/scan"].map((path) => workspace.read(path)),
    ["a\n", "a\n", "mine", "mine"],
  );
  t.regex((await build("ln -s . out/loop")).stderr, /the link out\/loop in its output leads back to a folder/);
  t.regex((await build("ln -s gone out/dead")).stderr, /cannot read its output out\/dead: no such file/);
  t.regex((await build("mkfifo out/pipe")).stderr, /its output out\/pipe is neither a file nor a folder/);
});

test("a link to a folder inside an input folder is followed, and a cycle is an error", async (t) => {
  const workspace = quickProject(t, {
    "dbuild.toml": shellStep("all", "cat data/*/v > all", { inputs: ["data"], outputs: ["all"] }),
    "data/s1/v": "1",
    "pool/s2/v": "2",
  });
  fs.symlinkSync("../pool/s2", workspace.path("data/s2"));
  await workspace.build();
  t.is(workspace.read("all"), "12");
  await workspace.write({ "pool/s2/v": "3" }).build();
  t.is(workspace.read("all"), "13");

  fs.symlinkSync("../../data", workspace.path("pool/s2/back"));
  const { status, stderr } = await workspace.dbuild(["build"]);
  t.is(status, 2);
  t.regex(stderr, /the link "data\/s2\/back" leads back to a folder that holds it/);
});

test("an output may change from a file to a folder and back", async (t) => {
  const workspace = quickProject(t, {});
  const steps = [
    ["echo 1 > out", "out"],
    ["mkdir out; echo 2 > out/a", "out"],
    ["echo 3 > out", "out"],
    ["echo 4 > out/b", "out/b"],
    ["echo 5 > out/c", "out/"],
  ];
  for (const [script, output] of steps) {
    workspace.write({ "dbuild.toml": shellStep("c", script, { outputs: [output] }) });
    t.like(await workspace.build(), { ok: true, stderr: "" }, script);
  }
  t.deepEqual([workspace.list("out"), keptIn(workspace)], [["c"], []]);
});

test("an output has the permissions that its step gave it, and the umask's where it gave none", async (t) => {
  const workspace = quickProject(t, { "dbuild.toml": PRIVATE });
  await buildWithUmask(workspace, "022");
  t.deepEqual(modesIn(workspace), ["600", "775", "644", "500", "640"]);
  await workspace.dbuild(["clean"]);
  await buildWithUmask(workspace, "077");
  t.deepEqual(modesIn(workspace), ["600", "775", "600", "500", "640"]);

  // A step that stops choosing permissions gives what a clean build would.
  workspace.edit("dbuild.toml", "chmod 600 a;", "").edit("dbuild.toml", "chmod 500 d/e", "true");
  await buildWithUmask(workspace, "022");
  t.deepEqual(modesIn(workspace), ["644", "775", "600", "755", "640"]);
});

test("a copy of a private input is private", async (t) => {
  const workspace = quickProject(t, {
    "dbuild.toml": shellStep("c", "cp in out", { inputs: ["in"], outputs: ["out"] }),
    in: "",
  });
  for (const mode of [0o644, 0o600, 0o640, 0o644]) {
    fs.chmodSync(workspace.path("in"), mode);
    await buildWithUmask(workspace, "022");
    t.is(fs.statSync(workspace.path("out")).mode & 0o777, mode);
  }
});

testWith("nginx")("folders and permissions come back from a remote cache and from an export", async (t) => {
  const nginx = await startNginx();
  t.teardown(nginx.stop);
  const files = { "dbuild.toml": SPLIT + PRIVATE.replace("500", "700"), names: "a b" };
  const remote = { DBUILD_REMOTE_CACHE: nginx.url };
  const first = quickProject(t, files, { ...remote, DBUILD_REMOTE_CACHE_MODE: "read-write" });
  await first.build();
  await first.dbuild(["cache", "export", "saved"]);
  const [fetching, importing] = [quickProject(t, files, remote), quickProject(t, files)];
  await importing.dbuild(["cache", "import", first.path("saved")]);
  for (const workspace of [fetching, importing]) {
    t.like(await workspace.build(), { ok: true, ran: [] });
    t.deepEqual(modesIn(workspace), modesIn(first));
    t.deepEqual(workspace.list("tiles"), [".meta", "deep/a.txt", "deep/b.txt"]);
    t.true(workspace.exists("tiles/empty"));
  }
});
