// dbuild and real Bazel on one cache server: each reads the entries that the other writes.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { digestOf } from "../../cache/digest.ts";
import { encodeActionResult } from "../../cache/remote/action-result.ts";
import { RemoteClient } from "../../cache/remote/client.ts";
import { remoteSettings } from "../../cache/remote/settings.ts";
import { bazelIn } from "../support/bazel.js";
import { startNginx } from "../support/nginx.js";
import { testWith } from "../support/servers.js";

const RULE = `
def _greet(ctx):
    out = ctx.actions.declare_file("greeting")
    ctx.actions.run(executable = "/bin/sh", arguments = ["-c", "echo from Bazel > " + out.path], outputs = [out])
    return [DefaultInfo(files = depset([out]))]
greet = rule(_greet)
`;

testWith("nginx", "bazel")("dbuild reads Bazel's cache entries, and Bazel reads dbuild's", async (t) => {
  const workspace = mkdtempSync(join(tmpdir(), "dbuild-entries-"));
  t.teardown(() => rmSync(workspace, { recursive: true }));
  writeFileSync(join(workspace, "MODULE.bazel"), "");
  writeFileSync(join(workspace, "greet.bzl"), RULE);
  writeFileSync(join(workspace, "BUILD.bazel"), 'load(":greet.bzl", "greet")\ngreet(name = "greet")');
  const nginx = await startNginx();
  t.teardown(nginx.stop);
  const bazel = bazelIn(t, workspace);
  const build = () => bazel("//:greet", `--remote_cache=${nginx.url}`, "--noremote_cache_async");
  const settings = remoteSettings({ DBUILD_REMOTE_CACHE: nginx.url, DBUILD_REMOTE_CACHE_MODE: "read-write" });
  const client = new RemoteClient(settings, t.fail);
  t.teardown(() => client.close());

  await build();
  const [entry] = nginx.files("ac");
  const result = await client.getResult(basename(entry));
  const [file] = result.files;
  t.regex(file.path, /bin\/greeting$/);
  t.true(await client.download(file, join(workspace, "downloaded")));
  t.is(readFileSync(join(workspace, "downloaded"), "utf8"), "from Bazel\n");
  const ours = encodeActionResult(result);
  t.deepEqual([...readFileSync(entry).subarray(0, ours.length)], [...ours], "Bazel only adds fields after ours");

  const content = Buffer.from("from dbuild\n");
  const replaced = { ...file, hash: digestOf(content), size: content.length };
  await client.upload(basename(entry), { files: [replaced], exitCode: 0 }, () => content);
  rmSync(join(workspace, "bazel-bin/greeting"));
  t.regex((await build()).stderr, /1 remote cache hit/);
  t.is(readFileSync(join(workspace, "bazel-bin/greeting"), "utf8"), "from dbuild\n");
});
