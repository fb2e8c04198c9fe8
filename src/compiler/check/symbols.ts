// What names stand for, and the scopes that hold them.

import type { Range } from "../api.ts";
import type { Name } from "../syntax/tree.ts";
import type { Expression, FunctionDefinition, Variable } from "../typed.ts";

/** Worded for messages. */
export type ValueKind =
  | ("input" | "constant" | "global variable" | "strand parameter" | "state variable" | "output")
  | ("parameter" | "variable");

/** A variable or a constant. It has neither `variable` nor `value` if its declaration was wrong: uses then say nothing. */
export interface ValueSymbol {
  readonly kind: ValueKind;
  readonly name: Name;
  readonly variable?: Variable;
  /** Of a constant. */
  readonly value?: Expression;
  /** Of an input. */
  readonly description?: string;
  /** Of a field function. */
  readonly needs?: Needs;
  used: boolean;
}

/** What running a function needs of the place that calls it. */
export interface Needs {
  /** Globals that it reads, and that had no value yet where it was defined. */
  readonly globals: Set<Variable>;
  countsStrands: boolean;
}

export interface FunctionSymbol {
  readonly kind: "function";
  readonly name: Name;
  /** Absent if a type in its heading was wrong. */
  readonly definition?: FunctionDefinition;
  readonly needs: Needs;
  used: boolean;
}

export type DeclaredSymbol = ValueSymbol | FunctionSymbol;

export class Scope {
  readonly symbols = new Map<string, ValueSymbol>();

  constructor(readonly outer?: Scope) {}

  find(name: string): ValueSymbol | undefined {
    for (let scope: Scope | undefined = this; scope; scope = scope.outer) {
      const symbol = scope.symbols.get(name);
      if (symbol) return symbol;
    }
    return undefined;
  }

  /** Innermost first. */
  *names(): Iterable<string> {
    for (let scope: Scope | undefined = this; scope; scope = scope.outer) yield* scope.symbols.keys();
  }
}

/** A name in the source, and what it stands for. Editors ask for these. */
export interface Mention {
  readonly range: Range;
  readonly target: DeclaredSymbol | { readonly kind: "strand"; readonly name: Name };
}
