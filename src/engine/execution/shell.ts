// Commands as text that can be pasted into a shell.

export function shellLine(argv: readonly string[]): string {
  return argv.map((word) => (/^[\w+,./:=@%-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}
