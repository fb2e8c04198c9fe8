// Checks the global declarations: inputs, constants, functions and field functions.

import { quote } from "../syntax/strings.ts";
import type { DeclarationNode, Name } from "../syntax/tree.ts";
import type { Expression, InputDefinition, Statement } from "../typed.ts";
import type { Type } from "../types.ts";
import { allChecked } from "./coerce.ts";
import { readConstant } from "./constant-text.ts";
import { asOperand, type Constant, requireConstant } from "./constants.ts";
import type { Context } from "./context.ts";
import { checkType } from "./declared-types.ts";
import { checkValue } from "./expressions.ts";
import { checkBody, requireValueType } from "./statements.ts";
import type { Needs } from "./symbols.ts";
import { positionType, scalarCount, tensor } from "./type-rules.ts";

type DeclarationOf<Kind extends DeclarationNode["kind"]> = Extract<DeclarationNode, { kind: Kind }>;

const BUILT_IN_OPTIONS = ["h", "l", "t", "v"];

export function checkInput(context: Context, node: DeclarationOf<"input">): InputDefinition | undefined {
  const { name, description } = node;
  let type = checkType(context, node.type);
  if (type && type.kind !== "image") type = requireValueType(context, node, type, "an input that is not an image");
  if (type && scalarCount(type) === 0) type = context.error(node.type, "an input must hold at least one value");
  warnOfOptionClash(context, name);
  const subject = `the default of '${name.text}'`;
  const value = node.value && checkValue(context, node.value, type, subject);
  let fallback: Expression | undefined;
  if (value?.kind === "load") fallback = value;
  else if (value && type?.kind === "image") context.error(value, `${subject} must be the plain load of an image`);
  else fallback = requireConstant(context, value, subject);
  const variable = context.declareVariable("input", name, type, { description });
  return variable && { variable, ...(description !== undefined && { description }), ...(fallback && { fallback }) };
}

/** `-n`, `-s` and `-sp` are left out: they exist only with some flags, and inputs of those names are common. */
function warnOfOptionClash({ report, tree }: Context, { text, range }: Name): void {
  if (BUILT_IN_OPTIONS.includes(text)) {
    const clash = `'-${text}' is an option of every Diderot executable`;
    report.warn(range, `${clash}, so set this input with '--input-${text}'`);
  } else if (text === "o" && tree.strand?.state.filter(({ output }) => output).length === 1) {
    report.warn(range, "'-o' sets this input, so name the output's file with '--output'");
  }
}

export function checkConstant(context: Context, node: DeclarationOf<"const">): void {
  const { name } = node;
  const declared = checkType(context, node.type);
  const type = declared && requireValueType(context, node, declared, "a constant");
  const subject = `the value of '${name.text}'`;
  let value = requireConstant(context, node.value && checkValue(context, node.value, type, subject), subject);
  if (type && Object.hasOwn(context.options.constants, name.text)) value = overridden(context, node, type);
  else if (type && !node.value)
    context.error(name, `'${name.text}' has no value; give it one here or with --C${name.text}=...`);
  context.declare({ kind: "constant", name, value: value && asOperand(value), used: false });
}

function overridden(context: Context, { name }: DeclarationOf<"const">, type: Type): Constant | undefined {
  const text = context.options.constants[name.text];
  const values = readConstant(text, type, context.options);
  if (values) return { kind: "constant", values, type, range: name.range };
  const hint = type.kind === "string" ? "; a string includes its double quotes" : "";
  return context.error(name, `--C${name.text} must be ${context.show(type)}, but it is ${quote(text)}${hint}`);
}

export function checkFunction(context: Context, node: DeclarationOf<"function">): void {
  const { name } = node;
  const result = checkType(context, node.type);
  const needs: Needs = { globals: new Set(), countsStrands: false };
  const outside = context.flow;
  const definition = context.inNewScope(() => {
    const parameters = allChecked(
      node.parameters.map((each) => context.declareVariable("parameter", each.name, checkType(context, each.type))),
    );
    const body = checkBody(context, { kind: "function", result, needs }, node.body);
    if (context.flow.reachable) context.error(name, `'${name.text}' can reach its end without a 'return'`);
    return parameters && result && { name: name.text, parameters, result, body };
  });
  context.flow = outside;
  context.declare({ kind: "function", name, definition, needs, used: false });
}

export function checkFieldFunction(context: Context, node: DeclarationOf<"fieldFunction">): Statement | undefined {
  const { name } = node;
  const declared = checkType(context, node.type);
  const type = declared?.kind === "field" ? declared : undefined;
  const needs: Needs = { globals: new Set(), countsStrands: false };
  const outside = context.place;
  context.place = { kind: "function", needs };
  const value = context.inNewScope((): Expression | undefined => {
    const parameter = context.declareVariable("parameter", node.parameter, type && positionType(type.dimension));
    const body = checkValue(
      context,
      node.body,
      type && tensor(type.shape),
      `the value of '${name.text}' at a position`,
    );
    return type && parameter && body && { kind: "fieldFunction", parameter, body, type, range: node.body.range };
  });
  context.place = outside;
  // A strand may probe it through other fields, so its name alone would not tell.
  context.stepped ||= needs.countsStrands;
  const variable = context.declareVariable("global variable", name, type, { needs });
  return variable && value && { kind: "declare", variable, value, range: name.range };
}
