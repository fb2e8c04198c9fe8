// The syntax tree. Both syntaxes give the same one; the version matters afterwards only for the wording of messages.

import type { Range } from "../api.ts";
import type { Version } from "./tokens.ts";

export interface Name {
  readonly text: string;
  readonly range: Range;
}

export type TypeForm =
  | { readonly kind: "bool" | "int" | "string" }
  /** `real`, `vec3` and `mat3` too. */
  | { readonly kind: "tensor"; readonly shape: readonly ExpressionNode[] }
  | { readonly kind: "named"; readonly name: Name }
  | { readonly kind: "sequence"; readonly element: TypeNode; readonly length?: ExpressionNode }
  | { readonly kind: "kernel"; readonly continuity: number }
  | { readonly kind: "image"; readonly dimension: ExpressionNode; readonly shape: readonly ExpressionNode[] }
  | {
      readonly kind: "field";
      readonly continuity: number;
      readonly dimension: ExpressionNode;
      readonly shape: readonly ExpressionNode[];
    };

export type TypeNode = TypeForm & { readonly range: Range };

/** `|` is the norm. */
export type UnaryOperator = "-" | "!" | "|" | "∇" | "∇⊗" | "∇×" | "∇•";
export type ArithmeticOperator = "+" | "-" | "*" | "/" | "%";
export type BinaryOperator =
  | ArithmeticOperator
  | ("^" | "@" | "⊛" | "•" | "×" | "⊗" | ":" | "∘" | "<" | "<=" | "==" | "!=" | ">=" | ">" | "&&" | "||" | "..");

export interface IteratorNode {
  readonly name: Name;
  readonly domain: ExpressionNode;
}

export type ExpressionNodeForm =
  | { readonly kind: "literal"; readonly value: boolean | bigint | number | string }
  | { readonly kind: "name"; readonly name: Name }
  /** `h#k`. */
  | { readonly kind: "relabel"; readonly name: Name; readonly continuity: number }
  | { readonly kind: "unary"; readonly operator: UnaryOperator; readonly operand: ExpressionNode }
  | {
      readonly kind: "binary";
      readonly operator: BinaryOperator;
      readonly left: ExpressionNode;
      readonly right: ExpressionNode;
    }
  | {
      readonly kind: "conditional";
      readonly condition: ExpressionNode;
      readonly yes: ExpressionNode;
      readonly no: ExpressionNode;
    }
  /** A call or a probe. `f{e | x in s}` is `f({e | x in s})`. */
  | { readonly kind: "apply"; readonly callee: ExpressionNode; readonly args: readonly ExpressionNode[] }
  | {
      readonly kind: "subscript";
      readonly operand: ExpressionNode;
      readonly indices: readonly (ExpressionNode | ":")[];
    }
  | { readonly kind: "member"; readonly operand: ExpressionNode; readonly name: Name }
  | { readonly kind: "tensor"; readonly elements: readonly ExpressionNode[] }
  | { readonly kind: "sequence"; readonly elements: readonly ExpressionNode[] }
  | { readonly kind: "comprehension"; readonly body: ExpressionNode; readonly iterator: IteratorNode }
  | { readonly kind: "toReal"; readonly operand: ExpressionNode }
  | {
      readonly kind: "filled";
      readonly filler: "zeros" | "nan" | "identity";
      readonly shape: readonly ExpressionNode[];
    }
  | Load;

export interface Load {
  readonly kind: "load";
  readonly what: "image" | "sequence";
  readonly path: ExpressionNode;
}

export type ExpressionNode = ExpressionNodeForm & { readonly range: Range };
export type NodeOf<Kind extends ExpressionNode["kind"]> = Extract<ExpressionNode, { kind: Kind }>;

export interface TypedName {
  readonly type: TypeNode;
  readonly name: Name;
}

export interface VariableNode extends TypedName {
  readonly value?: ExpressionNode;
}

export type StatementNodeForm =
  | { readonly kind: "block"; readonly statements: readonly StatementNode[] }
  | ({ readonly kind: "variable" } & VariableNode)
  | {
      readonly kind: "assign";
      readonly name: Name;
      readonly operator?: ArithmeticOperator;
      readonly value: ExpressionNode;
    }
  | {
      readonly kind: "if";
      readonly condition: ExpressionNode;
      readonly yes: StatementNode;
      readonly no?: StatementNode;
    }
  | { readonly kind: "foreach"; readonly type: TypeNode; readonly iterator: IteratorNode; readonly body: StatementNode }
  | { readonly kind: "print"; readonly args: readonly ExpressionNode[] }
  | { readonly kind: "new"; readonly name: Name; readonly args: readonly ExpressionNode[] }
  | { readonly kind: "return"; readonly value: ExpressionNode }
  | { readonly kind: "continue" | "stabilize" | "die" };

export type StatementNode = StatementNodeForm & { readonly range: Range };

export type DeclarationNode =
  | ({ readonly kind: "input"; readonly description?: string } & VariableNode)
  | ({ readonly kind: "const" } & VariableNode)
  | ({ readonly kind: "variable" } & VariableNode)
  | ({ readonly kind: "fieldFunction"; readonly parameter: Name; readonly body: ExpressionNode } & TypedName)
  /** The body of `= e;` is a `return`. */
  | ({
      readonly kind: "function";
      readonly parameters: readonly TypedName[];
      readonly body: StatementNode;
    } & TypedName);

export interface MethodNode {
  readonly kind: "start" | "update" | "stabilize";
  /** Of the keyword. */
  readonly range: Range;
  readonly body: StatementNode;
}

export interface StrandNode {
  readonly name: Name;
  readonly parameters: readonly TypedName[];
  readonly state: readonly (VariableNode & { readonly output: boolean })[];
  readonly initialize?: StatementNode;
  readonly methods: readonly MethodNode[];
}

export interface CreationNode {
  readonly grid: boolean;
  readonly name: Name;
  readonly args: readonly ExpressionNode[];
  readonly iterators: readonly IteratorNode[];
}

/** After a syntax error it holds what could be read; only then can the strand or the creation be absent. */
export interface SyntaxTree {
  readonly version: Version;
  readonly declarations: readonly DeclarationNode[];
  readonly initialize?: StatementNode;
  readonly strand?: StrandNode;
  readonly start?: StatementNode;
  readonly update?: StatementNode;
  readonly creation?: CreationNode;
  /** Every load, wherever it stands. */
  readonly loads: readonly Load[];
}
