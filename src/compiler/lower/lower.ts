// From a checked program to the IR: tensors become scalars, and fields become probes of images.

import { Builder, type Simplifier } from "../../ir/builder.ts";
import type { Block, Value } from "../../ir/code.ts";
import { fit } from "../../ir/operations.ts";
import type { Input, NamedState, Precision, Program } from "../../ir/program.ts";
import type { Body, Creation, Expression, InputDefinition, TypedProgram, Variable } from "../typed.ts";
import { lowerAll, lowerScalar, lowerValue } from "./expressions.ts";
import { lowerFunction } from "./functions.ts";
import { dataTypeOf, placeholder, type Scalars } from "./operands.ts";
import type { Refusal } from "./refusal.ts";
import { Scope } from "./scope.ts";
import { elementsOf } from "./sequences.ts";
import { lowerBody } from "./statements.ts";
import { initialState, lowerMethod } from "./strands.ts";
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
  const domains = creation.iterators.map(({ variable, domain }): Variable => ({ ...variable, type: domain.type }));
  const initialize = globalBlock(unit, "initialize", program.initialize, (scope) =>
    creation.iterators.flatMap(({ domain }, axis) => iteratorRange(scope, domain, domains[axis])),
  );
  const entries = {
    initialize,
    create: lowerCreation(unit, creation, domains),
    start: strand.start && lowerMethod(unit, strand.start, true),
    update: lowerMethod(unit, strand.update, true),
    stabilize: strand.stabilize && lowerMethod(unit, strand.stabilize, false),
    globalStart: program.globalStart && globalBlock(unit, "globalBlock", program.globalStart),
    globalUpdate: program.globalUpdate && globalBlock(unit, "globalBlock", program.globalUpdate),
  };
  const functions: Block[] = [];
  // A map's iteration also reaches the functions that these call.
  for (const definition of unit.functions.keys()) functions.push(lowerFunction(unit, definition));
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
    functions,
    terms: unit.terms,
    entries,
  };
  return { program: lowered, faults: unit.faults };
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

/** The runtime iterates over ints alone. Any other domain is kept in a hidden global, and indexed. */
function iteratorRange(scope: Scope, domain: Expression, kept: Variable): Value[] {
  const b = scope.builder;
  b.line = domain.range.line;
  if (domain.kind === "range") return [lowerScalar(scope, domain.first), lowerScalar(scope, domain.last)];
  const sequence = lowerValue(scope, domain);
  scope.unit.writeGlobal(kept, sequence);
  return [b.int(0), b.sub(elementsOf(b, sequence, domain.type).length, b.int(1))];
}

function lowerCreation(unit: Unit, { iterators, args }: Creation, domains: readonly Variable[]): Block {
  const b = unit.builder;
  return b.block(
    iterators.map(() => "int"),
    (indices) => {
      const scope = new Scope(unit);
      for (const [axis, { variable, domain }] of iterators.entries()) {
        const index = indices[axis];
        const sequence = domain.kind === "range" ? undefined : (unit.readGlobal(domains[axis]) as Scalars);
        scope.set(variable, sequence ? elementsOf(b, sequence, domain.type).at(index) : [index]);
      }
      return initialState(unit, lowerAll(scope, args));
    },
  );
}
