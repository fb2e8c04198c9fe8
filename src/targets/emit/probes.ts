// Writes probes. The samples around a position are loaded in quads along the fastest axis and summed over z, then y,
// into lines; each probe then sums one line over x. All probes at one position share weights, loads and partial sums.

import type { Type, Value } from "../../ir/code.ts";
import { supportOf, tapPolynomials } from "../../ir/kernels.ts";
import { type Probe, probeOf } from "../../ir/operations.ts";
import { type Program, product } from "../../ir/program.ts";
import { realLiteral, samples } from "./spelling.ts";
import type { Mode, Text } from "./text.ts";

const QUAD = 4;
const MOST_UNROLLED_ROWS = 8;

export interface ProbeContext {
  readonly text: Text;
  readonly program: Program;
  readonly mode: Mode;
  name(value: Value): string;
  /** A scalar as the mode's variables hold it. */
  widen(scalar: string, type: Type): string;
  /** What a window needs to know of the strands that are running, as further arguments. */
  running(): string;
}

/** One quad of a line: these derivatives along y and z, at this offset in the row. */
interface LinePart {
  readonly y: number;
  readonly z: number;
  readonly chunk: number;
}

const range = (count: number): number[] => [...Array(count).keys()];

/** What probes have in common if they read the same samples with the same kernel. */
export function windowKey(probe: Value): string {
  const { image, kernel, border, orders } = probeOf(probe);
  return `${image} ${kernel} ${border} ${probe.args.slice(0, orders.length).map(({ id }) => id)}`;
}

/** The key under which a true `inside` is remembered. */
export function insideKey(image: unknown, support: unknown, position: readonly Value[]): string {
  return `inside ${image} ${support} ${position.map(({ id }) => id)}`;
}

/** The text of a probe's value. `companions` are all the probes of its window that the block will need. */
export function writeProbe(context: ProbeContext, probe: Value, companions: readonly Value[]): string {
  const window = new Window(context, probe);
  if (window.lacksLinesFor(probeOf(probe))) window.writeLines(companions.map(probeOf));
  return window.sum(probe);
}

class Window {
  readonly #context: ProbeContext;
  readonly #text: Text;
  readonly #probe: Probe;
  readonly #key: string;
  readonly #position: readonly Value[];
  readonly #support: number;
  readonly #taps: number[];
  readonly #components: number;
  readonly #isInside: boolean;
  /** Whether a tap outside the image counts for nothing here, and for the border's value in the end. */
  readonly #masksTaps: boolean;
  /** Whether the four weights of an axis are computed as one quad. */
  readonly #packsWeights: boolean;

