// Runs dbuild's commands, as they are installed, in a temporary folder.
//
// By default all tests share one cache, so that the runtime is compiled once. DBUILD_TEST_CACHE places it.

import { execFileSync, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { PATIENCE_MS } from "./daemon.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url)).replace(/\/$/, "");
export const DBUILD = join(ROOT, "dist", "dbuild.cjs");
export const DIDEROTC = join(ROOT, "dist", "diderotc.cjs");
export const SHARED_CACHE = process.env.DBUILD_TEST_CACHE ?? join(tmpdir(), `dbuild-test-cache-${process.getuid()}`);

execFileSync(process.execPath, ["--import=tsx", "scripts/bundle.ts", "--if-stale"], { cwd: ROOT, stdio: "inherit" });

const ISOLATED = /^(DBUILD_(?!TEST_)|NODE_(OPTIONS|EXTRA_CA_CERTS)$|MAKEFLAGS$|GITHUB_ACTIONS$|FORCE_COLOR$)/;

/** The environment of every command: none of the user's own settings for dbuild, and warnings as errors. */
export const ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !ISOLATED.test(name))),
  DBUILD_CACHE_DIR: SHARED_CACHE,
  DBUILD_CXXFLAGS: "-Werror",
};

/** A new folder that is removed after the test. */
export function temporaryFolder(t) {
  const path = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "dbuild-test-")));
  t.teardown(() => fs.rmSync(path, { recursive: true, force: true, maxRetries: 5 }));
  return path;
}

/** A folder that holds `files`, an object of texts or bytes by path. `env` adds to `ENV`. */
export function project(t, files = {}, env = {}) {
  return new Project(t, temporaryFolder(t), env).write(files);
}

export class Project {
  constructor(t, root, env = {}) {
    this.t = t;
    this.root = root;
    this.env = { ...ENV, ...env };
  }

  path(name) {
    return join(this.root, name);
  }

  /** A text that starts with `#!` becomes executable. */
  write(files) {
    for (const [name, content] of Object.entries(files)) {
      fs.mkdirSync(dirname(this.path(name)), { recursive: true });
      fs.writeFileSync(this.path(name), content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
    }
    return this;
  }

  read(name, encoding = "utf8") {
    return fs.readFileSync(this.path(name), encoding);
  }

  edit(name, from, to) {
    const text = this.read(name);
    if (!text.includes(from)) throw new Error(`${name} does not hold ${from}`);
    return this.write({ [name]: text.replace(from, () => to) });
  }

  exists(name) {
    return fs.existsSync(this.path(name));
  }

  remove(name) {
    fs.rmSync(this.path(name), { recursive: true });
  }

  /** The files below a folder, sorted. */
  list(folder = ".") {
    const names = this.exists(folder) ? fs.readdirSync(this.path(folder), { recursive: true }) : [];
    return names.filter((name) => !fs.lstatSync(this.path(join(folder, name))).isDirectory()).sort();
  }

  /** Starts any program, which is killed after the test. `options` are `cwd` (relative), `env` and `input`. */
  spawn(argv, { cwd = ".", env = {}, input } = {}) {
    const child = spawn(argv[0], argv.slice(1), { cwd: this.path(cwd), env: { ...this.env, ...env } });
    child.stdin.on("error", () => {}).end(input);
    const started = new Started(child);
    this.t.teardown(() => started.stop());
    return started;
  }

  /** Runs any program to its end, and gives `{ status, signal, stdout, stderr }`. */
  exec(argv, options) {
    return this.spawn(argv, options).done;
  }

  start(args, options) {
    return this.spawn([process.execPath, DBUILD, ...args], options);
  }

  dbuild(args, options) {
    return this.start(args, options).done;
  }

  diderotc(args, options) {
    return this.exec([process.execPath, DIDEROTC, ...args], options);
  }

  /** `dbuild build --json`. Adds what `digest` gives to what `exec` does. */
  async build(args = [], options = {}) {
    const done = await this.dbuild(["build", "--json", ...args], options);
    if (done.stdout === "") throw new Error(`dbuild build printed no JSON:\n${done.stderr}`);
    return { ...done, ...digest(done.stdout) };
  }
}

/** A line of `--json`, with `ran`: the actions that ran, as sorted texts such as "object mip parallel strand.cpp". */
export function digest(line) {
  const result = JSON.parse(line);
  const named = (outcome) =>
    result.actions
      .filter((action) => action.outcome === outcome)
      .map(({ stage, name, program, target, part }) => [stage, name ?? program, target, part].filter(Boolean).join(" "))
      .sort();
  return { ...result, ran: named("ran"), named };
}

class Started extends EventEmitter {
  stdout = "";
  stderr = "";
  ended = false;
  #linesRead = 0;

  constructor(child) {
    super();
    this.child = child;
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        this[name] += text;
        this.emit("output");
      });
    }
    this.done = once(child, "close").then(([status, signal]) => {
      this.ended = true;
      this.emit("output");
      return { status, signal, stdout: this.stdout, stderr: this.stderr };
    });
  }

  /** Waits until `condition` gives something, which it is asked whenever the process has printed. */
  async until(condition) {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    for (;;) {
      const value = condition(this);
      if (value) return value;
      if (this.ended || signal.aborted)
        throw new Error(`waited in vain for ${condition}:\n${this.stdout}${this.stderr}`);
      await once(this, "output", { signal }).catch(() => {});
    }
  }

  /** The next line of standard output. */
  async line() {
    const line = await this.until(() => this.stdout.split("\n").slice(0, -1)[this.#linesRead]);
    this.#linesRead++;
    return line;
  }

  stop(signal = "SIGTERM") {
    this.child.kill(signal);
    return this.done.catch(() => {});
  }
}
