// The bar that chooses a snapshot, or plays them all.

import type { Frame, Result } from "../protocol.ts";
import { byId } from "./dom.ts";

const MS_PER_FRAME = 80;

/** The last frame up to a step. Results are matched by step, since their snapshots may be differently far apart. */
export function frameAt({ frames }: Result, step: number | undefined): Frame {
  if (step === undefined) return frames[frames.length - 1];
  return frames.findLast((frame) => frame.step !== undefined && frame.step <= step) ?? frames[0];
}

export class FilmBar {
  readonly #slider = byId<HTMLInputElement>("frame");
  #frames: readonly Frame[] = [];
  #timer?: number;

  /** `choose` resolves once the frame of that step is drawn. The final outputs have no step. */
  constructor(private readonly choose: (step: number | undefined) => Promise<void>) {
    this.#slider.oninput = () => choose(this.#frames[this.#slider.valueAsNumber].step);
    byId("play").onclick = () => this.play(this.#timer === undefined);
  }

  show(frames: readonly Frame[], shown?: Frame): void {
    this.#frames = frames;
    byId("film").hidden = frames.length < 2;
    if (frames.length < 2 || !shown) {
      this.play(false);
      return;
    }
    this.#slider.max = String(frames.length - 1);
    this.#slider.value = String(frames.indexOf(shown));
    byId("step").textContent = shown.step === undefined ? "end" : `step ${shown.step}`;
  }

  play(playing: boolean): void {
    if (!playing && this.#timer === undefined) return;
    clearTimeout(this.#timer);
    byId("play").textContent = playing ? "Pause" : "Play";
    this.#timer = undefined;
    if (!playing) return;
    const timer = setTimeout(async () => {
      await this.choose(this.#frames[(this.#slider.valueAsNumber + 1) % this.#frames.length].step);
      if (this.#timer === timer) this.play(true);
    }, MS_PER_FRAME);
    this.#timer = timer;
  }
}
