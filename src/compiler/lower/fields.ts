// Fields, as compile-time functions from a position to the code for their value there.

import type { Builder } from "../../ir/builder.ts";
import type { Value } from "../../ir/code.ts";
import { type Kernel, supportOf } from "../../ir/kernels.ts";
import { Differentiator } from "./differentiate.ts";
import { hasNearestSample, toIndex } from "./geometry.ts";
import type { ImageOperand, Scalars } from "./operands.ts";

export interface Field {
  readonly kind: "field";
  /** The run-time values that its definition mentions. It reaches them through `Site.resolve`. */
  readonly captured: Scalars;
  /** For a field that `relocate` made: the original. */
  readonly source?: Field;
  value(site: Site): Scalars;
  inside(site: Site): Value;
}

type Resolver = (captured: Value) => Value;

/** A position at which fields are evaluated, each of them once. */
export class Site {
  readonly builder: Builder;
  readonly derivatives: Differentiator;
  readonly resolve: Resolver;
  readonly #values = new Map<Field, Scalars>();
  readonly #insides = new Map<Field, Value>();

  constructor(builder: Builder, derivatives: Differentiator, resolve: Resolver) {
    this.builder = builder;
    this.derivatives = derivatives;
    this.resolve = resolve;
  }

  static at(builder: Builder, position: Scalars, resolve: Resolver = (value) => value): Site {
    return new Site(builder, new Differentiator(builder, position), resolve);
  }

  get position(): Scalars {
    return this.derivatives.variables;
  }

  value(field: Field): Scalars {
    const value = this.#values.get(field) ?? field.value(this);
    this.#values.set(field, value);
    return value;
  }

  inside(field: Field): Value {
    const inside = this.#insides.get(field) ?? field.inside(this);
    this.#insides.set(field, inside);
    return inside;
  }
}

function isField(operand: Field | Scalars): operand is Field {
  return !Array.isArray(operand);
}

export function allOf(b: Builder, conditions: Scalars): Value {
  return [...new Set(conditions)].reduce((all, condition) => b.op("and", all, condition));
}

function capturesOf(operands: readonly (Field | Scalars)[]): Scalars {
  return [...new Set(operands.flatMap((operand) => (isField(operand) ? operand.captured : operand)))];
}

export function convolution(image: ImageOperand, kernel: Kernel, components: number): Field {
  const indexPosition = ({ builder, position }: Site): Value[] => toIndex(builder, image.image, position);
  return {
    kind: "field",
    captured: image.captured,
    value: (site) => {
      const index = indexPosition(site);
      return Array.from({ length: components }, (_, component) => {
        const probe = { image: image.image, kernel, border: image.border, component, orders: index.map(() => 0) };
        const fill = image.border === "constant" ? [site.resolve(image.captured[component])] : [];
        return site.builder.value({ op: "probe", ...probe }, "real", [...index, ...fill]);
      });
    },
    inside: (site) => {
      const b = site.builder;
      if (kernel === "nearest") return allOf(b, hasNearestSample(b, image.image, indexPosition(site)));
      return b.value({ op: "inside", image: image.image, support: supportOf(kernel) }, "bool", indexPosition(site));
    },
  };
}

/** Applies an operation on tensors at each point. At least one operand is a field; the others are constant in space. */
export function pointwise(
  operands: readonly (Field | Scalars)[],
  compute: (args: readonly Scalars[], site: Site) => Scalars,
): Field {
  return {
    kind: "field",
    captured: capturesOf(operands),
    value: (site) =>
      compute(
        operands.map((operand) => (isField(operand) ? site.value(operand) : operand.map(site.resolve))),
        site,
      ),
    inside: (site) =>
      allOf(
        site.builder,
        operands.filter(isField).map((field) => site.inside(field)),
      ),
  };
}

/** The new index goes last. */
export function derivative(field: Field): Field {
  return pointwise([field], ([value], { position, derivatives }) =>
    value.flatMap((component) => position.map((_, axis) => derivatives.partial(component, axis))),
  );
}

export function composition(outer: Field, inner: Field): Field {
  const moved = (site: Site): Site => Site.at(site.builder, site.value(inner), site.resolve);
  return {
    kind: "field",
    captured: capturesOf([outer, inner]),
    value: (site) => moved(site).value(outer),
    inside: (site) => allOf(site.builder, [site.inside(inner), moved(site).inside(outer)]),
  };
}

/** A field function. It has no bounds. */
export function formula(compute: (position: Scalars) => Scalars): Field {
  return {
    kind: "field",
    captured: [],
    value: (site) => compute(site.position),
    inside: (site) => site.builder.constant(true),
  };
}

/** The same field, for code in which what it captured goes by other names. */
export function relocate(field: Field, captured: Scalars): Field {
  const source = field.source ?? field;
  const renamed = new Map(source.captured.map((value, index) => [value, captured[index]]));
  const there = (site: Site): Site =>
    new Site(site.builder, site.derivatives, (value) => site.resolve(renamed.get(value) as Value));
  return {
    kind: "field",
    captured,
    source,
    value: (site) => there(site).value(source),
    inside: (site) => there(site).inside(source),
  };
}
