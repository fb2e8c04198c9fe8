// The samples around one position, and the weights of their taps.

import type { Probe } from "../../../ir/instructions.ts";
import { type PolynomialKernel, supportOf, tapPolynomials } from "../../../ir/kernels.ts";
import { type Image, type Program, product } from "../../../ir/program.ts";
import { realLiteral, samples, widened } from "../spelling.ts";
import type { Mode, Text } from "../text.ts";

/** Samples are loaded four at a time. */
export const QUAD = 4;

/** A probe that weighs the samples of a window, as all but those with `nearest` do. */
export type WindowProbe = Probe & { readonly kernel: PolynomialKernel };

export function hasWindow<T extends Probe>(probe: T): probe is T & WindowProbe {
  return probe.kernel !== "nearest";
}

/** The function that a probe is written into. */
export interface ProbeContext {
  readonly text: Text;
  readonly program: Program;
  readonly mode: Mode;
  /** In lanes: the mask of those that are running the present block. */
  readonly mask: string;
}

/** One quad of a line: these derivatives along y and z, from this scalar of the row on. */
export interface LinePart {
  readonly y: number;
  readonly z: number;
  readonly first: number;
}

/** The C expressions from which the lines of an open window are summed. */
export interface Rows {
  /** The quad that begins `first` scalars into row `y` of plane `z`. */
  load(y: number, z: number, first: number): string;
  /** A tap's weight, in the form in which it multiplies a quad. */
  factor(weight: string): string;
  /** Where the finished sum for a line is stored. */
  destination(line: string): string;
}

/** The lines that are wanted of one window, which is open as the C variables `w` and `form`. */
export interface LineRequest {
  readonly window: Window;
  /** By the name of the line's variable. */
  readonly lines: ReadonlyMap<string, LinePart>;
  /** Writes the code that sums them all, or else the given ones. */
  sum(rows: Rows, lines?: ReadonlyMap<string, LinePart>): void;
}

/** What differs between the scalar, lane and GPU probes. `readers.ts` has the three. */
export interface WindowReader {
  /**
   * A function that loads more quads than this calls shared functions for its probes. A C compiler's time grows faster
   * than the code, and a call costs little beside a window.
   */
  readonly mostInlinedQuads: number;
  /** Whether a quad is one register, so that the four weights of an axis are best computed as one. */
  readonly packsWeights: boolean;
  /** What `dd_open` takes after the cell. */
  openArguments(window: Window): string[];
  writeLines(request: LineRequest): void;
}

export const range = (count: number): number[] => [...Array(count).keys()];

export class Window {
  readonly context: ProbeContext;
  readonly reader: WindowReader;
  /** One of the probes that read this window. All have the same image, kernel and border. */
  readonly probe: WindowProbe;
  /** The names of the coordinates, in index space. */
  readonly position: readonly string[];
  /** Whether the code has tested that every tap lies in the image. */
  readonly isInside: boolean;
  readonly image: Image;
  readonly components: number;
  readonly taps: readonly number[];
  /** Under a constant border, a tap outside the image gets the weight 0. `withBorder` then adds the border's share. */
  readonly masksTaps: boolean;
  /** Whether the four weights of an axis are computed as one quad. */
  readonly packsWeights: boolean;
  /** The shortest row has only two scalars, and a load must not pass its end. */
  readonly loadWidth: "quad" | "pair";

  constructor(
    context: ProbeContext,
    probe: WindowProbe,
    position: readonly string[],
    isInside: boolean,
    reader: WindowReader,
  ) {
    this.context = context;
    this.reader = reader;
    this.probe = probe;
    this.position = position;
    this.isInside = isInside;
    this.image = context.program.images[probe.image];
    this.components = product(this.image.shape);
    this.taps = range(2 * supportOf(probe.kernel));
    this.masksTaps = probe.border === "constant" && !isInside;
    this.packsWeights = reader.packsWeights && this.taps.length === QUAD && !this.masksTaps;
    this.loadWidth = this.taps.length * this.components < QUAD ? "pair" : "quad";
  }

