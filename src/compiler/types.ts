// The types of the Diderot language.

export type Shape = readonly number[];

export interface TensorType {
  readonly kind: "tensor";
  /** Empty for `real`. No axis is shorter than 2. */
  readonly shape: Shape;
}

export interface SequenceType {
  readonly kind: "sequence";
  readonly element: Type;
  /** Absent for a dynamic sequence. */
  readonly length?: number;
}

export interface ImageType {
  readonly kind: "image";
  readonly dimension: number;
  readonly shape: Shape;
}

export interface FieldType {
  readonly kind: "field";
  /** `Infinity` where the type states none. */
  readonly continuity: number;
  readonly dimension: number;
  readonly shape: Shape;
}

export type Type =
  | { readonly kind: "bool" }
  | { readonly kind: "int" }
  | { readonly kind: "string" }
  | { readonly kind: "strand" }
  | { readonly kind: "kernel"; readonly continuity: number }
  | TensorType
  | SequenceType
  | ImageType
  | FieldType;
