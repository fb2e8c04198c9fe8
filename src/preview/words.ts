// Values as words of a command line. The page and the server check them alike, so neither accepts what the other refuses.

import type { Control } from "./protocol.ts";

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const NOT_FINITE = /^[+-]?(inf|infinity|nan)$/i;

export function isTrue(word: string): boolean {
  return /^(true|yes|on|t|y|1)$/i.test(word);
}

/** Why a program could not take the word for this control, if it could not. */
export function problemWith({ kind, bits }: Pick<Control, "kind" | "bits">, word: string): string | undefined {
  if (word.includes("\0")) return "it cannot hold a zero byte";
  if (kind === "string" || kind === "file") return undefined;
  if (kind === "bool") return word === "true" || word === "false" ? undefined : "it must be true or false";
  if (word === "") return "it needs a number";
  if (kind === "real" && NOT_FINITE.test(word)) return undefined;
  if (!DECIMAL.test(word)) return word.includes(",") ? "write decimals with a point" : `${word} is not a number`;

  const number = Number(word);
  if (kind === "real") {
    const held = bits === 32 ? Math.fround(number) : number;
    if (!Number.isFinite(held)) return `${word} is too large for a real of ${bits} bits`;
    return held === 0 && /^[^e]*[1-9]/i.test(word) ? `${word} is too small for a real of ${bits} bits` : undefined;
  }
  if (Number.isFinite(number) && !Number.isInteger(number)) return `${word} is not a whole number`;
  if (kind === "count" && number < 0) return "it cannot be negative";
  const whole = /^[+-]?\d+$/.test(word) ? BigInt(word) : Number.isSafeInteger(number) ? BigInt(number) : undefined;
  const fits = whole !== undefined && BigInt.asIntN(bits, whole) === whole;
  return fits ? undefined : `${word} is too large for an int of ${bits} bits`;
}

/** The fewest digits that name a real at its precision: 0.1, and not 0.10000000149011612. */
export function wordOfReal(value: number, bits: number): string {
  if (Number.isNaN(value)) return "nan";
  if (!Number.isFinite(value)) return value > 0 ? "inf" : "-inf";
  if (Object.is(value, -0)) return "-0";
  for (let digits = 1; bits === 32 && digits <= 9; digits++) {
    const shorter = Number(value.toPrecision(digits));
    if (Math.fround(shorter) === Math.fround(value)) return String(shorter);
  }
  return String(value);
}
