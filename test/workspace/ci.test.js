// What CI uses: `--affected`, saved cache folders, annotations and the manual's workflow.

import { readFileSync, symlinkSync } from "node:fs";
import test from "ava";
import { WorkspacePlan } from "../../rules/goals.ts";
import { narrowed } from "../../src/cli/affected.ts";
import { readEnvironment } from "../../src/toolchain/environment.ts";
import { loadWorkspace } from "../../src/workspace/index.ts";
import { project, ROOT, temporaryFolder } from "../support/dbuild.js";
import { PROBE, RAMP, shellCommand } from "../support/lab.js";
import { testWith } from "../support/servers.js";
import { findTool } from "../support/tools.js";

async function committed(t, files) {
  const p = project(t, files);
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Start"]]) await p.exec(["git", ...identity, ...args]);
  return p;
}

const LAB = {
  "lab/ramp.diderot": RAMP,
  "lab/probe.diderot": PROBE,
  "lab/parts/1.txt": "",
  "lab/parts/2.txt": "",
  "lab/main.c": '#include "a.h"',
  "lab/a.h": "#include <b.h>\n#if __has_include(<c.h>) && __has_include(<d.h>)\n#endif",
  "lab/include/b.h": "",
  "lab/stored.nrrd": "",
  "lab/dbuild.toml": `
    [command.join]
    args = ["cat"]
    inputs = ["parts/*.txt"]
    outputs = ["data.nrrd"]
    [program.probe]
    [program.ramp]
    kind = "shared-library"
    [run.picture]
    program = "probe"
    [host.viewer]
    sources = ["main.c"]
    libraries = ["ramp"]
    include-dirs = ["include"]
    [test.check]
    program = "probe"
    expected = { "v.nrrd" = "stored.nrrd" }`,
};

const reaches = test.macro({
  title: (change, _, names) => `${change} affects ${names || "nothing"}`,
  async exec(t, change, names) {
    const p = await committed(t, LAB);
    change(p);
    const workspace = loadWorkspace(p.path("lab")).value;
    const plan = new WorkspacePlan(workspace, { environment: readEnvironment(), portable: false });
    const { programs, runs, commands, hosts, tests } = await narrowed({ plan, selection: workspace }, "HEAD");
    t.is(
      [commands, programs, runs, hosts, tests]
        .flat()
        .map(({ name }) => name)
        .join(", "),
      names,
    );
  },
});

test("another file", reaches, (p) => p.write({ README: "", "lab/data.nrrd": "" }), "");
test("a source", reaches, (p) => p.edit("lab/ramp.diderot", "1.0;", "2.0;"), "ramp, viewer");
test("a header's header", reaches, (p) => p.write({ "lab/include/b.h": " " }), "viewer");
test("a header that is asked about", reaches, (p) => p.write({ "lab/include/d.h": "" }), "viewer");
test("a stored result", reaches, (p) => p.write({ "lab/stored.nrrd": " " }), "check");
test("a new match", reaches, (p) => p.write({ "lab/parts/é.txt": "" }), "join, probe, picture, check");
test("a deleted match", reaches, (p) => p.remove("lab/parts/2.txt"), "join, probe, picture, check");
test(
  "the manifest",
  reaches,
  (p) => p.edit("lab/dbuild.toml", "cat", "tac"),
  "join, probe, ramp, picture, viewer, check",
);

test("--affected follows a link to an output, and the includes of a generated header", async (t) => {
  const p = await committed(t, {
    "dbuild.toml": `
      command.make = { args = ["cp", "source", "gen/made"], outputs = ["gen/made"] }
      command.read = { args = ["dd", "if=link"] }
      command.header = { args = ["cp", "template", "gen/made.h"], outputs = ["gen/made.h"] }
      host.app.sources = ["app.c"]`,
    ".gitignore": "link",
    source: "",
    template: '#include "../value.h"',
    "value.h": "",
    "app.c": '#include "gen/made.h"',
  });
  symlinkSync("gen/made", p.path("link"));
  p.write({ source: " ", "value.h": " " });
  const workspace = loadWorkspace(p.root).value;
  const plan = new WorkspacePlan(workspace, { environment: readEnvironment(), portable: false });
  const { commands, hosts } = await narrowed({ plan, selection: workspace }, "HEAD");
  t.deepEqual(
    [...commands, ...hosts].map(({ name }) => name),
    ["make", "read", "app"],
  );
});

