// Commands, sweeps and host programs, built for real.

import { chmodSync, readdirSync, statSync, symlinkSync, truncateSync, utimesSync } from "node:fs";
import test from "ava";
import { DBUILD, project, temporaryFolder } from "../support/dbuild.js";
import { hostOf, PROBE, RAMP, ranAt, shellCommand, unique } from "../support/lab.js";
import { lineOf, readNrrd } from "../support/nrrd.js";
import { testWith } from "../support/servers.js";

const emptyCache = (t) => ({ DBUILD_CACHE_DIR: temporaryFolder(t) });

test.serial("a command makes a program's image, and new samples rerun the run but no compiler", async (t) => {
  const p = project(t, {
    "probe.diderot": PROBE,
    "prepare.sh": '#!/bin/sh\ncp "$1" "$2"; echo prepared',
    "raw/a b.txt": lineOf([0, 5, 0]),
    "dbuild.toml": `
      [command.prepare]
      args = ["./prepare.sh", "raw/a b.txt", "{outputs}"]
      outputs = ["data.nrrd"]
      ${unique()}
      [program.probe]
      [run.probe]
      program = "probe"
      outputs = ["v.nrrd"]
      ${unique()}`,
  });
  t.deepEqual(ranAt(await p.build(), "command", "run"), ["command prepare", "run probe parallel"]);
  t.deepEqual(readNrrd(p.path("v.nrrd")).values, [5]);

  p.edit("raw/a b.txt", "0 5 0", "0 7 0");
  t.deepEqual((await p.build()).ran, ["command prepare", "run probe parallel"]);
  t.deepEqual(readNrrd(p.path("v.nrrd")).values, [7]);

  p.edit("prepare.sh", "prepared", "ready");
  t.deepEqual((await p.build()).ran, ["command prepare"]);
  p.remove("data.nrrd");
  const restored = await p.build();
  t.deepEqual([restored.ran, restored.stderr], [[], "ready\n"]);
});

test("arguments reach a command as they are", async (t) => {
  const words = ["$HOME", "a b", "*", "; touch x", "{print}", ""];
  const args = JSON.stringify(["printf", "[%s]", ...words]);
  const { stdout } = await project(t, { "dbuild.toml": `[command.say]\nargs = ${args}` }).dbuild(["build"]);
  t.true(stdout.startsWith(words.map((word) => `[${word}]`).join("")));
});

test("a command sees neither undeclared files nor the user's environment", async (t) => {
  const files = { ...shellCommand('{ ls; echo "$SECRET"; } > out.txt; touch stray'), "other.txt": "" };
  const p = project(t, files, { SECRET: "s", ...emptyCache(t) });
  t.true((await p.build()).ok);
  t.deepEqual([p.read("out.txt"), p.exists("stray")], ["out.txt\n\n", false]);
});

test("a command fails if it does not write an output, or if its tool is missing", async (t) => {
  const lazy = await project(t, shellCommand("true")).build();
  t.deepEqual([lazy.status, lazy.named("failed")], [1, ["command step"]]);
  t.regex(lazy.stderr, /did not write its output out.txt/);
  const missing = await project(t, { "dbuild.toml": '[command.c]\nargs = ["no-such-tool"]' }).build();
  t.is(missing.stderr, 'dbuild: error: command.c cannot start: "no-such-tool" is not on the PATH\n');
});

test("a script that cannot start is told apart from one that is missing", async (t) => {
  const p = project(t, { "dbuild.toml": '[command.c]\nargs = ["./script"]' });
  const complaint = async (script) => (await p.write({ script }).build()).stderr;
  t.regex(await complaint("#!/bin/sh\r\ntrue\r\n"), /".\/script" has CRLF line ends; save it with LF\n$/);
  t.regex(await complaint("#!/nowhere/python -u\n"), /".\/script" needs \/nowhere\/python, which is not there\n$/);
});

const MAKER = `[command.maker]\nargs = ["sh", "-c", 'echo 7 > "$0"', "{outputs}"]\noutputs = ["gen/old"]`;
const FORMER_OUTPUT = /^gen\/old: error: a step reads this former output, which no step writes any more; .*\n$/;

