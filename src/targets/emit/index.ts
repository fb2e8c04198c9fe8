// The one emitter of all targets. It writes the files that `docs/generated-code.md` describes.

import type { Block } from "../../ir/code.ts";
import { type Program, type Slot, slotNumbers } from "../../ir/program.ts";
import { columnBitsOf } from "../blank-columns.ts";
import { elementBytes, globalsLayout, memoryOrder, stateLayout } from "../layout.ts";
import { skipPlanOf } from "../skipping/index.ts";
import { type Skipping, skippingOf } from "../skipping/uses.ts";
import { type CodegenOptions, runsInSteps } from "../target.ts";
import { methodsOf, statementsUsed, type Traits, traitsOf } from "../traits.ts";
import { stateRead, writeCallees, writeCreate, writeGlobalBlocks, writeMethod, writeTerms } from "./functions.ts";
import { type LaneUse, NO_LANES } from "./lane-choice.ts";
import { writeLeap } from "./leap.ts";
import { quadsOfProgram } from "./probes/index.ts";
import { storedType } from "./spelling.ts";
import { type Mode, Text } from "./text.ts";
import type { Unit } from "./values.ts";

type Macros = Readonly<Record<string, string | number | boolean>>;

/** The optimiser's time grows faster than the code: beyond this, it would cost global code more than a second. */
const MOST_OPTIMIZED_LINES = 1000;

const METHODS = ["start", "update", "stabilize"] as const;

/** What a target tells the emitter about itself. */
export interface Dialect {
  /** The folder of `runtime/` that has its `prelude.h`, `strands.h` and `entries.h`. */
  readonly folder: string;
  /** A CPU has vectors: it computes weights as quads, and can run a strand in each lane. A GPU has threads instead. */
  readonly device: "cpu" | "gpu";
  readonly macros?: Macros;
}

/** All the strand code in one file, for one strand at a time. */
export function strandCode(program: Program, options: CodegenOptions, dialect: Dialect): string {
  const unit = beginStrands(program, options, dialect, NO_LANES);
  writeOneAtATime(unit, NO_LANES);
  return end(unit, `${dialect.folder}/entries.h`);
}

/** A CPU's files. Each part that runs in lanes stands apart from the rest, which an edit seldom changes. */
export function cpuCode(
  program: Program,
  options: CodegenOptions,
  dialect: Dialect,
  use: LaneUse,
): Record<string, string> {
  const { create, update } = program.entries;
  const allSlots = [...new Set(slotNumbers(program.state))];
  const inLanes = (entries: string[], slots: number[], loop: string, write: (lanes: Unit) => void): string => {
    const lanes: Unit = { ...beginStrands(program, options, dialect, use), mode: "lanes" };
    declareLanes(lanes, options, slots);
    // Where an int is wider than a lane, `dd_int` has a meaning of its own in an inner namespace.
    const splitsInts = program.intBits > program.realBits;
    lanes.text.block(`namespace dd_lanes${splitsInts ? "::dd_long_ints" : ""}`, () => write(lanes));
    for (const entry of splitsInts ? entries : [])
      lanes.text.line(`namespace dd_lanes { using dd_long_ints::${entry}; }`);
    return end(lanes, `include/cpu/${loop}`);
  };
  if (use.isMap) {
    const whole = inLanes(["dd_create", ...METHODS.map((name) => `dd_${name}`)], allSlots, "lane-maps.h", (lanes) => {
      writeCallees(lanes, [create, ...methodsOf(program)]);
      writeCreate(lanes);
      for (const name of METHODS) writeMethod(lanes, name);
    });
    return { "strand.cpp": whole };
  }

  const files: Record<string, string> = {};
  const rest = beginStrands(program, options, dialect, use);
  writeOneAtATime(rest, use);
  const touched = slotsTouchedBy(update, program);
  if (use.update) {
    declareLanes(rest, options, touched);
    const writeUpdate = (probeFile?: Text): void => {
      files["strand.cpp"] = inLanes(["dd_update"], touched, "lane-steps.h", (lanes) => {
        writeCallees({ ...lanes, probeFile }, [update]);
        writeMethod({ ...lanes, probeFile }, "update");
      });
    };
    if (options.probesApart) {
      let isUsed = false;
      const probes = inLanes([], touched, "lane-group.h", ({ text }) => {
        writeUpdate(text);
        isUsed = text.hasNames;
      });
      if (isUsed) files["probes.cpp"] = probes;
    } else writeUpdate();
  }
  files[use.update ? "lifecycle.cpp" : "strand.cpp"] = end(rest, "include/cpu/entries.h");
  const leap = rest.skipping?.leap;
  if (use.update && leap)
    files["leap.cpp"] = inLanes(["dd_leap"], touched, "lane-leaps.h", (lanes) => writeLeap(lanes, leap));
  if (use.creation) {
    files["creation.cpp"] = inLanes(["dd_create"], allSlots, "lane-supply.h", (lanes) => {
      writeCallees(lanes, [create]);
      writeCreate(lanes);
    });
  }
  return files;
}

