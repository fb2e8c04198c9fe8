// `dbuild init`: starts a workspace from a template, or writes a manifest for the programs that are already there.

import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { Command, Option } from "commander";
import { stringify } from "smol-toml";
import { makeFolder } from "../../../cache/folder.ts";
import { PACKAGE_ROOT } from "../../installation.ts";
import { hasEntry } from "../../system/stamp.ts";
import { loadLoosePrograms, MANIFEST_NAME, type Program } from "../../workspace/index.ts";
import { UsageError } from "../engine-setup.ts";
import { exiting, withExample } from "../flags.ts";
import { valueOrRefuse } from "../reporter.ts";

/** Each is a folder of `templates/`. */
export const TEMPLATES = {
  picture: "a picture computed from a formula",
  volume: "one program that makes a volume, and one that draws it",
  particles: "particles that spread over a surface, with snapshots",
  streamlines: "lines traced through a vector field",
  diffusion: "a study of diffusion scans: anisotropy maps, tracts and a summary table",
  ct: "a CT: a picture of its bones, a mask and a measurement",
} as const;

interface Flags {
  readonly template?: keyof typeof TEMPLATES;
  readonly list?: boolean;
}

export function initCommand(): Command {
  const template = new Option(
    "-t, --template <name>",
    "start from this template (default: picture, if there is no program)",
  );
  const command = new Command("init")
    .description("start a workspace from a template, or write a manifest for the programs that are there")
    .argument("[folder]", "made if it does not exist", ".")
    .addOption(template.choices(Object.keys(TEMPLATES)))
    .option("--list", "describe the templates");
  return withExample(command, "dbuild init demo --template particles").action(exiting(init));
}

async function init(written: string, { template, list }: Flags): Promise<number> {
  if (list) {
    for (const [name, about] of Object.entries(TEMPLATES)) console.log(`${name.padEnd(13)}${about}`);
    return 0;
  }
  const folder = resolve(written);
  const shown = (name: string): string => relative(process.cwd(), join(folder, name));
  const refuseToReplace = (name: string): void => {
    if (hasEntry(join(folder, name))) throw new UsageError(`${shown(name)} exists already; nothing was written`);
  };
  refuseToReplace(MANIFEST_NAME);
  makeFolder(folder);
  const found = valueOrRefuse(loadLoosePrograms(folder), {});

  const chosen = template ?? (found.length === 0 ? "picture" : undefined);
  const files = chosen ? templateFiles(chosen) : new Map<string, string>();
  // A manifest hides every program that it does not name, so those that were there join the template's.
  const manifest = [files.get(MANIFEST_NAME), ...found.map(programTable)];
  files.set(MANIFEST_NAME, manifest.filter(Boolean).join("\n"));
  for (const name of files.keys()) refuseToReplace(name);
  for (const [name, text] of files) {
    writeFileSync(join(folder, name), text, { flag: "wx" });
    console.log(`wrote ${shown(name)}`);
  }
  if (ignoreInGit(folder, chosen ? ["build/", "gen/", "out/"] : ["build/"]))
    console.log(`wrote ${shown(".gitignore")}`);
  console.log(`next${folder === process.cwd() ? "" : `, in ${written}`}: dbuild watch --preview`);
  return 0;
}

function templateFiles(template: string): Map<string, string> {
  const folder = join(PACKAGE_ROOT, "templates", template);
  return new Map(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}

/** `workdir` is stated, since without a manifest it was the source's folder. */
function programTable({ name, source, workdir }: Program): string {
  return stringify({ program: { [name]: { source, ...(workdir !== "." && { workdir }) } } });
}

/** Adds the patterns that `.gitignore` lacks, and says whether there were any. */
function ignoreInGit(folder: string, patterns: readonly string[]): boolean {
  const path = join(folder, ".gitignore");
  const text = existsSync(path) ? readFileSync(path, "utf8") : "";
  const missing = patterns.filter((pattern) => !text.split(/\r?\n/).includes(pattern));
  if (missing.length > 0) appendFileSync(path, `${/[^\n]$/.test(text) ? "\n" : ""}${missing.join("\n")}\n`);
  return missing.length > 0;
}
