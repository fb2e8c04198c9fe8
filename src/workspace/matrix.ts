// Expands a step's matrix into one variant for each combination of values. Values come from a list, a glob or a table.

import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { causeOf } from "../system/cause.ts";
import type { DeclaredMatrix } from "./definition.ts";
import type { Manifest } from "./manifest.ts";
import type { Names } from "./names.ts";
import { type KeyPath, suggestion } from "./shapes.ts";
import { type Row, readTable } from "./table.ts";
import { patternToRegExp, type Tree } from "./tree.ts";

const MOST_VARIANTS = 100_000;
const VARIABLE = /\{([^{}]+)\}/g;

export interface Variant {
  /** The group's name and the values. It does not change when other values are added. */
  readonly name: string;
  readonly values: Values;
  /** The other cells of a table's row, as `variable.column`. They are no part of the name. */
  readonly cells?: Values;
}

type Values = Readonly<Record<string, string>>;
type Choice = Omit<Variant, "name">;

/** A glob or a table that gives a matrix its values. */
interface Source {
  readonly manifest: Manifest;
  readonly at: KeyPath;
  readonly kind: "glob" | "table";
  /** A pattern, or the table's path. */
  readonly path: string;
}

export class Matrices {
  private readonly sources: Source[] = [];

  constructor(private readonly tree: Tree) {}

  pathsOf(kind: Source["kind"]): string[] {
    return [...new Set(this.sources.flatMap((source) => (source.kind === kind ? source.path : [])))];
  }

  /** `step` is the whole table that has the matrix. */
  variants(
    manifest: Manifest,
    at: readonly [kind: string, group: string],
    step: object & { readonly matrix?: DeclaredMatrix },
  ): Variant[] {
    const axes = Object.entries(step.matrix ?? {}).map(([variable, values]): readonly Choice[] => {
      const where = [...at, "matrix", variable];
      if ("length" in values) return values.map((value) => ({ values: { [variable]: value } }));
      const { glob, table, column } = values;
      if (glob !== undefined && (table ?? column) === undefined) return this.fromGlob(manifest, where, variable, glob);
      if (table !== undefined && glob === undefined) {
        return this.fromTable(manifest, where, { variable, table, column: column ?? variable }, step);
      }
      return refuse(manifest, where, `"${variable}" needs either a glob, or a table and perhaps a column`);
    });
    const size = axes.reduce((product, choices) => product * choices.length, 1);
    if (size === 0) return [];
    const variables = axes.flatMap(([first]) => Object.keys(first.values));
    const repeated = variables.find((variable, index) => variables.indexOf(variable) < index);
    if (repeated) return refuse(manifest, [...at, "matrix"], `this matrix gives "${repeated}" its values twice`);
    if (size > MOST_VARIANTS) {
      return refuse(manifest, [...at, "matrix"], `this matrix has ${size} combinations; the limit is ${MOST_VARIANTS}`);
    }
    return axes.reduce<Variant[]>(
      (variants, choices) => variants.flatMap((variant) => choices.map((choice) => combine(variant, choice))),
      [{ name: at[1], values: {} }],
    );
  }

  /** The steps must be known before any runs, and be the same whatever earlier builds have left. */
  refuseOutputs(names: Names): void {
    for (const { manifest, at, kind, path } of this.sources) {
      const matcher = patternToRegExp(path);
      const output = names.outputs.find((each) => matcher.test(each)) ?? names.outputAbove(path);
      if (output === undefined) continue;
      const verb = kind === "glob" ? "matches" : "is";
      manifest.complain(at, `this ${kind} ${verb} the output "${output}", but a matrix must come from your own files`);
    }
  }

