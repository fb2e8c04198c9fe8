// Reads the rule that a preprocessor prints with `-M`.

/** The rule's prerequisites. */
export function parseDepfile(text: string): string[] {
  const rule = text.replace(/\\\r?\n/g, " ").split("\n")[0];
  const words = rule.slice(rule.search(/:(\s|$)/) + 1).match(/(?:\\ |\S)+/g) ?? [];
  return words.map((word) => word.replace(/\\([# ])/g, "$1").replaceAll("$$", "$"));
}
