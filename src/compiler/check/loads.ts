// Checks loads. An image gets its type from its proxy's header, a sequence from the context.

import type { SampleType } from "../../ir/program.ts";
import type { FileReference, ImageDescription } from "../api.ts";
import { LIMITS } from "../limits.ts";
import { counted } from "../report.ts";
import { quote } from "../syntax/strings.ts";
import type { Load, NodeOf } from "../syntax/tree.ts";
import type { Expression } from "../typed.ts";
import type { Type } from "../types.ts";
import { requireConstant } from "./constants.ts";
import type { Context } from "./context.ts";
import { checkAs } from "./expressions.ts";
import { baseType, componentCount, isDynamic, STRING } from "./type-rules.ts";

export function checkLoad(context: Context, node: NodeOf<"load">, expected: Type | undefined): Expression | undefined {
  const file = fileOf(context, node);
  if (!file) return undefined;
  context.files.set(node, file);
  return (node.what === "image" ? loadImage : loadSequence)(context, node, file.path, expected);
}

export function fileOf(context: Context, load: Load): FileReference | undefined {
  const subject = "the name of the file";
  const constant = requireConstant(context, checkAs(context, load.path, STRING, subject), subject);
  if (!constant) return undefined;
  const input = context.tree.declarations.find((found) => found.kind === "input" && found.value === load)?.name.text;
  return { path: String(constant.values[0]), kind: load.what, ...(input && { input }) };
}

function loadImage(context: Context, node: NodeOf<"load">, path: string, expected?: Type): Expression | undefined {
  const refuse = (problem: string): undefined => context.error(node, `cannot use the image ${quote(path)}: ${problem}`);
  const image = context.images(path);
  const declared = expected?.kind === "image" ? expected : undefined;
  if ("problem" in image) {
    if (!image.pending) return refuse(image.problem);
    if (declared) return { kind: "load", path, sample: image.sample ?? "real", type: declared, range: node.range };
    context.incomplete = true;
    context.report.warn(node.range, `cannot check the use of the image ${quote(path)}: ${image.problem}`);
    return undefined;
  }
  const { dimension, components } = image;
  if (declared && !mayFit(image, declared)) {
    const found = `${counted(dimension, "spatial axis", "spatial axes")} and ${counted(components, "component")}`;
    const lacksKind = components === 1 && dimension === declared.dimension + 1 && declared.shape.length > 0;
    const advice = lacksKind ? "; if one holds the components, mark it with `unu axinfo -a AXIS -k list`" : "";
    const mayBeTensor = (components === 6 || components === 7) && declared.shape.join() === "3,3";
    const order = `${path}#tensor=${components === 7 ? "mask," : ""}xx,xy,xz,yy,yz,zz`;
    const remedy = mayBeTensor
      ? `; if they are a tensor's, add their order to its name, as in ${quote(order)}`
      : advice;
    return refuse(`it has ${found}, which does not fit ${context.show(declared)}${remedy}`);
  }
  if (declared) return { kind: "load", path, sample: sampleType(context, image), type: declared, range: node.range };
  if (dimension < 1 || dimension > 3) return refuse(`it has ${dimension} spatial axes, and an image has 1, 2 or 3`);
  if (components > LIMITS.tensorComponents) return refuse(`it has more than ${LIMITS.tensorComponents} components`);
  const type: Type = { kind: "image", dimension, shape: context.shapeChoices.shapeOf(node, image) };
  return { kind: "load", path, sample: sampleType(context, image), type, range: node.range };
}

/** The program checks the rest when it loads the image, which may by then be another. */
function mayFit(image: ImageDescription, { dimension, shape }: Extract<Type, { kind: "image" }>): boolean {
  const components = componentCount(shape);
  const hasAxes = (axes: number): boolean => dimension <= axes && dimension >= axes - (image.axesOfOne ?? 0);
  const unpacks = shape.length === 2 && shape[0] === shape[1] && components === image.unpackedComponents;
  if ((components === image.components || unpacks) && hasAxes(image.dimension)) return true;
  const unmarkedAxes = image.dimension + (image.components > 1 ? 1 : 0);
  return image.mayHideComponents === true && components > 1 && hasAxes(unmarkedAxes - 1);
}

function sampleType(context: Context, image: ImageDescription): SampleType {
  return context.options.narrowImages ? image.sample : "real";
}

function loadSequence(context: Context, node: NodeOf<"load">, path: string, expected?: Type): Expression | undefined {
  // The type that it should have been given may be what was wrong.
  if (!expected && context.report.errorCount > 0) return undefined;
  const example = context.tree.version === 1 ? "vec2{}" : "vec2[]";
  if (!expected || !isDynamic(expected)) {
    const fault = expected ? `a load gives a dynamic sequence, not ${context.show(expected)}` : "this load has no type";
    return context.error(node, `${fault}; give it to a variable of a type such as '${example}'`);
  }
  if (!["bool", "int", "tensor"].includes(baseType(expected).kind)) {
    return context.error(node, `a file holds numbers, so it cannot give ${context.show(expected)}`);
  }
  return { kind: "load", path, sample: "real", type: expected, range: node.range };
}
