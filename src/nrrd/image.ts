// How an array looks as an image. The program decides that in full when it loads the file (runtime/core/image-axes.cpp).
// This is as much as a compiler needs: a type for a load that has none, and whether a declared type may fit.

import { causeOf } from "../system/cause.ts";
import { SPATIAL_KINDS, sizesOf, storedType } from "./describe.ts";
import { type Header, HeaderError, readHeader } from "./header.ts";

/** As the compiler's type of this name, which explains the fields. */
export interface ImageDescription {
  readonly dimension: number;
  readonly components: number;
  readonly matrix: boolean;
  readonly sample: "i8" | "u8" | "i16" | "u16" | "real";
  readonly axesOfOne?: number;
  readonly mayHideComponents?: true;
  readonly unpackedComponents?: number;
}

interface Axis {
  readonly size: number;
  readonly kind: string;
  /** Whether it has a direction along x, y or z. */
  readonly directed: boolean;
}

const PACKED_MATRIX = /^([23])d-?(masked|sym)/;
const VECTOR_OR_MATRIX = /vector|matrix|normal|gradient|point/;

function axesOf(header: Header): Axis[] {
  const sizes = sizesOf(header);
  const kinds = header.fields.get("kinds")?.toLowerCase().split(/\s+/) ?? sizes.map(() => "none");
  if (kinds.length !== sizes.length) throw new HeaderError("its kinds do not fit its dimension");
  const directions = header.fields.get("spacedirections")?.match(/\([^)]*\)|none/g) ?? [];
  return sizes.map((size, at) => {
    const steps = directions[at]?.startsWith("(") ? directions[at].slice(1, -1).split(",").map(Number) : [];
    const isTime = steps.length > 3 && steps.slice(0, 3).every((step) => step === 0) && SPATIAL_KINDS.has(kinds[at]);
    return { size, kind: isTime ? "time" : kinds[at], directed: steps.length > 0 && !isTime };
  });
}

function spaceDimension({ fields }: Header): number | undefined {
  const name = fields.get("space");
  if (name) return /time$|^(RAS|LAS|LPS)T$/i.test(name) ? 4 : /^right[- ](up|down)$/i.test(name) ? 2 : 3;
  return fields.has("spacedimension") ? Number(fields.get("spacedimension")) : undefined;
}

export function describeHeader(header: Header): ImageDescription {
  const [type, axes, space] = [storedType(header), axesOf(header), spaceDimension(header)];
  const marked = axes.filter(({ kind, size }) => !SPATIAL_KINDS.has(kind) && size > 1);
  if (marked.length > 1) throw new HeaderError("two of its axes hold components, but an image has one such axis");
  let components: Axis | undefined = marked[0];
  let spatial = axes.filter(({ kind }) => SPATIAL_KINDS.has(kind));
  const isDoubtful = (axis: Axis): boolean =>
    axis.kind === "time" || (!axis.directed && spatial.some(({ directed }) => directed));

  // Axes beyond those of the space are dropped if their length is 1. One other may hold the components.
  while (spatial.length > Math.min(space ?? 3, 3)) {
    const ofOne = spatial.filter(({ size }) => size === 1);
    const extra = spatial.findLast(isDoubtful) ?? ofOne.at(-1) ?? spatial.at(-1);
    if (!extra || (extra.size > 1 && components)) break;
    if (extra.size > 1) components = extra;
    spatial = spatial.filter((axis) => axis !== extra);
  }
  const mayHideComponents = axes.some(
    (axis) =>
      SPATIAL_KINDS.has(axis.kind) && (isDoubtful(axis) || (!axis.directed && !/^(space|domain)$/.test(axis.kind))),
  );
  if (space !== undefined && spatial.length > space) {
    throw new HeaderError(`its space has ${space} dimensions, but it has ${spatial.length} spatial axes`);
  }

  const kind = components?.kind ?? "";
  const side = Number(PACKED_MATRIX.exec(kind)?.[1]);
  const axesOfOne = spatial.filter(({ size }) => size === 1).length;
  // A frame or another world space changes vectors and tensors, whose new values need not be whole or in range.
  const mayTurn = space !== undefined && VECTOR_OR_MATRIX.test(kind);
  const isFixed = !mayTurn || !(header.fields.has("space") || header.fields.has("measurementframe"));
  return {
    dimension: spatial.length,
    components: components?.size ?? 1,
    matrix: /^[23]d-?matrix$/.test(kind),
    sample: isFixed && (type === "i8" || type === "u8" || type === "i16" || type === "u16") ? type : "real",
    ...(axesOfOne > 0 && { axesOfOne }),
    ...(marked.length === 0 && mayHideComponents && { mayHideComponents }),
    ...(side > 0 && { unpackedComponents: side * side }),
  };
}

export function describeImage(path: string): ImageDescription | { readonly problem: string } {
  try {
    return describeHeader(readHeader(path));
  } catch (error) {
    return { problem: causeOf(error) };
  }
}
