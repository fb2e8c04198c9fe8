// A step cannot change the workspace, and never gets another step's output without waiting for it.

import * as fs from "node:fs";
import test from "ava";
import { compiled, PYTHON, rig, step } from "./rig.js";

const FORBID = fs.readFileSync(new URL("forbid.c", import.meta.url));

function stateOf(...paths) {
  return paths.map((path) => {
    const { mode, mtimeMs, nlink } = fs.statSync(path);
    return [fs.readFileSync(path, "utf8"), mode, mtimeMs, nlink];
  });
}

/** Ways to change the file `$f`. The last three are beyond Landlock. */
const HARMS = [
  "echo x > $f",
  "echo x >> $f",
  "rm -f $f",
  "mv $f moved",
  "echo x > new; mv new $f",
  "truncate -s 0 $f",
  "sed -i s/./x/ $f",
  "ln -s $f soft; echo x > soft",
  "ln $f hard; echo x > hard",
  "exec 3< $f; echo x > /proc/self/fd/3",
  'cd "$(dirname $f)"; echo x > "$(basename $f)"',
  "chmod 600 $f",
  "touch $f",
  `${PYTHON} -c 'import os, sys; os.fchmod(os.open(sys.argv[1], 0), 0o600)' $f`,
];

for (const [title, prefixOf, harms] of [
  ["watched", () => [], HARMS],
  ["watched without ptrace", (t) => [compiled(t, FORBID), "ptrace"], HARMS],
  ["unwatched", (t) => [compiled(t, FORBID), "both"], HARMS.slice(0, -3)],
]) {
  test.serial(`${title}, a step changes neither the workspace nor an input outside it`, async (t) => {
    const { p, outside, build, manifest } = rig(t, prefixOf(t));
    p.write({ "scans/a": "precious" });
    outside.write({ input: "precious" });
    const files = [p.path("scans/a"), outside.path("input")];
    const before = stateOf(...files);
    const lines = [
      ...files.flatMap((file) => harms.map((harm) => `(f=${file}; ${harm}); rm -f soft hard`)),
      `echo > ${p.root}/new; mkdir ${p.root}/folder; mv ${p.root} ${p.root}.moved; mv ${outside.root} ${outside.root}.moved`,
      "echo done",
    ];
    manifest(step("out", lines.join("; "), `inputs = ["${files[1]}"]`));
    const { ok, stderr } = await build();
    t.true(ok, stderr);
    t.deepEqual(
      [stateOf(...files), p.read("out"), p.exists("new"), p.exists("folder")],
      [before, "done\n", false, false],
    );
    if (title !== "unwatched") t.regex(stderr, /the step was kept from changing scans\/a; /);
  });
}

test("a step does not write through a link in the workspace, or through a second name of one of its files", async (t) => {
  const { p, outside, build, manifest } = rig(t);
  p.write({ scan: "precious" });
  outside.write({ "scans/a": "precious" });
  fs.symlinkSync(outside.path("scans"), p.path("linked"));
  fs.linkSync(p.path("scan"), outside.path("hard"));
  manifest(step("out", `echo > ${p.root}/linked/a; echo > ${outside.root}/hard`));
  await build();
  t.deepEqual([p.read("scan"), outside.read("scans/a")], ["precious", "precious"]);
});

test("a file that a step has read is an input too, and it cannot change that", async (t) => {
  const { outside, build, manifest } = rig(t);
  const files = ["read", "moved"].map((name) => outside.write({ [name]: "precious" }).path(name));
  const before = stateOf(...files);
  manifest(step("out", `mv ${files[1]} .; f=${files[0]}; cat $f; ${HARMS.map((harm) => `(${harm})`).join("; ")}`));
  t.true((await build()).ok);
  t.deepEqual([stateOf(...files), (await build()).ran], [before, []]);
});

test("a step's HOME shows the user's files, and keeps its changes to itself", async (t) => {
  const { p, outside, build, manifest } = rig(t);
  outside.write({ "home/a": "1", "home/b": "2", "home/c/d": "3" });
  manifest(step("out", "cd; printf + >> a; rm b; printf 4 > c/e; mv c/d c/f; cat a c/*; ls"));
  t.like(await build(), { ok: true, stderr: "" });
  t.is(p.read("out"), "1+43a\nc\n");
  t.deepEqual([outside.list("home"), outside.read("home/a")], [[".profile", "a", "b", "c/d"], "1"]);
  outside.write({ "home/a": "5" });
  await build();
  t.is(p.read("out"), "5+43a\nc\n");
});

