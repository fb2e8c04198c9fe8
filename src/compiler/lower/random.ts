// Random numbers. Each strand has a generator of its own in its state, and global code has one among the globals.
// A generator is a key and a counter, and a number is a hash of the two. A strand's first generator follows from its
// iterators' values, or from its parent's generator, so no number depends on the order in which strands run.

import type { Builder } from "../../ir/builder.ts";
import { calleesFirst } from "../../ir/calls.ts";
import { type Block, isLoop, type Statement, type Value } from "../../ir/code.ts";
import { entryBlocks, type Program } from "../../ir/program.ts";
import { Refusal } from "./refusal.ts";
import type { Unit } from "./unit.ts";

/** Seeds are spread this far apart before they are added to a key. */
const SEED_STEP = 0x61c88647;

/** Emits a call that still lacks its generator: `threadGenerators` adds that. */
export function draw(unit: Unit, name: "random" | "randomNormal", seed = unit.builder.int(0)): Value {
  const b = unit.builder;
  const uniform = (): Value => b.statement({ op: "call", callee: unit.numberOf("draw") }, [seed], ["real"])[0];
  if (name === "random") return uniform();
  // The transform of Box and Muller.
  const radius = b.op("sqrt", b.mul(b.constant(-2), b.op("log", b.sub(b.constant(1), uniform()))));
  return b.mul(radius, b.op("cos", b.mul(b.constant(2 * Math.PI), uniform())));
}

/** From a seed and a generator to a number and the next counter. */
export function drawFunction(b: Builder): Block {
  return b.block(["int", "int", "int"], ([seed, key, counter]) => [
    b.op("uniform", counter, b.add(key, b.mul(seed, b.int(SEED_STEP)))),
    b.add(counter, b.int(1)),
  ]);
}

/** Hands a generator to all code that draws numbers, through its calls, branches and loops. It changes the blocks. */
export function threadGenerators(unit: Unit, program: Program): Program {
  const drawn = unit.functions.get("draw");
  if (drawn === undefined) return program;
  const b = unit.builder;
  const { initialize, create, start, update, stabilize, globalStart, globalUpdate } = program.entries;
  const threader = new Threader(b, drawn);
  for (const index of calleesFirst(program, [...entryBlocks(program), ...program.terms])) {
    if (!threader.needsGenerator(program.functions[index])) continue;
    threader.drawing.add(index);
    const block = program.functions[index];
    block.yields.push(threader.thread(block, threader.addBound(block.params), threader.addBound(block.params)));
  }

  for (const term of program.terms) {
    if (threader.needsGenerator(term)) {
      throw new Refusal("a reduction over strands cannot draw random numbers; draw them in the strands");
    }
    term.params.push(threader.bound(), threader.bound());
  }
  const [key, counter] = [1, 2].map((salt) => create.params.reduce((sum, int) => b.op("hash", sum, int), b.int(salt)));
  create.yields.push(key, threader.thread(create, key, counter));
  for (const method of [start, update, stabilize].filter((block) => block !== undefined)) {
    const own = threader.addBound(method.params);
    method.yields.push(own, threader.thread(method, own, threader.addBound(method.params)));
  }

  const slot = program.globals.length;
  for (const block of [initialize, globalStart, globalUpdate]) {
    if (!block || !threader.needsGenerator(block)) continue;
    const first = threader.bound();
    const last = threader.thread(block, b.int(0), first);
    block.body.unshift({ op: "get", slot, args: [], results: [first], blocks: [], line: 0 });
    block.body.push({ op: "set", slot, args: [last], results: [], blocks: [], line: 0 });
  }
  const int = { type: "int", count: 1 } as const;
  return { ...program, globals: [...program.globals, int], state: [...program.state, int, int] };
}

class Threader {
  /** The functions that take a generator after their parameters, and give its next counter after their results. */
  readonly drawing: Set<number>;
  readonly #builder: Builder;

  constructor(builder: Builder, drawn: number) {
    this.#builder = builder;
    this.drawing = new Set([drawn]);
  }

  bound(): Value {
    return this.#builder.unique({ op: "bound" }, "int");
  }

  addBound(values: Value[]): Value {
    return values[values.push(this.bound()) - 1];
  }

  needsGenerator({ body }: Block): boolean {
    return body.some((statement) => this.#needsGenerator(statement));
  }

  #needsGenerator(statement: Statement): boolean {
    if (statement.op === "call") return this.drawing.has(statement.callee);
    return statement.op === "new" || statement.blocks.some((block) => this.needsGenerator(block));
  }

  /** Gives the counter at the end of the block. */
  thread({ body }: Block, key: Value, first: Value): Value {
    const needy = body.filter((statement) => this.#needsGenerator(statement));
    return needy.reduce((counter, statement) => this.#pass(statement, key, counter), first);
  }

  #pass(statement: Statement, key: Value, counter: Value): Value {
    const b = this.#builder;
    const { op, args, blocks, results } = statement;
    if (op === "new") {
      args.push(b.op("hash", counter, key), b.op("hash", key, counter));
      return b.add(counter, b.int(1));
    }
    if (op === "call") args.push(key, counter);
    if (isLoop(statement)) args.push(counter);
    for (const block of blocks) {
      block.yields.push(this.thread(block, key, isLoop(statement) ? this.addBound(block.params) : counter));
    }
    return this.addBound(results);
  }
}
