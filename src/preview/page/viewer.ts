// The middle of the page: the selected view's result, the previous one beside it, and the bars around them.

import type { Frame, Result, Slice, View } from "../protocol.ts";
import { COLORMAPS, colorTable } from "./colormap.ts";
import { byId, formatDuration, formatNumber, offer } from "./dom.ts";
import { COLOR_CHANNEL, channelsOf, defaultColormap, isRaster, loadScene } from "./load.ts";
import { Pane } from "./pane.ts";
import { type Camera, EMPTY_EXTENT, homeCamera, type Look, type Scene, widen } from "./scene.ts";
import { showSlicer } from "./slicer.ts";

const MS_PER_FRAME = 80;

/** How somebody chose to look at a view. What they left alone is absent. */
interface Choices {
  camera: Camera;
  output?: string;
  channel?: string;
  colormap?: string;
  low?: number;
  high?: number;
  slice?: Slice;
  frame?: number;
}

const selects = {
  output: byId<HTMLSelectElement>("output"),
  channel: byId<HTMLSelectElement>("channel"),
  colormap: byId<HTMLSelectElement>("colormap"),
};
const ends = { low: byId<HTMLInputElement>("low"), high: byId<HTMLInputElement>("high") };
const compare = byId<HTMLInputElement>("compare");
const frameSlider = byId<HTMLInputElement>("frame");

export class Viewer {
  readonly #choicesByView = new Map<string, Choices>();
  readonly #current: Pane;
  readonly #previous: Pane;
  #view?: View;
  #choices: Choices = { camera: homeCamera() };
  /** Grows over the slices and snapshots of one result, so that colours and scale hold still among them. */
  #extent = EMPTY_EXTENT;
  #extentOf = "";
  #loads = 0;
  #film?: number;
  #pointer?: DOMPoint;

