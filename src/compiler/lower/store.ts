// Gives variables their slots among the globals or in a strand's state.

import type { Slot } from "../../ir/program.ts";
import type { Variable } from "../typed.ts";
import { capturedBy, haveSameForm, isScalars, type Operand, type Scalars, split, withCaptured } from "./operands.ts";
import { Refusal } from "./refusal.ts";

export interface Home {
  /** The operand that the variable was first given. */
  readonly first: Operand;
  /** One for a value that has any scalars; else one for each captured scalar. */
  readonly slots: readonly number[];
}

export class Store {
  readonly slots: Slot[] = [];
  readonly #homes = new Map<Variable, Home>();

  add(slot: Slot): number {
    return this.slots.push(slot) - 1;
  }

  /** The variable's home, which is made to fit `first` if it has none. */
  settle(variable: Variable, first: Operand): Home {
    let home = this.#homes.get(variable);
    if (!home) {
      const parts = isScalars(first) ? [first] : capturedBy(first).map((value) => [value]);
      const slots = parts
        .filter((part) => part.length > 0)
        .map((part) => this.add({ type: part[0].type, count: part.length }));
      home = { first, slots };
      this.#homes.set(variable, home);
    }
    return home;
  }

  homeOf(variable: Variable): Home {
    const home = this.#homes.get(variable);
    if (!home) throw new Error(`${variable.name} has no slot`);
    return home;
  }

  /** What each of the variable's slots must hold for it to have this value. */
  contents(variable: Variable, operand: Operand): { slot: number; values: Scalars }[] {
    const { first, slots } = this.settle(variable, operand);
    if (!haveSameForm(first, operand)) {
      throw new Refusal(`the ${variable.type.kind} "${variable.name}" must be the same one for every strand`);
    }
    return split(capturedBy(operand), slots.length).map((values, index) => ({ slot: slots[index], values }));
  }

  load(variable: Variable, read: (slot: number) => Scalars): Operand {
    const { first, slots } = this.homeOf(variable);
    return withCaptured(first, slots.flatMap(read));
  }
}
