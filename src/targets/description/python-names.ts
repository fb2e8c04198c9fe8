// How Python spells a program's names. `python/diderot/variables.py` must agree.

const KEYWORDS = new Set(
  `False None True and as assert async await break class continue def del elif else except finally for from global if
  import in is lambda nonlocal not or pass raise return try while with yield`.split(/\s+/),
);

/** Python normalises the names in its source, so that its `ϕ` is `φ`. */
export function pythonName(name: string): string {
  const spelt = name.normalize("NFKC").replaceAll("'", "_prime");
  return KEYWORDS.has(spelt) ? `${spelt}_` : spelt;
}

/** A name that needs no change keeps its spelling, and the others give way to it. */
export function pythonNames(names: readonly string[]): string[] {
  const taken = new Set(names);
  return names.map((name) => {
    let spelt = pythonName(name);
    while (spelt !== name && taken.has(spelt)) spelt += "_";
    taken.add(spelt);
    return spelt;
  });
}
