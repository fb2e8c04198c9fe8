// Parses types, as declarations write them.

import type { Range } from "../api.ts";
import type { Cursor } from "./cursor.ts";
import { parseContinuity, parseExpression, parseParenthesized, parseShape } from "./expressions.ts";
import { NEEDS_VERSION_2, type TokenKind } from "./tokens.ts";
import type { ExpressionNode, TypedName, TypeForm, TypeNode } from "./tree.ts";

const TENSOR_KEYWORDS: Partial<Record<TokenKind, readonly number[]>> = {
  real: [],
  vec2: [2],
  vec3: [3],
  vec4: [4],
  mat2: [2, 2],
  mat3: [3, 3],
  mat4: [4, 4],
};

const OTHER_TYPE_KEYWORDS: readonly TokenKind[] = ["bool", "int", "string", "tensor", "image", "kernel", "field"];

export function atTypeKeyword(cursor: Cursor): boolean {
  const { kind } = cursor.token;
  return kind in TENSOR_KEYWORDS || OTHER_TYPE_KEYWORDS.includes(kind);
}

export function parseTypedName(cursor: Cursor): TypedName {
  return { type: parseType(cursor), name: cursor.name() };
}

export function parseType(cursor: Cursor): TypeNode {
  const first = cursor.token.range;
  let type: TypeNode = { ...parseElement(cursor), range: cursor.since(first) };
  let levels = 0;
  for (; cursor.at("[") || cursor.at("{"); levels++) {
    cursor.descend();
    const opening = cursor.next();
    const close = opening.kind === "[" ? "]" : "}";
    const length = cursor.at(close) ? undefined : parseExpression(cursor);
    cursor.expect(close);
    if ((opening.kind === "{") !== (cursor.version === 1)) wrongBrackets(cursor, cursor.since(opening.range));
    type = { kind: "sequence", element: type, length, range: cursor.since(first) };
  }
  for (; levels > 0; levels--) cursor.ascend();
  return type;
}

function wrongBrackets(cursor: Cursor, range: Range): void {
  const message =
    cursor.version === 1
      ? `version 1.0 writes a sequence type as 'real{3}' or 'real{}'; 'real[3]' ${NEEDS_VERSION_2}`
      : "version 2.0 writes a sequence type as 'real[3]' or 'real[]'";
  cursor.complain(message, range);
}

function parseElement(cursor: Cursor): TypeForm {
  if (cursor.at("name")) return { kind: "named", name: cursor.name() };
  if (!atTypeKeyword(cursor)) cursor.unexpected("a type");
  const { kind, range } = cursor.next();
  switch (kind) {
    case "bool":
    case "int":
    case "string":
      return { kind };
    case "tensor":
      return { kind, shape: parseShape(cursor) };
    case "kernel":
      return { kind, continuity: parseContinuity(cursor) };
    case "image":
      return { kind, dimension: parseParenthesized(cursor), shape: parseShape(cursor) };
    case "field": {
      if (!cursor.at("#") && cursor.version === 1)
        cursor.complain(`a field type without '#k' ${NEEDS_VERSION_2}`, range);
      const continuity = cursor.at("#") ? parseContinuity(cursor) : Infinity;
      return { kind, continuity, dimension: parseParenthesized(cursor), shape: parseShape(cursor) };
    }
    default: {
      const axis = (size: number): ExpressionNode => ({ kind: "literal", value: BigInt(size), range });
      return { kind: "tensor", shape: (TENSOR_KEYWORDS[kind] ?? []).map(axis) };
    }
  }
}
