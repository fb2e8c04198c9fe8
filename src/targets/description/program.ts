// Writes a program's `dd::Program` (see `runtime/core/program.h`): all that the runtime knows of it, as data.

import { isSequence } from "../../ir/code.ts";
import type { Literal } from "../../ir/instructions.ts";
import {
  componentsOf,
  type DataType,
  type Image,
  type Input,
  type Program,
  product,
  SAMPLE_TYPES,
} from "../../ir/program.ts";
import { columnBitsOf } from "../blank-columns.ts";
import { cString } from "../c-string.ts";
import { bytesOf, elementBytes, globalsLayout, imageBytes, stateLayout } from "../layout.ts";
import { skipPlanOf } from "../skipping/index.ts";
import { skippingOf } from "../skipping/uses.ts";
import { type CodegenOptions, runsInSteps } from "../target.ts";
import { traitsOf } from "../traits.ts";
import type { TargetProfile } from "./profile.ts";
import { linksOf, overshootOf, spanOf } from "./skip-rules.ts";

type Field = string | number | boolean;

const SCALARS = { bool: "Bool", int: "Int", real: "Real", string: "String" } as const;
const TENSOR_AXES: Readonly<Record<string, string>> = {
  "": "None",
  "2": "Vector2",
  "3": "Vector3",
  "4": "Vector4",
  "2,2": "Matrix2",
  "3,3": "Matrix3",
};

const braces = (...fields: Field[]): string => `{${fields.join(", ")}}`;
const optionalText = (text: string | undefined): string => (text === undefined ? "nullptr" : cString(text));

/** The type as the language's second version writes it. */
export function typeText(type: DataType | Image): string {
  const { shape } = type;
  if ("sample" in type) return `image(${type.dimension})[${shape}]`;
  const tensor = shape.length === 1 && shape[0] <= 4 ? `vec${shape}` : `tensor[${shape}]`;
  const suffixes = type.lengths.map((length) => `[${length}]`).join("");
  return `${shape.length === 0 ? type.scalar : tensor}${suffixes}${type.dynamic ? "[]" : ""}`;
}

function dataType(type: DataType | Image): string {
  const value: DataType = "sample" in type ? { scalar: "real", shape: type.shape, lengths: [], dynamic: false } : type;
  const axis = product(value.lengths) === 1 ? (TENSOR_AXES[value.shape.join()] ?? "List") : "List";
  const scalar = `Scalar::${SCALARS[value.scalar]}`;
  return braces(cString(typeText(type)), scalar, componentsOf(value), `Axis::${axis}`, value.dynamic);
}

function realText(value: number): string {
  if (Number.isNaN(value)) return '__builtin_nan("")';
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  return sign + (Number.isFinite(value) ? Math.abs(value).toExponential() : "__builtin_inf()");
}

function literal(value: Literal): string {
  if (typeof value === "string") return braces(0, 0, cString(value));
  if (typeof value === "number") return braces(0, realText(value), "nullptr");
  // C has no literal for the least int.
  const integer = BigInt(value);
  return braces(integer < 0n ? `${integer + 1n} - 1` : `${integer}`, 0, "nullptr");
}

/** The arrays that the description points to. */
class Arrays {
  readonly definitions: string[] = [];

  /** Gives the address and the length. */
  add(type: string, name: string, items: readonly Field[]): [string, number] {
    if (items.length === 0) return ["nullptr", 0];
    this.definitions.push(`static ${type} const ${name}[] = {\n${items.map((item) => `  ${item},\n`).join("")}};`);
    return [name, items.length];
  }

  span(type: string, name: string, items: readonly Field[]): string {
    return braces(...this.add(type, name, items));
  }
}

function inputEntry(program: Program, offsets: readonly number[], arrays: Arrays, input: Input, index: number): string {
  const { into, fallback } = input;
  let place: Field[];
  if (into.kind === "image") {
    const image = program.images[into.image];
    place = [dataType(image), into.image * imageBytes(program), image.dimension, SAMPLE_TYPES.indexOf(image.sample)];
  } else {
    place = [dataType(into.type), offsets[into.global], 0, 0];
  }
  return braces(
    optionalText(input.name),
    optionalText(input.description),
    ...place,
    fallback !== undefined,
    optionalText(fallback?.kind === "file" ? fallback.path : undefined),
    ...arrays.add("Literal", `default${index}`, fallback?.kind === "values" ? fallback.values.map(literal) : []),
  );
}

