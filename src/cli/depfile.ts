// The rule that `dbuild compile --depfile` writes, so that Make and Ninja call it again when a proxy image changes.

import type { Product } from "../../rules/product.ts";
import type { SinglePlan } from "../../rules/single.ts";
import { pathOf } from "../nrrd/names.ts";
import type { RequestWriter } from "./writing.ts";

/** One rule, whose first prerequisite is a Diderot source by its absolute path. */
const DEPFILE_TEXT = /^[^\n]+: \/[^\n]+\.(diderot|ddro|dir)( [^\n]+)?\n$/;

/** Gives the text. */
export function writeDepfile(writer: RequestWriter, path: string, plan: SinglePlan, { parsed }: Product): string {
  const images = parsed.files.filter(({ kind }) => kind === "image").map((image) => plan.absolute(pathOf(image.path)));
  const inputs = [...new Set([plan.absolute(plan.only.source), ...images])].map(escaped);
  const text = `${escaped(plan.binaryAsGiven())}: ${inputs.join(" ")}\n`;
  writer.report(path, text, DEPFILE_TEXT);
  return text;
}

function escaped(path: string): string {
  return path.replace(/[ #]/g, "\\$&").replaceAll("$", "$$$$");
}