test("a pattern that matches what a step used to write is an error, until that is removed", async (t) => {
  const p = project(t, shellCommand("ls gen > out.txt", ["out.txt"], `inputs = ["gen"]\n${MAKER}`));
  t.is((await p.build()).stderr, "");
  p.edit("dbuild.toml", "gen/old", "gen/new");
  t.regex((await p.build()).stderr, FORMER_OUTPUT);
  p.remove("gen/old");
  t.deepEqual([(await p.build()).stderr, p.read("out.txt")], ["", "new\n"]);
});

test("a former output that a source names is an error, until a touch makes it the user's", async (t) => {
  const p = project(t, {
    "dbuild.toml": `host.app.sources = ["app.c"]\n${MAKER}`,
    "app.c": 'int main(void) { return\n#include "gen/old"\n; }',
  });
  t.true((await p.build()).ok);
  p.edit("dbuild.toml", MAKER, "");
  t.regex((await p.build()).stderr, FORMER_OUTPUT);
  utimesSync(p.path("gen/old"), 1, 1);
  await p.dbuild(["clean"]);
  t.is((await p.dbuild(["run", "app"])).status, 7);
});

test.serial("a program that is run by hand may be given a former output", async (t) => {
  const maker = 'command.c = { args = ["cp", "raw.txt", "old.nrrd"], outputs = ["old.nrrd"] }';
  const p = project(t, {
    "probe.diderot": PROBE,
    "data.nrrd": lineOf([0, 1, 0]),
    "raw.txt": lineOf([0, 5, 0]),
    "dbuild.toml": `program.probe = {}\n${maker}`,
  });
  await p.build();
  p.edit("dbuild.toml", maker, "");
  t.is((await p.dbuild(["run", "probe", "--", "-img", "old.nrrd"])).status, 0);
  t.deepEqual(readNrrd(p.path("v.nrrd")).values, [5]);
});

test("a host that is run by hand gets a current copy of another step's output, but not of its own", async (t) => {
  const p = project(t, {
    "show.c": `#include <stdio.h>
      int main(int count, char **words) { return putchar(getc(fopen(words[count - 2], "r"))) < 0; }`,
    "raw.txt": "1",
    "dbuild.toml": `host.show.sources = ["show.c"]
      command.copy = { args = ["cp", "raw.txt", "gen/copy.txt"], outputs = ["gen/copy.txt"] }
      command.own = { args = ["false", "{build}/parallel/show"], outputs = ["gen/own.txt"] }`,
  });
  const shown = async () => (await p.dbuild(["run", "show", "--", "gen/copy.txt", "gen/own.txt"])).stdout;
  t.is(await shown(), "1");
  p.write({ "raw.txt": "2" });
  t.is(await shown(), "2");
});

test("a host's warnings name its files from the current folder, wherever it was built from", async (t) => {
  const files = { "dbuild.toml": 'host.app.sources = ["src/app.c"]', "src/app.c": "#warning look\nint main(void) {}" };
  const p = project(t, files, { DBUILD_CXXFLAGS: "" });
  t.regex((await p.build()).stderr, /^src\/app\.c:1:\d+: warning: /m);
  t.regex((await p.build([], { cwd: "src" })).stderr, /^\.\.\/src\/app\.c:1:\d+: warning: /m);
});

test("a step that reads another profile's product is told how to follow the profile", async (t) => {
  const more = 'inputs = ["build/parallel/app"]\n[host.app]\nsources = ["app.c"]';
  const p = project(t, { ...shellCommand("echo > out.txt", ["out.txt"], more), "app.c": "int main(void) {}" });
  t.true((await p.build()).ok);
  const { stderr } = await p.build(["--profile", "debug", "step"]);
  t.regex(stderr, /^build\/parallel\/app: error: .* left from another profile, .* \{build\}\/ follows the profile\n$/);
});

test("a command follows a folder of the workspace that it names by its absolute path", async (t) => {
  const p = project(t, { "data/a": "1" });
  const args = `["sh", "-c", 'cat "$0"/* > out', "${p.path("data")}"]`;
  p.write({ "dbuild.toml": `command.c = { args = ${args}, outputs = ["out"] }` });
  await p.build();
  p.write({ "data/b": "2" });
  await p.build();
  t.is(p.read("out"), "12");
});

test.serial("a dry run blames nothing but the program for a run whose program it has not built", async (t) => {
  const p = project(t, { "ramp.diderot": RAMP, "dbuild.toml": 'program.ramp = {}\nrun.r.program = "ramp"' });
  await p.build();
  p.edit("ramp.diderot", "stabilize", `print("${p.root}"); stabilize`);
  const { actions } = await p.build(["--dry-run"]);
  t.deepEqual(actions.find(({ stage }) => stage === "run").reasons, ["input bin/program changed"]);
});

