// Whatever a step reads, and however it reads it, is in its key.

import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import test from "ava";
import { DBUILD, project, ROOT } from "../support/dbuild.js";
import { testWith, until } from "../support/servers.js";
import { isRunning } from "../support/stand-in.js";
import { compiled, PYTHON, rig, step } from "./rig.js";

const FORBID = fs.readFileSync(new URL("forbid.c", import.meta.url));
const STATIC_CAT = `#include <pthread.h>
#include <stdio.h>
static void *show(void *path) { putchar(getc(fopen(path, "r"))); return 0; }
int main(int count, char **words) { pthread_t t; pthread_create(&t, 0, show, words[count - 1]); return pthread_join(t, 0); }`;

function relink(target, path) {
  fs.rmSync(path, { force: true });
  fs.symlinkSync(target, path);
}

/** For each way of reading: a line for the shell, a change, and what the line prints before and after it. */
function cases(t, o, p) {
  const at = o.root;
  const put = (name) => () => o.write({ [name]: "2" });
  const python = (code) => `${PYTHON} -c 'import os, sys; ${code}'`;
  o.write({
    ...Object.fromEntries(
      [
        "file",
        "static",
        "one/f",
        "cwd/f",
        "fd/f",
        "own",
        "size",
        "gone",
        "listed/1",
        "home/.rc",
        "home/many/1",
        "proc",
      ].map((name) => [name, "1"]),
    ),
    "two/f": "2",
    interpreter: "#!/bin/sh\necho 1",
    script: `#!${at}/interpreter`,
    "late/tool": "#!/bin/sh\necho 1",
    "site/module.py": "K = 1",
  });
  p.write({ inside: "1" });
  for (const name of ["through", "entered", "text"]) fs.symlinkSync("one", o.path(name));
  fs.symlinkSync("target", o.path("dangling"));
  const point = (name) => () => relink("two", o.path(name));
  return {
    file: [`cat ${at}/file`, put("file")],
    inside: [`cat ${p.root}/inside`, () => p.write({ inside: "2" })],
    static: [`${compiled(t, STATIC_CAT, "-static", "-pthread")} ${at}/static`, put("static")],
    through: [`cat ${at}/through/f`, point("through")],
    entered: [`cd -P ${at}/entered && cat f`, point("entered")],
    cwd: [`cd ${at}/one && cat ../cwd/f`, put("cwd/f")],
    proc: [`cd ${at} && cat /proc/self/cwd/proc`, put("proc")],
    fd: [python(`print(os.read(os.open("f", 0, dir_fd=os.open("${at}/fd", 0)), 1).decode())`), put("fd/f")],
    own: [`ln -s ${at}/own link; cat link; rm link`, put("own")],
    text: [`readlink ${at}/text`, point("text"), "one", "two"],
    size: [`stat -c %s ${at}/size`, () => o.write({ size: "22" })],
    absent: [`cat ${at}/deep/er/absent 2>/dev/null || echo 1`, put("deep/er/absent")],
    dangling: [`test -e ${at}/dangling && echo 2 || echo 1`, put("target")],
    gone: [`test -r ${at}/gone && echo 1 || echo 2`, () => o.remove("gone")],
    listed: [`ls ${at}/listed | wc -l`, put("listed/2")],
    script: [`${at}/script`, () => o.edit("interpreter", "1", "2")],
    shadowed: [`PATH=${at}/early:${at}/late tool`, () => o.write({ "early/tool": "#!/bin/sh\necho 2" })],
    module: [
      python(`sys.path.append("${at}/site"); import module; print(module.K)`),
      () => o.edit("site/module.py", "1", "2"),
    ],
    home: ["cat ~/.rc", put("home/.rc")],
    homeAbsent: ["cat ~/.config/rc 2>/dev/null || echo 1", put("home/.config/rc")],
    homeListed: ["ls ~/many | wc -l", put("home/many/2")],
  };
}

