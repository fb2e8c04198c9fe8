// Checks all of a program but its code.

import { isSequence } from "../code.ts";
import type { Literal } from "../instructions.ts";
import { fit } from "../operations.ts";
import { componentsOf, type DataType, type Input, type Program, product, type Slot, slotFor } from "../program.ts";
import { IrError } from "../tokens.ts";

/** The most scalars that one slot, sample or sequence element may hold. */
const MAX_SCALARS = 1 << 20;
const MAX_IMAGE_COMPONENTS = 4096;
const IDENTIFIER = /^\p{L}[\p{L}\d_']*$/u;
const HOST_TYPES = { bool: "boolean", int: "bigint", real: "number", string: "string" } as const;

export function demand(holds: boolean, problem: string): asserts holds {
  if (!holds) throw new IrError(problem);
}

export function verifyDeclarations(program: Program): void {
  for (const { dimension, shape } of program.images) {
    demand(dimension >= 1 && dimension <= 3, "an image has 1, 2 or 3 dimensions");
    demand(isShape(shape) && product(shape) <= MAX_IMAGE_COMPONENTS, `an image cannot have the shape [${shape}]`);
  }
  for (const { type, count } of [...program.globals, ...program.state]) {
    demand(count >= 1 && count <= (isSequence(type) ? 1 : MAX_SCALARS), `a slot cannot hold ${count} of ${type}`);
    demand(!type.includes("strand"), "a slot cannot hold a strand");
  }
  if (program.position !== undefined) {
    const slot: Slot | undefined = program.state[program.position];
    demand(slot?.type === "real" && slot.count <= 3, "the position must be a state slot of 1 to 3 reals");
  }
  for (const input of program.inputs) verifyInput(input, program);
  const filled = program.inputs.map(({ into }) => (into.kind === "image" ? `image ${into.image}` : into.global));
  demand(new Set(filled).size === filled.length, "two inputs fill the same place");
  for (const [index, { source }] of program.images.entries()) {
    if (source === undefined) demand(filled.includes(`image ${index}`), `nothing fills image ${index}`);
    else demand(!filled.includes(`image ${index}`), `an input fills the smoothed image ${index}`);
  }
  verifySmoothing(program);
  if (program.voxels !== undefined) {
    const fits = program.images.at(program.voxels)?.dimension === program.entries.create.params.length;
    demand(program.grid && fits, "voxels needs a grid with one iterator for each axis of the image");
  }
  for (const { name, state, type, output } of program.namedState) {
    verifyData(type, program.state[state], name);
    demand(!output || type.scalar !== "string", `the output ${name} is a string`);
  }
  demand(
    program.namedState.some(({ output }) => output),
    "a program needs an output",
  );
  verifyNames(program.inputs.flatMap(({ name }) => name ?? []));
  verifyNames(program.namedState.map(({ name }) => name));
}

/** Each smoothed image is made once and unconditionally, after its source. */
function verifySmoothing({ images, entries }: Program): void {
  const made = entries.initialize.body.flatMap((statement) => (statement.op === "smooth" ? statement.image : []));
  const smoothed = [...images.keys()].filter((index) => images[index].source !== undefined);
  demand(made.join() === smoothed.join(), "initialize must smooth each image that has a source once, in their order");
  for (const index of smoothed) {
    const { dimension, shape, sample, source = index } = images[index];
    const isAlike =
      source < index && images[source].dimension === dimension && `${images[source].shape}` === `${shape}`;
    demand(isAlike && sample === "real", `image ${index} must hold reals, and have the type of an earlier source`);
  }
}

function isShape(shape: readonly number[]): boolean {
  return shape.every((size) => size >= 2);
}

function verifyNames(names: readonly string[]): void {
  for (const name of names) demand(IDENTIFIER.test(name), `${JSON.stringify(name)} is not an identifier`);
  demand(new Set(names).size === names.length, "two inputs, or two state variables, have the same name");
}

function verifyData(type: DataType, slot: Slot | undefined, name: string): void {
  const expected = slotFor(type);
  demand(type.scalar === "real" ? isShape(type.shape) : type.shape.length === 0, `${name} has a bad shape`);
  demand(slot?.type === expected.type && slot.count === expected.count, `the type of ${name} does not fit its slot`);
}

function verifyInput({ name, into, fallback }: Input, program: Program): void {
  const label = name ?? "a load";
  demand(name !== undefined || fallback?.kind === "file", "a load needs a file");
  if (into.kind === "image") {
    demand(into.image < program.images.length, `${label} fills an image that does not exist`);
    demand(fallback?.kind !== "values", `the default of ${label} must be a file`);
    return;
  }
  const { type } = into;
  verifyData(type, program.globals[into.global], label);
  if (fallback?.kind === "file") demand(type.dynamic, `the default of ${label} cannot be a file`);
  if (fallback?.kind !== "values") return;
  const { length } = fallback.values;
  const isFit = (value: Literal): boolean =>
    typeof value === HOST_TYPES[type.scalar] && (typeof value !== "bigint" || fit(value, program) === value);
  const whole = type.dynamic ? length % componentsOf(type) === 0 : length === componentsOf(type);
  demand(whole && fallback.values.every(isFit), `the default of ${label} does not fit its type`);
}
