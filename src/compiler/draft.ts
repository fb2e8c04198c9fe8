// A draft is a program whose numbers are inputs. Its code stays the same when a number in the source changes, so the
// preview can show such an edit without compiling. Since nothing is folded, its results may differ in rounding.

import type { Literal } from "../ir/instructions.ts";
import { fit } from "../ir/operations.ts";
import type { Precision } from "../ir/program.ts";
import type { Expression, InputDefinition, TypedProgram, Variable } from "./typed.ts";
import type { Type } from "./types.ts";

/** Further numbers stay in the code. A program with so many was generated, and is not tuned by hand. */
const MOST_NUMBERS = 2000;

/** The inputs that stand for numbers are named "0", "1" and so on, which no source can name an input. */
export function isDraftInput(name: string): boolean {
  return /^\d/.test(name);
}

export interface Draft {
  readonly program: TypedProgram;
  /** By input, the words that must be given on the command line: each number, and the defaults of the source's inputs. */
  readonly values: Record<string, string[]>;
}

type Constant = Extract<Expression, { kind: "constant" }>;

export function draftOf({ inputs, ...code }: TypedProgram, precision: Precision): Draft {
  const values: [string, string[]][] = [];
  const added: InputDefinition[] = [];
  const copies = new Map<object, unknown>();

  const withoutValue = (name: string, constant: Constant): Constant => {
    values.push([name, constant.values.map((literal) => wordOf(fit(literal, precision)))]);
    return { ...constant, values: constant.values.map((literal) => (typeof literal === "bigint" ? 0n : 0)) };
  };

  const lift = (constant: Constant): Expression => {
    const { type, range } = constant;
    if (!isNumeric(type) || added.length >= MOST_NUMBERS) return constant;
    const variable: Variable = { name: String(added.length), type, role: "global", range };
    added.push({ variable, fallback: withoutValue(variable.name, constant) });
    return { kind: "variable", variable, type, range };
  };

  // The walk goes by the shape of the data, so that it need not know each kind of expression and statement.
  const copy = (node: unknown): unknown => {
    // Variables are compared by identity, so they are not copied.
    if (typeof node !== "object" || node === null || "role" in node) return node;
    if (Array.isArray(node)) return node.map(copy);
    if (!copies.has(node)) copies.set(node, isConstant(node) ? lift(node) : copyFields(node));
    return copies.get(node);
  };
  const copyFields = (node: object): object => {
    const fields = Object.entries(node).map(([key, field]) => [key, staysAsItIs(key, field) ? field : copy(field)]);
    return Object.fromEntries(fields);
  };

  const declared = inputs.map((input) => {
    const { variable, fallback } = input;
    const isNumber = fallback?.kind === "constant" && isNumeric(variable.type);
    return isNumber ? { ...input, fallback: withoutValue(variable.name, fallback) } : input;
  });
  const lifted = copy(code) as typeof code;
  return { program: { ...lifted, inputs: [...declared, ...added] }, values: Object.fromEntries(values) };
}

/**
 * The same for two programs only if they give the same IR. Columns are left out, since a number's digits move them and
 * only messages use them. A node that is met again stands as its number, since variables are compared by identity.
 */
export function fingerprintOf(program: TypedProgram): string {
  const numbers = new Map<object, number>();
  return JSON.stringify(program, (key, node) => {
    if (key === "range") return node?.line;
    if (typeof node === "bigint" || typeof node === "number") return `${typeof node} ${wordOf(node)}`;
    if (typeof node !== "object" || node === null) return node;
    if (numbers.has(node)) return numbers.get(node);
    numbers.set(node, numbers.size);
    return node;
  });
}

function isConstant(node: unknown): node is Constant {
  return (node as Partial<Expression> | undefined)?.kind === "constant";
}

/** A constant index chooses a variable. As an input, it would put the whole sequence into memory. */
function staysAsItIs(key: string, field: unknown): boolean {
  return key === "type" || key === "range" || (key === "index" && isConstant(field));
}

function isNumeric(type: Type): boolean {
  if (type.kind === "sequence") return Boolean(type.length) && isNumeric(type.element);
  return type.kind === "int" || type.kind === "tensor";
}

function wordOf(literal: Literal): string {
  return Object.is(literal, -0) ? "-0" : String(literal);
}