test("a command waits for the compilation database", async (t) => {
  const more = 'inputs = ["{build}/compile_commands.json"]\n[host.app]\nsources = ["app.c"]';
  const p = project(t, { ...shellCommand("cp build/*.json out.txt", ["out.txt"], more), "app.c": "" });
  await p.build(["step"]);
  t.is(JSON.parse(p.read("out.txt"))[0].file, p.path("app.c"));
});

test("a command runs again when its tool, or its script's interpreter, is replaced", async (t) => {
  const tools = project(t, { greet: "#!/bin/sh\necho one > out.txt" });
  const files = { script: "#!/usr/bin/env greet", "dbuild.toml": "" };
  const p = project(t, files, { PATH: `${tools.root}:${process.env.PATH}`, ...emptyCache(t) });
  for (const [tool, from, to] of [
    ["greet", "one", "two"],
    ["./script", "two", "three"],
  ]) {
    await p.write({ "dbuild.toml": `[command.c]\nargs = ["${tool}"]\noutputs = ["out.txt"]` }).build();
    tools.edit("greet", from, to);
    await p.build();
    t.is(p.read("out.txt"), `${to}\n`);
  }
});

test.serial("a new value of a sweep runs one step, and a removed one leaves the steps that follow", async (t) => {
  const p = project(t, {
    "ramp.diderot": RAMP,
    "dbuild.toml": `
      [program.ramp]
      [run.sweep]
      program = "ramp"
      matrix = { s = [1, 2] }
      args = ["-scale", "{s}", "-o", "{outputs}"]
      outputs = ["gen/{s}.nrrd"]
      ${unique()}
      [command.index]
      args = ["sh", "-c", 'echo "$@" > index.txt', "sh", "{inputs}"]
      inputs = ["gen/*.nrrd"]
      outputs = ["index.txt"]`,
  });
  await p.build();
  p.edit("dbuild.toml", "[1, 2]", "[2, 3]");
  t.deepEqual(ranAt(await p.build(), "run"), ["run sweep-3 parallel"]);
  t.deepEqual(readNrrd(p.path("gen/3.nrrd")).values, [0, 3, 6, 9]);
  t.is(p.read("index.txt"), "gen/2.nrrd gen/3.nrrd\n");
});

for (const [kind, main] of [
  ["shared-library", "main.c"],
  ["static-library", "main.cpp"],
]) {
  test.serial(`${main} links a ${kind}, and follows its headers`, async (t) => {
    const p = project(t, {
      "ramp.diderot": RAMP,
      [`app/${main}`]: `// ${unique()}\n#include "offset.h"\n#include "made.h"\n${hostOf("ramp", "v[3] + OFFSET + MADE + EXTRA")}`,
      "late/offset.h": "#define OFFSET 10",
      "dbuild.toml": `
        [program.ramp]
        kind = "${kind}"
        namespace = "ramp"
        [command.header]
        args = ["sh", "-c", "echo '#define MADE 100' > gen/made.h"]
        outputs = ["gen/made.h"]
        [host.viewer]
        sources = ["app/*.c*"]
        libraries = ["ramp"]
        include-dirs = ["early", "late"]
        flags = ["-Igen"]
        macros = { EXTRA = 1000 }
        [command.show]
        args = ["{build}/parallel/viewer"]`,
    });
    const shown = async () => /host (\d+)/.exec((await p.build()).stderr)?.[1];
    t.is(await shown(), "1113");
    t.regex((await p.dbuild(["run", "viewer"])).stdout, /host 1113/);
    t.deepEqual((await p.build()).ran, []);
    p.edit("late/offset.h", "10", "20");
    t.is(await shown(), "1123");
    p.write({ "early/offset.h": "#define OFFSET 30" });
    t.is(await shown(), "1133");

    const [entry] = JSON.parse(p.read("build/compile_commands.json"));
    t.like(entry, { directory: p.root, file: p.path(`app/${main}`) });
    t.like(await p.exec([...entry.arguments, "-fsyntax-only"]), { status: 0, stderr: "" });

    p.write({ "early/offset.h": "#error broken" });
    const { status, stderr } = await p.build([], { env: { GITHUB_ACTIONS: "true", GITHUB_WORKSPACE: p.root } });
    t.is(status, 1);
    t.regex(stderr, /^early\/offset.h:1:2: error: /m);
    t.regex(stderr, /^::error file=early\/offset.h,line=1,col=2::.*broken$/m);
  });
}

