// `dbuild explain`: says which input, flag or tool made each action run, and what a build would do now.

import { Command } from "commander";
import { type Label, labelText } from "../../engine/actions/action.ts";
import { historyOf } from "../../engine/reporting/history.ts";
import { type DryRun, withDryRun } from "../dry-run.ts";
import { exiting, type WorkspaceFlags, withExample, withWorkspaceFlags } from "../flags.ts";

interface Explanation {
  readonly label: Label;
  readonly outcome: string;
  readonly reasons: readonly string[];
}

const MOST_REASONS = 10;

export function explainCommand(): Command {
  const command = new Command("explain")
    .description("say why each action last ran, and why any would run now")
    .argument("[names...]", "programs or steps (default: all)");
  return withExample(withWorkspaceFlags(command), "dbuild explain mip")
    .option("--json", "print one line of JSON")
    .action(
      exiting((names: string[], flags: WorkspaceFlags) => withDryRun(names, flags, (found) => explain(found, flags))),
    );
}

function explain({ root, result, store }: DryRun, { json }: WorkspaceFlags): void {
  const history = historyOf(store, root);
  const ids = result.actions.map(({ label }) => labelText(label));
  const withParts = new Set(ids.flatMap((id) => [...(history.get(id)?.parts ?? []), id]));
  const known = [...withParts].flatMap((id) => {
    const past = history.get(id);
    return past?.last ? [{ label: past.label, ...past.last }] : [];
  });
  const latest = known.reduce((most, { build }) => Math.max(most, build), 0);
  const last = known.filter(({ build }) => build === latest);
  const next = result.actions.flatMap(({ label, would, reasons }) =>
    would ? [{ label, outcome: `would ${would}`, reasons }] : [],
  );
  if (json) {
    const flat = ({ label, outcome, reasons }: Explanation): object => ({ ...label, outcome, reasons });
    console.log(JSON.stringify({ last: last.map(flat), next: next.map(flat) }));
    return;
  }
  if (last.length > 0) console.log(`The last build that had work to do:\n${last.map(describe).join("")}`);
  if (next.length > 0) console.log(`A build now:\n${next.map(describe).join("").trimEnd()}`);
  else if (result.ok) console.log("Everything is up to date.");
}

function describe({ label, outcome, reasons }: Explanation): string {
  const left = reasons.length - MOST_REASONS;
  const lines = [...reasons.slice(0, MOST_REASONS), ...(left > 0 ? [`and ${left} more`] : [])];
  return `  ${labelText(label)} ${outcome}: ${lines.join("\n      ")}\n`;
}
