// The middle of the page: the selected view's result, the previous one beside it, and the bars around them.

import type { Result, Slice, View } from "../protocol.ts";
import { type CameraMove, findCamera, moveCamera } from "./camera.ts";
import { COLORMAPS, colorTable } from "./colormap.ts";
import { byId, changeDetector, element, formatDuration, formatNumber, offer } from "./dom.ts";
import { FilmBar, frameAt } from "./film.ts";
import { COLOR_CHANNEL, channelsOf, defaultColormap, extentOf, isRaster, loadScene, type Selection } from "./load.ts";
import { Pane } from "./pane.ts";
import { Raster } from "./raster.ts";
import { EMPTY_EXTENT, homeViewpoint, type Look, type Scene, type Viewpoint, widen } from "./scene.ts";
import type { LiveSettings } from "./settings.ts";
import { showSlicer } from "./slicer.ts";

/** How somebody chose to look at a view. What they left alone is absent. */
interface Choices {
  viewpoint: Viewpoint;
  output?: string;
  channel?: string;
  colormap?: string;
  low?: number;
  high?: number;
  slice?: Slice;
  step?: number;
}

const selects = {
  output: byId<HTMLSelectElement>("output"),
  channel: byId<HTMLSelectElement>("channel"),
  colormap: byId<HTMLSelectElement>("colormap"),
};
const ends = { low: byId<HTMLInputElement>("low"), high: byId<HTMLInputElement>("high") };
const compare = byId<HTMLInputElement>("compare");
const steersCamera = byId<HTMLInputElement>("camera");

export class Viewer {
  readonly #choicesByView = new Map<string, Choices>();
  readonly #current: Pane;
  readonly #previous: Pane;
  readonly #film = new FilmBar((step) => this.#choose({ step }));
  readonly #resultChanged = changeDetector();
  readonly #colormapChanged = changeDetector();
  #view?: View;
  #choices: Choices = { viewpoint: homeViewpoint() };
  #extent = EMPTY_EXTENT;
  #pointer?: DOMPoint;
  #loading?: Promise<void>;
  #isOutdated = false;

  constructor(private readonly settings: LiveSettings) {
    const owner = {
      look: () => this.#look,
      moveCamera: (move: CameraMove) => this.#moveCamera(move),
      pointed: (pointer?: DOMPoint): void => {
        this.#pointer = pointer;
        this.#caption();
      },
      moved: (pointer?: DOMPoint): void => {
        this.#pointer = pointer;
        this.#draw(true);
      },
      rested: () => this.#draw(),
    };
    this.#current = new Pane(byId("current"), owner);
    this.#previous = new Pane(byId("previous"), owner);

    const unranged = { low: undefined, high: undefined };
    selects.output.onchange = () => this.#choose({ output: selects.output.value, ...unranged });
    selects.channel.onchange = () => this.#choose({ channel: selects.channel.value, ...unranged });
    selects.colormap.onchange = () => this.#choose({ colormap: selects.colormap.value });
    for (const [end, input] of Object.entries(ends)) {
      input.oninput = () => this.#choose({ [end]: input.value === "" ? undefined : input.valueAsNumber });
    }
    compare.onchange = () => this.#choose({});
    byId("fit").onclick = () => this.#choose({ viewpoint: homeViewpoint() });
    byId("save").onclick = () => this.#save();
  }

