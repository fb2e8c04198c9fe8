// The type stubs of a Python module, which show a program's inputs and outputs to editors and type checkers.

import type { DataType, Input, Program } from "../../ir/program.ts";
import { pythonNames } from "./python-names.ts";

const SCALARS = { bool: "bool", int: "int", real: "float", string: "str" } as const;

const IMPORTS = `# The types of a Diderot program, written by dbuild.

import builtins as _builtins
import typing as _typing

import numpy as _np
import numpy.typing as _npt

from . import _diderot
from ._diderot import Error as Error, Image as Image, InputError as InputError, RunError as RunError
`;

function inputType({ into }: Input): string {
  if (into.kind === "image") return "_diderot.ImageLike";
  const { scalar, shape, lengths, dynamic } = into.type;
  if (dynamic) return "_diderot.SequenceLike";
  return shape.length + lengths.length > 0 ? "_npt.ArrayLike" : SCALARS[scalar];
}

function outputType({ realBits, intBits }: Program, { scalar, dynamic }: DataType): string {
  const dtype = scalar === "real" ? `float${realBits}` : scalar === "int" ? `int${intBits}` : "bool_";
  const array = `_npt.NDArray[_np.${dtype}]`;
  return dynamic ? `_builtins.list[${array}]` : array;
}

export function pythonStubs(program: Program): string {
  const inputs = program.inputs.filter(({ name }) => name !== undefined);
  const outputs = program.namedState.filter(({ type }) => type.scalar !== "string");
  const inputNames = pythonNames(inputs.map(({ name = "" }) => name));
  const outputNames = pythonNames(outputs.map(({ name }) => name));

  const parameters = inputs.map(
    (input, at) => `${inputNames[at]}: ${inputType(input)}${input.fallback ? " = ..." : ""}`,
  );
  const parameterList = inputs.length > 0 ? `\n${["*", ...parameters].map((text) => `    ${text},\n`).join("")}` : "";
  const notes = inputs.flatMap(({ description }, at) => (description ? [`${inputNames[at]}: ${description}`] : []));
  // JSON's escapes are Python's too.
  const docstring = JSON.stringify(["Runs the program to its end.\n", ...notes].join("\n").trim());
  const attributes = outputs.map(({ type }, at) => `    ${outputNames[at]}: ${outputType(program, type)}\n`);
  return [
    IMPORTS,
    `class Result(_diderot.Result):\n${attributes.join("") || "    ...\n"}`,
    "class Run(_diderot.Run):\n    def __iter__(self) -> _typing.Iterator[Result]: ...\n",
    `def run(${parameterList}) -> Result:\n    ${docstring}\n`,
    `def steps(${parameterList}) -> Run: ...\n`,
  ].join("\n");
}
