// A library's C functions as text: their declarations in the header, and their definitions in description.cpp.

import { cString } from "../c-string.ts";
import { type CFunction, prototypeOf } from "./c-types.ts";
import type { Group, Library, Variable } from "./library.ts";
import { typeText } from "./program.ts";

function functionsOf(group: Group): CFunction[] {
  return Object.values(group.functions).flatMap((functions) => functions ?? []);
}

function declarations(group: Group): string[] {
  return functionsOf(group).map((cFunction) => `${prototypeOf(cFunction)};`);
}

function section(role: string, variable: Variable): string[] {
  const description = variable.description ? [`extern const char *${variable.description.symbol};`] : [];
  return ["", `/* ${role} ${typeText(variable.type)} ${variable.name} */`, ...description, ...declarations(variable)];
}

export function headerOf(library: Library, name: string): string {
  const { namespace, program } = library;
  const guard = `_${name.replace(/[^A-Za-z0-9]/g, "_").toUpperCase()}_H_`;
  const statuses = `enum { ${["ACTIVE", "STABLE", "DEAD"].map((status) => `${namespace}_${status}`).join(", ")} };`;
  return [
    "/* The C interface of a Diderot program, written by dbuild. A bool result means failure when true. */",
    `#ifndef ${guard}`,
    `#define ${guard}`,
    "",
    `#define DIDEROT_${program.realBits === 64 ? "DOUBLE" : "SINGLE"}_PRECISION`,
    `#define DIDEROT_${program.intBits === 64 ? "LONGINT" : "INT"}`,
    `#define DIDEROT_TARGET_${library.profile.macro}`,
    "",
    ...["stdbool.h", "stdint.h", "string.h", "teem/nrrd.h"].map((header) => `#include <${header}>`),
    "",
    '#ifdef __cplusplus\nextern "C" {\n#endif',
    "",
    `typedef struct ${namespace}_struct_world ${namespace}_world_t;`,
    ...(library.state ? [statuses] : []),
    "",
    ...[...library.runtime, ...library.unlisted].flatMap(declarations),
    ...library.inputs.flatMap((input) => section("input", input)),
    ...library.outputs.flatMap((output) => section("output", output)),
    ...(library.state ?? []).flatMap((state) => section("state", state)),
    "",
    "#ifdef __cplusplus\n}\n#endif",
    "",
    "#endif\n",
  ].join("\n");
}

export function definitionsOf(library: Library): string {
  const groups = [...library.runtime, ...library.unlisted, ...library.inputs, ...library.outputs];
  const functions = [...groups, ...(library.state ?? [])].flatMap(functionsOf);
  return [
    '#include "capi/c-names.h"',
    `typedef dd::World ${library.namespace}_world_t;`,
    ...library.inputs
      .flatMap((input) => input.description ?? [])
      .map(({ symbol, text }) => `DD_EXPORT const char *${symbol};\nconst char *${symbol} = ${cString(text)};`),
    ...functions.map((cFunction) => `DD_EXPORT ${prototypeOf(cFunction)} { return dd::api::${cFunction.call}; }`),
    "",
  ].join("\n");
}
