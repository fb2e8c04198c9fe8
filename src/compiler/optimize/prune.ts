// Removes the code, variables, images and functions that nothing needs, and renumbers the rest. Afterwards the
// program shows no trace of them, which is what lets an edit to unused code stop at the parse stage.

import { Builder } from "../../ir/builder.ts";
import { calleesFirst } from "../../ir/calls.ts";
import { type Block, forEachStatement, isLoop, type Statement, type Value, valuesOf } from "../../ir/code.ts";
import { entryBlocks, type Input, mapEntries, type Program } from "../../ir/program.ts";
import { type Referent, referenceOf } from "../../ir/references.ts";
import { Rewriter } from "../../ir/rewrite.ts";
import { Liveness } from "./liveness.ts";

/** From old numbers to new. The keys are in the new order. */
type Numbering = ReadonlyMap<number, number>;
type Numberings = Readonly<Record<Referent, Numbering>>;

export function prune(program: Program): Program {
  const live = new Liveness(program);
  const numbering = (kept: readonly number[]): Numbering => new Map(kept.map((index, number) => [index, number]));
  const survivors = (kind: Referent, items: readonly unknown[]): Numbering =>
    numbering([...items.keys()].filter((index) => live.has(`${kind} ${index}`)));
  const kept = <T>(items: readonly T[], numbers: Numbering): T[] => [...numbers.keys()].map((index) => items[index]);
  const term = survivors("term", program.terms);
  const terms = kept(program.terms, term);
  const numbers: Numberings = {
    image: survivors("image", program.images),
    global: survivors("global", program.globals),
    state: survivors("state", program.state),
    function: numbering(calleesFirst(program, [...entryBlocks(program), ...terms], (call) => live.has(call))),
    term,
  };
  const pruner = (): Pruner => new Pruner(new Builder(program), live, numbers);
  return {
    ...program,
    images: kept(program.images, numbers.image).map((image) =>
      image.source === undefined ? image : { ...image, source: numbers.image.get(image.source) },
    ),
    voxels: numbers.image.get(program.voxels ?? -1),
    globals: kept(program.globals, numbers.global),
    inputs: program.inputs.flatMap((input) => renumberInput(input, numbers)),
    state: kept(program.state, numbers.state),
    namedState: program.namedState.map((named) => ({ ...named, state: numbers.state.get(named.state) as number })),
    position: live.has("position") ? numbers.state.get(program.position as number) : undefined,
    functions: kept(program.functions, numbers.function).map((block) => pruner().pruned(block)),
    terms: terms.map((block) => pruner().pruned(block, true)),
    entries: mapEntries(program.entries, (block, name) =>
      name === "initialize" || name === "globalStart" || name === "globalUpdate"
        ? pruner().pruned(block)
        : pruner().pruned(block, name !== "create", true),
    ),
  };
}

function renumberInput(input: Input, numbers: Numberings): Input[] {
  const { into } = input;
  const number = into.kind === "image" ? numbers.image.get(into.image) : numbers.global.get(into.global);
  if (number === undefined) return [];
  return [{ ...input, into: into.kind === "image" ? { ...into, image: number } : { ...into, global: number } }];
}

class Pruner extends Rewriter {
  readonly #live: Liveness;
  readonly #numbers: Numberings;

  constructor(builder: Builder, live: Liveness, numbers: Numberings) {
    super(builder);
    this.#live = live;
    this.#numbers = numbers;
  }

  /** Most code loses nothing, and needs no copy. */
  pruned(block: Block, takesState = false, givesState = false): Block {
    const params = takesState ? this.#liveState(block.params) : block.params;
    const yields = givesState ? this.#liveState(block.yields) : block.yields;
    const keepsEnds = params.length === block.params.length && yields.length === block.yields.length;
    return keepsEnds && this.#isIntact(block) ? block : this.block({ params, body: block.body, yields });
  }

  #isIntact(block: Block): boolean {
    const keepsNumber = (item: Value | Statement): boolean => this.#renumbered(item) === item;
    let isIntact = true;
    forEachStatement(block, (statement) => {
      const { op, args, results, blocks } = statement;
      isIntact &&= this.#live.has(statement) && keepsNumber(statement);
      if (op === "new") isIntact &&= this.#liveState(args).length === args.length;
      if (blocks.length > 0) isIntact &&= results.every((result) => this.#live.has(result));
    });
    return isIntact && [...valuesOf(block)].every(keepsNumber);
  }

  protected override value(original: Value, args: readonly Value[]): Value {
    return super.value(this.#renumbered(original), args);
  }

  protected override statement(statement: Statement): void {
    if (!this.#live.has(statement)) return;
    if (statement.blocks.length > 0) super.statement(this.#narrowed(statement));
    else if (statement.op === "new") super.statement({ ...statement, args: this.#liveState(statement.args) });
    else super.statement(this.#renumbered(statement));
  }

  /** Gives the instruction itself if its number stays. */
  #renumbered<T extends Value | Statement>(instruction: T): T {
    const reference = referenceOf(instruction);
    if (!reference) return instruction;
    const number = this.#numbers[reference.to].get(reference.number) as number;
    return number === reference.number ? instruction : reference.renumber(number);
  }

  /** Drops the dead slots from a list that ends with the state. */
  #liveState(values: readonly Value[]): Value[] {
    const slots = this.#live.stateSlots;
    const before = values.length - slots.length;
    return values.filter((_, index) => index < before || this.#numbers.state.has(slots[index - before]));
  }

  /** The branch or loop without its dead results. */
  #narrowed(statement: Statement): Statement {
    const alive = statement.results.map((result) => this.#live.has(result));
    const keep = (values: readonly Value[]): Value[] => {
      const before = values.length - alive.length;
      return values.filter((_, index) => index < before || alive[index - before]);
    };
    const loop = isLoop(statement);
    return {
      ...statement,
      args: loop ? keep(statement.args) : statement.args,
      results: keep(statement.results),
      blocks: statement.blocks.map(({ params, body, yields }) => ({
        params: keep(params),
        body,
        yields: keep(yields),
      })),
    };
  }
}
