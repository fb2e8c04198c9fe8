// Real Bazel in a workspace, set up to build without a network.

import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { findTool } from "./tools.js";

/** Modules that Bazel always depends on, and that nothing here uses. */
const STUBBED = [
  "rules_license",
  "buildozer",
  "platforms",
  "zlib",
  "protobuf",
  "rules_java",
  "rules_cc",
  "rules_python",
  "rules_shell",
  "apple_support",
];

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** Gives a function that runs `bazel build` in `workspace`, which needs a MODULE.bazel. */
export function bazelIn(t, workspace, env = process.env) {
  const home = mkdtempSync(join(tmpdir(), "dbuild-bazel-"));
  for (const name of STUBBED) write(join(home, name, "MODULE.bazel"), `module(name = "${name}")`);
  mkdirSync(join(home, "registry"));
  write(join(workspace, "offline/BUILD.bazel"), 'platform(name = "host")');
  const offline = [
    `--registry=file://${home}/registry`,
    "--repository_disable_download",
    "--lockfile_mode=off",
    "--incompatible_autoload_externally=",
    "--host_platform=//offline:host",
    "--platforms=//offline:host",
    ...STUBBED.map((name) => `--override_module=${name}=${join(home, name)}`),
  ];
  // conda-forge's `bazel` wraps `bazel-real` to start a new JVM for each command. The real one needs the JVM of its
  // environment, and to be unpacked inside that, where the helpers find their libraries.
  const real = findTool("bazel-real");
  const tool = real ?? findTool("bazel");
  const prefix = real && join(realpathSync(real), "../..");
  const startup = ["--ignore_all_rc_files", `--output_base=${join(home, "output")}`, "--max_idle_secs=120"];
  if (prefix) startup.push(`--output_user_root=${prefix}/share/bazel`, `--server_javabase=${prefix}/lib/jvm`);
  const options = { cwd: workspace, env };
  const run = (...args) => promisify(execFile)(tool, [...startup, ...args], options);
  t.teardown(async () => {
    await run("clean", "--expunge", ...offline);
    rmSync(home, { recursive: true, force: true });
  });
  return (...args) => run("build", ...offline, ...args);
}
