// An image's header gives the number of its components but not their shape: four may be a vector or a matrix. The
// shape is found by checking the enclosing expression with one choice after another, until its types fit.

import type { ImageDescription } from "../api.ts";
import type { ExpressionNode } from "../syntax/tree.ts";
import type { Shape } from "../types.ts";

/** Enough for any real program; it bounds the work on a wrong one. */
const MOST_ATTEMPTS = 64;

export class ShapeChoices {
  private readonly open = new Map<ExpressionNode, { readonly shapes: readonly Shape[]; chosen: number }>();
  private attempts = 1;

  /** The shape to give this load in the current attempt. */
  shapeOf(load: ExpressionNode, image: ImageDescription): Shape {
    const choice = this.open.get(load) ?? { shapes: possibleShapes(image), chosen: 0 };
    if (choice.shapes.length > 1) this.open.set(load, choice);
    return choice.shapes[choice.chosen];
  }

  get anyOpen(): boolean {
    return this.open.size > 0;
  }

  /** Steps to the next combination, like an odometer. After the last, goes back to the first and gives false. */
  advance(): boolean {
    const exhausted = this.attempts++ >= MOST_ATTEMPTS;
    for (const choice of this.open.values()) {
      choice.chosen = exhausted ? 0 : (choice.chosen + 1) % choice.shapes.length;
      if (choice.chosen > 0) return true;
    }
    return false;
  }

  reset(): void {
    if (this.anyOpen) this.open.clear();
    this.attempts = 1;
  }
}

/** The likeliest first. */
function possibleShapes({ components, matrix }: ImageDescription): Shape[] {
  const isSquare = (shape: Shape): boolean => shape.length === 2 && shape[0] === shape[1];
  const rank = (shape: Shape): number => (matrix && isSquare(shape) ? 0 : shape.length);
  return factorizations(components).sort((a, b) => rank(a) - rank(b));
}

function factorizations(count: number): Shape[] {
  if (count <= 1) return [[]];
  const shapes: Shape[] = [];
  for (let first = count; first >= 2; first--) {
    if (count % first === 0) shapes.push(...factorizations(count / first).map((rest) => [first, ...rest]));
  }
  return shapes;
}
