// Finds programs, asks them about themselves, and fingerprints them by the content of their files.

import { type ExecFileException, execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { type Stats, statSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { type Environment, SEARCH_PATHS } from "./environment.ts";

/** A tool is missing or does not work. The message says what is wrong and how to mend it. */
export class ToolchainError extends Error {}

/** Every file that a probe's answer rests on goes through this, so that a build knows when to ask again. */
export interface Observer {
  readonly signal?: AbortSignal;
  stat(path: string): Stats | undefined;
  digest(path: string): string | undefined;
}

/** An observer that notes nothing, for commands that only ask what is installed and keep no result. */
export const UNOBSERVED: Observer = { stat: (path) => statSync(path, { throwIfNoEntry: false }), digest: () => "" };

export interface Tool {
  readonly name: string;
  readonly command: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly fingerprint: string;
  readonly files: readonly string[];
}

interface Answer {
  readonly stdout: string;
  readonly stderr: string;
}

const PROBE_TIMEOUT_MS = 120_000;

export function installHint(packages: string): string {
  return `on Debian or Ubuntu, install it with: sudo apt-get install ${packages}`;
}

/** Splits at blanks, except between quotes. */
export function splitWords(text = ""): string[] {
  const words = text.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

export class Probe {
  /** The tools' environment. Its folders are absolute, since tools run in scratch folders. */
  readonly env: Readonly<Record<string, string>>;

  constructor(
    readonly environment: Environment,
    readonly observer: Observer,
    /** Further variables for the programs that it asks. */
    private readonly extra: Readonly<Record<string, string>> = {},
  ) {
    const { variables, cwd } = environment;
    const anchored = (list: string): string =>
      list
        .split(":")
        .map((folder) => resolve(cwd, folder))
        .join(":");
    const searched = SEARCH_PATHS.flatMap((name) => (variables[name] ? [[name, anchored(variables[name])]] : []));
    this.env = { PATH: anchored(variables.PATH ?? "/usr/bin:/bin"), ...Object.fromEntries(searched) };
  }

  /** Where a program is looked for, in order: as by the shell, but `folders` come before `PATH`. */
  placesOf(name: string, folders: readonly string[] = []): string[] {
    if (name.includes("/")) return [resolve(this.environment.cwd, name)];
    return [...folders, ...this.env.PATH.split(":")].map((folder) => join(folder, name));
  }

  which(name: string, folders?: readonly string[]): string | undefined {
    return this.placesOf(name, folders).find((path) => {
      const stats = this.observer.stat(path);
      return stats?.isFile() && (stats.mode & 0o111) !== 0;
    });
  }

  /** Reads a variable such as `CXX`: a program's name, or a command such as `ccache g++ -m64`. */
  command(text: string): string[] | undefined {
    const whole = this.which(text);
    if (whole) return [whole];
    const [first = "", ...rest] = splitWords(text);
    const program = first && this.which(first);
    const located = rest.map((word) => (word.startsWith("-") ? word : (this.which(word) ?? this.file(word) ?? word)));
    return program ? [program, ...located] : undefined;
  }

  private file(name: string): string | undefined {
    const path = resolve(this.environment.cwd, name);
    return this.observer.stat(path)?.isFile() ? path : undefined;
  }

  /** What the command prints. An error if it fails or prints nothing, or all broken tools would look alike. */
  async ask(argv: readonly string[], cwd = "/"): Promise<Answer> {
    const { error, stdout, stderr } = await this.execute(argv, cwd);
    if (!error && (stdout + stderr).trim()) return { stdout, stderr };
    const lines = stderr.trim().split("\n");
    const said = lines.find((line) => /\b(error|fatal)\b/i.test(line)) ?? lines.at(-1);
    const cause = error ? `failed: ${said || `exit status ${error.code ?? error.signal}`}` : "printed nothing";
    throw new ToolchainError(`cannot identify ${argv[0]}: \`${argv.join(" ")}\` ${cause}`);
  }

  /** The command's standard output, even if it fails. */
  async printed(argv: readonly string[], cwd: string): Promise<string> {
    const { stdout } = await this.execute(argv, cwd);
    this.observer.signal?.throwIfAborted();
    return stdout;
  }

  private execute(argv: readonly string[], cwd: string): Promise<Answer & { error: ExecFileException | null }> {
    const options = {
      cwd,
      env: { ...this.env, ...this.extra, LC_ALL: "C" },
      signal: this.observer.signal,
      timeout: PROBE_TIMEOUT_MS,
    };
    return new Promise((done) => {
      const child = execFile(argv[0], argv.slice(1), options, (error, stdout, stderr) =>
        done({ error, stdout, stderr }),
      );
      child.stdin?.end();
    });
  }

  /** Like `ask`, but a failure gives nothing. Cancellation still throws, or it would be remembered as a failure. */
  attempt(argv: readonly string[], cwd?: string): Promise<Answer | undefined> {
    return this.ask(argv, cwd).catch(() => void this.observer.signal?.throwIfAborted());
  }

  /** `parts` are the other programs that it runs; `answers` are what it said of itself. */
  tool(
    name: string,
    command: readonly string[],
    parts: readonly (string | undefined)[] = [],
    answers: readonly string[] = [],
  ): Tool {
    const files = [...new Set([...command.filter(isAbsolute), ...parts])].filter((path) => path !== undefined);
    const contents = files.map((path) => this.observer.digest(path));
    const searched = SEARCH_PATHS.map((variable) => this.env[variable]);
    const identity = JSON.stringify([contents, command.filter((word) => !isAbsolute(word)), searched, answers]);
    return { name, command, env: this.env, fingerprint: createHash("sha256").update(identity).digest("hex"), files };
  }

  /** A tool that is one file. */
  require(name: string, packages: string, folders: readonly string[] = []): Tool {
    const path = this.which(name, folders);
    if (!path) throw new ToolchainError(`${name} was not found; ${installHint(packages)}`);
    return this.tool(name, [path]);
  }
}
