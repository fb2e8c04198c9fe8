// Bundles dbuild into `dist/`. With `--if-stale`, it does so only if the sources have changed.
//
// Start-up time decides the form. The commands are small CommonJS files, which Node loads sooner than modules. All
// the rest is one function in `main.js`, beside its bytecode, so that no run has to parse or compile it. Loading that
// takes time too, so the watcher and the language server are only in a second such file, `resident.js`.

import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { type BuildOptions, buildSync, type OutputFile } from "esbuild";
import { compileTracer, tracerName } from "../src/engine/observation/executable.ts";
import { PACKAGE_ROOT, workerScript } from "../src/installation.ts";
import { codeDigest, version } from "../src/version.ts";
import { manifestSchema } from "../src/workspace/json-schema.ts";

const DIST = join(PACKAGE_ROOT, "dist");
const STAMP = join(DIST, "code-digest");
const digest = codeDigest();
/** The language server's library is large, and would slow the start of `watch`. */
const EXTERNAL = ["vscode-languageserver"];
const RESIDENT_CODE = ["*/watch/watcher.ts", "*/preview/preview.ts", "*/lsp/server.ts"];

function bundle(options: BuildOptions): OutputFile[] {
  return buildSync({ absWorkingDir: PACKAGE_ROOT, outdir: DIST, bundle: true, ...options, write: false }).outputFiles;
}

function forNode(entryPoints: Record<string, string>, options: BuildOptions = {}): OutputFile[] {
  return bundle({
    entryPoints,
    platform: "node",
    target: "node20",
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    external: EXTERNAL,
    minifyWhitespace: true,
    lineLimit: 400,
    // Code that is run as a `Script` has no `import()`.
    supported: { "dynamic-import": false },
    define: {
      BUNDLE: JSON.stringify({ version: version(), codeDigest: digest }),
      "import.meta.filename": "__filename",
    },
    ...options,
  });
}

function previewPage(): OutputFile[] {
  return bundle({
    entryPoints: ["main.ts", "style.css", "index.html", "icon.svg"].map((name) => `src/preview/page/${name}`),
    outdir: join(DIST, "preview"),
    format: "esm",
    minify: true,
    loader: { ".html": "copy", ".svg": "copy" },
  });
}

/** Whole or not at all, since tests and builds may be running from `dist/`. */
function write(path: string, content: string | Uint8Array, mode = 0o644): void {
  const partial = `${path}.${process.pid}`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(partial, content);
  chmodSync(partial, mode);
  renameSync(partial, path);
}

/** esbuild leaves regular expressions as they are, and one wide character makes Node decode and hold the whole text as wide. */
function inAscii(code: string): string {
  return code.replace(/[\u0080-\uffff]/g, (wide) => `\\u${wide.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function bytecodeOf(source: string, filename: string): Buffer {
  setFlagsFromString("--no-lazy");
  const script = new Script(source, { filename });
  // V8 accepts bytecode only under the flags that it was saved with.
  setFlagsFromString("--lazy");
  return script.createCachedData();
}

function writeScript(name: string, external: string[]): void {
  const wrapper = { banner: { js: "(function (module, require, __filename) {" }, footer: { js: "})" } };
  const source = inAscii(forNode({ main: "src/cli/main.ts" }, { ...wrapper, external })[0].text);
  write(join(DIST, `${name}.js`), source);
  write(join(DIST, `${digest}.${name}.bytecode`), bytecodeOf(source, `dist/${name}.js`));
}

if (!(process.argv.includes("--if-stale") && existsSync(STAMP) && readFileSync(STAMP, "utf8") === digest)) {
  // V8 tells bytecode of other source only by its length, so the name says which source it is for.
  for (const name of existsSync(DIST) ? readdirSync(DIST) : [])
    if (/\.(bytecode|worker\.cjs)$/.test(name)) rmSync(join(DIST, name), { force: true });
  writeScript("main", [...EXTERNAL, ...RESIDENT_CODE]);
  writeScript("resident", EXTERNAL);
  for (const file of forNode({ worker: "rules/worker.ts" })) write(workerScript(digest), file.contents);
  const commands = forNode({ dbuild: "src/cli/bin/dbuild.ts", diderotc: "src/cli/bin/diderotc.ts" });
  for (const file of commands) write(file.path, file.contents, 0o755);
  for (const file of previewPage()) write(file.path, file.contents);
  write(join(DIST, "dbuild.schema.json"), `${JSON.stringify(manifestSchema(), null, 2)}\n`);
  write(STAMP, digest);
}

// Without a compiler here, dbuild compiles the tracer when it first needs it.
const tracer = tracerName();
for (const name of readdirSync(DIST))
  if (/^tracer-[^.]*$/.test(name) && name !== tracer) rmSync(join(DIST, name), { force: true });
await compileTracer(join(DIST, tracer));
