// `dbuild test`: runs the manifest's tests on each of their targets, and compares the outputs with stored files.

import { statSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { Command } from "commander";
import type { Plan } from "../../../rules/plan.ts";
import { type Mismatch, testLabel, testTask } from "../../../rules/test.ts";
import { labelText } from "../../engine/actions/action.ts";
import type { BuildResult } from "../../engine/reporting/events.ts";
import { copyAttached } from "../../nrrd/attach.ts";
import { select, type TargetName, type Test } from "../../workspace/index.ts";
import { narrowed } from "../affected.ts";
import { annotate } from "../annotations.ts";
import { type EngineSetup, UsageError, withEngine } from "../engine-setup.ts";
import { exiting, projectOf, type WorkspaceFlags, withAffectedFlag, withBuildFlags, withExample } from "../flags.ts";
import { JUNIT_TEXT, junitReport, type TestCase } from "../junit.ts";
import { formatMessage } from "../messages.ts";
import { createReporter, jsonOf, valueOrRefuse, warn } from "../reporter.ts";
import { RequestWriter } from "../writing.ts";

interface Flags extends WorkspaceFlags {
  readonly affected?: string;
  readonly update?: boolean;
  readonly junit?: string;
}

interface Trial {
  readonly test: Test;
  readonly target: TargetName;
}

export function testCommand(): Command {
  const command = new Command("test")
    .description("run the manifest's tests, and compare their outputs with stored files")
    .argument("[names...]", "tests (default: all)");
  withAffectedFlag(withBuildFlags(command))
    .option("--update", "replace the stored files that are missing or do not match")
    .option("--junit <file>", "write a JUnit report")
    .option("--json", "print the result as one line of JSON");
  return withExample(command, "dbuild test --junit report.xml").action(exiting(test));
}

async function test(names: string[], flags: Flags): Promise<number> {
  const { plan } = valueOrRefuse(projectOf([], flags).planned, flags);
  const { tests } = plan.workspace;
  const all = { programs: [], runs: [], commands: [], hosts: [], tests };
  const named = names.length > 0 ? valueOrRefuse(select(all, names), flags) : all;
  if (tests.length === 0) throw new UsageError("there are no tests; add a [test.NAME] table to dbuild.toml");
  const selection = await narrowed({ plan, selection: named }, flags.affected);
  const trials = selection.tests.flatMap((test) => test.targets.map((target) => ({ test, target })));
  const say = (line: string): unknown => (flags.json ? process.stderr : process.stdout).write(`${line}\n`);

  return withEngine(flags, async (setup) => {
    const writer = new RequestWriter(setup.engine.store, plan.root, warn);
    if (flags.update) {
      // `--update` stores the results of each test's first target. The other targets are then compared with those.
      const firsts = trials.filter(({ test, target }) => target === test.targets[0]);
      const { values } = await attempt(setup, plan, firsts, flags);
      for (const mismatch of values.flatMap((mismatches) => mismatches ?? []))
        say(`updated  ${update(writer, mismatch)}`);
    }
    const result = await attempt(setup, plan, trials, flags);
    if (result.cancelled) return 1;
    const cases = trials.map((trial, at) => judge(trial, result, result.values[at]));
    const failed = cases.filter(({ fault }) => fault !== undefined).length;
    for (const { name, target, fault } of cases) {
      say(`${fault ? "FAILED" : "passed"}   ${name} (${target})`);
      if (fault?.kind === "failure") say(fault.text.replace(/^/gm, "         "));
      if (fault) annotate({ kind: "error", text: `test ${name} (${target}): ${fault.text}` }, process.stderr);
    }
    say(`${cases.length - failed} passed, ${failed} failed`);
    if (flags.junit) writer.report(flags.junit, junitReport(cases), JUNIT_TEXT);
    if (flags.json) console.log(JSON.stringify({ ...jsonOf(result, "."), ok: failed === 0, tests: cases }));
    return failed === 0 ? 0 : 1;
  });
}

async function attempt(
  { engine, signal }: EngineSetup,
  plan: Plan,
  trials: readonly Trial[],
  flags: Flags,
): Promise<BuildResult<Mismatch[]>> {
  const reporter = createReporter({ ...flags, aside: true });
  const goals = trials.map(({ test, target }) => testTask(plan, test, target));
  const result = await engine.build(goals, { root: plan.root, keepGoing: true, signal, onEvent: reporter.event });
  // The verdicts take the place of the build's summary.
  reporter.abandon?.();
  return result;
}

function judge({ test, target }: Trial, result: BuildResult, mismatches: readonly Mismatch[] | undefined): TestCase {
  const label = labelText(testLabel(test, target));
  const ms = Math.round(result.actions.find((action) => labelText(action.label) === label)?.ms ?? 0);
  const base = { name: test.name, target, ms };
  if (mismatches === undefined) {
    // A test that did not get to run is explained by whatever failed before it.
    const own = result.messages.filter((message) => message.label && labelText(message.label) === label);
    const causes = own.length > 0 ? own : result.messages.filter(({ kind }) => kind === "error");
    const text = causes.map((message) => formatMessage(message, ".")).join("");
    return { ...base, fault: { kind: "error", text: text.trimEnd() } };
  }
  const text = mismatches.map(({ stored, difference }) => `${relative(".", stored)} ${difference}`).join("\n");
  return text === "" ? base : { ...base, fault: { kind: "failure", text } };
}

function update(writer: RequestWriter, { stored, actual }: Mismatch): string {
  if ("text" in actual) writer.replace(stored, (partial) => writeFileSync(partial, actual.text));
  else if (statSync(actual.file).isDirectory()) writer.replaceFolder(stored, actual.file);
  else writer.replace(stored, (partial) => copyAttached(actual.file, partial));
  return relative(".", stored);
}
