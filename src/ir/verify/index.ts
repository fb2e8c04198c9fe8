// Checks that a program means something: whatever passes here, every target can translate.

import { spell } from "../attributes.ts";
import {
  type Block,
  elementOf,
  forEachStatement,
  isSequence,
  type Statement,
  type Type,
  typesOf,
  type Value,
  walkValues,
} from "../code.ts";
import type { Action } from "../instructions.ts";
import { ENTRY_NAMES, type Entries, type Program, product, slotTypes } from "../program.ts";
import { demand, verifyDeclarations } from "./declarations.ts";
import { resultType } from "./values.ts";

type Place = keyof Entries | "function" | "term";

const MAX_AXES = 14;
const METHODS: readonly Place[] = ["start", "update", "stabilize"];
const GLOBAL_BLOCKS: readonly Place[] = ["globalStart", "globalUpdate"];

/** The statements that may not stand everywhere. */
const PLACES: Partial<Record<Action["op"], readonly Place[]>> = {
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
  readonly #assigned = new Set<number>();
  /** The bound values in scope. */
  readonly #scope = new Map<Value, number>();
  /**
   * For each checked value, the most recently defined of the bound values that it depends on. The value is usable as
   * long as that one is in scope, because the others leave scope later.
   */
  readonly #anchors = new Map<Value, Value | undefined>();
  #defined = 0;

  constructor(program: Program, place: Place, root: Block, functions = program.functions.length) {
    this.#program = program;
    this.#place = place;
    this.#root = root;
    this.#callable = program.functions.slice(0, functions);
  }

  run(): void {
    forEachStatement(this.#root, (statement) => statement.op === "set" && this.#assigned.add(statement.slot));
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
      const { op, args, results } = statement;
      this.#use(args);
      this.#demand(PLACES[op]?.includes(this.#place) ?? true, `${op} is not allowed here`);
      if (!this.#isWellFormed(statement)) this.#demand(false, `malformed ${spell(statement)}`);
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
    const { op, args, type } = value;
    if (op === "bound") this.#demand(false, "a value is used outside its block");
    if (resultType(value, this.#program) !== type) {
      this.#demand(false, `there is no ${spell(value)} from (${typesOf(args).join(" ")}) to ${type}`);
    }
    if (op === "global") this.#demand(!this.#assigned.has(value.slot), "a global that is set needs get");
    if (op === "neighbour") {
      this.#demand(METHODS.includes(this.#place) && this.#program.position !== undefined, "there are no neighbours");
    }
  }

  #isWellFormed(statement: Statement): boolean {
    const { args, results, blocks } = statement;
    const program = this.#program;
    const gives = typesOf(results);
    const plain = (from: readonly Type[], to: readonly Type[]): boolean =>
      blocks.length === 0 && haveTypes(args, from) && haveTypes(results, to);
    const loop = (header: readonly Type[], item: Type): boolean =>
      haveTypes(args, [...header, ...gives]) &&
      blocks.length === 1 &&
      fits(blocks[0], [item, ...gives], ["bool", ...gives]);
    const slot = "slot" in statement ? program.globals.at(statement.slot) : undefined;
    const sequence = gives.length === 1 && isSequence(gives[0]) ? gives[0] : undefined;
    switch (statement.op) {
      case "if":
        return haveTypes(args, ["bool"]) && blocks.length === 2 && blocks.every((arm) => fits(arm, [], gives));
      case "for":
        return loop(["int", "int"], "int");
      case "sphere": {
        const position = program.position === undefined ? undefined : program.state[program.position];
        return program.stepped && !!position && loop([...slotTypes([position]), "real"], "strand");
      }
      case "call": {
        const callee = this.#callable.at(statement.callee);
        return !!callee && plain(typesOf(callee.params), typesOf(callee.yields));
      }
      case "check":
        return plain(["bool"], []);
      case "print":
        return plain(typesOf(args), []) && args.every(({ type }) => type !== "strand" && !isSequence(type));
      case "append": {
        if (!sequence) return false;
        const { scalar, width } = elementOf(sequence);
        return plain([sequence, ...Array<Type>(width).fill(scalar)], gives);
      }
      case "concat":
        return !!sequence && plain([sequence, sequence], gives);
      case "get":
        return !!slot && plain([], slotTypes([slot]));
      case "set":
        return !!slot && plain(slotTypes([slot]), []);
      case "smooth": {
        if (this.#place !== "initialize" || !this.#root.body.includes(statement)) return false;
        const fills = statement.border === "constant" ? product(program.images[statement.image].shape) : 0;
        return plain(Array<Type>(1 + fills).fill("real"), []);
      }
      case "new":
        return program.stepped && !program.grid && plain(slotTypes(program.state), []);
      case "count":
        return plain([], ["int"]);
      case "reduce": {
        const term = program.terms.at(statement.term);
        return !!term && plain([], typesOf(term.yields));
      }
      case "stabilize":
        return plain([], []);
      case "die":
        return !program.grid && plain([], []);
    }
  }
}
