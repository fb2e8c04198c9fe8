// Under GitHub Actions, errors and warnings are also printed as workflow commands, which put them beside the code.

import { relative, resolve } from "node:path";

/** As g++ and clang++ write them. */
const COMPILER_DIAGNOSTIC = /^(.+?):(\d+):(\d+): (?:fatal )?(error|warning): (.*)$/gm;

interface Annotation {
  readonly kind: string;
  readonly text: string;
  readonly file?: string;
  readonly span?: { readonly line: number; readonly column: number };
}

/** The runner reads commands on both of a step's streams. Standard error leaves `--json` its own. */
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