test("--affected builds only those steps, follows new commits, and refuses an unknown revision", async (t) => {
  const manifest = '[command.copy]\nmatrix.n = ["a", "b"]\nargs = ["cp", "{n}", "{n}.out"]\noutputs = ["{n}.out"]';
  const p = await committed(t, { a: "", b: "", "dbuild.toml": manifest });
  const build = (revision) => p.build(["--affected", revision], { env: { DBUILD_CACHE_DIR: temporaryFolder(t) } });
  t.like(await build("HEAD"), { status: 0, ran: [] });
  p.write({ b: "new" });
  t.deepEqual((await build("HEAD")).ran, ["command copy-b"]);
  t.false(p.exists("a.out"));
  const unknown = await build("nowhere");
  t.is(unknown.status, 2);
  t.regex(unknown.stderr, /git knows no revision "nowhere"/);
});

test("an exported folder holds just what the workspace uses, and spares another machine all work", async (t) => {
  const manifest = '[program.ramp]\n[run.r]\nprogram = "ramp"\nargs = ["-scale", 1]\noutputs = ["v.nrrd"]';
  const saved = project(t, { "notes.txt": "mine" });
  const first = project(t, { "ramp.diderot": RAMP, "dbuild.toml": manifest });
  const save = async () => {
    await first.build();
    t.is((await first.dbuild(["cache", "export", saved.root])).status, 0);
    return saved.list("ac");
  };
  const before = await save();
  first.edit("dbuild.toml", '"-scale", 1', '"-scale", 2');
  const after = await save();
  t.deepEqual([after.length, after.filter((key) => !before.includes(key)).length], [before.length, 2]);
  t.is(saved.read("notes.txt"), "mine");

  const files = { "ramp.diderot": RAMP, "dbuild.toml": first.read("dbuild.toml") };
  const second = project(t, files, { DBUILD_CACHE_DIR: temporaryFolder(t) });
  t.is((await second.dbuild(["cache", "import", saved.root])).status, 0);
  t.like(await second.build(), { ok: true, ran: [] });
  t.is(second.read("v.nrrd", "hex"), first.read("v.nrrd", "hex"));
});

test("damaged files of an exported folder are left out, and another's cache is not overwritten", async (t) => {
  const files = shellCommand("echo right > out.txt");
  const first = project(t, { ...files, [`bazel/cas/${"0".repeat(64)}`]: "" });
  await first.build();
  t.is((await first.dbuild(["cache", "export", "bazel"])).status, 2);
  t.regex((await first.dbuild(["cache", "import", "out.txt"])).stderr, /out.txt is not a folder/);
  for (const kind of ["cas", "ac"]) {
    await first.dbuild(["cache", "export", "saved"]);
    first.write(Object.fromEntries(first.list(`saved/${kind}`).map((name) => [`saved/${kind}/${name}`, "wrong\n"])));
    const second = project(t, files, { DBUILD_CACHE_DIR: temporaryFolder(t) });
    t.regex((await second.dbuild(["cache", "import", first.path("saved")])).stderr, /2 damaged files were left out/);
    t.deepEqual([(await second.build()).ran, second.read("out.txt")], [["command step"], "right\n"]);
  }
});

test("under GitHub Actions, mistakes in sources and manifests become annotations", async (t) => {
  const p = project(t, { "a,b/ramp.diderot": RAMP.replace("scale * real", "scael * real") });
  const options = { cwd: "a,b", env: { GITHUB_ACTIONS: "true", GITHUB_WORKSPACE: p.root } };
  t.regex((await p.build([], options)).stderr, /^::error file=a%2Cb\/ramp.diderot,line=5,col=16::.*scael/m);
  t.notRegex((await p.build()).stderr, /^::/m);
  p.write({ "a,b/dbuild.toml": '\n"100%" = 1' });
  t.regex((await p.build([], options)).stderr, /^::error file=a%2Cb\/dbuild.toml,line=2,col=2::unknown key "100%25"/m);
});

testWith("actionlint")("the manual's workflow for GitHub Actions passes actionlint", async (t) => {
  const [, workflow] = /## GitHub Actions.*?```yaml\n(.*?)```/s.exec(readFileSync(`${ROOT}/docs/ci.md`, "utf8"));
  t.like(await project(t, { "build.yml": workflow }).exec([findTool("actionlint"), "build.yml"]), {
    status: 0,
    stdout: "",
  });
});
