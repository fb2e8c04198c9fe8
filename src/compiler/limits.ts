// Bounds on what a program may ask of the compiler. They lie far above real use; docs/language.md states them.

export const LIMITS = {
  sourceCharacters: 4_000_000,
  /** Each later stage recurses over the tree, so this also keeps them within Node's stack. */
  nesting: 500,
  tensorComponents: 4096,
  /** The scalars of a fixed sequence, all elements together. */
  sequenceScalars: 16_384,
  /** More than this many tell the reader nothing new. */
  errors: 50,
} as const;

export const TOO_DEEP =
  `this is nested more than ${LIMITS.nesting} levels deep, counting each operator of a chain and each 'else if'; ` +
  "split it with variables or functions";
