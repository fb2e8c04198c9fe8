// Reads the text that `docs/ir.md` defines. It checks the form only: `verify/` checks the meaning.

import { isAction, readInstruction } from "./attributes.ts";
import { Builder } from "./builder.ts";
import { type Block, literalOf, type Type, type Value } from "./code.ts";
import { IR_MAGIC } from "./print.ts";
import {
  type DataType,
  ENTRY_NAMES,
  type Entries,
  type Image,
  type Input,
  IR_VERSION,
  type NamedState,
  type Program,
  SAMPLE_TYPES,
  type Slot,
} from "./program.ts";
import { IrError, Tokens } from "./tokens.ts";

const MAX_NESTING = 1000;
const TYPE = /^(bool|int|real|string|strand|seq<(bool|int|real|string|strand),[1-9]\d{0,5}>)$/;
const NAME = /^%\w+$/;
const DECLARATIONS = ["image", "global", "state", "position", "voxels", "input", "load", "output", "visible"] as const;

/** `positions` gives the source line of each line of the text. Throws an `IrError`. */
export function parseIr(text: string, positions: readonly number[] = []): Program {
  const tokens = new Tokens(text);
  const header = parseHeader(tokens);
  const definition = (): Block => new CodeParser(tokens, new Builder(header), positions).block(0);
  const images: Image[] = [];
  const slots = { global: [] as Slot[], state: [] as Slot[] };
  const blocks = { function: [] as Block[], term: [] as Block[] };
  const inputs: Input[] = [];
  const namedState: NamedState[] = [];
  const entries: { -readonly [Name in keyof Entries]?: Block } = {};
  let position: number | undefined;
  let voxels: number | undefined;
  while (tokens.nextLine()) {
    const word = tokens.oneOf(...DECLARATIONS, "function", "term", ...ENTRY_NAMES);
    if (word === "image") images.push(parseImage(tokens));
    else if (word === "global" || word === "state") slots[word].push(parseSlot(tokens));
    else if (word === "position") position = tokens.natural();
    else if (word === "voxels") voxels = tokens.natural();
    else if (word === "input" || word === "load") inputs.push(parseInput(tokens, word === "input"));
    else if (word === "output" || word === "visible") namedState.push(parseNamedState(tokens, word === "output"));
    else if (word === "function" || word === "term") blocks[word].push(definition());
    else if (entries[word]) throw tokens.error(`${word} is defined twice`);
    else entries[word] = definition();
  }
  const { initialize, create, update } = entries;
  if (!initialize || !create || !update) throw new IrError("a program needs initialize, create and update");
  return {
    ...header,
    images,
    globals: slots.global,
    inputs,
    state: slots.state,
    namedState,
    position,
    voxels,
    functions: blocks.function,
    terms: blocks.term,
    entries: { ...entries, initialize, create, update },
  };
}

function parseHeader(tokens: Tokens): Pick<Program, "realBits" | "intBits" | "grid" | "stepped" | "reordered"> {
  const startLine = (word: string): void => {
    tokens.nextLine();
    tokens.oneOf(word);
  };
  const bits = (word: string): 32 | 64 => {
    tokens.oneOf(word);
    return tokens.oneOf("32", "64") === "32" ? 32 : 64;
  };
  startLine(IR_MAGIC);
  const version = tokens.natural();
  if (version !== IR_VERSION) throw tokens.error(`this is IR version ${version}, and dbuild reads ${IR_VERSION}`);
  startLine("precision");
  const precision = { realBits: bits("real"), intBits: bits("int") };
  startLine("strands");
  const grid = tokens.oneOf("grid", "collection") === "grid";
  const stepped = tokens.oneOf("stepped", "independent") === "stepped";
  return { ...precision, grid, stepped, reordered: tokens.accept("reordered") };
}

function parseType(tokens: Tokens): Type {
  return tokens.matching(TYPE, "a type") as Type;
}

function parseSlot(tokens: Tokens): Slot {
  return { type: parseType(tokens), count: tokens.natural() };
}

function parseImage(tokens: Tokens): Image {
  const dimension = tokens.natural();
  const image = { dimension, shape: tokens.bracketed(() => tokens.natural()), sample: tokens.oneOf(...SAMPLE_TYPES) };
  return tokens.accept("from") ? { ...image, source: tokens.natural() } : image;
}