/** Writes all that does not run in lanes. */
function writeOneAtATime(unit: Unit, use: LaneUse): void {
  const { program, skipping } = unit;
  const { create, update } = program.entries;
  const methods = methodsOf(program).filter((method) => method !== update || !use.update);
  writeCallees(unit, [...(use.creation ? [] : [create]), ...methods, ...program.terms]);
  if (!use.creation) writeCreate(unit);
  writeMethod(unit, "start");
  writeMethod(unit, "stabilize");
  writeTerms(unit);
  if (use.update) return;
  writeMethod(unit, "update");
  if (skipping?.leap) writeLeap(unit, skipping.leap);
}

function beginStrands(program: Program, options: CodegenOptions, dialect: Dialect, lanes: LaneUse): Unit {
  const traits = traitsOf(program);
  const { create, start, stabilize } = program.entries;
  const skipping = skippingOf(program, options, dialect.device);
  const unit = begin(program, traits, options, dialect.folder, dialect.device, {
    DD_HAS_START: start !== undefined,
    DD_HAS_STABILIZE: stabilize !== undefined,
    DD_STEPPED: runsInSteps(program, options),
    DD_PRINTS: traits.prints,
    DD_ALLOCATES: traits.allocates,
    DD_SPAWNS: traits.spawns,
    DD_CAN_FAIL: traits.canFail,
    DD_QUERY_DIMENSION: traits.queryDimension,
    ...(program.position === undefined ? {} : { DD_POSITION: `s${program.position}` }),
    DD_TERMS: program.terms.length,
    DD_STATE_BYTES: stateLayout(program).bytes,
    DD_IN_LANES: lanes.update,
    DD_CREATES_IN_LANES: lanes.creation,
    ...(lanes.isMap && { DD_HAS_LOOPS: statementsUsed(program, [create, ...methodsOf(program)]).has("for") }),
    DD_LEAPS: skipping.leap !== undefined,
    ...dialect.macros,
  });
  const { text } = unit;
  writeStruct(text, "dd_state", members(program, program.state, "s"));
  defineColumns(text, "DD_COLUMNS", columnsOf(program, options));
  text.line(`#include "${dialect.folder}/strands.h"`);
  if (skips(skipping)) text.line('#include "include/skipping/scalar.h"');
  text.includeIfUsed("skipping/scalar-bounds");
  return { ...unit, skipping };
}

const skips = ({ probes, leap }: Skipping): boolean => probes.size > 0 || leap !== undefined;

function columnsOf(program: Program, options: CodegenOptions): string[] {
  const [{ offsets }, columns] = [stateLayout(program), columnBitsOf(program, options)];
  return program.state.map(({ type, count }, slot) => {
    const facts = [storedType(type), count, offsets[slot], columns[slot], elementBytes(type, program)];
    return `s${slot}, ${facts.join(", ")}`;
  });
}

