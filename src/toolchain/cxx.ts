// The C++ compiler, the linker and the libraries that go with it.

import { createHash } from "node:crypto";
import { installHint, type Probe, splitWords, type Tool, ToolchainError } from "./probe.ts";

export interface Cxx {
  /** Its fingerprint covers the driver, the compiler proper and the assembler. */
  readonly compiler: Tool;
  readonly family: "gcc" | "clang";
  /** Whether the command is g++ itself, and no wrapper. */
  readonly isPlainGcc: boolean;
  /** One line, for people. */
  readonly version: string;
  /** From `DBUILD_CXXFLAGS`, for every compile and link. */
  readonly flags: readonly string[];
  /** In the order of the search. */
  readonly includeFolders: readonly string[];
  readonly libraryFolders: readonly string[];
  readonly programFolders: readonly string[];
  /** Flags that make the compiler use the fastest linker that works. */
  readonly linkerFlags: readonly string[];
  /** Whether `libstdc++.a` is installed. Some distributions package it apart. */
  readonly hasStaticLibrary: boolean;
}

/** The fastest first. */
const LINKERS = ["mold", "lld", "gold"];
/** A library that was built from source lies here. The system's linker looks in it, but those do not. */
const LOCAL_LIBRARIES = "/usr/local/lib";
const OLDEST = { gcc: 11, clang: 12 };

export async function findCxx(probe: Probe): Promise<Cxx> {
  const { CXX, DBUILD_CXXFLAGS } = probe.environment.variables;
  const command = CXX ? probe.command(CXX) : (probe.command("g++") ?? probe.command("clang++") ?? probe.command("c++"));
  if (!command) {
    const missing = CXX ? `the C++ compiler ${CXX}, which CXX names, was not found` : "no C++ compiler was found";
    throw new ToolchainError(`${missing}; ${installHint(CXX?.includes("clang") ? "clang" : "g++")}`);
  }
  const flags = splitWords(DBUILD_CXXFLAGS);
  const quiet = [...command, ...flags, "-w"];
  const [{ stdout: macros, stderr: log }, { stdout: searched }] = await Promise.all([
    probe.ask([...quiet, "-v", "-E", "-dM", "-x", "c++", "/dev/null"]),
    probe.ask([...quiet, "-print-search-dirs"]),
  ]);
  const version = /^.*(?:gcc|clang) version .*$/m.exec(log)?.[0].trim();
  if (!version || !macros.includes("__cplusplus")) {
    throw new ToolchainError(`cannot identify ${command[0]} as g++ or clang++; set CXX to one of them`);
  }
  const family = macros.includes("__clang__") ? "clang" : "gcc";
  const major = Number((family === "gcc" ? /__GNUC__ (\d+)/ : /__clang_major__ (\d+)/).exec(macros)?.[1]);
  if (major < OLDEST[family]) {
    const wanted = `g++ ${OLDEST.gcc} or clang++ ${OLDEST.clang}`;
    throw new ToolchainError(`${command[0]} is too old (${version}); set CXX to ${wanted}, or a later one`);
  }
  const folders = (kind: string): string[] =>
    (new RegExp(`^${kind}: =?(.*)$`, "m").exec(searched)?.[1].split(":") ?? []).map((path) => path.replace(/\/$/, ""));
  const programFolders = folders("programs");
  const searchList = /search starts here:\n(.*)End of search list/s.exec(log)?.[1] ?? "";
  const includeFolders = [...searchList.matchAll(/^ (\/.*)$/gm)].map((match) => match[1]);
  // Look at the missing search folders too, so that the compiler is asked again once one of them appears.
  for (const [, absent] of log.matchAll(/^ignoring nonexistent directory "(.*)"$/gm)) probe.observer.stat(absent);

  // The command may be a wrapper: the log names the programs that really ran.
  const driver = /^COLLECT_GCC=(.*)$/m.exec(log)?.[1];
  const proper = /^ "?(\/.*?)"? (?:-cc1|-E) /m.exec(log)?.[1];
  const parts = [driver, proper, "as"].map((name) => name && probe.which(name, programFolders));
  const compiler = probe.tool(family === "gcc" ? "g++" : "clang++", command, parts, [
    version,
    macros,
    ...includeFolders,
  ]);
  const added = flags.filter((flag) => flag.startsWith("-L/")).map((flag) => flag.slice(2));
  const libraryFolders = [...new Set([...added, ...folders("libraries"), LOCAL_LIBRARIES])];
  const linkerFlags = await findLinker(probe, command, programFolders);
  const hasStaticLibrary =
    family === "gcc" && libraryFolders.some((folder) => probe.observer.stat(`${folder}/libstdc++.a`));
  const places = { includeFolders, libraryFolders, programFolders };
  const isPlainGcc = family === "gcc" && command.length === 1 && driver === command[0];
  return { compiler, family, isPlainGcc, version, flags, ...places, linkerFlags, hasStaticLibrary };
}

