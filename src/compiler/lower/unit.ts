// The program that lowering is putting together, and the access to its globals.

import type { Builder } from "../../ir/builder.ts";
import type { Block, Value } from "../../ir/code.ts";
import { type Image, type Input, type SampleType, slotFor, slotTypes } from "../../ir/program.ts";
import type { Range } from "../api.ts";
import type { FunctionDefinition, StrandDefinition, Variable } from "../typed.ts";
import type { ImageType, Type } from "../types.ts";
import { dataTypeOf, type ImageOperand, isValueType, type Operand, type Scalars, times } from "./operands.ts";
import { Refusal } from "./refusal.ts";
import { Store } from "./store.ts";

/** The most expressions that are lowered, and scalar operations that are made, for one program. */
const MAX_WORK = 2_000_000;
/** An expression that only passes a large tensor on makes no operations, but its scalars still take time. */
const SCALARS_PER_WORK = 16;

/** Code that may assign globals reads them with `get` statements, which keep their order. Other code reads pure values. */
export type Place = "initialize" | "globalBlock" | "readOnly";

export class Unit {
  readonly builder: Builder;
  readonly images: Image[] = [];
  readonly inputs: Input[] = [];
  readonly globals = new Store();
  readonly state = new Store();
  readonly terms: Block[] = [];
  /** The functions that are called, and their numbers. */
  readonly functions = new Map<FunctionDefinition | "draw", number>();
  /** Where the source asks for each smoothed image. */
  readonly smoothed = new Map<number, Range>();
  /** Absent while a constant is evaluated. */
  strand?: StrandDefinition;
  place: Place = "readOnly";
  /** Whether calls must be expanded, because the code may be differentiated. */
  expandsCalls = false;
  /** By the number of a global: what is wrong with the program if it needs that global. */
  readonly faults = new Map<number, Refusal>();
  readonly #loads = new Map<string, number>();
  #work = 0;

  constructor(builder: Builder) {
    this.builder = builder;
    // One probe of a high derivative can pass the limit many times over.
    builder.checkSize = () => this.requireRoom(0);
  }

  /** `scalars` are those of the expression's value. */
  countExpression(scalars: number): void {
    this.#work += 1 + Math.floor(scalars / SCALARS_PER_WORK);
    this.requireRoom(0);
  }

  /** Refuses the program if so many more values would take it past the limit. */
  requireRoom(values: number): void {
    if (this.#work + this.builder.size + values > MAX_WORK) {
      throw new Refusal(`the program expands to more than ${MAX_WORK} scalar operations`);
    }
  }

  addImage({ dimension, shape }: ImageType, sample: SampleType): number {
    return this.images.push({ dimension, shape, sample }) - 1;
  }

  /** The number of a function that is called. `draw` is the one that gives random numbers. */
  numberOf(callee: FunctionDefinition | "draw"): number {
    const index = this.functions.get(callee) ?? this.functions.size;
    this.functions.set(callee, index);
    return index;
  }

  /** The smoothed image keeps the border control of its source. */
  smooth(source: ImageOperand, deviation: Value, range: Range): ImageOperand {
    const image = this.images.push({ ...this.images[source.image], sample: "real", source: source.image }) - 1;
    this.smoothed.set(image, range);
    this.builder.statement({ op: "smooth", image, border: source.border }, [deviation, ...source.captured]);
    return { ...source, image };
  }

  /** A load outside an input. The file is read once, before any code runs. */
  load(path: string, type: Type, sample: SampleType): Operand {
    const key = JSON.stringify([path, type]);
    let index = this.#loads.get(key);
    if (index === undefined) {
      const fallback = { kind: "file", path } as const;
      if (type.kind === "image") {
        index = this.addImage(type, sample);
        this.inputs.push({ into: { kind: "image", image: index }, fallback });
      } else {
        index = this.globals.add(slotFor(dataTypeOf(type)));
        this.inputs.push({ into: { kind: "global", global: index, type: dataTypeOf(type) }, fallback });
      }
      this.#loads.set(key, index);
    }
    return type.kind === "image" ? plainImage(index) : this.#readSlot(index);
  }

  /** A real that stands for a value which the program must not use. Liveness shows whether it does. */
  markOf({ message, range }: { readonly message: string; readonly range: Range }): Value {
    const refusal = Object.assign(new Refusal(message), { range });
    if (!this.strand) throw refusal;
    const slot = this.globals.add({ type: "real", count: 1 });
    this.faults.set(slot, refusal);
    return this.builder.value({ op: "global", slot, part: 0 }, "real");
  }

  readGlobal(variable: Variable): Operand {
    if (this.place === "initialize" && !isValueType(variable.type)) return this.globals.locationOf(variable).first;
    return this.globals.load(variable, (slot) => this.#readSlot(slot));
  }

  writeGlobal(variable: Variable, operand: Operand): void {
    for (const { slot, values } of this.globals.contents(variable, operand)) {
      this.builder.statement({ op: "set", slot }, values);
    }
  }

  #readSlot(index: number): Scalars {
    const slot = this.globals.slots[index];
    if (this.place !== "readOnly") return this.builder.statement({ op: "get", slot: index }, [], slotTypes([slot]));
    return times(slot.count, (part) => this.builder.value({ op: "global", slot: index, part }, slot.type));
  }
}

/** With no border control, taps outside the image are clamped. */
export function plainImage(image: number): ImageOperand {
  return { kind: "image", image, border: "clamp", captured: [] };
}
