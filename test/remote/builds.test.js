// Builds that share a remote cache.

import { once } from "node:events";
import { copyFileSync, existsSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename } from "node:path";
import test from "ava";
import { decodeActionResult, encodeActionResult } from "../../cache/remote/action-result.ts";
import { seal } from "../../cache/remote/seal.ts";
import { quickProject } from "../support/builds.js";
import { project, temporaryFolder } from "../support/dbuild.js";
import { hostOf, RAMP, shellCommand } from "../support/lab.js";
import { CREDENTIALS, startNginx } from "../support/nginx.js";
import { freePort, testWith } from "../support/servers.js";
import { program } from "../support/stand-in.js";

const withNginx = (title, body) =>
  testWith("nginx")(title, async (t) => {
    const nginx = await startNginx();
    t.teardown(nginx.stop);
    await body(t, nginx);
  });

const WRITE = { DBUILD_REMOTE_CACHE_MODE: "read-write" };
const GREETING = shellCommand("echo right > out.txt; echo said");

/** Another folder, with an empty local cache. */
function checkout(t, files, url, env = {}) {
  return project(t, files, { DBUILD_CACHE_DIR: temporaryFolder(t), DBUILD_REMOTE_CACHE: url, ...env });
}

withNginx("a second checkout runs nothing, and fetches no intermediate until an edit needs it", async (t, nginx) => {
  const files = {
    "ramp.diderot": RAMP,
    "main.c": hostOf("library", "v[3]"),
    "dbuild.toml": `
      [program.ramp]
      [program.library]
      source = "ramp.diderot"
      kind = "shared-library"
      namespace = "library"
      [run.ramp]
      program = "ramp"
      outputs = ["v.nrrd"]
      [host.viewer]
      sources = ["main.c"]
      libraries = ["library"]`,
  };
  const first = project(t, files, { DBUILD_REMOTE_CACHE: nginx.url, ...WRITE });
  t.true((await first.build()).ok);
  await nginx.requests();

  const second = checkout(t, files, nginx.url);
  const fetched = await second.build();
  t.like(fetched, { ok: true, ran: [] });
  t.true(fetched.named("fetched").includes("run ramp parallel"));
  t.regex(fetched.stderr, /^scale 1\S*\n$/);
  for (const name of ["v.nrrd", "build/parallel/ramp", "build/parallel/viewer"]) {
    t.true(second.read(name, null).equals(first.read(name, null)), name);
  }
  t.regex((await second.exec(["build/parallel/viewer"])).stdout, /host 3/);

  const requests = await nginx.requests();
  t.deepEqual(
    requests.filter((line) => !line.startsWith("GET ")),
    [],
  );
  const outputs = nginx.files("ac").flatMap((path) => decodeActionResult(readFileSync(path)).files);
  const intermediates = outputs.filter(({ path }) => /\.(o|a|cpp)$|^ir$/.test(path));
  t.true(intermediates.length > 5);
  t.deepEqual(
    intermediates.filter(({ hash }) => requests.some((line) => line.includes(hash))),
    [],
  );

  const edited = await second.edit("ramp.diderot", "scale * real", "scale + real").build(["program.ramp"]);
  t.true(edited.ok);
  t.deepEqual(
    edited.ran.filter((action) => action.startsWith("runtime")),
    [],
  );
});

withNginx("a step whose input was never fetched makes it again once the server has lost it", async (t, nginx) => {
  const files = { "ramp.diderot": RAMP };
  const first = project(t, files, { DBUILD_REMOTE_CACHE: nginx.url, ...WRITE });
  await first.build();
  const second = checkout(t, files, nginx.url);
  await second.build();
  const outputs = nginx.files("ac").flatMap((path) => decodeActionResult(readFileSync(path)).files);
  for (const { path, hash } of outputs) if (path === "ir") rmSync(nginx.path(`cas/${hash}`));
  second.write({ "dbuild.toml": "[program.ramp]\nsnapshot = true" });
  t.true((await second.build()).ran.includes("parse ramp"));
  t.is((await second.exec(["build/parallel/ramp", "-s", "1"])).status, 0);
});

withNginx("a checkout that has built before fetches an object whose headers now include others", async (t, nginx) => {
  const files = {
    "dbuild.toml": '[host.tool]\nsources = ["tool.c"]',
    "tool.c": '#include "a.h"\nint main(void) { return ANSWER; }',
    "a.h": "#define ANSWER 1",
  };
  const [first, second] = [checkout(t, files, nginx.url, WRITE), checkout(t, files, nginx.url)];
  await first.build();
  await second.build();
  for (const p of [first, second]) p.write({ "a.h": '#include "b.h"', "b.h": "#define ANSWER 2" });
  await first.build();
  t.like(await second.build(), { ok: true, ran: [] });
  t.is((await second.exec(["build/parallel/tool"])).status, 2);
  t.like(await checkout(t, files, nginx.url).build(), { ok: true, ran: [] }, "the older commit still hits");
});

withNginx("a result is fetched only while the files that its step read are the same", async (t, nginx) => {
  const outside = project(t, { far: "1" });
  const files = shellCommand(`cat ${outside.path("far")} > out.txt`);
  await checkout(t, files, nginx.url, WRITE).build();
  t.like(await checkout(t, files, nginx.url).build(), { ok: true, ran: [] });
  outside.write({ far: "2" });
  const p = checkout(t, files, nginx.url);
  t.deepEqual([(await p.build()).ran, p.read("out.txt")], [["command step"], "2"]);
});