for (const [title, prefixOf] of [
  ["by ptrace", () => []],
  ["where ptrace is forbidden", (t) => [compiled(t, FORBID), "ptrace"]],
]) {
  test.serial(`${title}: a change to anything that a step looked at reruns that step alone`, async (t) => {
    const { p, outside, build, manifest } = rig(t, prefixOf(t));
    const all = Object.entries(cases(t, outside, p));
    manifest(...all.map(([name, [line]]) => step(`${name}-out`, line)));
    const printed = () => Object.fromEntries(all.map(([name]) => [name, p.read(`${name}-out`).trim()]));
    t.like(await build(), { ok: true, stderr: "" });
    t.deepEqual(printed(), Object.fromEntries(all.map(([name, [, , before = "1"]]) => [name, before])));
    t.deepEqual((await build()).ran, []);
    for (const half of [0, 1].map((side) => all.filter((_, at) => at % 2 === side))) {
      for (const [, [, change]] of half) change();
      t.deepEqual((await build()).ran, half.map(([name]) => `command ${name}-out`).sort());
    }
    t.deepEqual(printed(), Object.fromEntries(all.map(([name, [, , , after = "2"]]) => [name, after])));
  });
}

test("a step's temporary files, the kernel's, and a log that it appends to do not keep it from hitting", async (t) => {
  const { outside, build, manifest } = rig(t);
  const at = outside.root;
  const lines = [
    "cat /proc/uptime /sys/kernel/uevent_seqnum; head -c 1 /dev/urandom; id",
    `d=$(mktemp -d -p ${at}); echo > $d/a; mv $d/a $d/b; ls $d; cat $d/b; rm -r $d`,
    "f=$(mktemp -p /dev/shm); echo >> $f; cat $f; rm $f",
    `mkdir -p ${at}/logs; date >> ${at}/logs/log; echo > ${at}/last; cat ${at}/last`,
    "trap '' TERM; kill 0",
    "mkdir -p ~/.cache/tool; date > ~/.cache/tool/x; cat ~/.cache/tool/x; ls $TMPDIR",
  ];
  manifest(...lines.map((line, index) => step(`s${index}`, line)));
  t.like(await build(), { ok: true, stderr: "" });
  outside.write({ unrelated: "", last: "other" });
  t.deepEqual((await build()).ran, []);
});

test("explain names the file that was read", async (t) => {
  const { p, outside, build, manifest } = rig(t);
  manifest(step("out", `cat ${outside.root}/far ${p.root}/near; ls ${outside.root}`));
  outside.write({ far: "1" });
  await build([], p.write({ near: "1" }).env);
  outside.write({ far: "2", more: "" });
  const { stdout } = await p.write({ near: "2" }).dbuild(["explain"]);
  for (const text of [`file ${outside.root}/far changed`, "file near changed", `listing of ${outside.root} changed`]) {
    t.true(stdout.includes(text), stdout);
  }
});

test("another PATH reruns a step only if it finds other programs", async (t) => {
  const { p, outside, build, manifest } = rig(t);
  outside.write({ "a/tool": "#!/bin/sh\necho a", "b/tool": "#!/bin/sh\necho b" });
  manifest(step("out", "tool"));
  const on = (...folders) =>
    build([], { PATH: [...folders.map((name) => outside.path(name)), "/usr/bin", "/bin"].join(":") });
  await on("a");
  t.deepEqual((await on("empty", "a")).ran, []);
  await on("b");
  t.is(p.read("out"), "b\n");
});

test("a large file that was only asked about is not read, and an output that links to a file follows it", async (t) => {
  const { p, outside, build, manifest } = rig(t);
  outside.write({ huge: "", far: "1" });
  // Hashing it would take most of an hour.
  fs.truncateSync(outside.path("huge"), 2 ** 41);
  const linking = `[command.link]\nargs = ["sh", "-c", "ln -s ${outside.root}/far link"]\noutputs = ["link"]\n`;
  manifest(step("size", `stat -c %s ${outside.root}/huge`), linking);
  await build();
  fs.truncateSync(outside.write({ far: "2" }).path("huge"), 2 ** 41 + 1);
  await build();
  t.deepEqual([p.read("size"), p.read("link")], [`${2 ** 41 + 1}\n`, "2"]);
});

