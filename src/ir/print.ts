// Writes a program as the canonical text that `docs/ir.md` defines.

import { spell } from "./attributes.ts";
import { type Block, literalOf, type Value } from "./code.ts";
import type { Literal } from "./instructions.ts";
import { type DataType, ENTRY_NAMES, type Image, type Input, IR_VERSION, type Program } from "./program.ts";
import { type Schedule, schedule } from "./schedule.ts";

export const IR_MAGIC = "diderot-ir";

export interface PrintedIr {
  readonly ir: string;
  /** The source line of each line of `ir`, or 0. */
  readonly positions: readonly number[];
}

export function printIr(program: Program): PrintedIr {
  const printer = new Printer();
  for (const line of declarations(program)) printer.line(line);
  for (const block of program.functions) printer.definition("function", block);
  for (const block of program.terms) printer.definition("term", block);
  for (const name of ENTRY_NAMES) {
    const block = program.entries[name];
    if (block) printer.definition(name, block);
  }
  return { ir: `${printer.lines.join("\n")}\n`, positions: printer.positions };
}

function printLiteral(literal: Literal): string {
  if (typeof literal === "string") return JSON.stringify(literal);
  if (typeof literal !== "number") return String(literal);
  if (Number.isNaN(literal)) return "nan";
  if (!Number.isFinite(literal)) return literal > 0 ? "inf" : "-inf";
  const text = Object.is(literal, -0) ? "-0" : String(literal);
  return /[.e]/.test(text) ? text : `${text}.0`;
}

function printDataType({ scalar, shape, lengths, dynamic }: DataType): string {
  const suffixes = lengths.map((length) => `{${length}}`).join("") + (dynamic ? "{}" : "");
  return `${scalar}${shape.length > 0 ? `[${shape.join(" ")}]` : ""}${suffixes}`;
}

function printImage({ dimension, shape, sample, source }: Image): string {
  return `image ${dimension} [${shape.join(" ")}] ${sample}${source === undefined ? "" : ` from ${source}`}`;
}

function printInput({ name, description, into, fallback }: Input): string {
  const words = name === undefined ? ["load"] : ["input", printLiteral(name)];
  words.push(into.kind === "image" ? `image ${into.image}` : `global ${into.global} ${printDataType(into.type)}`);
  if (description !== undefined) words.push("about", printLiteral(description));
  if (fallback?.kind === "file") words.push("file", printLiteral(fallback.path));
  if (fallback?.kind === "values") words.push(`values [${fallback.values.map(printLiteral).join(" ")}]`);
  return words.join(" ");
}

function declarations(program: Program): string[] {
  const kind = program.grid ? "grid" : "collection";
  const pace = program.stepped ? "stepped" : "independent";
  return [
    `${IR_MAGIC} ${IR_VERSION}`,
    `precision real ${program.realBits} int ${program.intBits}`,
    `strands ${kind} ${pace}${program.reordered ? " reordered" : ""}`,
    ...program.images.map(printImage),
    ...program.globals.map(({ type, count }) => `global ${type} ${count}`),
    ...program.state.map(({ type, count }) => `state ${type} ${count}`),
    ...(program.position === undefined ? [] : [`position ${program.position}`]),
    ...(program.voxels === undefined ? [] : [`voxels ${program.voxels}`]),
    ...program.inputs.map(printInput),
    ...program.namedState.map(
      ({ name, state, type, output }) =>
        `${output ? "output" : "visible"} ${printLiteral(name)} state ${state} ${printDataType(type)}`,
    ),
  ];
}

class Printer {
  readonly lines: string[] = [];
  readonly positions: number[] = [];
  readonly #names = new Map<Value, string>();
  #count = 0;

  line(text: string, position = 0): void {
    this.lines.push(text);
    this.positions.push(position);
  }

  definition(name: string, block: Block): void {
    this.#count = 0;
    this.#names.clear();
    this.line("");
    this.line(`${name}${this.#opening(block)}`);
    this.#contents(schedule(block), "  ");
    this.line("}");
  }

  #declare(values: readonly Value[]): string {
    return values.map((value) => this.#declareOne(value)).join(" ");
  }

  #declareOne(value: Value): string {
    const name = `%${this.#count++}`;
    this.#names.set(value, name);
    return `${name}:${value.type}`;
  }

  #opening({ params }: Block): string {
    return params.length > 0 ? ` (${this.#declare(params)}) {` : " {";
  }

  #operation(head: string, args: readonly Value[]): string {
    let text = head;
    for (const arg of args) {
      const literal = literalOf(arg);
      text += ` ${literal === undefined ? this.#names.get(arg) : printLiteral(literal)}`;
    }
    return text;
  }

  #values(values: readonly Value[], indent: string): void {
    for (const value of values) {
      const operation = this.#operation(spell(value), value.args);
      this.line(`${indent}${this.#declareOne(value)} = ${operation}`, value.line);
    }
  }

  #contents({ block, steps, last }: Schedule, indent: string): void {
    for (const { values, statement, blocks } of steps) {
      this.#values(values, indent);
      const results = statement.results.length > 0 ? `${this.#declare(statement.results)} = ` : "";
      let text = indent + results + this.#operation(spell(statement), statement.args);
      for (const inner of blocks) {
        this.line(text + this.#opening(inner.block), statement.line);
        this.#contents(inner, `${indent}  `);
        text = `${indent}}`;
      }
      this.line(text, statement.line);
    }
    this.#values(last, indent);
    if (block.yields.length > 0) this.line(indent + this.#operation("yield", block.yields));
  }
}