withNginx("nothing is uploaded unless the mode says so", async (t, nginx) => {
  const p = checkout(t, GREETING, nginx.url);
  t.deepEqual((await p.build()).ran, ["command step"]);
  t.deepEqual([nginx.files("ac"), nginx.files("cas")], [[], []]);
  await p.build([], { env: WRITE });
  t.like(await checkout(t, GREETING, nginx.url).build(), { ran: [], stderr: "said\n" });
});

const DAMAGE = {
  "a blob is cut short": (path) => truncateSync(path, 2),
  "a blob has other bytes": (path) => writeFileSync(path, "wrong\n"),
  "a blob is gone": (path) => rmSync(path),
  "an entry is empty": (path) => truncateSync(path),
  "an entry is a page of HTML": (path) => writeFileSync(path, "<html>Sign in</html>"),
  "an entry is cut between two files": (path) => {
    const { files } = decodeActionResult(readFileSync(path));
    writeFileSync(path, encodeActionResult({ files: files.slice(0, 1), exitCode: 0 }));
  },
};

for (const [what, damage] of Object.entries(DAMAGE)) {
  withNginx(`if ${what}, the step is rebuilt and the server repaired`, async (t, nginx) => {
    await checkout(t, GREETING, nginx.url, WRITE).build();
    for (const path of nginx.files(what.startsWith("a blob") ? "cas" : "ac")) damage(path);
    const second = checkout(t, GREETING, nginx.url, WRITE);
    t.like(await second.build(), { ok: true, ran: ["command step"] });
    t.is(second.read("out.txt"), "right\n");
    t.like(await checkout(t, GREETING, nginx.url).build(), { ok: true, ran: [], stderr: "said\n" });
  });
}

withNginx("an entry that lies under another's key is not used", async (t, nginx) => {
  await checkout(t, shellCommand("echo other > out.txt"), nginx.url, WRITE).build();
  const [other] = nginx.files("ac");
  await checkout(t, GREETING, nginx.url, WRITE).build();
  for (const path of nginx.files("ac")) copyFileSync(other, path);
  const p = checkout(t, GREETING, nginx.url);
  await p.build();
  t.is(p.read("out.txt"), "right\n");
});

withNginx("an entry writes nothing but its action's outputs", async (t, nginx) => {
  await checkout(t, GREETING, nginx.url, WRITE).build();
  const outputIn = (entry) =>
    decodeActionResult(readFileSync(entry)).files.find(({ path }) => path.endsWith("out.txt"));
  const path = nginx.files("ac").find(outputIn);
  const { hash, size } = outputIn(path);
  const blob = { digest: hash, size, executable: false };
  const outside = `${temporaryFolder(t)}/planted`;
  for (const name of [outside, `${"../".repeat(20)}${outside}`, "files/planted"]) {
    const files = seal(basename(path), { "files/out.txt": blob, [name]: blob });
    writeFileSync(path, encodeActionResult({ files, exitCode: 0 }));
    const p = checkout(t, GREETING, nginx.url);
    t.true((await p.build()).ok);
    const visible = p.list().filter((name) => !name.startsWith(".dbuild/"));
    t.deepEqual([existsSync(outside), visible], [false, ["dbuild.toml", "out.txt"]]);
  }
});

withNginx("HTTPS works with a token, which is neither shown, stored nor given to steps", async (t, nginx) => {
  const files = shellCommand("env | grep -v -e PWD -e TMPDIR > out.txt");
  const env = { NODE_EXTRA_CA_CERTS: nginx.certificate, DBUILD_REMOTE_CACHE_TOKEN: CREDENTIALS.token };
  const first = checkout(t, files, nginx.secureUrl, { ...env, ...WRITE });
  const { stdout, stderr } = await first.build(["--verbose"]);
  const second = checkout(t, files, nginx.secureUrl, env);
  t.like(await second.build(), { ran: [], stderr: "" });
  t.false((stdout + stderr).includes(CREDENTIALS.token));
  const folders = [first, second].flatMap((p) => [p.root, p.env.DBUILD_CACHE_DIR]);
  t.is((await first.exec(["grep", "-r", CREDENTIALS.token, ...folders])).status, 1);
});

test("a dead server costs one warning, and a wrong setting is a usage error", async (t) => {
  const p = checkout(t, GREETING, `http://user:secret@127.0.0.1:${await freePort()}`, WRITE);
  const { ok, stderr } = await p.build();
  t.true(ok);
  t.regex(stderr, /^dbuild: warning: the remote cache at http:\/\/127.0.0.1:\d+ cannot be used: [^\n]*\nsaid\n$/);
  t.is((await p.build([], { env: { DBUILD_REMOTE_CACHE_MODE: "write" } })).status, 2);
});

test("Ctrl-C while dbuild run waits for its uploads keeps the program from starting", async (t) => {
  const silent = createServer().listen(0, "127.0.0.1");
  await once(silent, "listening");
  t.teardown(() => silent.close().closeAllConnections());
  const p = quickProject(t, { "a.diderot": program() });
  await p.build(["--cpu", "portable"]);
  p.remove("build");
  const url = `http://127.0.0.1:${silent.address().port}`;
  const env = { DBUILD_REMOTE_CACHE: url, DBUILD_REMOTE_CACHE_TIMEOUT: "600", ...WRITE };
  const run = p.start(["run", "a"], { env });
  await run.until(({ stderr }) => stderr.includes("link a"));
  t.like(await run.stop("SIGINT"), { signal: "SIGINT", stdout: "" });
});
