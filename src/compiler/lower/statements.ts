// Lowers statements. An early exit becomes structure: what follows it moves into the branch that does not leave.

import { literalOf } from "../../ir/code.ts";
import { STATUS } from "../../ir/program.ts";
import type { Body, Statement, Variable } from "../typed.ts";
import { lowerAll, lowerExpression, lowerScalar, lowerValue } from "./expressions.ts";
import { iterate } from "./iteration.ts";
import { isScalars, type Operand, placeholder, type Scalars } from "./operands.ts";
import { print } from "./printing.ts";
import { Refusal } from "./refusal.ts";
import type { Key, Scope } from "./scope.ts";
import { initialState } from "./strands.ts";

/** Beyond this depth, what follows an exit is guarded piece by piece, so that many exits do not nest deeply. */
const MAX_DEPTH = 32;
const EXITS: ReadonlySet<string> = new Set(["return", "continue", "stabilize", "die"]);

function alwaysLeaves(body: Body): boolean {
  return body.some((s) => EXITS.has(s.kind) || (s.kind === "if" && alwaysLeaves(s.yes) && alwaysLeaves(s.no)));
}

function innerOf(statement: Statement): Body {
  if (statement.kind === "if") return [...statement.yes, ...statement.no];
  return statement.kind === "foreach" ? statement.body : [];
}

function mayLeave(statement: Statement): boolean {
  return EXITS.has(statement.kind) || innerOf(statement).some(mayLeave);
}

function assignedIn(statement: Statement): Variable[] {
  return statement.kind === "assign" ? [statement.variable] : innerOf(statement).flatMap(assignedIn);
}

export function lowerBody(scope: Scope, body: Body): void {
  const nests = scope.depth < MAX_DEPTH;
  for (let index = 0; index < body.length && literalOf(scope.left) !== true; ) {
    const statement = body[index];
    scope.builder.line = statement.range.line;
    if (literalOf(scope.left) === undefined) {
      const exit = nests ? -1 : body.findIndex((later, at) => at >= index && mayLeave(later));
      const end = exit < 0 ? body.length : exit + 1;
      unlessLeft(scope, body.slice(index, end), end < body.length);
      index = end;
    } else if (nests && statement.kind === "if" && alwaysLeaves(statement.yes) !== alwaysLeaves(statement.no)) {
      const rest = body.slice(index + 1);
      const [yes, no] = [statement.yes, statement.no].map((arm) => (alwaysLeaves(arm) ? arm : [...arm, ...rest]));
      lowerStatement(scope, { ...statement, yes, no });
      return;
    } else {
      lowerStatement(scope, statement);
      index++;
    }
  }
}

function unlessLeft(scope: Scope, body: Body, keepDeclared: boolean): void {
  const arm = (left: boolean) => (inner: Scope) => {
    inner.left = scope.builder.constant(left);
    lowerBody(inner, body);
  };
  scope.fork(scope.left, arm(true), arm(false), keepDeclared);
}

function leave(scope: Scope, result?: Operand): void {
  if (result) scope.set("result", result);
  scope.left = scope.builder.constant(true);
}

function lowerStatement(scope: Scope, statement: Statement): void {
  try {
    lowerForm(scope, statement);
  } catch (error) {
    if (error instanceof Refusal) error.range ??= statement.range;
    throw error;
  }
}

function lowerForm(scope: Scope, s: Statement): void {
  const { unit, builder: b } = scope;
  switch (s.kind) {
    case "declare":
    case "assign": {
      const value = s.value ? lowerExpression(scope, s.value) : placeholder(b, s.variable.type);
      if (s.variable.role === "global") unit.writeGlobal(s.variable, value);
      else scope.set(s.variable, value);
      break;
    }
    case "if":
      scope.fork(
        lowerScalar(scope, s.condition),
        (inner) => lowerBody(inner, s.yes),
        (inner) => lowerBody(inner, s.no),
      );
      break;
    case "foreach":
      lowerForeach(scope, s);
      break;
    case "print":
      print(
        b,
        s.args.map((arg) => ({ value: lowerValue(scope, arg), type: arg.type })),
      );
      break;
    case "new":
      b.statement({ op: "new" }, initialState(unit, lowerAll(scope, s.args)));
      break;
    case "return":
      leave(scope, lowerExpression(scope, s.value));
      break;
    case "continue":
      leave(scope);
      break;
    case "stabilize":
      leave(scope, [b.constant(STATUS.stable)]);
      break;
    case "die":
      leave(scope, [b.constant(STATUS.dead)]);
      break;
    case "stabilizeAll":
      b.statement({ op: "stabilize" });
      break;
    case "killAll":
      b.statement({ op: "die" });
      break;
    default:
      s satisfies never;
  }
}

function lowerForeach(scope: Scope, foreach: Extract<Statement, { kind: "foreach" }>): void {
  const b = scope.builder;
  const keys: Key[] = [...new Set(assignedIn(foreach))].filter((variable) => scope.find(variable));
  if (mayLeave(foreach)) {
    const result = scope.find("result");
    if (!result || !isScalars(result)) throw new Refusal("a field, image or kernel cannot be returned from a loop");
    keys.push("left", "result");
  }
  const gather = (from: Scope): Scalars => keys.flatMap((key) => from.get(key) as Scalars);
  const scatter = (into: Scope, values: Scalars): void => {
    const rest = [...values];
    for (const key of keys) into.set(key, rest.splice(0, (scope.get(key) as Scalars).length));
  };
  const results = iterate(scope, foreach.domain, gather(scope), (element, carried) => {
    const inner = scope.inner().set(foreach.variable, element);
    scatter(inner, carried);
    inner.left = b.constant(false);
    lowerBody(inner, foreach.body);
    return [b.op("not", inner.left), ...gather(inner)];
  });
  scatter(scope, results);
}
