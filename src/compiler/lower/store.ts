// Gives variables their slots among the globals or in a strand's state.

import type { Slot } from "../../ir/program.ts";
import type { Variable } from "../typed.ts";
import { capturedBy, haveSameForm, isScalars, type Operand, type Scalars, split, withCaptured } from "./operands.ts";
import { Refusal } from "./refusal.ts";

export interface Location {
  /** The operand that the variable was first given. */
  readonly first: Operand;
  /** One for a value that has any scalars; else one for each captured scalar. */
  readonly slots: readonly number[];
}

export class Store {
  readonly slots: Slot[] = [];
  readonly #locations = new Map<Variable, Location>();

  add(slot: Slot): number {
    return this.slots.push(slot) - 1;
  }

  /** The variable's location. If it has none yet, it gets slots that fit `first`. */
  allocate(variable: Variable, first: Operand): Location {
    let location = this.#locations.get(variable);
    if (!location) {
      const parts = isScalars(first) ? [first] : capturedBy(first).map((value) => [value]);
      const slots = parts
        .filter((part) => part.length > 0)
        .map((part) => this.add({ type: part[0].type, count: part.length }));
      location = { first, slots };
      this.#locations.set(variable, location);
    }
    return location;
  }

  locationOf(variable: Variable): Location {
    const location = this.#locations.get(variable);
    if (!location) throw new Error(`${variable.name} has no slot`);
    return location;
  }

  /** What each of the variable's slots must hold for it to have this value. */
  contents(variable: Variable, operand: Operand): { slot: number; values: Scalars }[] {
    const { first, slots } = this.allocate(variable, operand);
    if (!haveSameForm(first, operand)) {
      throw new Refusal(`the ${variable.type.kind} "${variable.name}" must be the same one for every strand`);
    }
    return split(capturedBy(operand), slots.length).map((values, index) => ({ slot: slots[index], values }));
  }

  load(variable: Variable, read: (slot: number) => Scalars): Operand {
    const { first, slots } = this.locationOf(variable);
    return withCaptured(first, slots.flatMap(read));
  }
}
