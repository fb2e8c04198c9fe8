// Writes `update` for a CPU's vector unit, with one strand in each lane. Values become vectors, and a branch runs
// under the mask of the lanes that take it, unless there are none.

import { elementOf, loopHeaderLength, type Value } from "../../ir/code.ts";
import type { Schedule, Step } from "../../ir/schedule.ts";
import { elementBytes } from "../layout.ts";
import { selection, storedType, valueType } from "./spelling.ts";
import { type SimpleStatement, StatementWriter, stateMembers } from "./statements.ts";

const isEmpty = ({ steps, last }: Schedule): boolean =>
  steps.length === 0 && last.every(({ args }) => args.length === 0);

export class LaneWriter extends StatementWriter {
  protected override failsIf(passed: string): string {
    return `dd_any_fails(cx, ${this.values.mask} & ~${passed})`;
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
        this.assign(results, idle < 0 && index === 0 ? yields : this.#blend(mask, statement.results, yields, results));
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
    const goesOnWith = `dd_query_next(&${query}, ${next}, ${looping}, ${mask}, ${item})`;
    text.block(`for (int ${next} = 0; ${goesOnWith}; ${next}++)`, () => {
      const goesOn = this.#iterate(body, mask, item, variables);
      text.line(`${looping} &= ${goesOn} | ~${mask};`);
    });
  }

  /** Writes a loop's body, and gives the name of its first yield. */
  #iterate(body: Schedule, mask: string, item: string, variables: readonly string[]): string {
    this.enter(body.block, item, variables);
    const [goesOn, ...next] = this.#under(mask, body);
    this.assign(variables, this.#blend(mask, body.block.params.slice(1), next, variables));
    return goesOn;
  }

  protected override simple(statement: SimpleStatement): void {
    const { text, program } = this;
    const { mask } = this.values;
    const { op, results } = statement;
    const operands = this.names(statement.args);
    if (op === "append") {
      const { scalar, width } = elementOf(results[0].type);
      const [longer] = this.declare(results, operands);
      text.block("", () => {
        text.line(`const ${valueType(scalar)} parts[] = {${operands.slice(1).join(", ")}};`);
        text.line(`dd_append<::${storedType(scalar)}, ${width}>(cx, ${mask}, ${longer}, parts);`);
      });
    } else if (op === "concat") {
      this.declare(results, [
        `dd_concat(cx, ${mask}, ${operands.join(", ")}, ${elementBytes(results[0].type, program)})`,
      ]);
    } else if (op === "print") {
      text.block(`DD_FOR_LANES(lane, ${mask})`, () => {
        for (const [index, { type }] of statement.args.entries()) {
          text.line(`dd_print_${type}(cx, dd_value_to_print<::${storedType(type)}>(cx, ${operands[index]}, lane));`);
        }
      });
    } else if (op === "new") {
      text.block(`DD_FOR_LANES(lane, ${mask})`, () => {
        text.line("::dd_state child;");
        for (const [at, { array, index }] of stateMembers(program).entries()) {
          text.line(`dd_get_lane(child.${array}[${index}], ${operands[at]}, lane);`);
        }
        text.line("dd_spawn(cx, lane, &child);");
      });
    } else {
      super.simple(statement);
    }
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
        const goesOn = this.#iterate(body, mask, item, variables);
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

  #blend(mask: string, values: readonly Value[], fresh: readonly string[], old: readonly string[]): string[] {
    return fresh.map((name, index) => selection(values[index].type, mask, name, old[index]));
  }
}
