// Parses expressions, by precedence climbing.

import type { Cursor } from "./cursor.ts";
import { NEEDS_VERSION_2, type TokenKind } from "./tokens.ts";
import type { BinaryOperator, ExpressionNode, ExpressionNodeForm, IteratorNode, Load } from "./tree.ts";

/** Loosest first. `^` is missing, since it binds tighter than the prefix operators. */
const LEVELS: readonly (readonly BinaryOperator[])[] = [
  [".."],
  ["||"],
  ["&&"],
  ["<", "<=", "==", "!=", ">=", ">"],
  ["+", "-", "@"],
  ["*", "/", "%", "⊛", "•", "×", "⊗", ":"],
  ["∘"],
];

const PRECEDENCE = new Map<TokenKind, number>(
  LEVELS.flatMap((operators, level) => operators.map((operator): [TokenKind, number] => [operator, level])),
);

export function parseExpression(cursor: Cursor): ExpressionNode {
  cursor.descend();
  const first = cursor.token.range;
  // In version 1.0, `..` is part of the creation clause and no operator.
  let node = parseBinary(cursor, cursor.version === 1 ? 1 : 0);
  // At the start of a line and before a parenthesis, `if` may instead begin a statement after a forgotten semicolon.
  if (cursor.at("if") && !beginsIfStatement(cursor)) {
    cursor.next();
    const condition = parseExpression(cursor);
    cursor.expect("else");
    const no = parseExpression(cursor);
    node = { kind: "conditional", condition, yes: node, no, range: cursor.since(first) };
  }
  cursor.ascend();
  return node;
}

/** Whether `if (...)` is followed by a statement. No expression goes on that way. */
function beginsIfStatement(cursor: Cursor): boolean {
  if (cursor.peek().kind !== "(" || cursor.token.range.line === cursor.previous.range.endLine) return false;
  let ahead = 2;
  for (let open = 1; open > 0; ahead++) {
    const { kind } = cursor.peek(ahead);
    if (kind === "end") return false;
    open += Number(kind === "(") - Number(kind === ")");
  }
  const { kind } = cursor.peek(ahead);
  if (kind === "{") return cursor.version === 2 || cursor.peek(ahead + 1).range.line > cursor.peek(ahead).range.line;
  return ["name", "stabilize", "die", "continue", "return", "print", "new"].includes(kind);
}

function parseBinary(cursor: Cursor, loosest: number): ExpressionNode {
  const first = cursor.token.range;
  let left = parseUnary(cursor);
  for (;;) {
    const level = PRECEDENCE.get(cursor.token.kind);
    if (level === undefined || level < loosest) return left;
    const operator = cursor.next().kind as BinaryOperator;
    cursor.descend();
    const right = parseBinary(cursor, level + 1);
    cursor.ascend();
    left = { kind: "binary", operator, left, right, range: cursor.since(first) };
  }
}

function parseUnary(cursor: Cursor): ExpressionNode {
  const { kind, range: first } = cursor.token;
  if (kind === "-" || kind === "!") {
    const operand = parseOperand(cursor, parseUnary);
    return { kind: "unary", operator: kind, operand, range: cursor.since(first) };
  }
  const left = parseSuffixes(cursor);
  if (!cursor.at("^")) return left;
  const right = parseOperand(cursor, parseUnary);
  return { kind: "binary", operator: "^", left, right, range: cursor.since(first) };
}

/** Steps over an operator and reads what follows it. */
function parseOperand(cursor: Cursor, parse: (cursor: Cursor) => ExpressionNode): ExpressionNode {
  cursor.next();
  cursor.descend();
  const operand = parse(cursor);
  cursor.ascend();
  return operand;
}

function parseSuffixes(cursor: Cursor): ExpressionNode {
  const first = cursor.token.range;
  let node = parseDerivative(cursor);
  for (let form = parseSuffix(cursor, node); form; form = parseSuffix(cursor, node)) {
    node = Object.assign(form, { range: cursor.since(first) });
  }
  return node;
}

function parseSuffix(cursor: Cursor, operand: ExpressionNode): ExpressionNodeForm | undefined {
  const first = cursor.token.range;
  if (cursor.at("(")) return { kind: "apply", callee: operand, args: parseArguments(cursor) };
  if (cursor.accept("[")) {
    if (cursor.at("]")) cursor.unexpected("an index");
    const indices = cursor.list("]", () => (cursor.accept(":") ? (":" as const) : parseExpression(cursor)));
    return { kind: "subscript", operand, indices };
  }
  if (cursor.at(".") && cursor.previous.kind !== "intLiteral") {
    cursor.next();
    return { kind: "member", operand, name: cursor.name("the name of a state variable") };
  }
  if (!cursor.accept("{")) return undefined;
  const inner = parseExpression(cursor);
  if (cursor.at("|")) {
    const comprehension = parseComprehension(cursor, inner);
    return { kind: "apply", callee: operand, args: [{ ...comprehension, range: cursor.since(first) }] };
  }
  cursor.expect("}", cursor.version === 1 ? "'}'" : "'|'");
  if (cursor.version === 2) cursor.complain("version 2.0 writes a subscript as 's[i]'", cursor.since(first));
  return { kind: "subscript", operand, indices: [inner] };
}

