// The compiler: a pure function from source text to IR text. Nothing here throws; a bug becomes a diagnostic.

import { parseIr } from "../ir/parse.ts";
import { printIr } from "../ir/print.ts";
import type { Program } from "../ir/program.ts";
import { IrError } from "../ir/tokens.ts";
import { verify } from "../ir/verify/index.ts";
import type { Compilation, CompileOptions, Diagnostic, FileReference, ImageLookup } from "./api.ts";
import { check, findFiles } from "./check/check.ts";
import { draftOf, fingerprintOf } from "./draft.ts";
import { Refusal } from "./lower/refusal.ts";
import { lowerToIr, OPTIMIZATIONS, precisionOf } from "./passes.ts";
import { parse } from "./syntax/parse.ts";

/** Sees the IR after each pass. If it throws, that pass gets the blame. */
export type Inspector = (program: Program, pass: string) => void;

const MAX_IR_CHARACTERS = 64_000_000;

let lastParse: { readonly source: string; readonly parsed: ReturnType<typeof parse> } | undefined;

/** A build asks for a source's files and then compiles it. */
function parseOnce(source: string): ReturnType<typeof parse> {
  if (lastParse?.source !== source) lastParse = { source, parsed: parse(source) };
  return lastParse.parsed;
}

/** Lowering takes most of the time, and a changed number leaves a draft as it was. */
let lastDraft: { readonly key: string; readonly output: NonNullable<Compilation["output"]> } | undefined;

export function compile(
  source: string,
  options: CompileOptions,
  images: ImageLookup,
  inspect?: Inspector,
): Compilation {
  const diagnostics: Diagnostic[] = [];
  let files: readonly FileReference[] = [];
  let pass = "parse";
  try {
    const parsed = parseOnce(source);
    diagnostics.push(...parsed.diagnostics);
    if (!parsed.tree) return { diagnostics, files };
    pass = "check";
    const checked = check(parsed.tree, options, images);
    files = checked.files;
    // After a syntax error, the checker would mostly complain of what the parser skipped.
    if (diagnostics.some(({ severity }) => severity === "error")) return { diagnostics, files };
    diagnostics.push(...checked.diagnostics);
    if (!checked.program) return { diagnostics, files };
    pass = "lower";
    const draft = options.draft ? draftOf(checked.program, precisionOf(options)) : undefined;
    const key = draft && JSON.stringify(options) + fingerprintOf(draft.program);
    if (draft && lastDraft && lastDraft.key === key) {
      return { diagnostics, files, output: { ...lastDraft.output, draftValues: draft.values } };
    }
    let program = lowerToIr(draft?.program ?? checked.program, options);
    inspect?.(program, pass);
    for (const optimization of options.optimize ? OPTIMIZATIONS : []) {
      pass = optimization.name;
      program = optimization.run(program);
      inspect?.(program, pass);
    }
    pass = "print";
    const output = outputOf(program);
    if (key) lastDraft = { key, output };
    return { diagnostics, files, output: { ...output, ...(draft && { draftValues: draft.values }) } };
  } catch (error) {
    const fatal = failure(error, pass);
    // A warning gives way to the error that it has turned out to be.
    const others = diagnostics.filter(
      ({ message, range }) => message !== fatal.message || range?.line !== fatal.range?.line,
    );
    return { diagnostics: [...others, fatal], files };
  }
}

/** The files that a program names. It needs none of them, so it can be asked before they are made. */
export function referencedFiles(source: string, options: CompileOptions): FileReference[] {
  try {
    const { tree } = parseOnce(source);
    return tree ? findFiles(tree, options) : [];
  } catch {
    // `compile` meets the same fault, and reports it.
    return [];
  }
}

/** Checks IR from another front end, and gives its canonical text. The positions are lines of the given text. */
export function compileIr(text: string): Compilation {
  try {
    if (text.length > MAX_IR_CHARACTERS) throw new IrError(`the IR is longer than ${MAX_IR_CHARACTERS} characters`);
    const program = parseIr(
      text,
      text.split("\n").map((_, index) => index + 1),
    );
    verify(program);
    const files = program.inputs.flatMap(({ name, into, fallback }): FileReference[] =>
      fallback?.kind === "file"
        ? [{ path: fallback.path, kind: into.kind === "image" ? "image" : "sequence", input: name }]
        : [],
    );
    return { diagnostics: [], files, output: outputOf(program) };
  } catch (error) {
    if (!(error instanceof IrError)) return { diagnostics: [failure(error, "read IR")], files: [] };
    const { line, message } = error;
    const range = line ? { line, column: 1, endLine: line, endColumn: 2 } : undefined;
    return { diagnostics: [{ severity: "error", message, range }], files: [] };
  }
}

function outputOf(program: Program): NonNullable<Compilation["output"]> {
  const outputNames = program.namedState.filter(({ output }) => output).map(({ name }) => name);
  return { ...printIr(program), outputNames, stepped: program.stepped };
}

function failure(error: unknown, pass: string): Diagnostic {
  if (error instanceof Refusal) return { severity: "error", message: error.message, range: error.range };
  const cause = error instanceof Error ? error.message : String(error);
  if (error instanceof RangeError && cause.includes("call stack")) {
    return { severity: "error", message: "the program's expressions, fields and calls are nested too deeply" };
  }
  const message = `internal compiler error in the pass "${pass}": ${cause}. This is a bug in dbuild; please report it`;
  return { severity: "error", message };
}
