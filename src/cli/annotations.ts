// Under GitHub Actions, errors and warnings are also printed as workflow commands, which put them beside the code.

import { relative, resolve } from "node:path";

/** Matches an error or warning in the output of g++ or clang++. */
const COMPILER_DIAGNOSTIC = /^(.+?):(\d+):(\d+): (?:fatal )?(error|warning): (.*)$/gm;

interface Annotation {
  readonly kind: string;
  readonly text: string;
  readonly file?: string;
  readonly span?: { readonly line: number; readonly column: number };
}

/** GitHub reads workflow commands on either stream. They go to standard error, so that `--json` has standard output to itself. */
export function annotate(message: Annotation, stderr: { write(text: string): unknown }): void {
  if (process.env.GITHUB_ACTIONS !== "true" || message.kind === "stdout") return;
  const annotations = message.kind === "stderr" ? compilerDiagnostics(message.text) : [message];
  for (const annotation of annotations) stderr.write(workflowCommand(annotation));
}

function compilerDiagnostics(printed: string): Annotation[] {
  return [...printed.matchAll(COMPILER_DIAGNOSTIC)].map(([, file, line, column, kind, text]) => ({
    kind,
    text,
    file,
    span: { line: Number(line), column: Number(column) },
  }));
}

function workflowCommand({ kind, text, file, span }: Annotation): string {
  const path =
    file && relative(process.env.GITHUB_WORKSPACE ?? "", resolve(file)).replace(/[%\r\n:,]/g, encodeURIComponent);
  const properties = [path && `file=${path}`, span && `line=${span.line},col=${span.column}`].filter(Boolean).join(",");
  return `::${kind}${properties && ` ${properties}`}::${text.replace(/[%\r\n]/g, encodeURIComponent)}\n`;
}
