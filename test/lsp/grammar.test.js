// The TextMate grammar, in the tokenizer that Visual Studio Code uses.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import test from "ava";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";
import { BUILTIN_NAMES, KERNELS } from "../../src/compiler/check/builtins.ts";
import { KEYWORDS } from "../../src/compiler/syntax/tokens.ts";

const registry = new textmate.Registry({
  onigLib: oniguruma
    .loadWASM(readFileSync(createRequire(import.meta.url).resolve("vscode-oniguruma/release/onig.wasm")))
    .then(() => oniguruma),
  loadGrammar: async () =>
    JSON.parse(readFileSync(new URL("../../editors/vscode/diderot.tmLanguage.json", import.meta.url), "utf8")),
});
const grammar = await registry.loadGrammar("source.diderot");

/** The line, with each token that has a scope as `text«scope»`, shortened to two parts. */
function marked(line) {
  const mark = ({ startIndex, endIndex, scopes }) =>
    line.slice(startIndex, endIndex) + (scopes.length > 1 ? `«${scopes.at(-1).split(".").slice(0, 2).join(".")}»` : "");
  return grammar.tokenizeLine(line, textmate.INITIAL).tokens.map(mark).join("");
}

test("every keyword, built-in function and kernel of the compiler is highlighted as one", (t) => {
  for (const word of new Set([...KEYWORDS[1], ...KEYWORDS[2]])) {
    t.regex(marked(`${word} ${word.startsWith("load") ? "(" : "{"}`), /^\w+«(keyword|storage|constant)/, word);
  }
  for (const name of BUILTIN_NAMES) {
    if (!KEYWORDS[2].has(name)) t.is(marked(`${name}(`), `${name}«support.function»(`);
  }
  for (const name of KERNELS.keys()) t.is(marked(name), `${name}«support.constant»`);
});

test("a name that holds a keyword is only a name", (t) => {
  for (const name of ["real'", "πr", "min_x", "renew", "x2", "sum", "start_", "αif", "newer"]) {
    t.is(marked(`${name};`), `${name}«variable.other»;`);
  }
});

test("symbols, numbers, strings and comments are told apart", (t) => {
  t.is(marked("field#2(3)"), "field#2«storage.type»(3«constant.numeric»)");
  t.is(marked("∇⊗V•1.5e3"), "∇⊗«keyword.operator»V«variable.other»•«keyword.operator»1.5e3«constant.numeric»");
  t.is(marked("0..9"), "0«constant.numeric»..«keyword.operator»9«constant.numeric»");
  t.is(
    marked('"//\\n" // "'),
    '"«string.quoted»//«string.quoted»\\n«constant.character»"«string.quoted» // "«comment.line»',
  );
  t.is(marked("strand ray"), "strand«keyword.other» ray«entity.name»");
});