async function findLinker(probe: Probe, command: readonly string[], folders: readonly string[]): Promise<string[]> {
  for (const name of [...LINKERS, ""]) {
    const path = probe.which(name ? `ld.${name}` : "ld", folders);
    const flags = name ? [`-fuse-ld=${name}`, `-Wl,-L${LOCAL_LIBRARIES}`] : [];
    // An older compiler may not know the newer linkers.
    const help = path && (await probe.attempt([...command, ...flags, "-Wl,--help"]));
    if (help) return flags;
  }
  throw new ToolchainError(`no working linker was found; ${installHint("binutils")}`);
}

export interface Library {
  readonly title: string;
  readonly header: string;
  /** What follows `-l`. */
  readonly name: string;
  readonly packages: string;
}

export const TEEM: Library = { title: "Teem", header: "teem/nrrd.h", name: "teem", packages: "libteem-dev" };
export const OPENCL: Library = {
  title: "OpenCL",
  header: "CL/cl.h",
  name: "OpenCL",
  packages: "ocl-icd-opencl-dev pocl-opencl-icd",
};

/** Gives the library's path. */
export function findLibrary(probe: Probe, cxx: Cxx, library: Library): string {
  const exists = (path: string): boolean => probe.observer.stat(path) !== undefined;
  const names = [`lib${library.name}.so`, `lib${library.name}.a`];
  const hasHeader = cxx.includeFolders.some((folder) => exists(`${folder}/${library.header}`));
  const path = cxx.libraryFolders.flatMap((folder) => names.map((name) => `${folder}/${name}`)).find(exists);
  if (hasHeader && path) return path;
  throw new ToolchainError(
    `the ${library.title} library was not found (no ${hasHeader ? names[0] : library.header}); ${installHint(library.packages)}` +
      " (or name its folders in CPATH and LIBRARY_PATH)",
  );
}

export interface Cpu {
  readonly flags: readonly string[];
  /** What the flags mean to this compiler on this machine. */
  readonly meaning: string;
  /** Whether a register holds fewer than four doubles. */
  readonly narrowVectors: boolean;
}

/** What every machine that shares results is taken to have. */
export const PORTABLE_CPU = process.arch === "x64" ? "x86-64-v3" : "generic";

export async function resolveCpu(probe: Probe, cxx: Cxx, name: string): Promise<Cpu> {
  const flags = [`${process.arch === "x64" || name.startsWith("armv") ? "-march" : "-mcpu"}=${name}`];
  const { stdout, stderr } = await probe
    .ask([...cxx.compiler.command, ...flags, "-v", "-E", "-dM", "-x", "c++", "/dev/null"])
    .catch((error: Error) => {
      throw new ToolchainError(`${cxx.compiler.name} cannot compile for the CPU "${name}": ${error.message}`);
    });
  // The driver turns `native` into a model, features and cache sizes for the compiler proper.
  const expanded = stderr.split("\n").flatMap((line) => (line.startsWith(" ") ? splitWords(line) : []));
  const chosen = expanded.filter(
    (word, at) => word.startsWith("-m") || /^(--param|-t\w+-(cpu|feature))$/.test(expanded[at - 1]),
  );
  const model = /-march=(?!native)([\w.-]+)|-target-cpu ([\w.-]+)/.exec(stderr)?.slice(1).join("") ?? name;
  const meaning = `${model} ${createHash("sha256").update(chosen.join(" ")).update(stdout).digest("hex")}`;
  return { flags, meaning, narrowVectors: !stdout.includes("__AVX2__") };
}
