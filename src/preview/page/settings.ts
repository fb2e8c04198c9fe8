// The selected view's settings, as this page sees them: the server's, overlaid with changes that are still on their way.

import type { Control, View } from "../protocol.ts";
import { ask } from "./api.ts";

/** Keys and scrolls that follow each other this closely are one change, as far as *Previous* goes. */
const GESTURE_GAP_MS = 1000;

type Changes = Readonly<Record<string, readonly string[] | null>>;

export class LiveSettings {
  view?: View;
  readonly #unanswered = new Set<{ readonly view: string; readonly changes: Changes }>();
  #gesture = { id: "", flags: "", last: 0 };
  #isPointerDown = false;

  /** `changed` is called whenever `wordsOf` may give something new. */
  constructor(private readonly changed: () => void) {
    const notePointer = (isDown: boolean) => (): void => {
      this.#isPointerDown = isDown;
      if (isDown) this.#gesture.flags = "";
    };
    addEventListener("pointerdown", notePointer(true), true);
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, notePointer(false), true);
  }

  /** The value in force. Absent for an input that has no default and has not been set. */
  wordsOf({ flag, initial }: Control): readonly string[] | undefined {
    const pending = [...this.#unanswered].findLast(({ view, changes }) => view === this.view?.id && flag in changes);
    return (pending ? pending.changes[flag] : this.view?.settings[flag]) ?? initial;
  }

  /** Resolves to the server's objection, if it has one. */
  async set(changes: Changes): Promise<string | undefined> {
    if (!this.view) return undefined;
    const request = { view: this.view.id, changes };
    this.#unanswered.add(request);
    const replying = ask({ kind: "set", ...request, gesture: this.#gestureFor(Object.keys(changes).join()) });
    this.changed();
    const { error } = await replying;
    this.#unanswered.delete(request);
    this.changed();
    return error;
  }

  #gestureFor(flags: string): string {
    const [before, now] = [this.#gesture, performance.now()];
    const goesOn = this.#isPointerDown
      ? before.flags !== ""
      : flags === before.flags && now - before.last < GESTURE_GAP_MS;
    this.#gesture = { id: goesOn ? before.id : crypto.randomUUID(), flags, last: now };
    return this.#gesture.id;
  }
}
