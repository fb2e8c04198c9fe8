// Where an image's samples lie: the transforms between world space and index space, and what follows from them.

import type { Builder } from "../../ir/builder.ts";
import type { Value } from "../../ir/code.ts";
import { type Scalars, times } from "./operands.ts";
import type { Elements } from "./sequences.ts";
import { dot, norm } from "./tensors.ts";

/** In both transforms, the column that is added to the product of the others. */
const OFFSET = 3;

function affine(b: Builder, op: "transform" | "placement", image: number, position: Scalars): Value[] {
  return position.map((_, axis) => {
    const entry = (column: number): Value => b.value({ op, image, axis, column }, "real");
    return b.add(dot(b, times(position.length, entry), position), entry(OFFSET));
  });
}

export function toIndex(b: Builder, image: number, position: Scalars): Value[] {
  return affine(b, "transform", image, position);
}

export function toWorld(b: Builder, image: number, index: Scalars): Value[] {
  return affine(b, "placement", image, index);
}

export function sizes(b: Builder, image: number, dimension: number): Value[] {
  return times(dimension, (axis) => b.value({ op: "size", image, axis }, "int"));
}

function columnOf(b: Builder, image: number, dimension: number, column: number): Value[] {
  return times(dimension, (axis) => b.value({ op: "placement", image, axis, column }, "real"));
}

export function origin(b: Builder, image: number, dimension: number): Value[] {
  return columnOf(b, image, dimension, OFFSET);
}

export function spacing(b: Builder, image: number, dimension: number): Value[] {
  return times(dimension, (axis) => norm(b, columnOf(b, image, dimension, axis)));
}

/** The matrix whose columns are the steps along the image's axes. */
export function directions(b: Builder, image: number, dimension: number): Value[] {
  const columns = times(dimension, (axis) => columnOf(b, image, dimension, axis));
  return times(dimension, (row) => columns.map((column) => column[row])).flat();
}

/** Conditions that all hold if the position, in index space, lies in one of the image's voxels. */
export function hasNearestSample(b: Builder, image: number, index: Scalars): Value[] {
  return sizes(b, image, index.length).flatMap((size, axis) => [
    b.op("lt", b.constant(-0.5), index[axis]),
    b.op("lt", b.add(index[axis], b.constant(0.5)), b.op("real", size)),
  ]);
}

/** The world position of the sample with these indices, which are ints. */
export function voxelAt(b: Builder, image: number, indices: Scalars): Value[] {
  const index = indices.map((int) => b.op("real", int));
  return toWorld(b, image, index);
}

/** The positions of all samples as a sequence, with axis 0 fastest. */
export function voxelElements(b: Builder, image: number, dimension: number): Elements {
  const counts = sizes(b, image, dimension);
  const length = counts.reduce((count, size) => b.mul(count, size));
  // The length must be an int. If the product wrapped, dividing it does not lead back to the last size.
  const last = counts.slice(0, -1).reduce((rest, size) => b.div(rest, size), length);
  b.statement({ op: "check", fault: "index" }, [b.op("eq", last, counts[dimension - 1])]);
  const at = (number: Value): Scalars => {
    let rest = number;
    const indices = counts.map((size) => {
      const index = b.op("rem", rest, size);
      rest = b.div(rest, size);
      return index;
    });
    return voxelAt(b, image, indices);
  };
  return { length, at };
}
