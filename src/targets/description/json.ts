// The JSON description of a library, in the form that diderotc writes.

import type { DataType, Image } from "../../ir/program.ts";
import type { CodegenOptions } from "../target.ts";
import type { CFunction, CType, Parameter } from "./c-types.ts";
import type { Group, Library, Variable } from "./library.ts";

type Json = string | number | boolean | undefined | readonly Json[] | { readonly [key: string]: Json };

/** The two spellings are diderotc's: `attrbs` under `runtime`, and `attrs` elsewhere. */
type AttributeKey = "attrs" | "attrbs";

function diderotType(type: DataType | Image): Json {
  if ("sample" in type) return { kind: "image", dimension: type.dimension, shape: type.shape };
  const scalar: Json = type.scalar === "real" ? { kind: "tensor", shape: type.shape } : type.scalar;
  const element = type.lengths.reduce<Json>((inner, size) => ({ kind: "seq", "elem-ty": inner, size }), scalar);
  return type.dynamic ? { kind: "dynseq", "elem-ty": element } : element;
}

function cType(type: CType, key: AttributeKey): Json {
  if (type.kind === "named") return type.jsonName ?? type.name;
  if (type.kind !== "*()") return { ...type, arg: cType(type.arg, key) };
  return { kind: type.kind, "return-ty": cType(type.returns, key), params: parameters(type.params, key) };
}

function parameters(params: readonly Parameter[], key: AttributeKey): Json {
  return params.map(({ name, type, attributes }) => ({ name, "param-ty": cType(type, key), [key]: attributes }));
}

function functionsOf(group: Group, key: AttributeKey): Record<string, Json> {
  const describe = ({ name, returns, params }: CFunction): Json => ({
    "return-ty": cType(returns, key),
    name,
    params: parameters(params, key),
  });
  return Object.fromEntries(
    Object.entries(group.functions).map(([role, functions]) => [
      role,
      Array.isArray(functions) ? functions.map(describe) : functions && describe(functions),
    ]),
  );
}

function inputOf(input: Variable): Json {
  const { set, ...getters } = functionsOf(input, "attrs");
  return {
    name: input.name,
    description: input.description?.text,
    type: diderotType(input.type),
    set,
    "has-default": getters.get !== undefined,
    ...getters,
  };
}

function stateOf(state: Variable): Json {
  return { name: state.name, type: diderotType(state.type), ...functionsOf(state, "attrs") };
}

export function descriptionOf(library: Library, name: string, origin: NonNullable<CodegenOptions["json"]>): string {
  const description: Json = {
    program: name,
    "source-file": origin.sourceFile,
    "build-cmd": origin.buildCommand,
    version: origin.version,
    "float-size": String(library.program.realBits),
    "int-size": String(library.program.intBits),
    target: `DIDEROT_TARGET_${library.profile.macro}`,
    inputs: library.inputs.map(inputOf),
    runtime: library.runtime.map((group) => ({ name: group.name, ...functionsOf(group, "attrbs") })),
    outputs: library.outputs.map(stateOf),
    state: library.state?.map(stateOf),
  };
  return `${JSON.stringify(description, undefined, 2)}\n`;
}
