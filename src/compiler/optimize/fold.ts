// Inlines calls, carries constants through globals, and drops the control flow that then has nothing to decide.

import { Builder } from "../../ir/builder.ts";
import {
  type Block,
  forEachStatement,
  isLoop,
  literalOf,
  loopHeaderLength,
  type Statement,
  type StatementOf,
  typesOf,
  type Value,
} from "../../ir/code.ts";
import { entryBlocks, mapBlocks, type Program } from "../../ir/program.ts";
import { Rewriter } from "../../ir/rewrite.ts";
import { chooseInlined } from "./inlining.ts";
import { GlobalReads, globalsRead } from "./reads.ts";
import { simplify } from "./simplify.ts";

/** A longer constant global stays in memory, where it can be indexed. */
const LONGEST_CONSTANT = 16;
/**
 * A branch of up to so many cheap operations becomes a `select`. One that gives only bools may be longer: as `and` and
 * `or`, a test of `inside` stays visible to the emitter, which then drops the bounds checks of the probes behind it.
 */
const SPECULATION = { values: 12, conditions: 40 };
const CHEAP = new Set("add sub mul neg abs min max lt le eq not and or real select inside floor length".split(" "));

interface Plan {
  readonly program: Program;
  readonly inlined: ReadonlySet<number>;
  /** The one `set` of each global that keeps its first value. */
  readonly definitions: ReadonlySet<Statement>;
  /** What those globals hold, in the new `initialize`, once their `set` has been passed. */
  readonly known: Map<number, readonly Value[]>;
}

export function fold(program: Program): Program {
  const plan = { program, inlined: chooseInlined(program), definitions: soleDefinitions(program), known: new Map() };
  const folded = (block: Block): Block => new Folder(new Builder(program, simplify), plan, block).block(block);
  const initialize = folded(program.entries.initialize);
  const unused = new Set([...plan.inlined].map((index) => program.functions[index]));
  return mapBlocks(program, (block) => {
    if (block === program.entries.initialize) return initialize;
    return unused.has(block) ? block : folded(block);
  });
}

function setsIn(block: Block): StatementOf<"set">[] {
  const sets: StatementOf<"set">[] = [];
  forEachStatement(block, (statement) => statement.op === "set" && sets.push(statement));
  return sets;
}

function soleDefinitions(program: Program): Set<Statement> {
  const writes = program.globals.map(() => 0);
  for (const { into } of program.inputs) if (into.kind === "global") writes[into.global]++;
  for (const { slot } of entryBlocks(program).flatMap(setsIn)) writes[slot]++;
  return new Set(
    program.entries.initialize.body.filter((statement) => statement.op === "set" && writes[statement.slot] === 1),
  );
}

class Folder extends Rewriter {
  readonly #plan: Plan;
  /** The function or entry that is being built. */
  readonly #root: Block;
  /** Inside a call that is inlined into code which assigns globals: their values at the call. */
  readonly #fetched = new Map<number, readonly Value[]>();
  readonly #reads: GlobalReads;

  constructor(builder: Builder, plan: Plan, root: Block, reads = new GlobalReads(builder, plan.program, root)) {
    super(builder);
    this.#plan = plan;
    this.#root = root;
    this.#reads = reads;
  }

  override block(block: Block): Block {
    return this.#reads.within(() => super.block(block));
  }

  protected override value(original: Value, args: readonly Value[]): Value {
    if (original.op !== "global") return super.value(original, args);
    const { slot, part } = original;
    return this.#fetched.get(slot)?.[part] ?? this.#constant(slot, part) ?? super.value(original, args);
  }

