// Guesses what was meant by a name that is not declared.

/** Names from other languages, and how Diderot writes the same. */
const HABITS: ReadonlyMap<string, string> = new Map([
  ["fabs", "abs"],
  ["norm", "|x|"],
  ["gradient", "grad"],
  ["divergence", "div"],
  ["rand", "random"],
  ["smooth", "gaussian"],
  ["PI", "pi"],
  ["float", "real"],
  ["double", "real"],
  ["mix", "lerp"],
]);

/** The end of a message about the unknown `name`: a suggestion, or nothing. */
export function suggestion(name: string, known: Iterable<string>): string {
  const guess = HABITS.get(name) ?? nearest(name, known);
  return guess ? `; did you mean '${guess}'?` : "";
}

const LONGEST_COMPARED = 64;

function nearest(name: string, known: Iterable<string>): string | undefined {
  let best: string | undefined;
  let allowed = Math.floor(name.length / 3);
  if (name.length > LONGEST_COMPARED) return undefined;
  for (const candidate of known) {
    if (Math.abs(candidate.length - name.length) > allowed) continue;
    const distance = editDistance(name.toLowerCase(), candidate.toLowerCase());
    if (distance > allowed) continue;
    best = candidate;
    allowed = distance - 1;
  }
  return best;
}

/** Counts insertions, deletions, replacements, and swaps of neighbours. */
function editDistance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(rows[i - 1][j] + 1, row[j - 1] + 1, rows[i - 1][j - 1] + Number(a[i - 1] !== b[j - 1]));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) {
        row[j] = Math.min(row[j], rows[i - 2][j - 2] + 1);
      }
    }
    rows.push(row);
  }
  return rows[a.length][b.length];
}
