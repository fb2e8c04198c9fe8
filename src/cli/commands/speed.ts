// `dbuild speed`: says which fast paths a program gets, and which lines keep it off the others.

import { Command } from "commander";
import { parseTask } from "../../../rules/parse.ts";
import type { Task } from "../../engine/tasks/task.ts";
import { parseIr } from "../../ir/parse.ts";
import { TARGETS } from "../../targets/index.ts";
import { type Path, pathsOf } from "../../targets/paths.ts";
import { DEFAULT_CODEGEN_OPTIONS } from "../../targets/target.ts";
import { singlePlan } from "../diderotc.ts";
import { parseFlags } from "../diderotc-flags.ts";
import { withEngine } from "../engine-setup.ts";
import { exiting, withExample } from "../flags.ts";
import { formatMessage } from "../messages.ts";

export function speedCommand(): Command {
  const command = new Command("speed")
    .description("say which fast paths a program gets, and what keeps it off the others")
    .argument("<file>", "a source, with any flags of `dbuild compile`");
  return withExample(command, "dbuild speed --double mip.diderot")
    .allowUnknownOption()
    .allowExcessArguments()
    .action(exiting(() => printPaths(command.parent?.args.slice(1) ?? [])));
}

function printPaths(args: readonly string[]): Promise<number> {
  const request = parseFlags(args);
  const plan = singlePlan(request, args);
  const parse = parseTask(plan, plan.only, request.target);
  const [source] = request.sources;
  const { scalar, forceBsp, fastMath, debug } = request.options;
  const target = TARGETS[request.target];
  const goal: Task<Path[]> = {
    id: `paths of ${parse.id}`,
    fingerprint: parse.fingerprint,
    run: async (context) => {
      const { ir, positions } = await context.need(parse);
      const cpu = target.toolkit ? undefined : await context.need(plan.toolchains.cpu(plan.cpuOf(request.options)));
      const program = parseIr(await context.text(ir), JSON.parse(await context.text(positions)));
      const flags = { scalar, forceBsp, fastMath, debugger: request.options.debugger };
      const options = { ...flags, narrowVectors: cpu?.narrowVectors, debugSource: debug ? source : undefined };
      return pathsOf(program, { ...DEFAULT_CODEGEN_OPTIONS, ...options }, target);
    },
  };
  return withEngine({}, async ({ engine, signal }) => {
    const { ok, messages, values } = await engine.build([goal], { signal });
    for (const message of messages) process.stderr.write(formatMessage(message, process.cwd()));
    for (const { name, outcome, obstacles } of values[0] ?? []) {
      console.log(`${name}: ${outcome}`);
      for (const { line, reason } of obstacles) console.log(`  ${line > 0 ? `${source}:${line}: ` : ""}${reason}`);
    }
    return ok ? 0 : 1;
  });
}
