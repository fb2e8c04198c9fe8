// One version of one document, checked, and the questions that an editor asks about it.

import { type Diagnostic, DiagnosticSeverity, type Hover, type Location, type Position } from "vscode-languageserver";
import type { TextDocument } from "vscode-languageserver-textdocument";
import type { Diagnostic as CompilerDiagnostic, Range } from "../compiler/api.ts";
import { check, type SourceIndex } from "../compiler/check/check.ts";
import type { Mention } from "../compiler/check/symbols.ts";
import { compile } from "../compiler/index.ts";
import { parse } from "../compiler/syntax/parse.ts";
import { covering, toEditor } from "./positions.ts";
import type { Settings } from "./settings.ts";

const FILE_START: Range = { line: 1, column: 1, endLine: 1, endColumn: 2 };

export class Analysis {
  readonly diagnostics: Diagnostic[];
  private readonly index?: SourceIndex;

  constructor(
    private readonly document: TextDocument,
    { options, images, caveat }: Settings,
  ) {
    const parsed = parse(document.getText());
    const checked = parsed.tree && check(parsed.tree, options, images);
    this.index = checked?.index;
    // What is left of a program after a syntax error is good for look-ups, but its type errors would mislead.
    const readable = parsed.diagnostics.every(({ severity }) => severity !== "error");
    let found = [...parsed.diagnostics, ...(readable && checked ? checked.diagnostics : [])];
    // Whether a bad index is an error depends on its use, which only a whole compilation knows.
    if (checked?.program && checked.index.expressions.some(({ kind }) => kind === "badSlice")) {
      found = [...compile(document.getText(), options, images).diagnostics];
    }
    if (caveat) found.unshift({ severity: "warning", message: caveat });
    this.diagnostics = found.map((diagnostic) => this.forEditor(diagnostic));
  }

  /** A name's declaration, or else the type of the innermost expression. */
  hover(position: Position): Hover | null {
    if (!this.index) return null;
    const isThere = covering(this.document, position);
    const mention = this.index.mentions.findLast(isThere);
    // An expression is recorded after its parts.
    const expression = this.index.expressions.find(isThere);
    const code = mention ? heading(mention, this.index) : expression && this.index.show(expression.type);
    const range = (mention ?? expression)?.range;
    if (!code || !range) return null;
    const description = mention?.target.kind === "input" ? mention.target.description : undefined;
    // Inside the fence, a description is plain text. It has no line break, so it cannot close the fence.
    const value = `\`\`\`diderot\n${code}${description ? ` (${JSON.stringify(description)})` : ""}\n\`\`\``;
    return { contents: { kind: "markdown", value }, range: toEditor(this.document, range) };
  }

  definition(position: Position): Location | null {
    const mention = this.index?.mentions.findLast(covering(this.document, position, true));
    return mention ? { uri: this.document.uri, range: toEditor(this.document, mention.target.name.range) } : null;
  }

  private forEditor({ severity, message, range }: CompilerDiagnostic): Diagnostic {
    return {
      severity: severity === "error" ? DiagnosticSeverity.Error : DiagnosticSeverity.Warning,
      range: toEditor(this.document, range ?? FILE_START),
      source: "dbuild",
      message,
    };
  }
}

/** As its declaration would begin. */
function heading({ target }: Mention, index: SourceIndex): string | undefined {
  const name = target.name.text;
  if (target.kind === "strand") return `strand ${name}`;
  if (target.kind === "function") {
    const parameters = target.definition?.parameters.map((each) => `${index.show(each.type)} ${each.name}`);
    return target.definition && `function ${index.show(target.definition.result)} ${name}(${parameters?.join(", ")})`;
  }
  const type = (target.variable ?? target.value)?.type;
  const prefix =
    target.kind === "constant" ? "const " : ["input", "output"].includes(target.kind) ? `${target.kind} ` : "";
  return type && `${prefix}${index.show(type)} ${name}`;
}
