// `dbuild lsp`: the language server, for editors to start.

import { Command } from "commander";
import { withExample } from "../flags.ts";

export function lspCommand(): Command {
  const command = new Command("lsp")
    .description("serve an editor over the Language Server Protocol")
    .option("--stdio", "talk on standard input and output, which is the only way; some editors always pass this")
    .option("--clientProcessId <pid>", "end when this process does");
  return withExample(command, "dbuild lsp").action(async () => {
    const { serve } = await import("../../lsp/server.ts");
    serve(process.stdin, process.stdout);
  });
}
