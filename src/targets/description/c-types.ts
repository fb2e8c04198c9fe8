// The types and functions of a library's C interface, as data from which the header and the JSON are both written.

export type CType =
  | { readonly kind: "named"; readonly name: string; readonly jsonName?: string }
  | { readonly kind: "*" | "const"; readonly arg: CType }
  | { readonly kind: "[]"; readonly size: number; readonly arg: CType }
  | { readonly kind: "*()"; readonly returns: CType; readonly params: readonly Parameter[] };

export interface Parameter {
  readonly name: string;
  readonly type: CType;
  readonly attributes?: readonly string[];
}

export interface CFunction {
  readonly name: string;
  readonly returns: CType;
  readonly params: readonly Parameter[];
  /** The call into `runtime/core/api.h` that is its whole body. */
  readonly call: string;
}

export const named = (name: string, jsonName?: string): CType => ({ kind: "named", name, jsonName });
export const pointerTo = (arg: CType): CType => ({ kind: "*", arg });
export const arrayOf = (arg: CType, size: number): CType => ({ kind: "[]", size, arg });

export const VOID = named("void");
export const BOOL = named("bool");
export const UINT32 = named("uint32_t");
export const TEXT = pointerTo(named("char"));
export const CONST_TEXT = pointerTo({ kind: "const", arg: named("char") });
export const NRRD = pointerTo(named("Nrrd"));

function declare(type: CType, name: string): string {
  switch (type.kind) {
    case "named":
      return `${type.name} ${name}`;
    case "const":
      return `const ${declare(type.arg, name)}`;
    case "*":
      return declare(type.arg, `*${name}`);
    case "[]":
      // C has no array of no elements.
      return declare(type.arg, `${name}[${Math.max(type.size, 1)}]`);
    case "*()":
      return declare(type.returns, `(*${name})(${parameterList(type.params)})`);
  }
}

function parameterList(params: readonly Parameter[]): string {
  return params.map(({ type, name }) => declare(type, name)).join(", ") || "void";
}

export function prototypeOf({ name, returns, params }: CFunction): string {
  return declare(returns, `${name}(${parameterList(params)})`);
}