function skipRuleEntries(program: Program, options: CodegenOptions, profile: TargetProfile, arrays: Arrays): string[] {
  const { uses } = skippingOf(program, options, profile.devices ? "gpu" : "cpu");
  return skipPlanOf(program).rules.map((rule, index) => {
    const { image, kernel, border, orders } = rule.probe;
    const links = linksOf(program, rule).map(({ op, sharedIsFirst, outcome, offset, constant }) =>
      braces(op, sharedIsFirst, outcome, offset, realText(constant)),
    );
    return braces(
      `SkipUse::${uses[index]}`,
      image,
      orders.length,
      spanOf(kernel),
      border === "clamp",
      `${realText(overshootOf(kernel, orders.length))}f`,
      arrays.span("SkipLink", `links${index}`, links),
    );
  });
}

export function programDefinition(program: Program, options: CodegenOptions, profile: TargetProfile): string {
  const traits = traitsOf(program);
  const globals = globalsLayout(program);
  const state = stateLayout(program);
  const { entries } = program;
  const arrays = new Arrays();

  const sequences = program.globals.flatMap(({ type }, slot) =>
    isSequence(type) ? braces(globals.offsets[slot], elementBytes(type, program)) : [],
  );
  const bits = columnBitsOf(program, options);
  const columns = program.state.map(({ type, count }, slot) =>
    braces(state.offsets[slot], bytesOf(type, program) * count, bits[slot], elementBytes(type, program), count),
  );
  const inputs = program.inputs.map((input, index) => inputEntry(program, globals.offsets, arrays, input, index));
  const named = program.namedState.map(({ name, type, state, output }) =>
    braces(cString(name), dataType(type), state, output),
  );

  // In the order of the struct's members.
  const members: Record<string, Field> = {
    realBytes: program.realBits / 8,
    intBytes: program.intBits / 8,
    axes: entries.create.params.length,
    grid: program.grid,
    voxels: program.voxels ?? -1,
    stepped: runsInSteps(program, options),
    hasStart: entries.start !== undefined,
    hasStabilize: entries.stabilize !== undefined,
    hasGlobalStart: entries.globalStart !== undefined,
    hasGlobalUpdate: entries.globalUpdate !== undefined,
    prints: traits.prints,
    allocates: traits.allocates,
    spawns: traits.spawns,
    canFail: traits.canFail,
    reordered: program.reordered,
    quietCreation: traits.quietCreation,
    startSpawns: traits.startSpawns,
    queryDimension: traits.queryDimension,
    positionColumn: program.position ?? 0,
    spacePartition: options.spacePartition,
    snapshots: options.snapshot,
    debugger: options.debugger,
    runtimeLog: options.runtimeLog,
    globalBytes: globals.bytes,
    images: program.images.length,
    imageBytes: imageBytes(program),
    stateBytes: state.bytes,
    probedByGlobalCode: arrays.span("bool", "probedByGlobalCode", traits.probedByGlobalCode),
    globalSequences: arrays.span("GlobalSequence", "globalSequences", sequences),
    columns: arrays.span("Column", "columns", columns),
    inputs: arrays.span("Input", "inputs", inputs),
    namedState: arrays.span("NamedState", "namedState", named),
    strings: arrays.span("const char *", "strings", traits.strings.map(cString)),
    skipRules: arrays.span("SkipRule", "skipRules", skipRuleEntries(program, options, profile, arrays)),
    tuning: arrays.span("dd_i64", "tuning", profile.tuning),
    source: optionalText(options.debugSource),
  };
  const backend = `${profile.macro.toLowerCase()}Backend`;
  const strands = profile.devices ? "nullptr, dd_device_code, dd_device_code_end" : "&dd_strand_code, nullptr, nullptr";
  return [
    '#include "core/api.h"',
    "extern const dd::GlobalCode dd_global_code;",
    profile.devices
      ? 'extern "C" const char dd_device_code[], dd_device_code_end[];'
      : "extern const dd::StrandCode dd_strand_code;",
    "namespace dd {",
    `extern const Backend ${backend};`,
    ...arrays.definitions,
    "static const Program program = {{",
    ...Object.entries(members).map(([name, value]) => `  ${value},  // ${name}`),
    `}, ${backend}, dd_global_code, ${strands}};`,
    "}\n",
  ].join("\n");
}