function parseDerivative(cursor: Cursor): ExpressionNode {
  const { kind, range: first } = cursor.token;
  if (kind === "∇" || kind === "∇⊗" || kind === "∇×" || kind === "∇•") {
    const operand = parseOperand(cursor, parseDerivative);
    return { kind: "unary", operator: kind, operand, range: cursor.since(first) };
  }
  if (kind === "(") return parseParenthesized(cursor);
  return Object.assign(parsePrimary(cursor), { range: cursor.since(first) });
}

function parsePrimary(cursor: Cursor): ExpressionNodeForm {
  const { kind, text } = cursor.token;
  const value = literalValue(kind, text);
  if (value !== undefined) {
    cursor.next();
    return { kind: "literal", value };
  }
  switch (kind) {
    case "name": {
      const name = cursor.name();
      if (!cursor.at("#")) return { kind: "name", name };
      if (cursor.version === 1) cursor.complain(`relabelling a kernel with '#' ${NEEDS_VERSION_2}`);
      return { kind: "relabel", name, continuity: parseContinuity(cursor) };
    }
    case "|": {
      cursor.next();
      const operand = parseExpression(cursor);
      cursor.expect("|");
      return { kind: "unary", operator: "|", operand };
    }
    case "[":
      cursor.next();
      if (cursor.at("]")) cursor.unexpected("an expression");
      return { kind: "tensor", elements: cursor.list("]", () => parseExpression(cursor)) };
    case "{":
      return parseBraces(cursor);
    case "real":
      cursor.next();
      return { kind: "toReal", operand: parseParenthesized(cursor) };
    case "int":
      if (cursor.peek().kind !== "(") return cursor.unexpected("an expression");
      return { kind: "name", name: { text, range: cursor.next().range } };
    case "identity":
    case "zeros":
    case "nan":
      cursor.next();
      return { kind: "filled", filler: kind, shape: kind === "nan" && !cursor.at("[") ? [] : parseShape(cursor) };
    case "image":
    case "load":
    case "load_image":
    case "load_sequence":
      return parseLoad(cursor);
    default:
      return cursor.unexpected("an expression");
  }
}

function parseLoad(cursor: Cursor): Load {
  const { kind } = cursor.token;
  if (kind === "image" && cursor.version === 2) cursor.complain("version 2.0 loads an image with 'load_image'");
  cursor.next();
  const load: Load = {
    kind: "load",
    what: kind.endsWith("image") ? "image" : "sequence",
    path: parseParenthesized(cursor),
  };
  cursor.loads.push(load);
  return load;
}

function literalValue(kind: TokenKind, text: string): boolean | bigint | number | string | undefined {
  switch (kind) {
    case "true":
    case "false":
      return kind === "true";
    case "intLiteral":
      // Whatever has more digits than this is out of range, as an int and as a real alike.
      return BigInt(text.replace(/^0+(?=\d)/, "").slice(0, 400));
    case "realLiteral":
      return text === "π" ? Math.PI : Number(text);
    case "inf":
      return Infinity;
    case "stringLiteral":
      return text;
    default:
      return undefined;
  }
}

function parseBraces(cursor: Cursor): ExpressionNodeForm {
  cursor.next();
  if (cursor.accept("}")) return { kind: "sequence", elements: [] };
  const elements = [parseExpression(cursor)];
  if (cursor.at("|")) {
    if (cursor.version === 1) cursor.complain(`a comprehension outside a reduction ${NEEDS_VERSION_2}`);
    return parseComprehension(cursor, elements[0]);
  }
  while (cursor.accept(",")) elements.push(parseExpression(cursor));
  cursor.expect("}", "',' or '}'");
  return { kind: "sequence", elements };
}

/** From the bar to the closing brace. */
function parseComprehension(cursor: Cursor, body: ExpressionNode): ExpressionNodeForm {
  cursor.next();
  const iterator = parseIterator(cursor);
  cursor.expect("}");
  return { kind: "comprehension", body, iterator };
}

export function parseIterator(cursor: Cursor, inCreation = false): IteratorNode {
  const name = cursor.name();
  cursor.expect("in");
  const first = cursor.token.range;
  const left = parseExpression(cursor);
  if (!cursor.at("..")) return { name, domain: left };
  if (!inCreation) cursor.complain(`a range outside 'initially' ${NEEDS_VERSION_2}`);
  const right = parseOperand(cursor, parseExpression);
  return { name, domain: { kind: "binary", operator: "..", left, right, range: cursor.since(first) } };
}

export function parseParenthesized(cursor: Cursor): ExpressionNode {
  cursor.expect("(");
  const inner = parseExpression(cursor);
  cursor.expect(")");
  return inner;
}

export function parseArguments(cursor: Cursor): ExpressionNode[] {
  cursor.expect("(");
  return cursor.list(")", () => parseExpression(cursor));
}

export function parseShape(cursor: Cursor): ExpressionNode[] {
  cursor.expect("[", "a shape, such as '[]' or '[3]'");
  return cursor.list("]", () => parseExpression(cursor));
}

/** `#k`. */
export function parseContinuity(cursor: Cursor): number {
  cursor.expect("#");
  return Number(cursor.expect("intLiteral", "the number of continuous derivatives").text);
}
