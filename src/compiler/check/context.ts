// All that the checker knows at one point of a program. Throughout the checker, `undefined` in place of a type or an
// expression means that its fault has been reported, so that one mistake gives one message.

import type { CompileOptions, FileReference, ImageLookup, Range } from "../api.ts";
import { LIMITS, TOO_DEEP } from "../limits.ts";
import { Report } from "../report.ts";
import { otherSyntaxHint } from "../syntax/tokens.ts";
import type { ExpressionNode, Name, SyntaxTree } from "../syntax/tree.ts";
import type { Expression, Variable } from "../typed.ts";
import type { Type } from "../types.ts";
import { afterAssigning, ENTRY, type Flow, UNREACHABLE } from "./flow.ts";
import { ShapeChoices } from "./shape-choices.ts";
import { suggestion } from "./spelling.ts";
import type { ValueKind, ValueSymbol } from "./symbols.ts";
import { type DeclaredSymbol, type FunctionSymbol, type Mention, type Needs, Scope } from "./symbols.ts";
import { typeName } from "./type-rules.ts";

/** The kind of code being checked, which decides what may stand in it. */
export type Place =
  /** `declarations` covers the creation clause too; `globalStep` is the global `start` or `update` block. */
  | { readonly kind: "declarations" | "globalInitialize" | "globalStep" }
  /** `state` covers the state's initializers and the strand's `initialize` block. */
  | { readonly kind: "state" | "start" | "update" | "stabilize" }
  | { readonly kind: "function"; readonly result?: Type; readonly needs: Needs };

const ROLES: Partial<Record<ValueKind, Variable["role"]>> = {
  input: "global",
  "global variable": "global",
  "strand parameter": "strandParameter",
  "state variable": "state",
  output: "state",
};

export class Context {
  readonly report = new Report();
  readonly globals = new Scope();
  readonly functions = new Map<string, FunctionSymbol>();
  /** Known from the strand's heading on. Its scope holds its parameters and its state. */
  strand?: { readonly name: Name; readonly scope: Scope; readonly parameters: readonly (Type | undefined)[] };

  scope = this.globals;
  place: Place = { kind: "declarations" };
  /** The innermost thing around this point in which no set of strands may stand. */
  barsStrandSets?: "a 'foreach'" | "another reduction over strands";
  flow: Flow = ENTRY;
  /** What is known where the current body is left by each of these statements. */
  exits = { continue: UNREACHABLE, stabilize: UNREACHABLE, die: UNREACHABLE };

  /** Whether something was left unchecked without an error. */
  incomplete = false;
  stepped = false;
  reordered = false;
  position?: Variable;
  readonly files = new Map<ExpressionNode, FileReference>();
  readonly shapeChoices = new ShapeChoices();
  /** Int literals that are out of range. One that is coerced to a real at once is no error. */
  readonly oversized = new Set<Expression>();

  readonly declared: DeclaredSymbol[] = [];
  readonly mentions: Mention[] = [];
  readonly expressions: Expression[] = [];

  private depth = 0;
  private tooDeep = false;

  constructor(
    readonly tree: SyntaxTree,
    readonly options: CompileOptions,
    readonly images: ImageLookup,
  ) {}

  error(at: { readonly range: Range }, message: string): undefined {
    return this.report.error(at.range, message);
  }

  /** `what` is the kind of thing that `name` should have been. */
  unknown(name: Name, what: string, known: Iterable<string>): undefined {
    const foreignKeyword = otherSyntaxHint(name.text, this.tree.version);
    if (foreignKeyword) return this.error(name, foreignKeyword);
    const hint = this.report.isFull ? "" : suggestion(name.text, known);
    return this.error(name, `there is no ${what} named '${name.text}'${hint}`);
  }

  show(type: Type): string {
    return typeName(type, this.tree.version, this.tree.strand?.name.text ?? "strand");
  }

  /** Enters a level of the tree, unless that is one too many. Each success is paired with an `ascend`. */
  descend(at: { readonly range: Range }): boolean {
    if (this.depth < LIMITS.nesting) return ++this.depth > 0;
    if (!this.tooDeep) this.error(at, TOO_DEEP);
    this.tooDeep = true;
    return false;
  }

  ascend(): void {
    this.depth--;
  }

  inNewScope<Result>(check: () => Result): Result {
    const outer = this.scope;
    this.scope = new Scope(outer);
    const result = check();
    this.scope = outer;
    return result;
  }

  withoutStrandSets<Result>(reason: Context["barsStrandSets"], check: () => Result): Result {
    const outer = this.barsStrandSets;
    this.barsStrandSets = reason;
    const result = check();
    this.barsStrandSets = outer;
    return result;
  }

  declareVariable(
    kind: ValueKind,
    name: Name,
    type: Type | undefined,
    details?: Pick<ValueSymbol, "description" | "needs">,
  ): Variable | undefined {
    const variable = type && { name: name.text, type, role: ROLES[kind] ?? "local", range: name.range };
    this.declare({ kind, name, variable, ...details, used: kind === "output" });
    return variable;
  }

  declare(symbol: DeclaredSymbol): void {
    const { text, range } = symbol.name;
    const rival = this.scope.symbols.get(text) ?? (this.scope === this.globals ? this.functions.get(text) : undefined);
    if (rival) this.error(symbol.name, `'${text}' is already declared, on line ${rival.name.range.line}`);
    if (symbol.kind === "function") this.functions.set(text, symbol);
    else this.scope.symbols.set(text, symbol);
    this.declared.push(symbol);
    this.mentions.push({ range, target: symbol });
  }

  /** Notes that `name` reads `symbol`. */
  use(name: Name, symbol: ValueSymbol | FunctionSymbol): void {
    symbol.used = true;
    this.mentions.push({ range: name.range, target: symbol });
  }

  /** Whether `name` is the strand's. */
  namesStrand(name: Name): boolean {
    if (this.strand?.name.text !== name.text) return false;
    this.mentions.push({ range: name.range, target: { kind: "strand", name: this.strand.name } });
    return true;
  }

  /** Whether a variable that is read here surely has a value. For a global, a function leaves that to its callers. */
  hasValue(variable: Variable): boolean {
    if (!this.flow.unassigned.has(variable)) return true;
    if (this.place.kind !== "function" || variable.role !== "global") return false;
    this.place.needs.globals.add(variable);
    return true;
  }

  /** `name` is that of a function or a field function, which is used here. */
  requireNeeds(at: { readonly range: Range }, name: Name, needs: Needs): void {
    if (needs.countsStrands) this.noteStrandCount();
    const missing = [...needs.globals].filter((global) => !this.hasValue(global));
    if (missing.length > 0) this.error(at, `'${name.text}' reads '${missing[0].name}', which may have no value yet`);
  }

  /** For the variables that must have values once an `initialize` block has run. */
  requireAssigned(variables: readonly Variable[], whose: string): void {
    for (const variable of variables.filter((found) => this.flow.unassigned.has(found))) {
      this.error(
        variable,
        `'${variable.name}' needs a value, here or on every path through ${whose} 'initialize' block`,
      );
      this.flow = afterAssigning(this.flow, variable);
    }
  }

  inMethod(): boolean {
    return this.place.kind === "start" || this.place.kind === "update" || this.place.kind === "stabilize";
  }

  /** Strands that count each other must run in steps. */
  noteStrandCount(): void {
    if (this.place.kind === "function") this.place.needs.countsStrands = true;
    else if (this.inMethod() || this.place.kind === "state") this.stepped = true;
  }
}