test("a host program is compiled again when a header appears wherever the compiler looked in vain", async (t) => {
  const outside = project(t, { "quoted.h": "" });
  const words = ["ASKED", "QUOTED", "SYSTEM", "QUOTE", "AFTER"];
  const p = project(t, {
    "dbuild.toml": `[host.tool]
      sources = ["src/tool.c"]
      include-dirs = ["${outside.root}"]
      flags = ["-isystem", "system", "-iquotequote", "-idirafter", "after"]`,
    "src/tool.c": `#include <iso646.h>
      #include "quoted.h"
      #include "stdbool.h"
      #if __has_include("asked.h")
      #include "asked.h"
      #endif
      #if __has_include(<after.h>)
      #define AFTER
      #endif
      int main(void) { return 0 ${words.map((word) => `\n#ifdef ${word}\n+ 1\n#endif\n`).join("")}; }`,
  });
  const count = async () => (await p.dbuild(["run", "tool"])).status;
  t.is(await count(), 0);
  const headers = ["src/asked.h", "src/quoted.h", "system/iso646.h", "quote/stdbool.h", "after/after.h"];
  for (const [at, header] of headers.entries()) {
    p.write({ [header]: `#define ${words[at]}` });
    t.is(await count(), at + 1, header);
  }
});

test("making an input executable, or no longer so, reaches the command and its output", async (t) => {
  const p = project(t, { ...shellCommand("cp in out.txt", ["out.txt"], 'inputs = ["in"]'), in: "" }, emptyCache(t));
  for (const mode of [0o644, 0o755, 0o644]) {
    chmodSync(p.path("in"), mode);
    await p.build();
    t.is(statSync(p.path("out.txt")).mode & 0o100, mode & 0o100);
  }
});

test("a pattern finds files through links, also once a link that led nowhere has its target", async (t) => {
  const store = project(t);
  const files = shellCommand("cat data/*/*.txt > out.txt", ["out.txt"], 'inputs = ["data/*/*.txt"]');
  const p = project(t, { ...files, "data/a/1.txt": "1" }, emptyCache(t));
  symlinkSync(store.path("2.txt"), p.path("data/a/2.txt"));
  symlinkSync(store.path("b"), p.path("data/b"));
  for (const [added, joined] of [
    [{}, "1"],
    [{ "2.txt": "2" }, "12"],
    [{ "b/3.txt": "3" }, "123"],
  ]) {
    store.write(added);
    await p.build();
    t.is(p.read("out.txt"), joined);
  }
});

test("a pattern matches a link to another step's output in the first build too", async (t) => {
  const maker = '[command.maker]\nargs = ["cp", "data/1.txt", "made.txt"]\noutputs = ["made.txt"]';
  const files = shellCommand("cat data/*.txt > out.txt", ["out.txt"], `inputs = ["data/*.txt"]\n${maker}`);
  const p = project(t, { ...files, "data/1.txt": "1" });
  symlinkSync("../made.txt", p.path("data/2.txt"));
  await p.build(["step"]);
  t.deepEqual([p.read("out.txt"), (await p.build()).ran], ["11", []]);
});

test("a host waits for the files that it includes, whatever they are called and whichever step makes them", async (t) => {
  const p = project(t, {
    "dbuild.toml": `
      host.maker = { sources = ["maker.c"], macros = { MAKER = 1 } }
      host.app.sources = ["app.c"]
      command.draft = { args = ["{build}/parallel/maker"], outputs = ["draft"] }
      command.table = { args = ["cp", "draft", "gen/table.h"], outputs = ["gen/table.h"] }
      command.number = { args = ["cp", "number", "gen/number.txt"], outputs = ["gen/number.txt"] }`,
    "common.h": '#include <stdio.h>\n#ifndef MAKER\n#include "gen/table.h"\n#endif\n',
    "maker.c": `#include "common.h"
      int main(void) { return fputs("#include \\"number.txt\\"\\n#define TABLE 1\\n", fopen("draft", "w")) < 0; }`,
    "app.c": '#include "common.h"\nint main(void) { return TABLE + NUMBER; }',
    number: "#define NUMBER 10",
  });
  const answer = async () => (await p.dbuild(["run", "app"])).status;
  t.is(await answer(), 11);
  p.edit("maker.c", "TABLE 1", "TABLE 2");
  t.is(await answer(), 12);
  p.edit("number", "10", "20");
  t.is(await answer(), 22);
  t.like(await p.build(), { ok: true, ran: [] });
});

