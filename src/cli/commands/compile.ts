// `dbuild compile`, as the list of commands and shell completion show it. `main` sends it straight to `diderotc`.

import { Command } from "commander";
import { FLAGS } from "../diderotc-flags.ts";
import { withExample } from "../flags.ts";

export function compileCommand(): Command {
  const command = new Command("compile").description("compile one file, exactly as diderotc does").argument("<file>");
  for (const [name, { short, value, help }] of Object.entries(FLAGS)) {
    if (name !== "--help") command.option(`${short ? `${short}, ` : ""}${name}${value ? ` <${value}>` : ""}`, help);
  }
  return withExample(command, "dbuild compile --exec --target=parallel mip.diderot");
}