const MAKER = '[command.maker]\nargs = ["cp", "source", "gen/made"]\noutputs = ["gen/made"]\n';

test("a step that looks for another's output is refused with the line to add, whether it is there or not", async (t) => {
  const { p, outside, build, manifest } = rig(t);
  fs.symlinkSync(p.path("gen/made"), outside.path("link"));
  const lines = {
    absolute: `cat ${p.root}/gen/made`,
    asking: `test -e ${p.root}/gen/made`,
    folder: `test -d ${p.root}/gen`,
    glob: `cat ${p.root}/gen/*`,
    linked: `cat ${outside.root}/link`,
    relative: "cat gen/made",
    relativeGlob: "cat gen/*",
  };
  const readers = (more) => Object.entries(lines).map(([name, line]) => step(name, `${line} 2>/dev/null`, more));
  p.write({ source: "1" });
  manifest(MAKER, ...readers(""));
  for (const names of [Object.keys(lines), [], []]) {
    const { named, stderr } = await build(["--keep-going", ...names]);
    t.deepEqual(
      named("failed"),
      Object.keys(lines).map((name) => `command ${name}`),
    );
    t.is(stderr.match(/which another step writes, .*: inputs = \["gen\/made"\]\n/g).length, Object.keys(lines).length);
  }
  t.false(p.exists("absolute"));
  manifest(MAKER, ...readers('inputs = ["gen/made"]'));
  p.write({ source: "2" });
  t.like(await build(), { ok: true, stderr: "" });
  t.is(["absolute", "glob", "linked", "relative", "relativeGlob"].map((name) => p.read(name)).join(""), "22222");
  t.deepEqual((await build()).ran, []);
});

test("a step never gets its own earlier output, or a former one", async (t) => {
  const { p, build, manifest } = rig(t);
  p.write({ source: "1" });
  manifest(MAKER, step("own", `cat ${p.root}/own`));
  t.regex((await build(["-k"])).stderr, /command.own reads its own output of an earlier build by an absolute path/);
  manifest(step("out", `cat ${p.root}/gen/made`));
  t.regex((await build()).stderr, /^gen\/made: error: a step reads this former output/);
});

test("a step that misses a source in its scratch folder is told the line to add", async (t) => {
  const { p, build } = rig(t);
  p.write({
    "dbuild.toml": 'workspace.members = ["study"]',
    "study/dbuild.toml": 'command.c.args = ["sh", "-c", "cat data/a"]',
    "study/data/a": "",
  });
  t.regex((await build()).stderr, /command.c did not find study\/data\/a .*: inputs = \["data\/a"\]\n/);
});

test.serial("Python's search for modules among the outputs neither orders steps nor reruns them", async (t) => {
  const { p, build, manifest } = rig(t);
  p.write({ "s.py": "import json, helper; print(helper.K)", "helper.py": "K = 1" });
  const steps = (...names) => names.map((name) => step(name, `${PYTHON} ${p.root}/s.py # ${name}\ntrue`));
  manifest(...steps("a", "b", "c"));
  t.like(await build(), { ok: true, stderr: "" });
  manifest(...steps("a", "b", "c", "d"));
  t.deepEqual([(await build()).ran, p.exists("__pycache__")], [["command d"], false]);
  p.write({ "helper.py": "K = 2" });
  await build();
  t.is(p.read("a"), "2\n");
});

test("a host waits for a generated file that only the assembler reads", async (t) => {
  const { p, build } = rig(t);
  p.write({
    "dbuild.toml": `host.h.sources = ["h.c"]\n${MAKER}`,
    "h.c": `__asm__(".data\\nbyte: .incbin \\"${p.root}/gen/made\\"\\n.text");
      extern char byte;
      int main(void) { return byte; }`,
  });
  for (const source of ["a", "b"]) {
    p.write({ source });
    t.like(await build(["h"]), { ok: true, stderr: "" });
    t.is((await p.exec([p.path("build/parallel/h")])).status, source.charCodeAt(0));
  }
  t.deepEqual((await build()).ran, []);
});
