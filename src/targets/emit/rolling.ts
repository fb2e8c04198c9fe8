// Rolls lines of C into loops where they differ only in their indices, such as those that copy a large tensor.

/** A CPU keeps no more values than this in registers. From here on, they are better in arrays, and moved by loops. */
export const MANY_VALUES = 128;
const SHORTEST_LOOP = 8;

const INDEX = /(?<=\[)\d+(?=\])/g;

/** The loops do what the lines do, in the same order. */
export function rolled(lines: readonly string[]): string[] {
  const shapes = lines.map((line) => line.replace(INDEX, ""));
  const indices = lines.map((line) => (line.match(INDEX) ?? []).map(Number));
  const result: string[] = [];
  for (let first = 0, count = 1; first < lines.length; first += count) {
    const strides = indices[first].map((index, at) => (indices[first + 1]?.[at] ?? 0) - index);
    const continues = (step: number): boolean =>
      shapes[first + step] === shapes[first] &&
      indices[first + step].every((index, at) => index === indices[first][at] + step * strides[at]);
    for (count = 1; continues(count); ) count++;
    if (count < SHORTEST_LOOP) {
      count = 1;
      result.push(lines[first]);
      continue;
    }
    let at = 0;
    const body = lines[first].replace(INDEX, (index) => `${index} + ${strides[at++]} * each`);
    result.push(`DD_ROLLED for (int each = 0; each < ${count}; each++) ${body}`);
  }
  return result;
}
