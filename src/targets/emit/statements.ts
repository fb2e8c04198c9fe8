// Writes the body of one function.

import { type Block, elementOf, literalOf, loopHeaderLength, type Statement, type Value } from "../../ir/code.ts";
import { unreachable } from "../../ir/instructions.ts";
import type { Program } from "../../ir/program.ts";
import { type Schedule, type Step, schedule } from "../../ir/schedule.ts";
import { elementBytes } from "../layout.ts";
import { MANY_VALUES } from "./rolling.ts";
import { reclaimScratch } from "./scratch.ts";
import { globalMember, maskArgument, storedType, valueType } from "./spelling.ts";
import type { Text } from "./text.ts";
import { type Element, type Unit, ValueWriter } from "./values.ts";

/** An OpenCL compiler may refuse braces more than 256 deep, and a colour map can have that many `else if`. */
const LONGEST_NESTED_CHAIN = 16;

const constantName = (prefix: string, word: string): string => `DD_${prefix}_${word.toUpperCase()}`;

/** A statement without blocks. */
export type SimpleStatement = Exclude<Statement, { readonly op: "if" | "for" | "sphere" }>;

/** The member of a `dd_state` that holds each of the state's values. */
export function stateMembers(program: Program): Element[] {
  return program.state.flatMap(({ count }, slot) =>
    Array.from({ length: count }, (_, index) => ({ array: `s${slot}`, index })),
  );
}

/** The `if` statements of a chain of `else if`, from the first on. */
function elseChain(first: Step): Step[] {
  const chain = [first];
  for (const { blocks } of chain) {
    const { steps, last } = blocks[1];
    const next = steps.at(-1);
    if (next?.statement.op === "if" && last.every(({ args }) => args.length === 0)) chain.push(next);
  }
  return chain;
}

export class StatementWriter {
  readonly values: ValueWriter;
  protected readonly text: Text;
  protected readonly program: Program;

  constructor(unit: Unit, root: Block) {
    this.values = new ValueWriter(unit, root);
    this.text = unit.text;
    this.program = unit.program;
  }

  /** The block's parameters must have names already. Gives the names of its yields. */
  write(block: Block): string[] {
    return this.contents(schedule(block));
  }

  protected names(values: readonly Value[]): string[] {
    return values.map((value) => this.values.name(value));
  }

  protected contents(scheduled: Schedule): string[] {
    this.#steps(scheduled);
    return this.names(scheduled.block.yields);
  }