test.serial("two checkouts and two users share a step, unless it names one checkout", async (t) => {
  const { p, outside, build } = rig(t);
  const version = (await p.exec([PYTHON, "-c", "import sys; print('%d.%d' % sys.version_info[:2], end='')"])).stdout;
  const library = `.local/lib/python${version}/site-packages/mine.py`;
  const files = {
    "dbuild.toml": `${step("py", `${PYTHON} s.py`, 'inputs = ["s.py"]')}${step("named", `cat ${p.root}/data`)}
      [host.h]\nsources = ["h.c"]`,
    "s.py": "import mine; print(mine.K)",
    "h.c": '#include "h.h"\nint main(void) { return H; }',
    "h.h": "#define H 0",
    data: "A",
  };
  outside.write({ [`home/${library}`]: "K = 1", [`other/${library}`]: "K = 1" });
  p.write(files);
  t.like(await build(), { ok: true, stderr: "" });
  t.deepEqual([p.read("py"), outside.list("home")], ["1\n", [library, ".profile"]]);
  const second = project(t, { ...files, data: "B" }, { ...p.env, HOME: outside.path("other") });
  t.deepEqual([(await second.build()).ran, second.read("named")], [[], "A"]);
  outside.edit(`other/${library}`, "1", "2");
  second.edit("h.h", "0", "7");
  t.is((await second.dbuild(["run", "h"])).status, 7);
  await second.build();
  t.is(second.read("py"), "2\n");
});

test("a step whose reads cannot be known says why, and runs in every build", async (t) => {
  const { p, outside, build, manifest } = rig(t);
  const server = createServer((socket) => socket.end()).listen(outside.path("socket"));
  t.teardown(() => server.close());
  const client = `${process.execPath} -e 'net.connect("${outside.root}/socket")'`;
  const counter = `echo >> ${outside.root}/count; wc -l < ${outside.root}/count`;
  const writer = createServer((socket) => socket.on("data", (path) => socket.end(fs.writeFileSync(String(path), ""))));
  await once(writer.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => writer.close());
  const ask = `net.connect(${writer.address().port}, "127.0.0.1").resume().write(path.resolve("served"))`;
  const served = `[command.served]\nargs = ${JSON.stringify([process.execPath, "-e", ask])}\noutputs = ["served"]\n`;
  outside.write({ count: "" });
  manifest(step("client", client), step("counter", counter), served, step("plain", "true"));
  await build();
  const { ran, stderr } = await build();
  t.deepEqual([ran, p.read("counter")], [["command client", "command counter", "command served"], "2\n"]);
  t.regex(stderr, /command client is not kept, because the server behind .*socket may read files for it/);
  t.regex(stderr, /command served is not kept, because a process that it did not start wrote served/);
  t.regex(stderr, /command counter is not kept, because it changes .*count, which it also reads/);
});

for (const how of ["both", "kill"]) {
  test(`where watching is forbidden (${how}), steps run in every build, and dbuild says why once`, async (t) => {
    const { p, outside, build, manifest } = rig(t, [compiled(t, FORBID), how]);
    outside.write({ far: "1", "home/R/library": "!" });
    manifest(step("a", `cat ${outside.root}/far ~/R/library`), step("b", "true"));
    for (const far of ["1", "2"]) {
      outside.write({ far });
      const { ran, stderr } = await build();
      t.deepEqual([ran, p.read("a")], [["command a", "command b"], `${far}!`]);
      t.regex(stderr, /^dbuild: warning: dbuild cannot watch what steps read.*forbids it \(ptrace: .*\)\n$/);
    }
    t.deepEqual((await build()).ran, ["command a", "command b"]);
    t.deepEqual((await p.build()).ran, ["command a", "command b"], "nothing was stored");
  });
}

test("a step may run dbuild, and what that reads is in the outer key", async (t) => {
  const { p, outside, build, manifest } = rig(t);
  p.write({ "inner/dbuild.toml": step("copy", `cat ${outside.root}/far`) });
  manifest(
    step("out", `cd inner; ${process.execPath} ${DBUILD} build >/dev/null 2>&1; cat copy`, 'inputs = ["inner"]'),
  );
  for (const far of ["1", "2"]) {
    outside.write({ far });
    t.like(await build(), { ok: true, stderr: "" });
    t.is(p.read("out"), far);
  }
  t.deepEqual((await build()).ran, []);
});

