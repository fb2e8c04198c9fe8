// Finds what a program needs: all that prints, fails, steers strands or reaches an output, and what that depends on.

import { type Block, forEachStatement, isLoop, loopHeaderLength, type Statement, type Value } from "../../ir/code.ts";
import type { Action } from "../../ir/instructions.ts";
import { entryBlocks, type Program, slotNumbers } from "../../ir/program.ts";
import { referenceOf } from "../../ir/references.ts";

/** Whether a statement must run even if nothing uses its results. For `call` and `reduce` the callee decides. */
const HAS_EFFECT: Readonly<Record<Action["op"], boolean>> = {
  check: true,
  print: true,
  new: true,
  stabilize: true,
  die: true,
  if: false,
  for: false,
  sphere: false,
  call: false,
  append: false,
  concat: false,
  get: false,
  set: false,
  smooth: false,
  count: false,
  reduce: false,
};

function referentOf(instruction: Value | Statement): string | undefined {
  const reference = referenceOf(instruction);
  return reference && `${reference.to} ${reference.number}`;
}

/** Slots, images and callees are named by strings such as `global 3`, so that all needs fit one graph. */
type Need = Value | Statement | string;

export class Liveness {
  readonly #program: Program;
  readonly #live = new Set<Need>();
  /** What is needed as soon as the key is. A value's operands are left implicit. */
  readonly #implied = new Map<Need, Need[]>();
  /** The slot of each value of the state. */
  readonly stateSlots: readonly number[];

  constructor(program: Program) {
    this.#program = program;
    this.stateSlots = slotNumbers(program.state);
    const effectful = new Set<string>();
    for (const [kind, blocks] of [
      ["function", program.functions],
      ["term", program.terms],
    ] as const) {
      for (const [index, block] of blocks.entries()) {
        const name = `${kind} ${index}`;
        const effects = this.#connect(block, effectful);
        if (effects.length > 0) effectful.add(name);
        this.#imply(name, [...effects, ...block.yields]);
      }
    }
    for (const term of program.terms) this.#readsState(term);
    for (const block of entryBlocks(program)) this.#imply("program", this.#connect(block, effectful));
    this.#connectEntries();
    this.#spread();
  }

  has(need: Need): boolean {
    return this.#live.has(need);
  }

  #imply(need: Need, more: readonly Need[]): void {
    const known = this.#implied.get(need);
    if (known) for (const other of more) known.push(other);
    else this.#implied.set(need, [...more]);
  }

  #readsState({ params }: Block): void {
    for (const [index, param] of params.entries()) this.#imply(param, [`state ${this.stateSlots[index]}`]);
  }

  #writesState(state: readonly Value[]): void {
    for (const [index, value] of state.entries()) this.#imply(`state ${this.stateSlots[index]}`, [value]);
  }

  #connectEntries(): void {
    const { entries, namedState, inputs, images } = this.#program;
    // An unused volume may still decide the world space of the images that are declared after it.
    const lastImage = inputs.findLastIndex(({ into }) => into.kind === "image");
    const kept = inputs.filter(
      ({ name, into }, at) =>
        name !== undefined || (into.kind === "image" && at < lastImage && images[into.image].dimension === 3),
    );
    this.#imply("program", entries.initialize.yields);
    this.#imply(
      "program",
      namedState.map(({ state }) => `state ${state}`),
    );
    this.#imply(
      "program",
      kept.map(({ into }) => (into.kind === "image" ? `image ${into.image}` : `global ${into.global}`)),
    );
    for (const [index, { source }] of images.entries()) {
      if (source !== undefined) this.#imply(`image ${index}`, [`image ${source}`]);
    }
    this.#writesState(entries.create.yields);
    for (const method of [entries.start, entries.update, entries.stabilize]) {
      if (!method) continue;
      const statuses = method.yields.length - this.stateSlots.length;
      this.#imply("program", method.yields.slice(0, statuses));
      this.#readsState(method);
      this.#writesState(method.yields.slice(statuses));
    }
  }

  /** Records what each statement of the block needs, and gives those that have an effect. */
  #connect(block: Block, effectful: ReadonlySet<string>): Statement[] {
    const effects: Statement[] = [];
    forEachStatement(block, (statement) => {
      const { op, args, results, blocks } = statement;
      const referent = referentOf(statement);
      if (HAS_EFFECT[op] || (referent && effectful.has(referent))) effects.push(statement);
      for (const result of results) this.#imply(result, [statement]);
      for (const inner of blocks) for (const nested of inner.body) this.#imply(nested, [statement]);
      if (blocks.length > 0) this.#connectControl(statement);
      else if (op !== "new") this.#imply(statement, args);
      if (op === "new") this.#writesState(args);
      if (referent && (op === "set" || op === "smooth")) this.#imply(referent, [statement]);
      else if (referent) this.#imply(statement, [referent]);
      if (op === "sphere") this.#imply(statement, ["position", `state ${this.#program.position}`]);
    });
    return effects;
  }

  #connectControl(statement: Statement): void {
    const { args, results, blocks } = statement;
    if (!isLoop(statement)) {
      this.#imply(statement, args);
      for (const [index, result] of results.entries())
        this.#imply(
          result,
          blocks.map(({ yields }) => yields[index]),
        );
      return;
    }
    const header = loopHeaderLength(statement);
    const [{ params, yields }] = blocks;
    this.#imply(statement, [...args.slice(0, header), yields[0]]);
    for (const [index, result] of results.entries()) {
      this.#imply(result, [args[header + index], yields[index + 1]]);
      this.#imply(params[index + 1], [result]);
    }
  }

  #spread(): void {
    const live = this.#live.add("program");
    // A set's iteration also reaches what is added meanwhile.
    for (const need of live) {
      if (typeof need === "string" || !("id" in need) || need.op === "bound") {
        for (const other of this.#implied.get(need) ?? []) live.add(other);
        continue;
      }
      for (const arg of need.args) if (arg.op !== "const") live.add(arg);
      const referent = referentOf(need);
      if (referent) live.add(referent);
      if (need.op === "neighbour") live.add("position").add(`state ${this.#program.position}`);
    }
  }
}