/** The second form hands `X` four more arguments, so that it needs no variable of its caller. OpenCL C has no `...`. */
function defineColumns(text: Text, name: string, columns: readonly string[]): void {
  text.line(`#define ${name}(X) ${columns.map((column) => `X(${column})`).join(" ")}`);
  text.line(`#define ${name}_WITH(X, a, b, c, d) ${columns.map((column) => `X(a, b, c, d, ${column})`).join(" ")}`);
}

export function globalCode(program: Program, options: CodegenOptions): string {
  const { initialize, globalStart, globalUpdate } = program.entries;
  const blocks = [initialize, globalStart, globalUpdate].filter((block) => block !== undefined);
  const unit = begin(program, traitsOf(program), options, "include/global", "cpu", {
    DD_HAS_GLOBAL_START: globalStart !== undefined,
    DD_HAS_GLOBAL_UPDATE: globalUpdate !== undefined,
  });
  writeCallees(unit, blocks);
  writeGlobalBlocks(unit);
  const code = end(unit, "include/global/entries.h");
  const hasLoop = statementsUsed(program, blocks).has("for");
  const optimizes = hasLoop && options.debugSource === undefined && code.split("\n").length <= MOST_OPTIMIZED_LINES;
  return `#define DD_OPTIMIZE ${Number(optimizes)}\n${code}`;
}

function begin(
  program: Program,
  traits: Traits,
  options: CodegenOptions,
  folder: string,
  mode: Mode,
  macros: Macros,
): Unit {
  const text = new Text(mode, options.debugSource);
  const all: Macros = {
    DD_DOUBLE: program.realBits === 64,
    DD_LONG_INT: program.intBits === 64,
    DD_AXES: program.entries.create.params.length,
    ...macros,
  };
  for (const [name, value] of Object.entries(all))
    text.line(`#define ${name} ${typeof value === "boolean" ? Number(value) : value}`);
  text.line(`#include "${folder}/prelude.h"`);
  text.line('#include "include/library.h"');
  text.includeIfUsed("probes/nearest");
  const images = program.images.length > 0 ? [`dd_image images[${program.images.length}];`] : [];
  const { rules } = skipPlanOf(program);
  const maps = rules.length > 0 ? [`dd_clearance clearances[${rules.length}];`] : [];
  writeStruct(text, "dd_globals", [...images, ...maps, ...members(program, program.globals, "g"), "dd_u64 spare;"]);
  text.line(`DD_ASSERT(globals_are_laid_out, sizeof(dd_globals) == ${globalsLayout(program).bytes});`);
  const strings = new Map(traits.strings.map((string, index) => [string, index]));
  return { text, program, mode, strings, programQuads: quadsOfProgram(program) };
}

function end({ text }: Unit, header: string): string {
  text.sourceLine = 0;
  text.line(`#include "${header}"`);
  return text.toString();
}

function members(program: Program, slots: readonly Slot[], prefix: string): string[] {
  return memoryOrder(slots, program).map(
    (slot) => `${storedType(slots[slot].type)} ${prefix}${slot}[${slots[slot].count}];`,
  );
}

function writeStruct(text: Text, name: string, fields: readonly string[]): void {
  text.line(`typedef struct { ${fields.join(" ")} } ${name};`);
}

/** Only the state variables that `update` touches move into its lanes. */
function slotsTouchedBy(update: Block, program: Program): number[] {
  const read = stateRead(update);
  const isTouched = (_: number, at: number): boolean =>
    read.has(update.params[at]) || update.yields[at + 1] !== update.params[at];
  return [...new Set(slotNumbers(program.state).filter(isTouched))];
}

function declareLanes({ text, program, skipping }: Unit, options: CodegenOptions, slots: readonly number[]): void {
  const columns = columnsOf(program, options);
  defineColumns(
    text,
    "DD_LANE_COLUMNS",
    slots.map((slot) => columns[slot]),
  );
  text.line('#include "include/lanes.h"');
  text.includeIfUsed("probes/nearest-lanes");
  text.includeIfUsed("probes/wide-lanes");
  text.line('#include "include/cpu/lane-services.h"');
  if (skipping && skips(skipping)) text.line('#include "include/skipping/lanes.h"');
  text.includeIfUsed("skipping/lane-bounds");
}