const LARGE_BYTES = 33 << 20;

test("a command that writes to a large input writes to a copy", async (t) => {
  const files = shellCommand("wc -c < big > out.txt; echo > big", ["out.txt"], 'inputs = ["big"]');
  const p = project(t, { ...files, big: "" }, emptyCache(t));
  truncateSync(p.path("big"), LARGE_BYTES);
  await p.build();
  t.deepEqual([p.read("out.txt"), statSync(p.path("big")).size], [`${LARGE_BYTES}\n`, LARGE_BYTES]);
});

test.serial("a run that writes over a large input, by default or by an argument, writes over a copy", async (t) => {
  const inputs = ["v.nrrd", "data/a.nrrd", "data/b.raw"];
  const p = project(t, {
    ...Object.fromEntries(inputs.map((name) => [name, ""])),
    "data/b.nhdr": "NRRD0005\ntype: uchar\ndimension: 1\nsizes: 1\nencoding: raw\ndata file: b.raw\n",
    "ramp.diderot": RAMP,
    "dbuild.toml": `
      program.ramp = {}
      run.default = { program = "ramp", inputs = ["v.nrrd"], ${unique()} }
      run.named = { program = "ramp", inputs = ["data"], args = ["-o", "data/a.nrrd"], ${unique()} }
      run.detached = { program = "ramp", inputs = ["data"], args = ["-o", "data/b.nhdr"], ${unique()} }`,
  });
  for (const name of inputs) truncateSync(p.path(name), LARGE_BYTES);
  t.is(ranAt(await p.build(), "run").length, 3);
  for (const name of inputs) t.is(statSync(p.path(name)).size, LARGE_BYTES, name);
});

test.serial("a run reads a large volume beside its program where it is", async (t) => {
  const p = project(
    t,
    {
      "volume.nrrd": "",
      "ramp.diderot": RAMP,
      "dbuild.toml": `
      program.ramp = {}
      run.default = { program = "ramp", inputs = ["volume.nrrd"] }`,
    },
    emptyCache(t),
  );
  truncateSync(p.path("volume.nrrd"), LARGE_BYTES);
  // A copy would exceed this limit on the size of a file.
  const { status, stderr } = await p.exec(["prlimit", `--fsize=${LARGE_BYTES - 1}`, process.execPath, DBUILD, "build"]);
  t.is(status, 0, stderr);
});

test.serial("an output that an argument names by an absolute path is refused before it is written", async (t) => {
  const outside = temporaryFolder(t);
  const p = project(t, { "ramp.diderot": RAMP });
  p.write({
    "dbuild.toml": `
      program.ramp = {}
      run.inside = { program = "ramp", args = ["-o", "${p.path("a.nrrd")}"], outputs = ["a.nrrd"] }
      run.outside = { program = "ramp", args = ["-o", "${outside}/b.nrrd"] }
      run.device = { program = "ramp", args = ["-o", "/dev/null"] }
      command.dd = { args = ["dd", "of=${p.path("c")}"], outputs = ["c"] }`,
  });
  const { named, stderr } = await p.build(["--keep-going"]);
  t.deepEqual(named("failed"), ["command dd", "run inside parallel", "run outside parallel"]);
  t.regex(stderr, /run inside .* names an output by the absolute path .*; write "a.nrrd"$/m);
  t.regex(stderr, /run outside .*; use a path inside the workspace$/m);
  t.deepEqual([p.exists("a.nrrd"), p.exists("c"), readdirSync(outside)], [false, false, []]);
});

