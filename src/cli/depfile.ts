// The rule that `dbuild compile --depfile` writes, so that Make and Ninja call it again when a proxy image changes.

import type { Product } from "../../rules/product.ts";
import type { SinglePlan } from "../../rules/single.ts";
import { pathOf } from "../nrrd/names.ts";
import type { RequestWriter } from "./writing.ts";

/** One rule, whose first prerequisite is a Diderot source by its absolute path. */
const DEPFILE_TEXT = /^[^\n]+: \/[^\n]+\.(diderot|ddro|dir)( [^\n]+)?\n$/;

export function writeDepfile(writer: RequestWriter, path: string, plan: SinglePlan, { parsed }: Product): void {
  const images = parsed.files.filter(({ kind }) => kind === "image").map((image) => plan.absolute(pathOf(image.path)));
  const inputs = [...new Set([plan.absolute(plan.only.source), ...images])].map(escaped);
  writer.report(path, `${escaped(plan.binaryAsGiven())}: ${inputs.join(" ")}\n`, DEPFILE_TEXT);
}

function escaped(path: string): string {
  return path.replace(/[ #]/g, "\\$&").replaceAll("$", "$$$$");
}
