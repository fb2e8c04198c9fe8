import type { Range } from "../api.ts";

/** A well-typed program that cannot be translated. The innermost expression that it passes through gives its range. */
export class Refusal extends Error {
  range?: Range;
}