test("hosts that make each other's headers wait only for those that they really include", async (t) => {
  const maker = (name, value) => `#include "common.h"
    int main(void) { return fprintf(fopen("${name}.h", "w"), "#define VALUE_${name} %d\\n", ${value}) < 0; }`;
  const p = project(t, {
    "dbuild.toml": `
      host.a = { sources = ["a.c"], macros = { STAGE = 0 } }
      host.b = { sources = ["b.c"], macros = { STAGE = 1 } }
      host.app = { sources = ["app.c"], macros = { HEADER = '"b.h"' } }
      command.a = { args = ["{build}/parallel/a"], outputs = ["a.h"] }
      command.b = { args = ["{build}/parallel/b"], outputs = ["b.h"] }`,
    "common.h": `#include <stdio.h>
      #if STAGE > 0
      #include "a.h"
      #if !VALUE_a
      #error a.h has not been made
      #endif
      #endif
      #if STAGE > 1
      #include "b.h"
      #endif`,
    "a.c": maker("a", "3"),
    "b.c": maker("b", "VALUE_a * 10"),
    "app.c": "#include HEADER\nint main(void) { return VALUE_b; }",
  });
  const answer = () => p.dbuild(["run", "app"]);
  t.is((await answer()).status, 30);
  p.edit("a.c", "3", "4");
  t.is((await answer()).status, 40);
  t.like(await p.build(), { ok: true, ran: [] });
  p.edit("dbuild.toml", "STAGE = 0", "STAGE = 2");
  t.regex((await answer()).stderr, /in a cycle: command.a -> host.a -> command.a$/m);
});

test.serial("a pattern matches the data file of a run's detached header in the first build too", async (t) => {
  const p = project(t, {
    "ramp.diderot": RAMP,
    "dbuild.toml": `
      program.ramp = {}
      run.a = { program = "ramp", args = ["-o", "{outputs}"], outputs = ["gen/v.nhdr"] }
      command.list = { args = ["sh", "-c", 'echo "$@" > list', "sh", "{inputs}"], inputs = ["gen"], outputs = ["list"] }`,
  });
  await p.build();
  t.deepEqual([p.read("list"), (await p.build()).ran], ["gen/v.nhdr gen/v.raw\n", []]);
});

test("a file that a command names after an equals sign is an input", async (t) => {
  const outside = project(t, { far: "1" });
  const copy = (from, to) => `command.${to} = { args = ["dd", "if=${from}", "of=${to}"], outputs = ["${to}"] }`;
  const p = project(t, { "dbuild.toml": `${copy(outside.path("far"), "a")}\n${copy("a", "b")}` });
  await p.build();
  outside.write({ far: "2" });
  await p.build(["b"]);
  t.is(p.read("b"), "2");
});

test.serial("a run warns of a file that it is told to write and not to keep", async (t) => {
  const manifest = 'program.ramp = {}\nrun.a = { program = "ramp", args = ["-o", "a.nrrd"] }';
  const p = project(t, { "ramp.diderot": RAMP, "dbuild.toml": manifest });
  t.regex((await p.build()).stderr, /warning: run.a does not keep a.nrrd; list it in `outputs`$/m);
  p.edit("dbuild.toml", "] }", '], outputs = ["a.nrrd"] }');
  t.notRegex((await p.build()).stderr, /warning/);
});

test("a command with no words, or with a file for a working folder, is refused", async (t) => {
  const p = project(t, { file: "", "dbuild.toml": 'command.c.args = ["{inputs}"]' });
  t.regex((await p.build()).stderr, /^dbuild.toml:1:\d+: error: these stand for no words/);
  p.write({ "dbuild.toml": 'command.c = { args = ["true"], workdir = "file", inputs = ["file"] }' });
  t.is((await p.build()).stderr, "file: error: a step's workdir must be a folder\n");
});

testWith("setpriv")("a command may leave read-only folders in its scratch folder", async (t) => {
  const p = project(t, shellCommand("mkdir -p a/b/c; chmod 0 a/b; chmod 555 a; echo done > out.txt"), emptyCache(t));
  const boundByModes = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
  t.like(await p.exec([...boundByModes, process.execPath, DBUILD, "build"]), { status: 0, stderr: "" });
  t.deepEqual([p.read("out.txt"), readdirSync(`${p.env.DBUILD_CACHE_DIR}/tmp`)], ["done\n", []]);
});

test("a command waits for a tool that another step puts on the PATH", async (t) => {
  const script = (word) => `#!/bin/sh\necho ${word} > out\n`;
  const p = project(t, { "tool.sh": script("first") });
  p.write({
    "dbuild.toml": `command.make = { args = ["cp", "tool.sh", "bin/tool"], outputs = ["bin/tool"] }
      command.use = { args = ["tool"], outputs = ["out"], env = { PATH = "${p.path("bin")}" } }`,
  });
  await p.build(["use"]);
  p.write({ "tool.sh": script("second") });
  await p.build(["use"]);
  t.is(p.read("out"), "second\n");
});
