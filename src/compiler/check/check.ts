// From a syntax tree to a checked program.

import type { CompileOptions, Diagnostic, FileReference, ImageLookup } from "../api.ts";
import type { StatementNode, SyntaxTree } from "../syntax/tree.ts";
import type { Body, InputDefinition, Statement, TypedProgram } from "../typed.ts";
import { Context } from "./context.ts";
import { checkConstant, checkFieldFunction, checkFunction, checkInput } from "./declarations.ts";
import { reportOversized } from "./expressions.ts";
import { ENTRY } from "./flow.ts";
import { fileOf } from "./loads.ts";
import { checkBody, checkVariable } from "./statements.ts";
import { checkCreation, checkStrand } from "./strand.ts";

/** What an editor may ask about. It covers all that could be checked, whatever errors there were. */
export type SourceIndex = Pick<Context, "mentions" | "expressions" | "show">;

export interface Checked {
  /** Absent if there was an error, or a pending image whose type is not declared. */
  readonly program?: TypedProgram;
  readonly diagnostics: Diagnostic[];
  /** Complete even if there were errors. */
  readonly files: FileReference[];
  readonly index: SourceIndex;
}

export function check(tree: SyntaxTree, options: CompileOptions, images: ImageLookup): Checked {
  const context = new Context(tree, options, images);
  const program = checkProgram(context);
  reportOversized(context);
  // After an error, a name may seem unused only because its use is wrong.
  const sound = context.report.errorCount === 0 && !context.incomplete;
  if (sound) warnOfUnused(context);
  const files = [...context.files.values()];
  return { ...(sound && program && { program }), diagnostics: context.report.diagnostics(), files, index: context };
}

/** The name of a file is a constant expression, so only the constants have to be checked. */
export function findFiles(tree: SyntaxTree, options: CompileOptions): FileReference[] {
  const context = new Context(tree, options, () => ({ problem: "it has not been read" }));
  for (const node of tree.declarations) if (node.kind === "const") checkConstant(context, node);
  const declared = new Set<unknown>(tree.declarations.map((node) => "value" in node && node.value));
  return tree.loads.flatMap((load) => {
    const file = fileOf(context, load);
    return file ? { ...file, typed: declared.has(load) } : [];
  });
}

function checkProgram(context: Context): TypedProgram | undefined {
  const { tree } = context;
  const globals = checkGlobals(context);
  const strand = tree.strand && checkStrand(context, tree.strand);
  const globalStart = checkGlobalStep(context, tree.start);
  const globalUpdate = checkGlobalStep(context, tree.update);
  const creation = tree.creation && checkCreation(context, tree.creation);
  const stepped = context.stepped || globalUpdate !== undefined;
  const { reordered } = context;
  return strand && creation && { ...globals, strand, globalStart, globalUpdate, creation, stepped, reordered };
}

function checkGlobals(context: Context): Pick<TypedProgram, "inputs" | "initialize"> {
  const { tree } = context;
  const inputs: (InputDefinition | undefined)[] = [];
  const variables: (Statement | undefined)[] = [];
  for (const node of tree.declarations) {
    if (node.kind === "input") inputs.push(checkInput(context, node));
    else if (node.kind === "const") checkConstant(context, node);
    else if (node.kind === "function") checkFunction(context, node);
    else if (node.kind === "fieldFunction") variables.push(checkFieldFunction(context, node));
    else variables.push(checkVariable(context, node, "global variable"));
  }
  const block = tree.initialize ? checkBody(context, { kind: "globalInitialize" }, tree.initialize) : [];
  const unassigned = [...context.flow.unassigned].filter((variable) => variable.role === "global");
  context.requireAssigned(unassigned, "the global");
  context.flow = ENTRY;
  return {
    inputs: inputs.filter((input) => input !== undefined),
    initialize: [...variables.filter((declaration) => declaration !== undefined), ...block],
  };
}

function checkGlobalStep(context: Context, node: StatementNode | undefined): Body | undefined {
  const body = node && checkBody(context, { kind: "globalStep" }, node);
  context.flow = ENTRY;
  return body;
}

function warnOfUnused({ declared, report }: Context): void {
  // An expression that was checked more than once has declared its variables as often; the last attempt counts.
  const latest = new Map(declared.map((symbol) => [symbol.name, symbol]));
  for (const { kind, name, used } of latest.values()) {
    if (!used) report.warn(name.range, `the ${kind} '${name.text}' is never used`);
  }
}
