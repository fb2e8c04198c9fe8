// Finds the square roots and reciprocals whose results are used only where a guard has seen that the operand is
// moderate: far from zero and from overflow. On CUDA these need no range test of their own, which is half their cost.

import { type Block, literalOf, type Value } from "../../ir/code.ts";
import { conditionsOfUse } from "./guards.ts";

/** The plain instructions round correctly for floats from one over this up to it. */
const LIMIT = 2 ** 100;

function isModerateBound(value: Value): boolean {
  const literal = literalOf(value);
  return typeof literal === "number" && literal >= 1 / LIMIT && literal <= LIMIT;
}

/** The value that is moderate or NaN wherever this condition, `size < low || high < size`, is false. */
function boundedBy({ op, args }: Value): Value | undefined {
  if (op !== "or" || args.some((test) => test.op !== "lt")) return undefined;
  const below = args.find((test) => isModerateBound(test.args[1]));
  const above = args.find((test) => isModerateBound(test.args[0]));
  return below && above && below.args[0] === above.args[1] ? below.args[0] : undefined;
}

function hasModerateOperand({ op, type, args }: Value, size: Value): boolean {
  if (op === "sqrt") return args[0] === size;
  if (op !== "div" || type !== "real" || literalOf(args[0]) !== 1) return false;
  const [, divisor] = args;
  const isSigned = size.op === "abs" && size.args[0] === divisor;
  return divisor === size || isSigned || (divisor.op === "sqrt" && divisor.args[0] === size);
}

/** `values` are all those of the function, operands first. */
export function moderateOperations(root: Block, values: ReadonlySet<Value>): Set<Value> {
  const unless = conditionsOfUse(
    root,
    values,
    ({ op, args }, at) => op === "select" && at === 2 && !!boundedBy(args[0]),
  );
  return new Set(
    [...unless].flatMap(([value, condition]) => {
      const size = condition && boundedBy(condition);
      return size && hasModerateOperand(value, size) ? [value] : [];
    }),
  );
}
