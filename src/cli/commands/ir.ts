// `dbuild ir`: prints a program's IR. Saved as a `.dir` file, that is a source for any target.

import { Command } from "commander";
import { parseTask } from "../../../rules/parse.ts";
import type { Task } from "../../engine/tasks/task.ts";
import { singlePlan } from "../diderotc.ts";
import { FLAGS, parseFlags } from "../diderotc-flags.ts";
import { withEngine } from "../engine-setup.ts";
import { exiting, withExample } from "../flags.ts";
import { formatMessage } from "../messages.ts";

const FRONT_END_FLAGS = ["--double", "--long-int", "--debugger", "--narrow-images", "--no-optimize"];

export function irCommand(): Command {
  const command = new Command("ir")
    .description("print a program's intermediate representation")
    .argument("<file>", "a source; --Cname=value sets its constants");
  for (const name of FRONT_END_FLAGS) command.option(name, FLAGS[name].help);
  return withExample(command, "dbuild ir --double mip.diderot > mip.dir")
    .allowUnknownOption()
    .allowExcessArguments()
    .action(exiting(() => printIr(command.parent?.args.slice(1) ?? [])));
}

function printIr(args: readonly string[]): Promise<number> {
  const request = parseFlags(args);
  const plan = singlePlan(request, args);
  const parse = parseTask(plan, plan.only, request.target);
  const goal: Task<string> = {
    id: `text of ${parse.id}`,
    fingerprint: parse.fingerprint,
    run: async (context) => context.text((await context.need(parse)).ir),
  };
  return withEngine({}, async ({ engine, signal }) => {
    const { ok, messages, values } = await engine.build([goal], { signal });
    for (const message of messages) process.stderr.write(formatMessage(message, process.cwd()));
    process.stdout.write(values[0] ?? "");
    return ok ? 0 : 1;
  });
}
