// npm's `prepare` step: bundles dbuild and compiles its runtime. It is plain JavaScript, since nothing may be installed yet.
//
// For `npm install --global GIT-URL`, npm runs `npm install` in a temporary clone, but lets `--global` reach that too.
// So the clone gets no packages, and a link to it takes the place of the folder that npm is about to fill. This
// script repairs both. `bundleDependencies` makes npm unpack this package before its dependencies, which the link would replace.

import { execFileSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

const {
  npm_config_global_prefix: prefix = "",
  npm_package_name: name = "",
  _PACOTE_NO_PREPARE_: inClone,
} = process.env;

// Where SQLite has no binary to download, these make it compile in a fraction of the time. dbuild asks little of it.
const env = { CFLAGS: "-Og", CXXFLAGS: "-Og", JOBS: "max", ...process.env };

function npm(...args) {
  execFileSync("npm", [...args, "--global=false", "--location=project", "--prefix=."], { stdio: "inherit", env });
}

// The clone is only bundled, never run, so it can do without compiling SQLite.
if (!existsSync("node_modules/esbuild"))
  npm("install", "--include=dev", "--no-save", `--ignore-scripts=${Boolean(inClone)}`);
npm("run", "--silent", "build");
// A clone for a git URL has no SQLite to run dbuild with.
if (!inClone) await import("./precompile.js");

const installed = join(prefix, "lib", "node_modules", name);
if (
  inClone &&
  lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink() &&
  realpathSync(installed) === process.cwd()
) {
  unlinkSync(installed);
  mkdirSync(installed);
}
