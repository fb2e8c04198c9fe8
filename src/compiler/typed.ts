// A program that has passed the checker: names are resolved, overloads chosen and coercions written out.
// Lowering relies on all that the checker enforces, such as placement and assignment before use.

import type { Literal } from "../ir/instructions.ts";
import type { Kernel } from "../ir/kernels.ts";
import type { SampleType } from "../ir/program.ts";
import type { Diagnostic, Range } from "./api.ts";
import type { Type } from "./types.ts";

/** Compared by identity. Constants are not variables: their uses hold their values. */
export interface Variable {
  readonly name: string;
  readonly type: Type;
  /** Inputs are globals too. Function parameters and the variables of loops and iterators are locals. */
  readonly role: "global" | "strandParameter" | "state" | "local";
  readonly range: Range;
}

export interface FunctionDefinition {
  readonly name: string;
  readonly parameters: readonly Variable[];
  readonly result: Type;
  /** `= e;` is a single `return`. */
  readonly body: readonly Statement[];
}

/** From reals to a real. Those that have field forms may also be given a scalar field. */
export type MathFunction =
  | ("sqrt" | "exp" | "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "log" | "log2" | "log10" | "erf" | "erfc")
  | ("floor" | "ceil" | "trunc" | "round" | "atan2" | "pow" | "fmod");

/**
 * One name covers all overloads; the arguments' types tell them apart. Arguments stand in source order, and ints have
 * been coerced wherever a real is meant. `power` has an int exponent; with a real one, `^` is `pow`.
 */
export type Builtin =
  | ("add" | "subtract" | "multiply" | "divide" | "remainder" | "negate" | "power" | "norm" | "not")
  | ("less" | "lessEqual" | "greater" | "greaterEqual" | "equal" | "notEqual")
  | ("inner" | "doubleDot" | "outer" | "cross" | "modulate")
  | ("normalize" | "trace" | "transpose" | "det" | "inv" | "evals" | "evecs")
  | ("max" | "min" | "lerp" | "clerp" | "clamp")
  | MathFunction
  | ("convolve" | "inside" | "size" | "clampImage" | "mirrorImage" | "wrapImage" | "borderImage")
  | ("spacing" | "origin" | "directions" | "toWorld" | "toIndex" | "voxels" | "gaussian")
  | ("toInt" | "isNan" | "isFinite" | "stack")
  // These two take a seed, or nothing.
  | ("random" | "randomNormal")
  // `derivative` is both ∇ and ∇⊗.
  | ("derivative" | "divergence" | "curl" | "compose")
  // The sequences among these arguments have been coerced to dynamic ones, except that of `length`.
  | ("prepend" | "append" | "concat" | "length")
  | ("numActive" | "numStable" | "numStrands");

export type Reduction = "all" | "exists" | "sum" | "product" | "max" | "min" | "mean";

export interface StrandSet {
  readonly kind: "strands";
  readonly set: "active" | "stable" | "all";
}

export type ExpressionForm =
  /** All scalars in row-major order: a literal, a constant, `zeros`, `identity`, `nan`. Reals need not be rounded yet. */
  | { readonly kind: "constant"; readonly values: readonly Literal[] }
  | { readonly kind: "variable"; readonly variable: Variable }
  /** The compatibility kernels and `h#k` differ from their originals only in type. */
  | { readonly kind: "kernel"; readonly name: Kernel }
  /** To this expression's type; `real(e)` too. Not needed where only a continuity changes. */
  | { readonly kind: "coerce"; readonly operand: Expression }
  | { readonly kind: "builtin"; readonly name: Builtin; readonly args: readonly Expression[] }
  | { readonly kind: "call"; readonly callee: FunctionDefinition; readonly args: readonly Expression[] }
  | { readonly kind: "probe"; readonly field: Expression; readonly position: Expression }
  | { readonly kind: "fieldFunction"; readonly parameter: Variable; readonly body: Expression }
  /** `[a, b]` of tensors or of fields. */
  | { readonly kind: "stack"; readonly slices: readonly Expression[] }
  /** Of a tensor or a field. A constant index is a number, known to be in range. */
  | { readonly kind: "slice"; readonly operand: Expression; readonly indices: readonly (number | ":" | Expression)[] }
  /** A slice whose constant index is out of range. It is an error only if its value is used; `standIn` has index 0. */
  | { readonly kind: "badSlice"; readonly standIn: Expression; readonly fault: Required<Omit<Diagnostic, "severity">> }
  /** `{a, b}`, of a fixed sequence type. */
  | { readonly kind: "sequence"; readonly elements: readonly Expression[] }
  | { readonly kind: "element"; readonly sequence: Expression; readonly index: Expression }
  | { readonly kind: "range"; readonly first: Expression; readonly last: Expression }
  /** Here, in `foreach` and in iterators, the domain is a fixed or a dynamic sequence. */
  | {
      readonly kind: "comprehension";
      readonly variable: Variable;
      readonly domain: Expression;
      readonly body: Expression;
    }
  /** `sum(s)` is `sum{x | x in s}`. The body of one over strands holds no other over strands. */
  | {
      readonly kind: "reduction";
      readonly how: Reduction;
      readonly variable: Variable;
      readonly domain: Expression | StrandSet;
      readonly body: Expression;
    }
  /** `&&` and `||` too. */
  | { readonly kind: "conditional"; readonly condition: Expression; readonly yes: Expression; readonly no: Expression }
  | { readonly kind: "member"; readonly strand: Expression; readonly variable: Variable }
  | { readonly kind: "sphere"; readonly center?: Expression; readonly radius: Expression }
  /** Of an image or a dynamic sequence, as its type says. `sample` is "real" except under `narrowImages`. */
  | { readonly kind: "load"; readonly path: string; readonly sample: SampleType };

export type Expression = ExpressionForm & { readonly type: Type; readonly range: Range };

export type StatementForm =
  | { readonly kind: "declare"; readonly variable: Variable; readonly value?: Expression }
  /** `x += e` is `x = x + e`. */
  | { readonly kind: "assign"; readonly variable: Variable; readonly value: Expression }
  | { readonly kind: "if"; readonly condition: Expression; readonly yes: Body; readonly no: Body }
  | { readonly kind: "foreach"; readonly variable: Variable; readonly domain: Expression; readonly body: Body }
  | { readonly kind: "print"; readonly args: readonly Expression[] }
  | { readonly kind: "new"; readonly args: readonly Expression[] }
  | { readonly kind: "return"; readonly value: Expression }
  /** These three end a method; `continue` ends a global block too. */
  | { readonly kind: "continue" | "stabilize" | "die" }
  /** `stabilize` and `die` in a global block, which carries on. */
  | { readonly kind: "stabilizeAll" | "killAll" };

export type Statement = StatementForm & { readonly range: Range };

/** Nested `{ }` blocks are spliced in, since variables no longer need scopes. */
export type Body = readonly Statement[];

export interface InputDefinition {
  readonly variable: Variable;
  readonly description?: string;
  /** A `constant` of the variable's type, or a `load`. */
  readonly fallback?: Expression;
}

export interface StrandDefinition {
  readonly parameters: readonly Variable[];
  readonly state: readonly Variable[];
  readonly outputs: readonly Variable[];
  /** The `declare` of each state variable, then the `initialize` block. */
  readonly initialize: Body;
  readonly start?: Body;
  readonly update: Body;
  readonly stabilize?: Body;
  /** The variable `pos`, if the program has a `sphere`. */
  readonly position?: Variable;
}

export interface Creation {
  readonly grid: boolean;
  readonly args: readonly Expression[];
  readonly iterators: readonly { readonly variable: Variable; readonly domain: Expression }[];
}

export interface TypedProgram {
  readonly inputs: readonly InputDefinition[];
  /** The `declare` of each global variable, then the `initialize` block. */
  readonly initialize: Body;
  readonly strand: StrandDefinition;
  readonly globalStart?: Body;
  readonly globalUpdate?: Body;
  readonly creation: Creation;
  /** As the language defines it: `new`, `sphere`, a global `update` block, or a count of strands in strand code. */
  readonly stepped: boolean;
  /** Whether it has `new` or `die`. */
  readonly reordered: boolean;
}
