// Parses statements and blocks.

import type { Cursor } from "./cursor.ts";
import { parseArguments, parseExpression, parseIterator, parseParenthesized } from "./expressions.ts";
import { NEEDS_VERSION_2, type TokenKind } from "./tokens.ts";
import type { ArithmeticOperator, StatementNode, StatementNodeForm, TypedName, VariableNode } from "./tree.ts";
import { atTypeKeyword, parseType, parseTypedName } from "./type-names.ts";

const COMPOUND_ASSIGNMENTS: Partial<Record<TokenKind, ArithmeticOperator>> = {
  "+=": "+",
  "-=": "-",
  "*=": "*",
  "/=": "/",
  "%=": "%",
};

const NO_LOOPS = "the only loop is 'foreach', and a strand's 'update' runs again until it stabilizes";

export function parseBlock(cursor: Cursor): StatementNode {
  const first = cursor.expect("{").range;
  const statements: StatementNode[] = [];
  while (!cursor.at("}") && !atNextSection(cursor)) {
    const statement = cursor.recovering(() => parseStatement(cursor));
    if (statement) statements.push(statement);
  }
  if (!cursor.accept("}")) cursor.complain(cursor.expectation(`'}' to close the block of line ${first.line}`));
  return { kind: "block", statements, range: cursor.since(first) };
}

/** The block of a function, a method or a global step, which a semicolon may follow. */
export function parseBody(cursor: Cursor): StatementNode {
  const block = parseBlock(cursor);
  cursor.accept(";");
  return block;
}

/** The rest of a variable's declaration: `= value;` or `;`. */
export function parseInitializer(cursor: Cursor, declared: TypedName): VariableNode {
  if (cursor.at(";") && cursor.version === 1) cursor.complain(`a declaration without a value ${NEEDS_VERSION_2}`);
  if (cursor.accept(";")) return declared;
  cursor.expect("=");
  const value = parseExpression(cursor);
  if (cursor.at("..")) cursor.fail(`a range outside 'initially' ${NEEDS_VERSION_2}`);
  cursor.semicolon();
  return { ...declared, value };
}

function atNextSection(cursor: Cursor): boolean {
  return cursor.atSection() && !atAssignmentOperator(cursor);
}

function atAssignmentOperator(cursor: Cursor): boolean {
  const { kind } = cursor.peek();
  return kind === "=" || kind in COMPOUND_ASSIGNMENTS;
}

function parseStatement(cursor: Cursor): StatementNode {
  cursor.descend();
  const first = cursor.token.range;
  const statement = cursor.at("{")
    ? parseBlock(cursor)
    : Object.assign(parseForm(cursor), { range: cursor.since(first) });
  cursor.ascend();
  return statement;
}

function parseForm(cursor: Cursor): StatementNodeForm {
  if (cursor.accept("if")) {
    const condition = parseParenthesized(cursor);
    const yes = parseStatement(cursor);
    return { kind: "if", condition, yes, no: cursor.accept("else") ? parseStatement(cursor) : undefined };
  }
  if (cursor.accept("foreach")) {
    cursor.expect("(");
    const type = parseType(cursor);
    if (type.kind === "named" && cursor.at("in")) {
      cursor.fail(`the variable of a 'foreach' needs a type, as in 'int ${type.name.text}'`, type.range);
    }
    const iterator = parseIterator(cursor);
    cursor.expect(")");
    return { kind: "foreach", type, iterator, body: parseStatement(cursor) };
  }
  if (atTypeKeyword(cursor) || (cursor.at("name") && !atAssignmentOperator(cursor))) {
    if (cursor.at("name")) refuseForeignStatement(cursor);
    return { kind: "variable", ...parseInitializer(cursor, parseTypedName(cursor)) };
  }
  const form = parseSimpleForm(cursor);
  cursor.semicolon();
  return form;
}

/** The statements that end in a semicolon, without it. */
function parseSimpleForm(cursor: Cursor): StatementNodeForm {
  const { kind } = cursor.token;
  if (kind === "name" || atAssignmentOperator(cursor)) {
    const name = cursor.name();
    const operator = COMPOUND_ASSIGNMENTS[cursor.next().kind];
    return { kind: "assign", name, operator, value: parseExpression(cursor) };
  }
  if (cursor.accept("print")) return { kind: "print", args: parseArguments(cursor) };
  if (cursor.accept("new"))
    return { kind: "new", name: cursor.name("the strand's name"), args: parseArguments(cursor) };
  if (cursor.accept("return")) return { kind: "return", value: parseExpression(cursor) };
  if (kind !== "continue" && kind !== "stabilize" && kind !== "die") return cursor.unexpected("a statement");
  cursor.next();
  return { kind };
}

/** A name that is not assigned must be a type. Says what is wrong where a statement of another language was meant. */
function refuseForeignStatement(cursor: Cursor): void {
  const { text, range } = cursor.token;
  const following = cursor.peek().kind;
  if (following === "name") return;
  if (["for", "while", "do", "break"].includes(text)) {
    // The semicolons of a C loop's header end no statement.
    while (text === "for" && !["{", "}", ")", "end"].includes(cursor.token.kind)) cursor.next();
    cursor.fail(`Diderot has no '${text}': ${NO_LOOPS}`, range);
  }
  if (following === "(") cursor.fail(`a call is not a statement; assign its result, as in 'x = ${text}(...);'`);
  if ((following === "+" || following === "-") && cursor.peek(2).kind === following) {
    cursor.fail(`Diderot has no '${following}${following}'; write '${text} ${following}= 1;'`);
  }
  let ahead = 1;
  while (!["name", ";", "end", "="].includes(cursor.peek(ahead).kind) || isInsideBrackets(cursor, ahead)) ahead++;
  if (following === "." || ((following === "[" || following === "{") && cursor.peek(ahead).kind === "=")) {
    cursor.fail(`a part of '${text}' cannot be assigned; only a whole variable can`);
  }
}

/** Whether the name that lies so far ahead is an index or a size, and not the name being declared. */
function isInsideBrackets(cursor: Cursor, ahead: number): boolean {
  return cursor.peek(ahead).kind === "name" && !["]", "}"].includes(cursor.peek(ahead - 1).kind);
}
