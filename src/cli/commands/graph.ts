// `dbuild graph`: the actions, the files that they read and write, and the edges between them.

import { relative } from "node:path";
import { Command, Option } from "commander";
import { type Label, labelText } from "../../engine/actions/action.ts";
import { RUNTIME_FOLDER } from "../../installation.ts";
import { type DryRun, withDryRun } from "../dry-run.ts";
import { exiting, type WorkspaceFlags, withExample, withWorkspaceFlags } from "../flags.ts";

type GraphNode = { id: string; type: "file" } | ({ id: string; type: "action"; upToDate: boolean } & Label);

interface Graph {
  readonly nodes: readonly GraphNode[];
  readonly edges: readonly { from: string; to: string }[];
}

const FORMATS = { dot, mermaid, json: (graph: Graph): string => JSON.stringify(graph) };

interface Flags extends WorkspaceFlags {
  readonly format: keyof typeof FORMATS;
}

export function graphCommand(): Command {
  const command = new Command("graph")
    .description("print the graph of actions")
    .argument("[names...]", "programs or steps (default: all)");
  const show = (names: string[], flags: Flags): Promise<number> =>
    withDryRun(names, flags, (found) => console.log(FORMATS[flags.format](graphOf(found))));
  return withExample(withWorkspaceFlags(command), "dbuild graph | dot -Tsvg > graph.svg")
    .addOption(new Option("--format <format>", "how to print it").choices(Object.keys(FORMATS)).default("dot"))
    .addOption(new Option("--json", "the same as --format json").implies({ format: "json" }))
    .action(exiting(show));
}

function graphOf({ root, result }: DryRun): Graph {
  // Of the runtime only each target's archive is shown: its objects are the same in every workspace.
  const actions = result.actions.filter(({ label }) => label.stage !== "runtime" || label.target);
  const ids = new Set(actions.map(({ label }) => labelText(label)));
  const writers = new Map(actions.flatMap(({ label, writes }) => writes.map((path) => [path, labelText(label)])));
  const files = new Set<string>();
  const file = (path: string): string => {
    files.add(relative(root, path));
    return relative(root, path);
  };
  const edges = actions.flatMap(({ label, after, reads, writes }) => {
    const id = labelText(label);
    const own = reads.filter((path) => !path.startsWith(RUNTIME_FOLDER));
    const direct = after.filter((maker) => ids.has(maker) && !own.some((path) => writers.get(path) === maker));
    return [
      ...[...direct, ...own.map(file)].map((from) => ({ from, to: id })),
      ...writes.map((path) => ({ from: id, to: file(path) })),
    ];
  });
  const nodes: GraphNode[] = [
    ...[...files].map((id) => ({ id, type: "file" as const })),
    ...actions.map(({ label, outcome }) => ({
      id: labelText(label),
      type: "action" as const,
      ...label,
      upToDate: outcome === "fresh",
    })),
  ];
  // Actions finish in any order, and the graph should not show it.
  const order = (a: object, b: object): number => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1);
  return { nodes: nodes.sort(order), edges: edges.sort(order) };
}

function dot({ nodes, edges }: Graph): string {
  const quote = (text: string): string => JSON.stringify(text);
  const lines = [
    "rankdir=LR;",
    ...nodes.map(({ id, type }) => `${quote(id)} [shape=${type === "file" ? "note" : "box"}];`),
    ...edges.map(({ from, to }) => `${quote(from)} -> ${quote(to)};`),
  ];
  return `digraph dbuild {\n  ${lines.join("\n  ")}\n}`;
}

function mermaid({ nodes, edges }: Graph): string {
  const names = new Map(nodes.map(({ id }, at) => [id, `n${at}`]));
  const quote = (text: string): string =>
    `"${text.replace(/["#&<>`\n]/g, (character) => `#${character.charCodeAt(0)};`)}"`;
  const lines = [
    ...nodes.map(({ id, type }) => `${names.get(id)}${type === "file" ? `([${quote(id)}])` : `[${quote(id)}]`}`),
    ...edges.map(({ from, to }) => `${names.get(from)} --> ${names.get(to)}`),
  ];
  return `flowchart LR\n  ${lines.join("\n  ")}`;
}