function parseDataType(tokens: Tokens): DataType {
  const scalar = tokens.oneOf("bool", "int", "real", "string");
  const shape = tokens.peek() === "[" ? tokens.bracketed(() => tokens.natural()) : [];
  const lengths: number[] = [];
  while (tokens.accept("{")) {
    if (tokens.accept("}")) return { scalar, shape, lengths, dynamic: true };
    lengths.push(tokens.natural());
    tokens.oneOf("}");
  }
  return { scalar, shape, lengths, dynamic: false };
}

function parseInput(tokens: Tokens, named: boolean): Input {
  const name = named ? tokens.string() : undefined;
  const into: Input["into"] =
    tokens.oneOf("image", "global") === "image"
      ? { kind: "image", image: tokens.natural() }
      : { kind: "global", global: tokens.natural(), type: parseDataType(tokens) };
  const input = { name, into, description: tokens.accept("about") ? tokens.string() : undefined };
  if (tokens.accept("file")) return { ...input, fallback: { kind: "file", path: tokens.string() } };
  if (!tokens.accept("values")) return input;
  return { ...input, fallback: { kind: "values", values: tokens.bracketed(() => tokens.literal()) } };
}

function parseNamedState(tokens: Tokens, output: boolean): NamedState {
  const name = tokens.string();
  tokens.oneOf("state");
  return { name, state: tokens.natural(), type: parseDataType(tokens), output };
}

interface Declaration {
  readonly name: string;
  readonly type: Type;
}

class CodeParser {
  readonly #tokens: Tokens;
  readonly #builder: Builder;
  readonly #positions: readonly number[];
  readonly #values = new Map<string, Value>();

  constructor(tokens: Tokens, builder: Builder, positions: readonly number[]) {
    this.#tokens = tokens;
    this.#builder = builder;
    this.#positions = positions;
  }

  block(depth: number): Block {
    const tokens = this.#tokens;
    if (depth > MAX_NESTING) throw tokens.error(`blocks are nested more than ${MAX_NESTING} deep`);
    const declared = tokens.accept("(") ? tokens.until(")", () => this.#declaration()) : [];
    tokens.oneOf("{");
    const types = declared.map(({ type }) => type);
    return this.#builder.block(types, (params) => {
      this.#define(declared, params);
      let yields: Value[] | undefined;
      while (tokens.nextLine()) {
        if (tokens.accept("}")) return yields ?? [];
        if (yields) tokens.fail("} after yield");
        if (tokens.accept("yield")) yields = this.#operands();
        else this.#instruction(depth);
      }
      throw tokens.error("the text ends inside a block");
    });
  }

  #instruction(depth: number): void {
    const tokens = this.#tokens;
    const builder = this.#builder;
    builder.line = this.#positions[tokens.line - 1] ?? 0;
    const declared = tokens.peek()?.startsWith("%") ? tokens.until("=", () => this.#declaration()) : [];
    const types = declared.map(({ type }) => type);
    const instruction = readInstruction(tokens);
    const args = this.#operands();
    if (isAction(instruction)) {
      const blocks: Block[] = [];
      while (tokens.peek() !== undefined) blocks.push(this.block(depth + 1));
      this.#define(declared, builder.statement(instruction, args, types, blocks));
      return;
    }
    if (types.length !== 1) throw tokens.error(`${instruction.op} is no statement, so it must have one result`);
    this.#define(declared, [builder.value(instruction, types[0], args)]);
  }

  #declaration(): Declaration {
    const name = this.#tokens.matching(NAME, "a name such as %0");
    this.#tokens.oneOf(":");
    return { name, type: parseType(this.#tokens) };
  }

  #define(declared: readonly Declaration[], values: readonly Value[]): void {
    for (const [index, { name }] of declared.entries()) {
      if (this.#values.has(name)) throw this.#tokens.error(`${name} is defined twice`);
      this.#values.set(name, values[index]);
    }
  }

  #operands(): Value[] {
    const tokens = this.#tokens;
    const operands: Value[] = [];
    for (let word = tokens.peek(); word !== undefined && word !== "(" && word !== "{"; word = tokens.peek()) {
      const value = word.startsWith("%") && tokens.accept(word) ? this.#values.get(word) : this.#constant();
      if (!value) throw tokens.error(`${word} is not defined`);
      operands.push(value);
    }
    return operands;
  }

  #constant(): Value {
    const literal = this.#tokens.literal();
    const value = this.#builder.constant(literal);
    if (value.type === "int" && literalOf(value) !== literal)
      throw this.#tokens.error(`${literal} is too large an int`);
    return value;
  }
}
