// The building blocks of the built-in operations' signatures. A signature is a function of the arguments' types.

import type { Builtin } from "../typed.ts";
import type { FieldType, Shape, Type } from "../types.ts";
import { coercible, REAL, tensor } from "./type-rules.ts";

export interface Match {
  readonly name: Builtin;
  /** What each argument is to be coerced to. */
  readonly parameters: readonly Type[];
  readonly result: Type;
}

/** `expected` is the type that the context wants, if it is known. Only the empty sequence needs it. */
export type Signature = (args: readonly Type[], expected?: Type) => Match | undefined;

export interface Overloads {
  /** Completes "it takes ...". */
  readonly takes: string;
  /** In order of preference. */
  readonly signatures: readonly Signature[];
}

export function exact(name: Builtin, parameters: readonly Type[], result: Type): Signature {
  return (args) => (fits(args, parameters) ? { name, parameters, result } : undefined);
}

/** For a signature whose types all follow from the arguments: it gives the parameters and then the result. */
export function dependent(
  name: Builtin,
  arity: number,
  types: (...args: Type[]) => readonly Type[] | false | undefined,
): Signature {
  return (args) => {
    const found = args.length === arity && types(...args);
    return found ? exact(name, found.slice(0, -1), found[arity])(args) : undefined;
  };
}

/** The result's shape for these arguments' shapes, if they fit together. */
export type ShapeRule = (...shapes: Shape[]) => Shape | false;

/** An operation on tensors, where an int counts as a real. */
export function onTensors(name: Builtin, arity: number, rule: ShapeRule): Signature {
  return dependent(name, arity, (...args) => {
    const parameters = args.map(promoted);
    if (!parameters.every((type) => type.kind === "tensor")) return false;
    const shape = rule(...parameters.map((type) => type.shape));
    return shape && [...parameters, tensor(shape)];
  });
}

export interface FieldOptions {
  /**
   * The result is as smooth as the first field, whatever the second is. That overstates it, but existing programs
   * rely on it.
   */
  readonly firstDecides?: boolean;
  /** The only dimension allowed. */
  readonly dimension?: number;
}

/** An operation applied at each point. At least one argument is a field; the others may be tensors. */
export function onFields(name: Builtin, arity: number, rule: ShapeRule, options: FieldOptions = {}): Signature {
  return dependent(name, arity, (...args) => {
    const parameters = args.map(promoted);
    if (!parameters.every((type) => type.kind === "tensor" || type.kind === "field")) return false;
    const fields = parameters.filter((type): type is FieldType => type.kind === "field");
    const dimension = options.dimension ?? fields[0]?.dimension;
    if (fields.length === 0 || fields.some((field) => field.dimension !== dimension)) return false;
    const continuity = options.firstDecides ? fields[0].continuity : Math.min(...fields.map((f) => f.continuity));
    const shape = rule(...parameters.map((type) => type.shape));
    return shape && [...parameters, { kind: "field", continuity, dimension, shape }];
  });
}

export function pointwise(name: Builtin, arity: number, rule: ShapeRule, options?: FieldOptions): Signature[] {
  return [onTensors(name, arity, rule), onFields(name, arity, rule, options)];
}

export function resolve({ signatures }: Overloads, args: readonly Type[], expected?: Type): Match | undefined {
  for (const signature of signatures) {
    const match = signature(args, expected);
    if (match) return match;
  }
  return undefined;
}

function fits(args: readonly Type[], parameters: readonly Type[]): boolean {
  return args.length === parameters.length && args.every((type, index) => coercible(type, parameters[index]));
}

function promoted(type: Type): Type {
  return type.kind === "int" ? REAL : type;
}