  /** Which quad of a row holds a tap's component, and where. The last quad overlaps, so that it ends with the row. */
  locate(tap: number, component: number): { readonly first: number; readonly part: number } {
    const at = tap * this.components + component;
    const first = Math.max(0, Math.min(at - (at % QUAD), this.taps.length * this.components - QUAD));
    return { first, part: at - first };
  }

  real(value: number): string {
    return widened(realLiteral(value, this.context.program), "real", this.context.mode);
  }

  cell(axis: number): string {
    const { text } = this.context;
    const at = this.position[axis];
    return text.once(`cell ${at}`, () => text.define("dd_real", `dd_floor(${at})`, "cell"));
  }

  packedWeights(axis: number, order: number): string {
    const { text } = this.context;
    return text.once(`weights ${this.probe.kernel} ${this.position[axis]} ${order}`, () => {
      const taps = this.#polynomials(order);
      const powers = taps[0].map((_, power) => `dd_quad{${taps.map((tap) => this.real(tap[power])).join(", ")}}`);
      const horner = powers.reduceRight((sum, power) => `dd_quad_fma(${this.#fraction(axis)}, ${sum}, ${power})`);
      return text.define("dd_quad", horner, "w");
    });
  }

  /** One for each tap; none for an axis that the image lacks. */
  weights(axis: number, order: number): string[] {
    const { text } = this.context;
    if (axis >= this.position.length) return [];
    if (this.packsWeights) return this.taps.map((tap) => `${this.packedWeights(axis, order)}[${tap}]`);
    const mask = this.masksTaps ? `${this.probe.image} ${axis}` : "";
    const names = text.once(`each weight ${this.probe.kernel} ${this.position[axis]} ${order} ${mask}`, () => {
      const fraction = this.#fraction(axis);
      const isFactored = this.context.mode === "gpu" && this.probe.kernel === "ctmr" && order === 0;
      const plain = isFactored
        ? this.#catmullRom(fraction)
        : this.#polynomials(order).map((powers) => this.#horner(powers, fraction));
      const weights = plain.map((weight, tap) => {
        const nothing = `${this.real(0)} * ${fraction}`;
        return this.masksTaps ? `DD_SELECT(${this.isTapOutside(axis, tap)}, ${nothing}, ${weight})` : weight;
      });
      return weights.map((weight) => text.define("dd_real", weight, "w")).join();
    });
    return names.split(",");
  }

  isTapOutside(axis: number, tap: number): string {
    const index = `${this.cell(axis)} + ${this.real(tap + 1 - this.taps.length / 2)}`;
    return `dd_is_outside(${index}, ${samples(this.probe.image)}.size[${axis}])`;
  }

  #fraction(axis: number): string {
    const { text } = this.context;
    const at = this.position[axis];
    return text.once(`fraction ${at}`, () => text.define("dd_real", `${at} - ${this.cell(axis)}`, "f"));
  }

  /** A constant still gets a term in the position, so that a NaN there gives NaN. */
  #polynomials(order: number): number[][] {
    return tapPolynomials(this.probe.kernel, order).map((powers) => (powers.length > 1 ? powers : [powers[0], 0]));
  }

  /** Nine instructions on a GPU, where Horner's rule takes fourteen because each can hold only one constant. */
  #catmullRom(after: string): string[] {
    const define = (expression: string): string => this.context.text.define("dd_real", expression, "w");
    const before = define(`${this.real(1)} - ${after}`);
    const lobe = define(`${this.real(-0.5)} * ${after} * ${before}`);
    const [first, last] = [before, after].map((factor) => define(`${lobe} * ${factor}`));
    const inner = (line: string, near: string, far: string): string =>
      `${line} + dd_fma(${this.real(-2)}, ${near}, ${far})`;
    return [first, inner(before, first, last), inner(after, last, first), last];
  }

  #horner(powers: readonly number[], fraction: string): string {
    const [constant, slope] = powers;
    if (powers.length === 2 && slope === -1) return `${this.real(constant)} - ${fraction}`;
    if (powers.length === 2 && slope === 1 && constant === 0) return fraction;
    const step = (sum: string, power: number): string =>
      power === 0 ? `${sum} * ${fraction}` : `dd_fma(${sum}, ${fraction}, ${this.real(power)})`;
    return powers.slice(0, -1).reduceRight(step, this.real(powers[powers.length - 1]));
  }
}
