// Checks that a program means something: whatever passes here, every target can translate.

import {
  type Block,
  elementOf,
  forEachStatement,
  isSequence,
  type Statement,
  type StatementOp,
  type Type,
  typesOf,
  type Value,
  walkValues,
} from "../code.ts";
import { ENTRY_NAMES, type Entries, FAULTS, type Program, REDUCTIONS, STRAND_SETS, slotTypes } from "../program.ts";
import { demand, verifyDeclarations } from "./declarations.ts";
import { itemAt, resultType } from "./values.ts";

type Place = keyof Entries | "function" | "term";

const MAX_AXES = 14;
const METHODS: readonly Place[] = ["start", "update", "stabilize"];
const GLOBAL_BLOCKS: readonly Place[] = ["globalStart", "globalUpdate"];

/** The statements that may not stand everywhere. */
const PLACES: Partial<Record<StatementOp, readonly Place[]>> = {
  sphere: METHODS,
  new: ["start", "update"],
  get: ["initialize", ...GLOBAL_BLOCKS],
  set: ["initialize", ...GLOBAL_BLOCKS],
  reduce: GLOBAL_BLOCKS,
  stabilize: GLOBAL_BLOCKS,
  die: GLOBAL_BLOCKS,
};

/** Throws an `IrError` that names the first fault. */
export function verify(program: Program): void {
  verifyDeclarations(program);
  const state = slotTypes(program.state);
  const axes = program.entries.create.params.length;
  demand(axes >= 1 && axes <= MAX_AXES, `create must take 1 to ${MAX_AXES} iterators`);
  demand(program.stepped || !program.entries.globalUpdate, "a program with globalUpdate must be stepped");
  demand(!(program.grid && program.reordered), "a grid cannot be reordered");
  const signatures: Record<keyof Entries, [Type[], Type[]]> = {
    initialize: [[], Array<Type>(2 * axes).fill("int")],
    create: [Array<Type>(axes).fill("int"), state],
    start: [state, ["int", ...state]],
    update: [state, ["int", ...state]],
    stabilize: [state, state],
    globalStart: [[], []],
    globalUpdate: [[], []],
  };
  for (const [index, block] of program.functions.entries()) new Verifier(program, "function", block, index).run();
  for (const block of program.terms) {
    demand(fits(block, state, ["int"]) || fits(block, state, ["real"]), "a term goes from the state to an int or real");
    new Verifier(program, "term", block).run();
  }
  for (const name of ENTRY_NAMES) {
    const block = program.entries[name];
    if (!block) continue;
    demand(fits(block, ...signatures[name]), `${name} has the wrong parameters or yields`);
    new Verifier(program, name, block).run();
  }
}

function haveTypes(values: readonly Value[], types: readonly Type[]): boolean {
  return values.length === types.length && values.every((value, index) => value.type === types[index]);
}

function fits(block: Block, params: readonly Type[], yields: readonly Type[]): boolean {
  return haveTypes(block.params, params) && haveTypes(block.yields, yields);
}

class Verifier {
  readonly #program: Program;
  readonly #place: Place;
  readonly #root: Block;
  readonly #callable: readonly Block[];
  readonly #assigned = new Set<unknown>();
  /** The bound values in scope. */
  readonly #scope = new Map<Value, number>();
  /** For each checked value, the last defined of the bound values that it depends on. The others outlive that one. */
  readonly #anchors = new Map<Value, Value | undefined>();
  #defined = 0;

  constructor(program: Program, place: Place, root: Block, functions = program.functions.length) {
    this.#program = program;
    this.#place = place;
    this.#root = root;
    this.#callable = program.functions.slice(0, functions);
  }

  run(): void {
    forEachStatement(this.#root, ({ op, attrs }) => op === "set" && this.#assigned.add(attrs[0]));
    this.#block(this.#root);
  }

  #demand(holds: boolean, problem: string): void {
    demand(holds, `in ${this.#place}: ${problem}`);
  }