  /** With `until`, it stops short of that step's statement. */
  #steps(scheduled: Schedule, until?: Step): void {
    const writeValues = this.values.writerFor(scheduled);
    for (const step of scheduled.steps) {
      writeValues(step.values);
      this.text.reach(step.statement.line);
      if (step === until) return;
      this.#statement(step);
    }
    writeValues(scheduled.last);
  }

  /** Variables for a statement's results. */
  protected declare(results: readonly Value[], initial?: readonly string[]): string[] {
    const inArray = this.#array(results);
    const names = results.map((result, index) => {
      const name = inArray.get(index) ?? this.text.fresh("r");
      if (!inArray.has(index))
        this.text.line(`${valueType(result.type)} ${name}${initial ? ` = ${initial[index]}` : ""};`);
      this.values.bind(result, name);
      return name;
    });
    if (initial) this.text.assignments([...inArray].map(([index, name]) => `${name} = ${initial[index]};`));
    return names;
  }

  /** Declares one array for the reals among the values, if they are many. Gives their elements, by their index. */
  #array(values: readonly Value[]): Map<number, string> {
    const reals = [...values.keys()].filter((index) => values[index].type === "real");
    if (!this.text.usesArrays || reals.length < MANY_VALUES) return new Map();
    const array = this.text.fresh("r");
    this.text.line(`dd_real ${array}[${reals.length}];`);
    return new Map(reals.map((index, at) => [index, `${array}[${at}]`]));
  }

  protected assign(variables: readonly string[], values: readonly string[]): void {
    this.text.assignments(variables.map((variable, index) => `${variable} = ${values[index]};`));
  }

  /** Gives a loop's parameters copies of its variables, so that these can then be assigned in any order. */
  protected enter({ params }: Block, item: string, variables: readonly string[]): void {
    this.values.bind(params[0], item);
    this.declare(params.slice(1), variables);
  }

  protected branch(step: Step): void {
    const { statement, blocks } = step;
    const [condition] = statement.args;
    const results = this.declare(statement.results);
    const chain = elseChain(step);
    if (chain.length > LONGEST_NESTED_CHAIN) {
      this.#flatChain(chain, results);
      return;
    }
    for (const [index, arm] of blocks.entries()) {
      if (index === 1 && results.length === 0 && arm.steps.length === 0) break;
      this.text.block(index === 0 ? `if (${this.values.name(condition)})` : "else", () => {
        this.values.assume(condition, index === 0);
        this.assign(results, this.contents(arm));
      });
    }
  }

  /** Writes a chain of `else if` without nesting: inside a `do { } while (0)`, each arm ends with a `break`. */
  #flatChain(chain: readonly Step[], variables: readonly string[]): void {
    const { text, values } = this;
    // What the variables get, in terms of the results of the link that is being written.
    let wanted: readonly Value[] = chain[0].statement.results;
    text.block("do", () => {
      for (const [index, { statement, blocks }] of chain.entries()) {
        const [condition] = statement.args;
        const [yes, no] = blocks.map(({ block }) =>
          wanted.map((value) => block.yields[statement.results.indexOf(value)] ?? value),
        );
        text.block(`if (${values.name(condition)})`, () => {
          values.assume(condition, true);
          this.contents(blocks[0]);
          this.assign(variables, this.names(yes));
          text.line("break;");
        });
        values.assume(condition, false);
        this.#steps(blocks[1], chain[index + 1]);
        wanted = no;
      }
      this.assign(variables, this.names(wanted));
    });
    text.line("while (0);");
  }

  protected loop({ statement, blocks: [body] }: Step): void {
    const { text } = this;
    const args = this.names(statement.args);
    const header = args.slice(0, loopHeaderLength(statement));
    const variables = this.declare(statement.results, args.slice(header.length));
    const item = text.fresh("i");
    const reclaim = reclaimScratch(this.values, statement, variables);
    let head = `if (${header[0]} <= ${header[1]}) for (dd_int ${item} = ${header[0]};; ${item}++)`;
    // Testing for the last index, and not for the one after it, cannot overflow.
    const exits = statement.op === "for" ? [`${item} == ${header[1]}`] : [];
    if (statement.op === "for" && this.values.mode === "gpu") exits.push("dd_gives_up(cx)");
    if (statement.op === "sphere") {
      const query = text.fresh("query");
      const center = [...header.slice(0, -1), "0", "0"].slice(0, 3);
      text.line(`dd_query ${query};`);
      text.line(`dd_query_begin(cx, &${query}, ${center.join(", ")}, ${header.at(-1)});`);
      head = `for (dd_strand ${item}; dd_query_next(cx, &${query}, &${item});)`;
    }
    text.block(head, () => {
      this.enter(body.block, item, variables);
      const [goesOn, ...next] = this.contents(body);
      this.assign(variables, next);
      reclaim();
      if (literalOf(body.block.yields[0]) !== true) exits.push(`!${goesOn}`);
      if (exits.length > 0) text.line(`if (${exits.join(" || ")}) break;`);
    });
  }

  protected failsIf(passed: string): string {
    return `!${passed}`;
  }

  #statement(step: Step): void {
    const { statement } = step;
    if (statement.op === "if") {
      this.branch(step);
    } else if (statement.op === "for" || statement.op === "sphere") {
      this.values.prepareTables(step.blocks[0]);
      this.loop(step);
    } else {
      this.simple(statement);
    }
  }

  protected simple(statement: SimpleStatement): void {
    const { args, results, line } = statement;
    const { text, program } = this;
    const operands = this.names(args);
    const gives = (value: string, index = 0): string => {
      const name = text.define(valueType(results[index].type), value);
      this.values.bind(results[index], name);
      return name;
    };
    switch (statement.op) {
      case "call": {
        const outputs = this.declare(results).map((name) => `&${name}`);
        text.line(
          `dd_function${statement.callee}(${[`cx, g${maskArgument(this.values)}`, ...operands, ...outputs].join(", ")});`,
        );
        break;
      }
      case "check":
        text.line(`if (${this.failsIf(operands[0])}) dd_fail(cx, ${constantName("FAULT", statement.fault)}, ${line});`);
        break;
      case "print":
        for (const [index, { type }] of args.entries()) text.line(`dd_print_${type}(cx, ${operands[index]});`);
        break;
      case "append": {
        const { scalar, width } = elementOf(results[0].type);
        const longer = gives(`dd_seq_extend(cx, ${operands[0]}, 1, ${elementBytes(results[0].type, program)})`);
        text.block(`if (${longer}.length > 0)`, () => {
          text.line(`DD_MEMORY ${storedType(scalar)} *last = DD_LAST(cx, ${storedType(scalar)}, ${longer}, ${width});`);
          for (const [index, part] of operands.slice(1).entries()) text.line(`last[${index}] = ${part};`);
        });
        break;
      }
      case "concat":
        gives(`dd_seq_concat(cx, ${operands.join(", ")}, ${elementBytes(results[0].type, program)})`);
        break;
      case "get":
        for (const index of results.keys()) gives(globalMember(statement.slot, index), index);
        break;
      case "set":
        this.assign(
          operands.map((_, index) => globalMember(statement.slot, index)),
          operands,
        );
        break;
      case "smooth": {
        const { image, border } = statement;
        const how = [image, program.images[image].source, `DD_${border.toUpperCase()}`];
        text.block("", () => {
          text.line(`const double operands[] = {${operands.join(", ")}};`);
          text.line(`dd::smoothImage(cx, ${how.join(", ")}, operands[0], operands + 1);`);
        });
        break;
      }
      case "new":
        text.block("", () => {
          text.line("dd_state child;");
          this.assign(
            stateMembers(program).map(({ array, index }) => `child.${array}[${index}]`),
            operands,
          );
          text.line("dd_spawn(cx, &child);");
        });
        break;
      case "count":
        gives(this.values.widen(`dd_count(cx, ${constantName("SET", statement.set)})`, "int"));
        break;
      case "reduce":
        gives(
          `dd_reduce_${results[0].type}(cx, ${statement.term}, ${constantName("REDUCE", statement.how)}, ${constantName("SET", statement.set)})`,
        );
        break;
      case "stabilize":
        text.line("dd_stabilize_all(cx);");
        break;
      case "die":
        text.line("dd_kill_all(cx);");
        break;
      default:
        unreachable(statement);
    }
  }
}
