// Writes a view's settings into the manifest. Only the words that change are touched, so comments and layout stay.

import { chmodSync, readFileSync, realpathSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "smol-toml";
import { type AST, parseTOML } from "toml-eslint-parser";
import type { Run, Workspace } from "../workspace/index.ts";
import { MANIFEST_NAME } from "../workspace/manifest.ts";
import { asArgument } from "../workspace/steps.ts";
import { liesInside } from "./choices.ts";
import { outputFlag, splitOptions } from "./command-line.ts";
import type { Listed } from "./listing.ts";
import type { Settings } from "./protocol.ts";
import type { Signature } from "./subject.ts";

const PLACEHOLDER = /\{[\w-]+\}/;

interface Edit {
  readonly range: readonly [number, number];
  readonly text: string;
}

/** Says what it did. */
export function keepSettings(workspace: Workspace, listed: Listed, signature: Signature, settings: Settings): string {
  const { run } = listed;
  const braced = Object.values(settings)
    .flat()
    .find((word) => PLACEHOLDER.test(word));
  if (braced) throw new Error(`a manifest would take the braces in "${braced}" for a variable`);
  if (!listed.isDeclared) return addRun(workspace, run, signature, settings);

  for (const name of workspace.manifests) {
    const text = readManifest(workspace, name);
    const edited = withSettings(text, run.group, signature, settings);
    if (edited === undefined) continue;
    writeManifest(workspace, name, edited);
    return `Kept in ${name}, for ${run.group === run.name ? "" : "every run of "}run.${run.group}.`;
  }
  throw new Error(`no manifest has run.${run.group} any more`);
}

/** Nothing if the text does not declare the run. */
export function withSettings(text: string, run: string, signature: Signature, settings: Settings): string | undefined {
  // The parser refuses a byte-order mark, and a space keeps all positions.
  const pairs = pairsIn(parseTOML(text.replace(/^\ufeff/, " "), { tomlVersion: "1.1" }).body[0], []);
  const find = (key: string): AST.TOMLKeyValue | undefined =>
    pairs.find(([path]) => JSON.stringify(path) === JSON.stringify(["run", run, key]))?.[1];
  const [program, args] = [find("program"), find("args")?.value];
  if (!program) return undefined;
  const edits =
    args?.type === "TOMLArray" ? editArgs(text, args, signature, settings) : [addArgs(text, program, settings)];
  return edits
    .toReversed()
    .sort((a, b) => b.range[0] - a.range[0])
    .reduce((edited, { range, text: put }) => edited.slice(0, range[0]) + put + edited.slice(range[1]), text);
}

type Table = AST.TOMLTopLevelTable | AST.TOMLTable | AST.TOMLInlineTable;

/** Each key with its whole path, however the tables above it are written. */
function pairsIn(table: Table, path: readonly (string | number)[]): [(string | number)[], AST.TOMLKeyValue][] {
  return table.body.flatMap((node) => {
    if (node.type === "TOMLTable") return pairsIn(node, node.resolvedKey);
    const own = [...path, ...node.key.keys.map((key) => (key.type === "TOMLBare" ? key.name : key.value))];
    return node.value.type === "TOMLInlineTable" ? pairsIn(node.value, own) : [[own, node]];
  });
}

function editArgs(text: string, array: AST.TOMLArray, signature: Signature, settings: Settings): Edit[] {
  const { elements } = array;
  const words = elements.map((element) => (element.type === "TOMLValue" ? String(element.value) : ""));
  const options = splitOptions(words, signature.inputs);
  const edits: Edit[] = [];
  const added: string[][] = [];
  for (const [flag, values] of Object.entries(settings)) {
    const option = options.findLast((each) => each.flag === flag);
    if (!option) {
      added.push([flag, ...values]);
      continue;
    }
    const variable = option.words.find((word) => PLACEHOLDER.test(word));
    if (variable) throw new Error(`the manifest gives ${flag} as "${variable}", so change it there`);
    if (option.words.length <= values.length) throw new Error(`in the manifest, ${flag} lacks a value`);
    for (const [index, value] of values.entries()) {
      const at = option.at + 1 + index;
      if (words[at] !== value) edits.push({ range: elements[at].range, text: quoted(value) });
    }
  }
  return added.length > 0 ? [...edits, ...append(text, array, added)] : edits;
}

/** In a list of several lines, each option gets a line of its own. */
function append(text: string, array: AST.TOMLArray, options: readonly string[][]): Edit[] {
  const last = array.elements.at(-1);
  if (!last) return [insertion(array.range[0] + 1, listOf(options.flat()))];
  const end = last.range[1];
  if (last.loc.end.line === array.loc.end.line) return [insertion(end, `, ${listOf(options.flat())}`)];
  const hasComma = text.slice(end, array.range[1]).replace(/#.*/g, "").includes(",");
  const lines = options.map((words) => `${indentAt(text, end)}${listOf(words)},${newlineOf(text)}`);
  const closingLine = text.lastIndexOf("\n", array.range[1] - 1) + 1;
  return [...(hasComma ? [] : [insertion(end, ",")]), insertion(closingLine, lines.join(""))];
}

/** The new key stands after the run's `program`, and is written the same way. */
function addArgs(text: string, program: AST.TOMLKeyValue, settings: Settings): Edit {
  const { key, range, parent } = program;
  const tables = text.slice(key.range[0], key.keys[key.keys.length - 1].range[0]);
  const pair = `${tables}args = [${listOf(wordsOf(settings))}]`;
  if (parent.type === "TOMLInlineTable") return insertion(range[1], `, ${pair}`);
  const lineEnd = range[1] + text.slice(range[1]).search(/\r?\n|$/);
  return insertion(lineEnd, newlineOf(text) + indentAt(text, range[0]) + pair);
}

/** A workspace without a manifest gets one that has all its programs. */
function addRun(workspace: Workspace, run: Run, signature: Signature, settings: Settings): string {
  const { root, manifests, programs } = workspace;
  const name = manifests[0] ?? MANIFEST_NAME;
  const declared = programs.map(({ name, source, workdir }) => [name, { source, ...(workdir !== "." && { workdir }) }]);
  const text = manifests[0]
    ? readManifest(workspace, name)
    : `${stringify({ program: Object.fromEntries(declared) })}\n`;

  const files = signature.outputs.map((variable) => {
    const stem = `out/${run.name}-${variable.name}`;
    const [given, written] = variable.type.dynamic
      ? [stem, [`${stem}-len.nrrd`, `${stem}-data.nrrd`]]
      : [`${stem}.nrrd`, [`${stem}.nrrd`]];
    return { option: [outputFlag("--output", variable, signature), asArgument(root, run.workdir, given)], written };
  });
  const lines = [
    `[run.${/^[\w-]+$/.test(run.name) ? run.name : quoted(run.name)}]`,
    `program = ${quoted(run.program)}`,
    `args = [${listOf([...wordsOf(settings), ...files.flatMap(({ option }) => option)])}]`,
    `outputs = [${listOf(files.flatMap(({ written }) => written))}]`,
  ];
  const newline = newlineOf(text);
  const gap = /\n\s*\n$/.test(text) ? "" : newline.repeat(text.endsWith("\n") ? 1 : 2);
  writeManifest(workspace, name, text + gap + lines.join(newline) + newline);
  return `Kept in ${name}, as the new run.${run.name}.`;
}

function readManifest({ root }: Workspace, name: string): string {
  if (!liesInside(root, join(root, name))) throw new Error(`${name} leads out of the workspace, so it is left alone`);
  // A byte that is no UTF-8 could not be written back.
  return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(join(root, name)));
}

/** Whole or not at all, and only if the text is still TOML. */
function writeManifest({ root, manifests }: Workspace, name: string, text: string): void {
  parse(text.replace(/^\ufeff/, ""), { integersAsBigInt: true });
  if (manifests.length === 0) {
    writeFileSync(join(root, name), text, { flag: "wx" });
    return;
  }
  const path = realpathSync(join(root, name));
  const partial = `${path}.${process.pid}`;
  writeFileSync(partial, text, { flag: "wx", mode: 0o600 });
  chmodSync(partial, statSync(path).mode);
  renameSync(partial, path);
}

const insertion = (at: number, text: string): Edit => ({ range: [at, at], text });
const wordsOf = (settings: Settings): string[] => Object.entries(settings).flat(2);
const quoted = (word: string): string => JSON.stringify(word).replaceAll("\x7f", "\\u007f");
const listOf = (words: readonly string[]): string => words.map(quoted).join(", ");
const newlineOf = (text: string): string => (text.includes("\r\n") ? "\r\n" : "\n");
const indentAt = (text: string, at: number): string =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", at - 1) + 1))?.[0] ?? "";
