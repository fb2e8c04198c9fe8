// From source text to a syntax tree: the parts of a program, in their order.

import type { Diagnostic } from "../api.ts";
import { LIMITS } from "../limits.ts";
import { Report } from "../report.ts";
import { Abandoned, Cursor } from "./cursor.ts";
import { parseArguments, parseExpression, parseIterator } from "./expressions.ts";
import { tokenize } from "./lexer.ts";
import { parseBody, parseInitializer } from "./statements.ts";
import { NEEDS_VERSION_2, otherSyntaxHint, type TokenKind } from "./tokens.ts";
import type {
  CreationNode,
  DeclarationNode,
  ExpressionNode,
  MethodNode,
  StatementNode,
  StrandNode,
  SyntaxTree,
  TypedName,
  VariableNode,
} from "./tree.ts";
import { atTypeKeyword, parseTypedName } from "./type-names.ts";

export function parse(source: string): { tree?: SyntaxTree; diagnostics: Diagnostic[] } {
  const report = new Report();
  const tree = parseSource(source, report);
  return { ...(tree && { tree }), diagnostics: report.diagnostics() };
}

function parseSource(source: string, report: Report): SyntaxTree | undefined {
  if (source.length > LIMITS.sourceCharacters) {
    return report.error(undefined, `the file is longer than the limit of ${LIMITS.sourceCharacters} characters`);
  }
  const lexed = tokenize(source, report);
  try {
    return lexed && parseProgram(new Cursor(lexed.tokens, lexed.version, report), report);
  } catch (error) {
    if (error instanceof Abandoned) return undefined;
    throw error;
  }
}

/** In the order in which they must be written. */
const PARTS = {
  declarations: "declarations",
  initialize: "the global 'initialize' block",
  strand: "the strand",
  start: "the global 'start' block",
  update: "the block that runs after each step",
  creation: "the creation of the strands",
} as const;

type Part = keyof typeof PARTS;

const PART_KEYWORDS: Partial<Record<TokenKind, Part>> = {
  initialize: "initialize",
  strand: "strand",
  start: "start",
  update: "update",
  global: "update",
  initially: "creation",
  create_array: "creation",
  create_collection: "creation",
};

function parseProgram(cursor: Cursor, report: Report): SyntaxTree {
  const order = Object.keys(PARTS);
  const declarations: DeclarationNode[] = [];
  const tree: { -readonly [Key in keyof SyntaxTree]: SyntaxTree[Key] } = {
    version: cursor.version,
    declarations,
    loads: cursor.loads,
  };
  let latest: Part = "declarations";
  const parsePart = (): void => {
    const part = PART_KEYWORDS[cursor.token.kind] ?? "declarations";
    if (part === "declarations") expectDeclaration(cursor, "a declaration or a strand");
    if (part !== "declarations" && tree[part]) cursor.complain(`a program has only one '${cursor.token.text}' here`);
    else if (order.indexOf(part) >= order.indexOf(latest)) latest = part;
    else cursor.complain(`${PARTS[part]} must come before ${PARTS[latest]}`);
    if (cursor.at("update") && cursor.version === 1) {
      cursor.complain(`a global 'update' block ${NEEDS_VERSION_2}; version 1.0 has 'global'`);
    }
    if (part === "declarations") declarations.push(parseDeclaration(cursor));
    else if (part === "strand") tree.strand = parseStrand(cursor);
    else if (part === "creation") tree.creation = parseCreation(cursor);
    else tree[part] = parseLabelledBody(cursor);
  };
  while (!cursor.at("end")) cursor.recovering(parsePart);
  if (report.errorCount === 0 && !(tree.strand && tree.creation)) {
    const creation = cursor.version === 1 ? "'initially'" : "'create_array' or 'create_collection'";
    cursor.complain(cursor.expectation(tree.strand ? creation : "a strand"));
  }
  return tree;
}

/**
 * Fails unless a declaration can begin here. Statements in such a place mostly follow a stray brace, so all that stands
 * before the next part is skipped with them.
 */
function expectDeclaration(cursor: Cursor, what: string): void {
  const { kind, text } = cursor.token;
  if (atTypeKeyword(cursor) || ["input", "const", "function", "output"].includes(kind)) return;
  if (kind === "name" && cursor.peek().kind === "name") return;
  const hint = kind === "name" ? otherSyntaxHint(text, cursor.version) : undefined;
  if (hint) cursor.fail(hint);
  if (kind === "name" && (cursor.peek().kind === "[" || cursor.peek().kind === "{") && cursor.peek(2).kind !== "name")
    return;
  cursor.abandonSection(what);
}