test("what a step leaves running ends with it, and a step ends with a dbuild that is killed", async (t) => {
  const { p, outside, build, manifest } = rig(t);
  const sleeper = (name) => `setsid sh -c 'echo $$ >> ${outside.root}/${name}; echo > up; exec sleep 600' &`;
  const ended = (name) => until(`${name} has ended`, () => !isRunning(Number(outside.read(name))));
  manifest(step("out", `${sleeper("daemon")} until test -e up; do sleep 0.01; done`));
  t.true((await build()).ok);
  await ended("daemon");
  manifest(step("out", `${sleeper("orphan")} wait`));
  const running = p.start(["build"]);
  await until("the step has begun", () => outside.exists("orphan") && outside.read("orphan") !== "");
  await running.stop("SIGKILL");
  await ended("orphan");
});

test("signals interrupt a watched step's calls only where they would without watching", async (t) => {
  const { p, build, manifest } = rig(t);
  manifest(step("out", compiled(t, fs.readFileSync(new URL("signals.c", import.meta.url)))));
  t.like(await build(), { ok: true, stderr: "" });
  t.is(p.read("out"), "0 1\n");
});

test("a step may use ptrace itself, as LeakSanitizer does, and is still watched", async (t) => {
  const { p, outside, build, manifest } = rig(t);
  const cat = compiled(
    t,
    STATIC_CAT.replace('putchar(getc(fopen(path, "r")));', 'FILE *f = fopen(path, "r"); putchar(getc(f)); fclose(f);'),
    "-fsanitize=address",
  );
  manifest(step("out", `${cat} ${outside.root}/far; echo " $?"`));
  for (const far of ["1", "2"]) {
    outside.write({ far });
    t.like(await build(), { ok: true, stderr: "" });
    t.is(p.read("out"), `${far} 0\n`);
  }
  t.deepEqual((await build()).ran, []);
});

test("a watcher follows a file that a step read outside the workspace, and rests while a step is not kept", async (t) => {
  const { p, outside, manifest } = rig(t);
  outside.write({ far: "1", count: "" });
  manifest(
    step("out", `cat ${outside.root}/far`),
    step("counter", `echo >> ${outside.root}/count; cat ${outside.root}/count`),
  );
  const watch = p.start(["watch", "--json"]);
  await watch.line();
  outside.write({ far: "2" });
  await watch.until(() => p.read("out") === "2");
  const builds = outside.read("count").length;
  await p.exec(["sleep", "3"]);
  t.true(outside.read("count").length <= builds + 1);
});

testWith("ccache")("a compiler's reads count: through a macro, from the assembler, and behind ccache", async (t) => {
  const { p, outside, build } = rig(t);
  outside.write({
    cc: `#!/bin/sh\nCCACHE_DIR=${outside.root}/ccache exec ccache "$@"`,
    "late/v.h": "#define V 1",
    bin: "\0",
  });
  p.write({
    "dbuild.toml": `host.h = { sources = ["h.c"], include-dirs = ["early", "${outside.root}/late"] }`,
    "h.c": `#include <v.h>
      #define MAYBE "maybe.h"
      __asm__(".data\\nbyte: .incbin \\"${outside.root}/bin\\"\\n.text");
      extern char byte;
      int main(void) { return V + byte
      #if __has_include(MAYBE)
        + 10
      #endif
      ; }`,
  });
  const status = async () => {
    t.true((await build([], { CXX: `${outside.root}/cc g++` })).ok);
    return (await p.exec([p.path("build/parallel/h")])).status;
  };
  t.is(await status(), 1);
  p.write({ "early/v.h": "#define V 2" });
  t.is(await status(), 2);
  p.write({ "maybe.h": "" });
  t.is(await status(), 12);
  outside.write({ bin: "d" });
  t.is(await status(), 112);
});

for (const compiler of ["g++", "clang++"]) {
  testWith(compiler)(`the tracer compiles without warnings under ${compiler}`, async (t) => {
    const argv = [compiler, "-std=c++17", "-Wall", "-Wextra", "-fsyntax-only", `${ROOT}/runtime/tracer/main.cpp`];
    t.like(await project(t).exec(argv), { status: 0, stderr: "" });
  });
}
