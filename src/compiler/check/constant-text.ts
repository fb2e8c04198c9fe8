// Reads the text of `--Cname=text` as a value of the constant's type.

import type { Literal } from "../../ir/instructions.ts";
import type { CompileOptions } from "../api.ts";
import { STRING_LITERAL, unescapeString } from "../syntax/strings.ts";
import type { Type } from "../types.ts";
import { fitsInt } from "./constants.ts";
import { tensor } from "./type-rules.ts";

const REAL = /[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|inf|∞|nan)/y;

/** Nothing if the program's precision would make the number infinite or 0. */
function readReal(text: string, double: boolean): number | undefined {
  const value = Number(text.replace(/inf|∞/, "Infinity"));
  const held = Math.abs(double ? value : Math.fround(value));
  const isOrdinary = /^[^eE]*[1-9]/.test(text);
  return isOrdinary && (held === 0 || held === Infinity) ? undefined : value;
}

/** The value's scalars in row-major order, or nothing if the text is not a value of this type. */
export function readConstant(text: string, type: Type, { longInt, double }: CompileOptions): Literal[] | undefined {
  const values: Literal[] = [];
  let offset = 0;

  function take(pattern: RegExp): RegExpExecArray | null {
    while (/\s/.test(text.charAt(offset))) offset++;
    pattern.lastIndex = offset;
    const match = pattern.exec(text);
    if (match) offset = pattern.lastIndex;
    return match;
  }

  function scalar(pattern: RegExp, convert: (match: RegExpExecArray) => Literal | undefined): boolean {
    const match = take(pattern);
    const value = match ? convert(match) : undefined;
    return value !== undefined && fitsInt(value, longInt) && values.push(value) > 0;
  }

  function list(open: RegExp, close: RegExp, element: Type, length: number | undefined): boolean {
    if (!take(open)) return false;
    let count = 0;
    for (; !take(close); count++) if ((count > 0 && !take(/,/y)) || !read(element)) return false;
    return count === (length ?? count);
  }

  function read(wanted: Type): boolean {
    switch (wanted.kind) {
      case "bool":
        return scalar(/true|false/y, ([word]) => word === "true");
      case "int":
        return scalar(/[-+]?\d+/y, ([digits]) => BigInt(digits));
      case "string":
        return scalar(STRING_LITERAL, ([, contents, closingQuote]) => {
          const result = unescapeString(contents);
          return closingQuote && "value" in result ? result.value : undefined;
        });
      case "tensor":
        if (wanted.shape.length === 0) return scalar(REAL, ([number]) => readReal(number, double));
        return list(/\[/y, /]/y, tensor(wanted.shape.slice(1)), wanted.shape[0]);
      case "sequence":
        return list(/\{/y, /}/y, wanted.element, wanted.length);
      default:
        return false;
    }
  }

  return read(type) && take(/$/y) ? values : undefined;
}