  show(view: View | undefined): void {
    const before = this.#view;
    this.#view = view;
    if (view?.id !== before?.id) {
      this.#film.play(false);
      if (before) this.#choicesByView.set(before.id, this.#choices);
      this.#choices = this.#choicesByView.get(view?.id ?? "") ?? { viewpoint: homeViewpoint() };
    }
    if (this.#resultChanged(view?.id, view?.result?.serial)) void this.#choose({});
  }

  /** One load runs at a time and is then drawn, so results that come faster than they load do not starve the picture. */
  #choose(choices: Partial<Choices>): Promise<void> {
    Object.assign(this.#choices, choices);
    this.#isOutdated = true;
    const loadLatest = async (): Promise<void> => {
      while (this.#isOutdated) {
        this.#isOutdated = false;
        await this.#load();
      }
    };
    this.#loading ??= loadLatest().finally(() => {
      this.#loading = undefined;
    });
    return this.#loading;
  }

  /** Fills the bars with what the result offers, and returns what is chosen there. */
  #offerChoices(result: Result): Selection {
    const choices = this.#choices;
    const frame = frameAt(result, choices.step);
    const names = frame.outputs.map(({ name }) => name);
    const name = offer(selects.output, names, choices.output);
    const output = frame.outputs[names.indexOf(name)];
    const channel = offer(selects.channel, channelsOf(frame, output), choices.channel);
    const colormaps = isRaster(output) && channel === COLOR_CHANNEL ? ["grey"] : COLORMAPS;
    offer(selects.colormap, colormaps, choices.colormap ?? defaultColormap(output));
    showSlicer(isRaster(output) ? result.gridSizes : [], choices.slice, (slice) => this.#choose({ slice }));
    this.#film.show(result.frames, frame);
    for (const end of ["low", "high"] as const) {
      if (ends[end] !== document.activeElement) ends[end].value = String(choices[end] ?? "");
    }
    (steersCamera.parentElement as HTMLElement).hidden = !(isRaster(output) && findCamera(this.#view?.controls ?? []));
    return { output: name, channel, slice: choices.slice };
  }

  async #load(): Promise<void> {
    const { result, previous } = this.#view ?? {};
    byId("toolbar").hidden = !result;
    if (!result) for (const id of ["slicer", "film"]) byId(id).hidden = true;
    const selection = result && this.#offerChoices(result);
    const isComparing = compare.checked && result !== undefined;
    const shown = [result, isComparing ? previous : undefined];
    const { step } = this.#choices;
    const [now, before] = await Promise.all(
      shown.map(
        (each) => each && selection && loadScene(each, frameAt(each, step), selection).catch((error: Error) => error),
      ),
    );
    // The server has dropped a result that a newer one replaced.
    if (now instanceof Error && this.#isOutdated) return;

    this.#extent = shown.map((each) => (each && selection ? extentOf(each, selection) : EMPTY_EXTENT)).reduce(widen);
    this.#previous.figure.hidden = !isComparing;
    place(this.#previous, before, previous ? ["previous", ...qualifiers(previous)] : ["no previous result yet"]);
    place(this.#current, now, result ? [...qualifiers(result), `ran in ${formatDuration(result.ms)}`] : []);
    this.#draw();
    const facts = {
      serial: result?.serial ?? "",
      stride: result?.stride ?? "",
      draft: result?.isDraft ?? "",
      ms: result?.ms ?? "",
    };
    Object.assign(this.#current.figure.dataset, facts);
  }

  get #look(): Look {
    const { viewpoint, low = this.#extent.values[0], high = this.#extent.values[1] } = this.#choices;
    return { viewpoint, colormap: selects.colormap.value || "grey", extent: { ...this.#extent, values: [low, high] } };
  }

  #draw(isMoving = false): void {
    const look = { ...this.#look, isMoving };
    for (const pane of [this.#previous, this.#current]) if (!pane.figure.hidden) pane.draw(look);
    this.#caption();
    const known = this.#extent.values.map((end) => (Number.isFinite(end) ? formatNumber(end, 3) : ""));
    [ends.low.placeholder, ends.high.placeholder] = known;
    if (!this.#colormapChanged(look.colormap)) return;
    const legend = byId<HTMLCanvasElement>("legend").getContext("2d");
    legend?.putImageData(new ImageData(colorTable(look.colormap), 256), 0, 0);
  }

  #caption(): void {
    for (const pane of [this.#previous, this.#current]) pane.caption(this.#look, this.#pointer);
  }

  /** A move that the program has no inputs for is left to the page's viewpoint. */
  #moveCamera(move: CameraMove): boolean {
    const camera = findCamera(this.#view?.controls ?? []);
    if (!camera || !steersCamera.checked || steersCamera.disabled || !(this.#current.scene instanceof Raster))
      return false;
    const changes = moveCamera(camera, (control) => this.settings.wordsOf(control), move);
    if (Object.keys(changes).length === 0) return false;
    void this.settings.set(changes);
    return true;
  }

  async #save(): Promise<void> {
    const picture = await this.#current.scene?.toPng(this.#current.size, this.#look);
    if (!picture) return;
    const { name, result } = this.#view ?? {};
    const download = `${name}${result?.stride === 1 ? "" : "-coarse"}.png`;
    const link = element("a", { href: URL.createObjectURL(picture), download });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }
}

function qualifiers({ stride, isDraft }: Result): string[] {
  return [...(stride > 1 ? [`coarse, 1 in ${stride}`] : []), ...(isDraft ? ["draft"] : [])];
}

function place(pane: Pane, scene: Scene | Error | undefined, title: readonly string[]): void {
  pane.scene = scene instanceof Error ? undefined : scene;
  pane.title = scene instanceof Error ? scene.message : title.join(" · ");
}
