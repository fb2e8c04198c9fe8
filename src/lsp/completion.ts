// Turns `\nabla` and its kin into the symbols that the language needs and keyboards lack.

import { type CompletionItem, CompletionItemKind, type Position } from "vscode-languageserver";
import type { TextDocument } from "vscode-languageserver-textdocument";

/** Each has LaTeX's name, and one for its meaning. */
const OPERATORS: readonly (readonly [symbol: string, meaning: string, ...names: string[]])[] = [
  ["∇", "gradient", "nabla", "grad"],
  ["∇⊗", "derivative of a tensor field", "jacobian"],
  ["∇⊗∇", "Hessian", "hessian"],
  ["∇×", "curl", "curl"],
  ["∇•", "divergence", "div"],
  ["⊛", "convolution", "circledast", "convolve"],
  ["•", "inner product", "bullet", "dot"],
  ["⋅", "inner product", "cdot"],
  ["×", "cross product", "times", "cross"],
  ["⊗", "outer product", "otimes", "outer"],
  ["∘", "composition of fields", "circ", "compose"],
  ["∞", "infinity", "infty"],
];

const GREEK_LETTERS = [..."αβγδεζηθικλμνξοπρστυφχψω"];
const GREEK_NAMES = [
  ...["alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda", "mu"],
  ...["nu", "xi", "omicron", "pi", "rho", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega"],
];

export const SYMBOLS: readonly { name: string; symbol: string; meaning: string }[] = [
  ...OPERATORS.flatMap(([symbol, meaning, ...names]) => names.map((name) => ({ name, symbol, meaning }))),
  ...GREEK_NAMES.flatMap((name, index) => [
    { name, symbol: GREEK_LETTERS[index], meaning: name === "pi" ? "3.14159..." : "Greek letter" },
    {
      name: name[0].toUpperCase() + name.slice(1),
      symbol: GREEK_LETTERS[index].toUpperCase(),
      meaning: "Greek letter",
    },
  ]),
];

export function complete(document: TextDocument, position: Position): CompletionItem[] {
  const before = document.getText({ start: { line: position.line, character: 0 }, end: position });
  const typed = /\\([A-Za-z]*)$/.exec(before);
  // In a string, a backslash begins an escape.
  const inString = before.replace(/\\./g, "").split('"').length % 2 === 0;
  if (!typed || inString) return [];
  const range = { start: { line: position.line, character: typed.index }, end: position };
  return SYMBOLS.filter(({ name }) => name.startsWith(typed[1])).map(({ name, symbol, meaning }) => ({
    label: `\\${name}`,
    kind: CompletionItemKind.Operator,
    detail: `${symbol}  ${meaning}`,
    textEdit: { range, newText: symbol },
  }));
}