  constructor() {
    const changed = (redraw: boolean, pointer?: DOMPoint): void => {
      this.#pointer = pointer;
      if (redraw) this.#draw();
      else this.#caption();
    };
    new ResizeObserver(() => this.#draw()).observe(byId("stage"));
    this.#current = new Pane(byId("current"), () => this.#look, changed);
    this.#previous = new Pane(byId("previous"), () => this.#look, changed);

    const unranged = { low: undefined, high: undefined };
    selects.output.onchange = () => this.#choose({ output: selects.output.value, ...unranged });
    selects.channel.onchange = () => this.#choose({ channel: selects.channel.value, ...unranged });
    selects.colormap.onchange = () => this.#choose({ colormap: selects.colormap.value });
    for (const [end, input] of Object.entries(ends)) {
      input.oninput = () => this.#choose({ [end]: input.value === "" ? undefined : input.valueAsNumber });
    }
    compare.onchange = () => this.#choose({});
    frameSlider.oninput = () => this.#choose({ frame: frameSlider.valueAsNumber });
    byId("fit").onclick = () => this.#choose({ camera: homeCamera() });
    byId("play").onclick = () => this.#play(this.#film === undefined);
  }

  show(view: View | undefined): void {
    const before = this.#view;
    byId("busy").hidden = !view?.running;
    this.#view = view;
    if (view?.id !== before?.id) {
      this.#play(false);
      if (before) this.#choicesByView.set(before.id, this.#choices);
      this.#choices = this.#choicesByView.get(view?.id ?? "") ?? { camera: homeCamera() };
      for (const end of ["low", "high"] as const) ends[end].value = String(this.#choices[end] ?? "");
    }
    if (view?.id !== before?.id || view?.result?.serial !== before?.result?.serial) void this.#load();
  }

  async #choose(choices: Partial<Choices>): Promise<void> {
    Object.assign(this.#choices, choices);
    await this.#load();
  }

  #play(playing: boolean): void {
    clearTimeout(this.#film);
    byId("play").textContent = playing ? "Pause" : "Play";
    this.#film = undefined;
    if (!playing) return;
    const timer = setTimeout(async () => {
      await this.#choose({ frame: (frameSlider.valueAsNumber + 1) % (Number(frameSlider.max) + 1) });
      if (this.#film === timer) this.#play(true);
    }, MS_PER_FRAME);
    this.#film = timer;
  }

  #frameOf({ frames }: Result): Frame {
    return frames[Math.min(this.#choices.frame ?? Infinity, frames.length - 1)];
  }

  /** Fills the bars with what the result offers, and returns what is chosen there. */
  #offerChoices(result: Result): { name: string; channel: string } {
    const choices = this.#choices;
    const frame = this.#frameOf(result);
    const names = frame.outputs.map(({ name }) => name);
    const name = offer(selects.output, names, choices.output);
    const output = frame.outputs[names.indexOf(name)];
    const channel = offer(selects.channel, channelsOf(frame, output), choices.channel);
    const colormaps = isRaster(output) && channel === COLOR_CHANNEL ? ["grey"] : COLORMAPS;
    offer(selects.colormap, colormaps, choices.colormap ?? defaultColormap(output));
    showSlicer(isRaster(output) ? output.array : undefined, choices.slice, (slice) => this.#choose({ slice }));
    frameSlider.max = String(result.frames.length - 1);
    frameSlider.value = String(result.frames.indexOf(frame));
    byId("step").textContent = frame.step === undefined ? "end" : `step ${frame.step}`;
    return { name, channel };
  }

  async #load(): Promise<void> {
    const load = ++this.#loads;
    const { result, previous } = this.#view ?? {};
    for (const id of ["toolbar", "corner"]) byId(id).hidden = !result;
    byId("film").hidden = (result?.frames.length ?? 0) < 2;
    if (!result) byId("slicer").hidden = true;
    const { name, channel } = result ? this.#offerChoices(result) : { name: "", channel: "" };

    const sceneOf = async (shown: Result | undefined): Promise<Scene | Error | undefined> => {
      const frame = shown && this.#frameOf(shown);
      const output = frame?.outputs.find((candidate) => candidate.name === name);
      return frame && output && loadScene(frame, output, channel, this.#choices.slice).catch((error: Error) => error);
    };
    const comparing = compare.checked && result !== undefined;
    const [now, before] = await Promise.all([sceneOf(result), sceneOf(comparing ? previous : undefined)]);
    if (load !== this.#loads) return;

    const extentOf = [result?.serial, name, channel, comparing].join();
    if (extentOf !== this.#extentOf) this.#extent = EMPTY_EXTENT;
    this.#extentOf = extentOf;
    this.#previous.figure.hidden = !comparing;
    this.#place(this.#previous, before, previous ? "previous" : "no previous result yet");
    this.#place(this.#current, now, result?.ms === undefined ? "" : `ran in ${formatDuration(result.ms)}`);
    this.#draw();
    this.#current.figure.dataset.serial = String(result?.serial ?? "");
  }

  #place(pane: Pane, scene: Scene | Error | undefined, title: string): void {
    pane.scene = scene instanceof Error ? undefined : scene;
    pane.title = scene instanceof Error ? scene.message : title;
    if (pane.scene) this.#extent = widen(this.#extent, pane.scene.extent);
  }

  get #look(): Look {
    const { camera, low = this.#extent.values[0], high = this.#extent.values[1] } = this.#choices;
    return { camera, colormap: selects.colormap.value || "grey", extent: { ...this.#extent, values: [low, high] } };
  }

  #draw(): void {
    const look = this.#look;
    for (const pane of [this.#previous, this.#current]) pane.draw(look);
    this.#caption();
    [ends.low.placeholder, ends.high.placeholder] = this.#extent.values.map((end) => formatNumber(end, 3));
    const legend = byId<HTMLCanvasElement>("legend").getContext("2d");
    legend?.putImageData(new ImageData(colorTable(look.colormap), 256), 0, 0);
  }

  #caption(): void {
    for (const pane of [this.#previous, this.#current]) pane.caption(this.#look, this.#pointer);
  }
}
