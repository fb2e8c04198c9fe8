// From a checked program to the IR: tensors become scalars, and fields become probes of images.

import { Builder, type Simplifier } from "../../ir/builder.ts";
import type { Block } from "../../ir/code.ts";
import { fit } from "../../ir/operations.ts";
import type { Input, NamedState, Precision, Program } from "../../ir/program.ts";
import type { Body, Expression, InputDefinition, TypedProgram } from "../typed.ts";
import { type CreationIterator, lowerCreation, lowerIterator } from "./creation.ts";
import { lowerFunction } from "./functions.ts";
import { dataTypeOf, placeholder, type Scalars } from "./operands.ts";
import { drawFunction, threadGenerators } from "./random.ts";
import { Refusal } from "./refusal.ts";
import { Scope } from "./scope.ts";
import { lowerBody } from "./statements.ts";
import { lowerMethod } from "./strands.ts";
import { type Place, plainImage, Unit } from "./unit.ts";

export interface LoweringOptions {
  readonly precision: Precision;
  /** Name every state variable, not just the outputs. */
  readonly debugger: boolean;
  readonly simplify?: Simplifier;
}

export interface Lowered {
  /** It still holds `variable` operations, and its functions are in no order. */
  readonly program: Program;
  /** See `Unit.faults`. */
  readonly faults: ReadonlyMap<number, Refusal>;
}

/** Throws a `Refusal`. */
export function lower(program: TypedProgram, options: LoweringOptions): Lowered {
  const { strand, creation } = program;
  const unit = new Unit(new Builder(options.precision, options.simplify));
  unit.strand = strand;
  for (const input of program.inputs) declareInput(unit, input);
  let iterators: CreationIterator[] = [];
  const initialize = globalBlock(unit, "initialize", program.initialize, (scope) => {
    iterators = creation.iterators.map(({ variable, domain }) => lowerIterator(scope, variable, domain));
    return iterators.flatMap(({ bounds }) => bounds.flat());
  });
  const entries = {
    initialize,
    create: lowerCreation(unit, iterators, creation.args),
    start: strand.start && lowerMethod(unit, strand.start, true),
    update: lowerMethod(unit, strand.update, true),
    stabilize: strand.stabilize && lowerMethod(unit, strand.stabilize, false),
    globalStart: program.globalStart && globalBlock(unit, "globalBlock", program.globalStart),
    globalUpdate: program.globalUpdate && globalBlock(unit, "globalBlock", program.globalUpdate),
  };
  const functions: Block[] = [];
  // A map's iteration also reaches the functions that these call.
  for (const callee of unit.functions.keys()) {
    functions.push(callee === "draw" ? drawFunction(unit.builder) : lowerFunction(unit, callee));
  }
  requireSmoothingOnce(unit, initialize);
  const namedState = (options.debugger ? strand.state : strand.outputs).flatMap((variable): NamedState[] => {
    const named = { name: variable.name, type: dataTypeOf(variable.type), output: strand.outputs.includes(variable) };
    return unit.state.locationOf(variable).slots.map((state) => ({ ...named, state }));
  });
  const lowered = {
    ...options.precision,
    grid: creation.grid,
    stepped: program.stepped,
    reordered: program.reordered,
    images: unit.images,
    globals: unit.globals.slots,
    inputs: unit.inputs,
    state: unit.state.slots,
    namedState,
    position: strand.position && unit.state.locationOf(strand.position).slots[0],
    voxels: creation.grid ? iterators[0].image : undefined,
    functions,
    terms: unit.terms,
    entries,
  };
  return { program: threadGenerators(unit, lowered), faults: unit.faults };
}

function fallbackOf(fallback: Expression | undefined, precision: Precision): Input["fallback"] {
  if (fallback?.kind === "load") return { kind: "file", path: fallback.path };
  if (fallback?.kind !== "constant") return undefined;
  return { kind: "values", values: fallback.values.map((literal) => fit(literal, precision)) };
}

function declareInput(unit: Unit, { variable, description, fallback }: InputDefinition): void {
  const { name, type } = variable;
  const input = { name, description, fallback: fallbackOf(fallback, unit.builder.precision) };
  if (type.kind === "image") {
    const image = unit.addImage(type, fallback?.kind === "load" ? fallback.sample : "real");
    unit.globals.allocate(variable, plainImage(image));
    unit.inputs.push({ ...input, into: { kind: "image", image } });
  } else {
    const [global] = unit.globals.allocate(variable, placeholder(unit.builder, type)).slots;
    unit.inputs.push({ ...input, into: { kind: "global", global, type: dataTypeOf(type) } });
  }
}

function globalBlock(unit: Unit, place: Place, body: Body, finish: (scope: Scope) => Scalars = () => []): Block {
  unit.place = place;
  const block = unit.builder.block([], () => {
    const scope = new Scope(unit).set("result", []);
    lowerBody(scope, body);
    return finish(scope);
  });
  unit.place = "readOnly";
  return block;
}

/** Probes are pure values, so an image must be complete before the first, and never change. */
function requireSmoothingOnce({ smoothed }: Unit, { body }: Block): void {
  for (const [image, range] of smoothed) {
    if (body.some((statement) => statement.op === "smooth" && statement.image === image)) continue;
    const problem =
      "'gaussian' smooths a whole image once, so it belongs in a global definition, outside loops and conditions";
    throw Object.assign(new Refusal(problem), { range });
  }
}