  constructor(context: ProbeContext, probe: Value) {
    this.#context = context;
    this.#text = context.text;
    this.#probe = probeOf(probe);
    const { image, kernel, border, orders } = this.#probe;
    this.#position = probe.args.slice(0, orders.length);
    this.#support = supportOf(kernel);
    this.#taps = range(2 * this.#support);
    this.#components = product(context.program.images[image].shape);
    this.#isInside = [1, 2, 3].some(
      (support) => support >= this.#support && this.#text.recall(insideKey(image, support, this.#position)),
    );
    this.#masksTaps = border === "constant" && !this.#isInside;
    this.#packsWeights = context.mode === "cpu" && this.#taps.length === QUAD && !this.#masksTaps;
    this.#key = `${windowKey(probe)} ${this.#masksTaps}`;
  }

  lacksLinesFor(probe: Probe): boolean {
    return this.#partsOf(probe).some((part) => !this.#text.recall(this.#lineKey(part)));
  }

  writeLines(probes: readonly Probe[]): void {
    const text = this.#text;
    const all = new Map(probes.flatMap((probe) => this.#partsOf(probe)).map((part) => [this.#lineKey(part), part]));
    const parts = [...all].filter(([key]) => !text.recall(key)).map(([, part]) => part);
    const cells = range(3).map((axis) => (axis < this.#position.length ? this.#cell(axis) : this.#real(0)));
    for (const { y, z } of parts) for (const [axis, order] of [y, z].entries()) this.#weights(axis + 1, order);
    const lines = parts.map(() => text.fresh("line"));
    text.line(`dd_line ${lines.join(", ")};`);
    text.block("", () => {
      const { image, border } = this.#probe;
      const { dimension, sample } = this.#context.program.images[image];
      const mapping = this.#isInside ? "INSIDE" : border === "constant" ? "CLAMP" : border.toUpperCase();
      const form = [dimension, this.#support, this.#components, `DD_SAMPLE_${sample.toUpperCase()}`, `DD_${mapping}`];
      text.line(`const dd_form form = {${form.join(", ")}};`);
      text.line(
        `const dd_window w = dd_open(cx, &${samples(image)}, form, ${cells.join(", ")}${this.#context.running()});`,
      );
      if (this.#context.mode === "lanes") {
        const rows = parts.length * this.#taps.length ** (dimension - 1);
        text.block(`DD_EACH_QUAD(${rows <= MOST_UNROLLED_ROWS ? QUAD : 1})`, () => this.#contract(parts, lines));
        text.line(lines.map((line) => `dd_transpose(${line});`).join(" "));
      } else if (this.#context.mode === "gpu" && !this.#isInside) {
        text.block("if (w.direct)", () => this.#contract(parts, lines));
        text.block("else", () => this.#contractMapped(parts, lines));
      } else {
        this.#contract(parts, lines);
      }
    });
    for (const [index, part] of parts.entries()) text.remember(this.#lineKey(part), lines[index]);
  }

  sum(value: Value): string {
    const probe = probeOf(value);
    const [order, y = 0, z = 0] = probe.orders;
    const line = (chunk: number): string => this.#text.recall(this.#lineKey({ y, z, chunk })) as string;
    if (this.#packsWeights && this.#components === 1) return `dd_quad_dot(${this.#packed(0, order)}, ${line(0)})`;
    const weights = this.#weights(0, order);
    const total = this.#taps.reduce((sum, tap) => {
      const at = tap * this.#components + probe.component;
      const sample = `DD_PART(${line(Math.floor(at / QUAD))}, ${at % QUAD})`;
      return tap === 0 ? `${weights[tap]} * ${sample}` : `dd_fma(${weights[tap]}, ${sample}, ${sum})`;
    }, "");
    return this.#masksTaps ? this.#withBorder(total, value) : total;
  }

  #real(value: number): string {
    return this.#context.widen(realLiteral(value, this.#context.program), "real");
  }

  #lineKey({ y, z, chunk }: LinePart): string {
    return `line ${this.#key} ${y} ${z} ${chunk}`;
  }

  #partsOf({ component, orders: [, y = 0, z = 0] }: Probe): LinePart[] {
    const chunks = new Set(this.#taps.map((tap) => Math.floor((tap * this.#components + component) / QUAD)));
    return [...chunks].map((chunk) => ({ y, z, chunk }));
  }

  #cell(axis: number): string {
    const position = this.#position[axis];
    return this.#text.once(`cell ${position.id}`, () =>
      this.#text.define("dd_real", `dd_floor(${this.#context.name(position)})`, "cell"),
    );
  }

  #fraction(axis: number): string {
    const position = this.#position[axis];
    return this.#text.once(`fraction ${position.id}`, () =>
      this.#text.define("dd_real", `${this.#context.name(position)} - ${this.#cell(axis)}`, "f"),
    );
  }

  /** A constant still gets a term in the position, so that a NaN there gives NaN. */
  #polynomials(order: number): number[][] {
    return tapPolynomials(this.#probe.kernel, order).map((powers) => (powers.length > 1 ? powers : [powers[0], 0]));
  }

  #packed(axis: number, order: number): string {
    return this.#text.once(`weights ${this.#probe.kernel} ${this.#position[axis].id} ${order}`, () => {
      const taps = this.#polynomials(order);
      const powers = taps[0].map((_, power) => `dd_quad{${taps.map((tap) => this.#real(tap[power])).join(", ")}}`);
      const horner = powers.reduceRight((sum, power) => `dd_quad_fma(${this.#fraction(axis)}, ${sum}, ${power})`);
      return this.#text.define("dd_quad", horner, "w");
    });
  }

  /** One for each tap; none for an axis that the image lacks. */
  #weights(axis: number, order: number): string[] {
    if (axis >= this.#position.length) return [];
    if (this.#packsWeights) return this.#taps.map((tap) => `${this.#packed(axis, order)}[${tap}]`);
    const mask = this.#masksTaps ? `${this.#probe.image} ${axis}` : "";
    return this.#polynomials(order).map((powers, tap) =>
      this.#text.once(`weight ${this.#probe.kernel} ${this.#position[axis].id} ${order} ${tap} ${mask}`, () => {
        const weight = this.#horner(powers, this.#fraction(axis));
        if (!this.#masksTaps) return this.#text.define("dd_real", weight, "w");
        const masked = `DD_SELECT(${this.#isTapOutside(axis, tap)}, ${this.#real(0)} * ${this.#fraction(axis)}, ${weight})`;
        return this.#text.define("dd_real", masked, "w");
      }),
    );
  }

  #horner(powers: readonly number[], fraction: string): string {
    if (powers.length === 2 && Math.abs(powers[1]) === 1) {
      return powers[0] === 0 && powers[1] === 1
        ? fraction
        : `${this.#real(powers[0])} ${powers[1] > 0 ? "+" : "-"} ${fraction}`;
    }
    return powers
      .slice(0, -1)
      .reduceRight(
        (sum, power) => (power === 0 ? `${sum} * ${fraction}` : `dd_fma(${sum}, ${fraction}, ${this.#real(power)})`),
        this.#real(powers[powers.length - 1]),
      );
  }

  #contract(parts: readonly LinePart[], lines: readonly string[]): void {
    const text = this.#text;
    const inLanes = this.#context.mode === "lanes";
    const [rows, planes] = [1, 2].map((axis) => (axis < this.#position.length ? this.#taps : [0]));
    const { sample } = this.#context.program.images[this.#probe.image];
    const weigh = (axis: number, order: number, tap: number, quad: string, sum: string | undefined): string => {
      const weight = this.#weights(axis, order).at(tap);
      if (weight === undefined) return quad;
      const spread = inLanes
        ? text.once(`spread ${weight}`, () => text.define("dd_quad", `dd_spread(${weight}, k)`, "s"))
        : weight;
      return sum === undefined ? `dd_quad_mul(${spread}, ${quad})` : `dd_quad_fma(${spread}, ${quad}, ${sum})`;
    };
    let at: readonly number[] | undefined;
    const load = (y: number, z: number, first: number): string => {
      if (!inLanes) return `DD_ROW(${sample}, w, form, ${y}, ${z}, ${first})`;
      text.line(at ? `DD_NEXT_ROW(${y - at[0]}, ${z - at[1]});` : "DD_FIRST_ROW();");
      at = [y, z];
      return `DD_THIS_ROW(${sample}, ${first})`;
    };
    const sums = new Map<LinePart, string>();
    for (const chunk of new Set(parts.map((part) => part.chunk))) {
      for (const y of rows) {
        const quads = planes.map((z) => text.define("dd_quad", load(y, z, chunk * QUAD), "q"));
        const columns = new Map<number, string>();
        for (const part of parts.filter((candidate) => candidate.chunk === chunk)) {
          const overZ = (): string =>
            quads.reduce<string | undefined>((sum, quad, z) => weigh(2, part.z, z, quad, sum), undefined) as string;
          const column = columns.get(part.z) ?? (planes.length > 1 ? text.define("dd_quad", overZ(), "q") : quads[0]);
          columns.set(part.z, column);
          sums.set(part, text.define("dd_quad", weigh(1, part.y, y, column, sums.get(part)), "q"));
        }
      }
    }
    for (const [index, part] of parts.entries())
      text.line(`${lines[index]}${inLanes ? "[k]" : ""} = ${sums.get(part)};`);
  }

  /** On a GPU, a window that leaves the image is summed by a small loop. */
  #contractMapped(parts: readonly LinePart[], lines: readonly string[]): void {
    const text = this.#text;
    const list = (axis: number, order: number): string =>
      text.once(`list ${axis} ${order}`, () => {
        const name = text.fresh("taps");
        text.line(`const dd_real ${name}[] = {${this.#weights(axis, order).join(", ") || this.#real(1)}};`);
        return name;
      });
    for (const [index, { y, z, chunk }] of parts.entries()) {
      text.line(`${lines[index]} = dd_mapped_line(w, form, ${list(1, y)}, ${list(2, z)}, ${chunk * QUAD});`);
    }
  }

  #isTapOutside(axis: number, tap: number): string {
    const size = `${samples(this.#probe.image)}.size[${axis}]`;
    return `dd_is_outside(${this.#cell(axis)} + ${this.#real(tap + 1 - this.#support)}, ${size})`;
  }

  /** The weights of all taps add up to 1, or to 0 in a derivative. What those inside lack belongs to the border. */
  #withBorder(total: string, value: Value): string {
    const { orders } = probeOf(value);
    const fill = this.#context.name(value.args[orders.length]);
    const whole = this.#real(orders.some((order) => order > 0) ? 0 : 1);
    const covered = orders.map((order, axis) => `(${this.#weights(axis, order).join(" + ")})`).join(" * ");
    const outside = orders.map((_, axis) => this.#taps.map((tap) => this.#isTapOutside(axis, tap)));
    const inner = this.#text.define("dd_real", total);
    const misses = outside.map((taps) => `(${taps.join(" & ")})`).join(" | ");
    const touches = outside.flatMap((taps) => [taps[0], taps[taps.length - 1]]).join(" | ");
    const mixed = `DD_SELECT(${misses}, ${this.#real(0)}, ${inner}) + ${fill} * (${whole} - ${covered})`;
    return `DD_SELECT(${touches}, ${mixed}, ${inner})`;
  }
}
