// The rule that `dbuild compile --depfile` writes, so that Make and Ninja call it again when a proxy image changes.

import type { Product } from "../../rules/product.ts";
import type { SinglePlan } from "../../rules/single.ts";
import { writeText } from "./writing.ts";

export function writeDepfile(path: string, plan: SinglePlan, { parsed }: Product): void {
  const images = parsed.files.filter(({ kind }) => kind === "image").map((image) => plan.absolute(image.path));
  const inputs = [...new Set([plan.absolute(plan.only.source), ...images])].map(escaped);
  writeText(path, `${escaped(plan.binaryAsGiven())}: ${inputs.join(" ")}\n`);
}

function escaped(path: string): string {
  return path.replace(/[ #]/g, "\\$&").replaceAll("$", "$$$$");
}