  /** Each `{name}` in the glob matches like `*`, and is a variable whose value is what it matched. */
  private fromGlob(manifest: Manifest, at: KeyPath, variable: string, written: string): Choice[] {
    const glob = manifest.path(written);
    const variables = [...new Set([...glob.matchAll(VARIABLE)].map(([, name]) => name))];
    if (!variables.includes(variable) || glob.includes("**")) {
      const example = `"data/{${variable}}/scan.nrrd"`;
      return refuse(manifest, at, `this glob must hold {${variable}} and no **, as ${example} does`);
    }
    const pattern = glob.replace(VARIABLE, "*");
    this.sources.push({ manifest, at, kind: "glob", path: pattern });
    const matcher = capturing(glob, variables);
    const found = new Map<string, Choice>();
    for (const path of this.tree.entries(pattern, written.endsWith("/") ? "folders" : "files and folders")) {
      const groups = matcher.exec(path)?.slice(1);
      const values = groups && Object.fromEntries(variables.map((name, index) => [name, groups[index]]));
      if (values) found.set(JSON.stringify(values), { values });
    }
    return found.size > 0 ? [...found.values()] : refuse(manifest, at, `nothing matches "${written}"`, written);
  }

  private fromTable(
    manifest: Manifest,
    at: KeyPath,
    { variable, table, column }: Readonly<Record<"variable" | "table" | "column", string>>,
    step: object,
  ): Choice[] {
    const path = manifest.path(table);
    this.sources.push({ manifest, at, kind: "table", path });
    const complain = (reason: string): never[] => refuse(manifest, at, `the table "${path}" ${reason}`, table);
    if (!this.tree.hasFile(path)) return complain("does not exist");
    try {
      const { columns, rows } = readTable(readFileSync(resolve(manifest.root, path)), column);
      const used = variablesIn(step).flatMap((name) =>
        name.startsWith(`${variable}.`) ? name.slice(variable.length + 1) : [],
      );
      const cellOf = (row: Row, name: string): string => row[name.toLowerCase()];
      for (const name of used.map((each) => each.toLowerCase())) {
        if (!columns.includes(name)) return complain(`has no column "${name}"${suggestion(name, columns)}`);
        const gap = rows.find((row) => !Object.hasOwn(row, name));
        if (gap) return complain(`has no "${name}" for "${cellOf(gap, column)}"`);
      }
      return rows.map((row) => ({
        values: { [variable]: cellOf(row, column) },
        cells: Object.fromEntries(used.map((name) => [`${variable}.${name}`, cellOf(row, name)])),
      }));
    } catch (error) {
      return complain((error as NodeJS.ErrnoException).syscall ? `cannot be read: ${causeOf(error)}` : causeOf(error));
    }
  }
}

function refuse(manifest: Manifest, at: KeyPath, message: string, culprit?: string): never[] {
  manifest.complain(at, message, culprit);
  return [];
}

function combine(variant: Variant, { values, cells }: Choice): Variant {
  const words = Object.values(values).map((value) => value.replace(/[^\p{L}\p{N}.+-]+/gu, "_"));
  return {
    name: [variant.name, ...words].join("-"),
    values: { ...variant.values, ...values },
    cells: cells ? { ...variant.cells, ...cells } : variant.cells,
  };
}

/** Has a group for each of `variables`, in order. A variable that stands twice must match the same text twice. */
function capturing(glob: string, variables: readonly string[]): RegExp {
  const captured = new Set<string>();
  const source = glob.replace(/\{([^{}]+)\}|[^\w/]/gu, (text, name?: string) => {
    if (name === undefined) return { "*": "[^/]*", "?": "[^/]" }[text] ?? `\\u{${text.codePointAt(0)?.toString(16)}}`;
    if (captured.has(name)) return `(?:\\${variables.indexOf(name) + 1})`;
    captured.add(name);
    return "([^/]+)";
  });
  return new RegExp(`^${source}$`, "u");
}

/** The names in braces in all the strings of a value, and in its keys. */
function variablesIn(value: unknown): string[] {
  if (typeof value === "string") return [...value.matchAll(VARIABLE)].map(([, name]) => name);
  return typeof value === "object" && value !== null ? Object.entries(value).flat().flatMap(variablesIn) : [];
}

/** Replaces each `{variable}` of the matrix. Other braces, as in a Python or awk program, stay. */
export function fill(text: string, { values, cells = {} }: Variant): string {
  return text.replace(VARIABLE, (whole, name: string) => {
    return [values, cells].find((each) => Object.hasOwn(each, name))?.[name] ?? whole;
  });
}
