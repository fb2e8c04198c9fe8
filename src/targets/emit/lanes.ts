// Writes `update` for a CPU's vector unit, with one strand in each lane. Values become vectors, and a branch runs
// under the mask of the lanes that take it, unless there are none.

import { forEachStatement, isSequence, loopHeaderLength, type Value, valuesOf } from "../../ir/code.ts";
import type { Program } from "../../ir/program.ts";
import type { Schedule, Step } from "../../ir/schedule.ts";
import { calledFunctions, type Traits } from "../traits.ts";
import { StatementWriter } from "./statements.ts";

/** Below this many operations, moving strands into lanes and out costs more than one step saves. */
const LEAST_WORK_PER_STEP = 60;
/** Beyond this many, vectors would take too much stack, and too long to compile. */
const MOST_OPERATIONS = 20_000;

/** Strands that print, build sequences or make others run one at a time. */
export function suitsLanes(program: Program, traits: Traits, stepped: boolean): boolean {
  if (program.realBits !== 32 || program.intBits !== 32) return false;
  if (traits.prints || traits.allocates || traits.spawns) return false;
  const { update } = program.entries;
  const functions = calledFunctions(program, [update]).map((index) => program.functions[index]);
  const changed = update.yields.filter((value, index) => value !== update.params[index - 1]);
  const values = [{ ...update, yields: changed }, ...functions].flatMap((block) => [...valuesOf(block)]);
  // The only sequences that lanes can read are the globals, which they all share.
  const isShared = ({ op, type }: Value): boolean => !isSequence(type) || op === "global";
  if (![...values, ...functions.flatMap(({ params }) => params)].every(isShared)) return false;
  let passesSequences = false;
  for (const block of [update, ...functions]) {
    forEachStatement(block, ({ results }) => {
      passesSequences ||= !results.every(isShared);
    });
  }
  const isHeavy = values.length >= LEAST_WORK_PER_STEP || values.some(({ op }) => op === "probe");
  return !passesSequences && values.length <= MOST_OPERATIONS && (isHeavy || !stepped);
}

const isEmpty = ({ steps, last }: Schedule): boolean =>
  steps.length === 0 && last.every(({ args }) => args.length === 0);

export class LaneWriter extends StatementWriter {
  protected override failsIf(passed: string): string {
    return `dd_any(${this.values.mask} & ~${passed})`;
  }

  protected override branch({ statement, blocks }: Step): void {
    const [condition] = statement.args;
    const taken = this.values.name(condition);
    // An arm with nothing to compute needs no code: the results start as its own.
    const idle = blocks.findLastIndex(isEmpty);
    const start = idle < 0 ? statement.results.map(() => "{}") : this.names(blocks[idle].block.yields);
    const results = this.declare(statement.results, start);
    for (const [index, arm] of blocks.entries()) {
      if (index === idle) continue;
      const mask = this.text.define("dd_truth", `${this.values.mask} & ${index === 0 ? "" : "~"}${taken}`, "m");
      this.text.block(`if (dd_any(${mask}))`, () => {
        this.values.assume(condition, index === 0);
        const yields = this.#under(mask, arm);
        this.assign(results, idle < 0 && index === 0 ? yields : this.#blend(mask, yields, results));
      });
    }
  }

  #sphere({ statement, blocks: [body] }: Step): void {
    const { text } = this;
    const args = this.names(statement.args);
    const header = args.slice(0, loopHeaderLength(statement));
    const variables = this.declare(statement.results, args.slice(header.length));
    const [query, next, looping, mask, item] = ["query", "n", "m", "m", "i"].map((name) => text.fresh(name));
    const sphere = [...[...header.slice(0, -1), "dd_real{}", "dd_real{}"].slice(0, 3), header.at(-1)];
    text.line(`dd_query ${query};`);
    text.line(`dd_strand ${item};`);
    text.line(`dd_truth ${looping} = ${this.values.mask}, ${mask};`);
    text.line(`dd_query_begin(cx, &${query}, ${looping}, ${sphere.join(", ")});`);
    // The inner loop makes no call, so its variables stay in registers.
    text.line(`while (dd_query_round(cx, &${query}, ${looping}))`);
    text.block(`for (int ${next} = 0; dd_query_next(&${query}, ${next}, ${looping}, ${mask}, ${item}); ${next}++)`, () => {
      this.enter(body.block, item, variables);
      const [goesOn, ...yields] = this.#under(mask, body);
      this.assign(variables, this.#blend(mask, yields, variables));
      text.line(`${looping} &= ${goesOn} | ~${mask};`);
    });
  }

  protected override loop(step: Step): void {
    if (step.statement.op === "sphere") this.#sphere(step);
    else this.#count(step);
  }

  #count({ statement, blocks: [body] }: Step): void {
    const { text } = this;
    const [first, last, ...initial] = this.names(statement.args);
    const variables = this.declare(statement.results, initial);
    const [item, mask] = [text.fresh("i"), text.fresh("m")];
    text.line(`dd_truth ${mask} = ${this.values.mask} & (${first} <= ${last});`);
    text.block(
      `for (dd_int ${item} = ${first}; dd_any(${mask}); ${item} = dd_int_add(${item}, dd_each_int(1)))`,
      () => {
        this.enter(body.block, item, variables);
        const [goesOn, ...next] = this.#under(mask, body);
        this.assign(variables, this.#blend(mask, next, variables));
        text.line(`${mask} &= ${goesOn} & (${item} != ${last});`);
      },
    );
  }

  #under(mask: string, block: Schedule): string[] {
    const outer = this.values.mask;
    this.values.mask = mask;
    const yields = this.contents(block);
    this.values.mask = outer;
    return yields;
  }

  #blend(mask: string, fresh: readonly string[], old: readonly string[]): string[] {
    return fresh.map((name, index) => `DD_SELECT(${mask}, ${name}, ${old[index]})`);
  }
}