function parseLabelledBody(cursor: Cursor): StatementNode {
  cursor.next();
  return parseBody(cursor);
}

function parseDeclaration(cursor: Cursor): DeclarationNode {
  if (cursor.accept("function")) return parseFunction(cursor);
  if (cursor.accept("const")) return { kind: "const", ...parseInitializer(cursor, parseTypedName(cursor)) };
  if (cursor.accept("input")) return parseInput(cursor);
  const declared = parseTypedName(cursor);
  if (!cursor.at("(")) return { kind: "variable", ...parseInitializer(cursor, declared) };
  if (declared.type.kind !== "field")
    cursor.fail("a function's definition begins with 'function'", declared.type.range);
  if (cursor.version === 1) cursor.complain(`a field function ${NEEDS_VERSION_2}`);
  cursor.next();
  const parameter = cursor.name("a name for the position");
  cursor.expect(")");
  return { kind: "fieldFunction", ...declared, parameter, body: parseDefinition(cursor) };
}

/** `= e;` */
function parseDefinition(cursor: Cursor): ExpressionNode {
  cursor.expect("=");
  const value = parseExpression(cursor);
  cursor.semicolon();
  return value;
}

function parseInput(cursor: Cursor): DeclarationNode {
  const declared = parseTypedName(cursor);
  let description: string | undefined;
  if (cursor.accept("(")) {
    description = cursor.expect("stringLiteral", "the input's description, in double quotes").text;
    cursor.expect(")");
  }
  if (cursor.at("=")) return { kind: "input", ...declared, description, value: parseDefinition(cursor) };
  cursor.semicolon();
  return { kind: "input", ...declared, description };
}

function parseFunction(cursor: Cursor): DeclarationNode {
  const declared = parseTypedName(cursor);
  const parameters = parseParameters(cursor);
  if (!cursor.at("=")) return { kind: "function", ...declared, parameters, body: parseBody(cursor) };
  const value = parseDefinition(cursor);
  return { kind: "function", ...declared, parameters, body: { kind: "return", value, range: value.range } };
}

function parseParameters(cursor: Cursor): TypedName[] {
  cursor.expect("(");
  return cursor.list(")", () => parseTypedName(cursor));
}

function parseStrand(cursor: Cursor): StrandNode {
  cursor.next();
  const name = cursor.name("the strand's name");
  const parameters = parseParameters(cursor);
  cursor.expect("{");
  const state: (VariableNode & { output: boolean })[] = [];
  const methods: MethodNode[] = [];
  let initialize: StatementNode | undefined;
  const parseMember = (): void => {
    const { kind, range } = cursor.token;
    if (kind === "start" || kind === "update" || kind === "stabilize") {
      methods.push({ kind, range, body: parseLabelledBody(cursor) });
    } else if (kind === "initialize") {
      if (initialize || methods.length > 0) cursor.complain("a strand has one 'initialize' block, before its methods");
      initialize = parseLabelledBody(cursor);
    } else {
      expectDeclaration(cursor, "a state variable or a method");
      if (initialize || methods.length > 0) cursor.complain("state variables must come first in a strand");
      const output = cursor.accept("output");
      state.push({ ...parseInitializer(cursor, parseTypedName(cursor)), output });
    }
  };
  const atLaterPart = (): boolean => cursor.at("global") || PART_KEYWORDS[cursor.token.kind] === "creation";
  while (!cursor.at("}") && !cursor.at("end") && !atLaterPart()) cursor.recovering(parseMember);
  if (cursor.accept("}")) cursor.accept(";");
  else cursor.complain(cursor.expectation("'}' to close the strand"));
  return { name, parameters, state, initialize, methods };
}

function parseCreation(cursor: Cursor): CreationNode {
  const keyword = cursor.next().kind;
  const square = keyword === "initially" && cursor.accept("[");
  if (!square) cursor.expect("{", keyword === "initially" ? "'[' or '{'" : "'{'");
  const name = cursor.name("the strand's name");
  const args = parseArguments(cursor);
  cursor.expect("|");
  if (!cursor.at("name")) cursor.name();
  const iterators = cursor.list(square ? "]" : "}", () => parseIterator(cursor, true));
  cursor.accept(";");
  return { grid: square || keyword === "create_array", name, args, iterators };
}
