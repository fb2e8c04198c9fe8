// Reads the text of `--Cname=text` as a value of the constant's type.

import type { Literal } from "../../ir/instructions.ts";
import { STRING_LITERAL, unescapeString } from "../syntax/strings.ts";
import type { Type } from "../types.ts";
import { fitsInt } from "./constants.ts";
import { tensor } from "./type-rules.ts";

const REAL = /[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|inf|∞|nan)/y;

/** The value's scalars in row-major order, or nothing if the text is not a value of this type. */
export function readConstant(text: string, type: Type, longInt: boolean): Literal[] | undefined {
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
        if (wanted.shape.length === 0) return scalar(REAL, ([number]) => Number(number.replace(/inf|∞/, "Infinity")));
        return list(/\[/y, /]/y, tensor(wanted.shape.slice(1)), wanted.shape[0]);
      case "sequence":
        return list(/\{/y, /}/y, wanted.element, wanted.length);
      default:
        return false;
    }
  }

  return read(type) && take(/$/y) ? values : undefined;
}
