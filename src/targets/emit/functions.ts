// Writes the C functions that `docs/generated-code.md` lists, around the bodies.

import { type Block, forEachStatement, type Value, valuesOf } from "../../ir/code.ts";
import { calledFunctions } from "../traits.ts";
import { LaneWriter } from "./lanes.ts";
import { MANY_VALUES } from "./rolling.ts";
import { contextParameters, selection, valueType } from "./spelling.ts";
import { StatementWriter, stateMembers } from "./statements.ts";
import type { Unit } from "./values.ts";

/** `finish` gets the names of the yields. */
function define(
  unit: Unit,
  head: string,
  block: Block,
  begin: (writer: StatementWriter) => void,
  finish: (yields: string[]) => void,
): void {
  const { text } = unit;
  if (text.isForDebugging) text.sourceLine = firstLine(block);
  text.definition(head, () => {
    const writer = unit.mode === "lanes" ? new LaneWriter(unit, block) : new StatementWriter(unit, block);
    begin(writer);
    finish(writer.write(block));
  });
}

function firstLine(block: Block): number {
  let first = Infinity;
  const note = ({ line }: { readonly line: number }): void => {
    if (line > 0) first = Math.min(first, line);
  };
  for (const value of valuesOf(block)) if (value.args.length > 0) note(value);
  forEachStatement(block, note);
  return first === Infinity ? 0 : first;
}

/** The functions that the blocks call. */
export function writeCallees(unit: Unit, callers: readonly Block[]): void {
  for (const index of calledFunctions(unit.program, callers)) {
    const block = unit.program.functions[index];
    const inputs = block.params.map(({ type }, at) => `${valueType(type)} in${at}`);
    const outputs = block.yields.map(({ type }, at) => `${valueType(type)} *out${at}`);
    define(
      unit,
      `DD_OUTLINED void dd_function${index}(${[contextParameters(unit.mode), ...inputs, ...outputs].join(", ")})`,
      block,
      ({ values }) => block.params.forEach((param, at) => void values.bind(param, `in${at}`)),
      (yields) => yields.forEach((name, at) => void unit.text.line(`*out${at} = ${name};`)),
    );
  }
}

/** The parameters that the method reads, other than to pass them on unchanged. */
export function stateRead(method: Block): Set<Value> {
  const statuses = method.yields.length - method.params.length;
  const used = valuesOf({
    ...method,
    yields: method.yields.filter((value, index) => value !== method.params[index - statuses]),
  });
  return new Set(method.params.filter((param) => used.has(param)));
}

/** The large state variables that need no copy, since the block stores none of their old values in another place. */
function readInPlace({ text, program }: Unit, { params, yields }: Block): Set<string> {
  const isLarge = program.state.map(({ count }) => text.usesArrays && count >= MANY_VALUES);
  const large = new Set(isLarge.flatMap((holds, slot) => (holds ? `s${slot}` : [])));
  const moved = new Set(yields.filter((value, index) => value !== params[index - (yields.length - params.length)]));
  for (const [at, { array }] of stateMembers(program).entries()) if (moved.has(params[at])) large.delete(array);
  return large;
}

function loadState(unit: Unit, block: Block, read: ReadonlySet<Value>): (writer: StatementWriter) => void {
  const large = readInPlace(unit, block);
  return ({ values }) => {
    for (const [at, { array, index }] of stateMembers(unit.program).entries()) {
      const param = block.params[at];
      if (!read.has(param)) continue;
      const member = `self->${array}[${index}]`;
      values.bind(param, large.has(array) ? member : unit.text.define(valueType(param.type), member));
      values.locate(param, { array: `self->${array}`, index });
    }
  };
}

/** In lanes an entry has one caller. With `always_inline`, GCC would optimise it twice: alone, and in that caller. */
const linkage = ({ mode }: Unit): string => (mode === "lanes" ? "static inline" : "DD_FN");

export function writeCreate(unit: Unit): void {
  const { create } = unit.program.entries;
  define(
    unit,
    `${linkage(unit)} void dd_create(${contextParameters(unit.mode)}, const dd_int *at, dd_state *self)`,
    create,
    ({ values }) => create.params.forEach((param, axis) => void values.bind(param, `at[${axis}]`)),
    (yields) =>
      unit.text.assignments(
        stateMembers(unit.program).map(({ array, index }, at) => `self->${array}[${index}] = ${yields[at]};`),
      ),
  );
}

export function writeMethod(unit: Unit, name: "start" | "update" | "stabilize"): void {
  const { text, program, mode } = unit;
  const method = program.entries[name];
  const statuses = name === "stabilize" ? 0 : 1;
  const [status, active] = mode === "lanes" ? ["dd_lanes::dd_int", "dd_each_word(DD_ACTIVE)"] : ["int", "DD_ACTIVE"];
  const head = `${linkage(unit)} ${statuses === 0 ? "void" : status} dd_${name}(${contextParameters(mode)}, dd_state *self)`;
  if (!method) {
    text.line(`${head} {${statuses === 0 ? "" : ` return ${active}; `}}`);
    return;
  }
  define(unit, head, method, loadState(unit, method, stateRead(method)), (yields) => {
    const stores = stateMembers(program).flatMap(({ array, index }, at) => {
      if (method.yields[statuses + at] === method.params[at]) return [];
      const [member, value] = [`self->${array}[${index}]`, yields[statuses + at]];
      return `${member} = ${mode === "lanes" ? selection(method.params[at].type, "running", value, member) : value};`;
    });
    text.assignments(stores);
    // IR from elsewhere may yield any int.
    if (statuses > 0) text.line(`return dd_status(${yields[0]});`);
  });
}

export function writeTerms(unit: Unit): void {
  const { text, program } = unit;
  for (const [index, term] of program.terms.entries()) {
    const head = `DD_FN ${valueType(term.yields[0].type)} dd_term${index}(${contextParameters(unit.mode)}, const dd_state *self)`;
    define(unit, head, term, loadState(unit, term, valuesOf(term)), ([value]) => text.line(`return ${value};`));
  }
  for (const type of ["real", "int"]) {
    text.block(
      `DD_FN dd_${type} dd_${type}_term(${contextParameters(unit.mode)}, int term, const dd_state *self)`,
      () => {
        for (const [index, { yields }] of program.terms.entries()) {
          if (yields[0].type === type) text.line(`if (term == ${index}) return dd_term${index}(cx, g, self);`);
        }
        text.line("return 0;");
      },
    );
  }
}

export function writeGlobalBlocks(unit: Unit): void {
  const { text, program } = unit;
  const { initialize, globalStart, globalUpdate } = program.entries;
  const nothing = (): void => undefined;
  define(
    unit,
    "DD_FN void dd_initialize(dd_context *cx, dd_globals *g, dd_int *first, dd_int *last)",
    initialize,
    nothing,
    (yields) => {
      for (const [at, name] of yields.entries())
        text.line(`${at % 2 === 0 ? "first" : "last"}[${Math.floor(at / 2)}] = ${name};`);
    },
  );
  for (const [name, block] of [
    ["start", globalStart],
    ["update", globalUpdate],
  ] as const) {
    const head = `DD_FN void dd_global_${name}(dd_context *cx, dd_globals *g)`;
    if (block) define(unit, head, block, nothing, nothing);
    else text.line(`${head} {}`);
  }
}