  #define(values: readonly Value[]): void {
    for (const value of values) {
      this.#demand(!this.#anchors.has(value), "a value is defined twice");
      this.#scope.set(value, ++this.#defined);
      this.#anchors.set(value, value);
    }
  }

  #block(block: Block): void {
    this.#define(block.params);
    for (const statement of block.body) {
      const { op, args, attrs, results } = statement;
      this.#use(args);
      this.#demand(PLACES[op]?.includes(this.#place) ?? true, `${op} is not allowed here`);
      if (!this.#isWellFormed(statement)) this.#demand(false, `malformed ${op}[${attrs.join(" ")}]`);
      for (const inner of statement.blocks) this.#block(inner);
      this.#define(results);
    }
    this.#use(block.yields);
    for (const value of [...block.params, ...block.body.flatMap(({ results }) => results)]) this.#scope.delete(value);
  }

  #use(roots: readonly Value[]): void {
    walkValues(
      roots,
      (value) => this.#anchors.has(value),
      (value) => {
        this.#checkValue(value);
        this.#anchors.set(value, this.#anchorOf(value.args));
      },
    );
    this.#anchorOf(roots);
  }

  #anchorOf(values: readonly Value[]): Value | undefined {
    let latest: Value | undefined;
    for (const value of values) {
      const anchor = this.#anchors.get(value);
      if (!anchor) continue;
      const order = this.#scope.get(anchor);
      if (order === undefined) this.#demand(false, "a value is used outside its block");
      else if (!latest || order > (this.#scope.get(latest) ?? 0)) latest = anchor;
    }
    return latest;
  }

  #checkValue(value: Value): void {
    const { op, attrs, args, type } = value;
    if (op === "bound") this.#demand(false, "a value is used outside its block");
    if (resultType(value, this.#program) !== type) {
      this.#demand(false, `there is no ${op}[${attrs.join(" ")}] from (${typesOf(args).join(" ")}) to ${type}`);
    }
    if (op === "global") this.#demand(!this.#assigned.has(attrs[0]), "a global that is set needs get");
    if (op === "neighbour") {
      this.#demand(METHODS.includes(this.#place) && this.#program.position !== undefined, "there are no neighbours");
    }
  }

  #isWellFormed({ op, attrs, args, results, blocks }: Statement): boolean {
    const program = this.#program;
    const gives = typesOf(results);
    const plain = (attributes: number, from: readonly Type[], to: readonly Type[]): boolean =>
      attrs.length === attributes && blocks.length === 0 && haveTypes(args, from) && haveTypes(results, to);
    const loop = (header: readonly Type[], item: Type): boolean =>
      attrs.length === 0 &&
      haveTypes(args, [...header, ...gives]) &&
      blocks.length === 1 &&
      fits(blocks[0], [item, ...gives], ["bool", ...gives]);
    const names = (words: readonly string[], index: number): boolean => words.includes(String(attrs[index]));
    const slot = itemAt(program.globals, attrs[0]);
    const sequence = gives.length === 1 && isSequence(gives[0]) ? gives[0] : undefined;
    switch (op) {
      case "if":
        return (
          attrs.length === 0 &&
          haveTypes(args, ["bool"]) &&
          blocks.length === 2 &&
          blocks.every((arm) => fits(arm, [], gives))
        );
      case "for":
        return loop(["int", "int"], "int");
      case "sphere": {
        const position = itemAt(program.state, program.position);
        return program.stepped && !!position && loop([...slotTypes([position]), "real"], "strand");
      }
      case "call": {
        const callee = itemAt(this.#callable, attrs[0]);
        return !!callee && plain(1, typesOf(callee.params), typesOf(callee.yields));
      }
      case "check":
        return names(FAULTS, 0) && plain(1, ["bool"], []);
      case "print":
        return plain(0, typesOf(args), []) && args.every(({ type }) => type !== "strand" && !isSequence(type));
      case "append": {
        if (!sequence) return false;
        const { scalar, width } = elementOf(sequence);
        return plain(0, [sequence, ...Array<Type>(width).fill(scalar)], gives);
      }
      case "concat":
        return !!sequence && plain(0, [sequence, sequence], gives);
      case "get":
        return !!slot && plain(1, [], slotTypes([slot]));
      case "set":
        return !!slot && plain(1, slotTypes([slot]), []);
      case "new":
        return program.stepped && !program.grid && plain(0, slotTypes(program.state), []);
      case "count":
        return names(STRAND_SETS, 0) && plain(1, [], ["int"]);
      case "reduce": {
        const term = itemAt(program.terms, attrs[0]);
        return !!term && names(REDUCTIONS, 1) && names(STRAND_SETS, 2) && plain(3, [], typesOf(term.yields));
      }
      case "stabilize":
        return plain(0, [], []);
      case "die":
        return !program.grid && plain(0, [], []);
    }
  }
}