  protected override statement(statement: Statement): void {
    const { op, results } = statement;
    const args = this.values(statement.args);
    if (op === "check" && literalOf(args[0]) === true) return;
    if (op === "set") {
      if (this.#plan.definitions.has(statement)) this.#plan.known.set(statement.slot, args);
      this.#reads.noteSet(statement.slot);
    }
    if (op === "if") this.bind(results, this.#branch(args[0], statement.blocks));
    else if (isLoop(statement)) this.#loop(statement, args);
    else if (op === "get") this.bind(results, this.#get(statement.slot));
    else if (op === "call" && this.#plan.inlined.has(statement.callee))
      this.bind(results, this.#inline(statement.callee, args));
    else super.statement(statement);
  }

  #constant(slot: number, component: number): Value | undefined {
    const values = this.#plan.known.get(slot);
    const literal = values && values.length <= LONGEST_CONSTANT ? literalOf(values[component]) : undefined;
    return literal === undefined ? undefined : this.builder.constant(literal);
  }

  #get(slot: number): readonly Value[] {
    const { program, known } = this.#plan;
    const forwarded = this.#root === program.entries.initialize && known.get(slot);
    if (forwarded) return forwarded;
    return this.#reads.read(slot).map((value, component) => this.#constant(slot, component) ?? value);
  }

  #inline(index: number, args: readonly Value[]): Value[] {
    const callee = this.#plan.program.functions[index];
    const inner = new Folder(this.builder, this.#plan, this.#root, this.#reads);
    const { assigned } = this.#reads;
    for (const slot of assigned.size > 0 ? globalsRead(callee) : []) {
      if (assigned.has(slot)) inner.#fetched.set(slot, this.#get(slot));
    }
    return inner.splice(callee, args);
  }

  #branch(condition: Value, arms: readonly Block[]): readonly Value[] {
    const b = this.builder;
    const known = literalOf(condition);
    if (known !== undefined) return this.splice(arms[known ? 0 : 1], []);
    const firstNew = b.size;
    const [yes, no] = arms.map((arm) => this.block(arm));
    const differing = [...yes.yields.keys()].filter((index) => yes.yields[index] !== no.yields[index]);
    const blocks = [yes, no].map((arm) => ({ ...arm, yields: differing.map((index) => arm.yields[index]) }));
    if (isCheap(blocks, firstNew))
      return yes.yields.map((value, index) => b.select(condition, value, no.yields[index]));
    const results = b.statement({ op: "if" }, [condition], typesOf(blocks[0].yields), blocks);
    const joined = [...yes.yields];
    for (const [result, index] of differing.entries()) joined[index] = results[result];
    return joined;
  }

  /** A variable that the body leaves alone need not be carried. */
  #loop(loop: Statement, args: readonly Value[]): void {
    const header = loopHeaderLength(loop);
    const [{ params, body, yields }] = loop.blocks;
    const changes = loop.results.map((_, index) => params[index + 1] !== yields[index + 1]);
    for (const [index, result] of loop.results.entries()) {
      if (!changes[index]) this.bind([params[index + 1], result], [args[header + index], args[header + index]]);
    }
    const keep = (values: readonly Value[], before: number): Value[] =>
      values.filter((_, index) => index < before || changes[index - before]);
    const blocks = [{ params: keep(params, 1), body, yields: keep(yields, 1) }];
    this.#reads.beforeLoop(blocks[0]);
    super.statement({ ...loop, args: keep(loop.args, header), results: keep(loop.results, 0), blocks });
  }
}

/** Whether the arms have no statements and add only a little plain arithmetic to what was there before them. */
function isCheap(arms: readonly Block[], firstNew: number): boolean {
  if (arms.some(({ body }) => body.length > 0)) return false;
  const yields = arms.flatMap((arm) => arm.yields);
  const limit = yields.every(({ type }) => type === "bool") ? SPECULATION.conditions : SPECULATION.values;
  const reached = new Set(yields);
  let cost = 0;
  for (const value of reached) {
    if (value.id < firstNew || value.args.length === 0) continue;
    if (!CHEAP.has(value.op) || ++cost > limit) return false;
    for (const arg of value.args) reached.add(arg);
  }
  return true;
}
