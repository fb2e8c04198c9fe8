// The list of views, each with its state and a thumbnail of its result.

import type { Result, View } from "../protocol.ts";
import { byId, element, setText } from "./dom.ts";
import { channelsOf, defaultColormap, extentOf, loadScene } from "./load.ts";
import { paint } from "./pane.ts";
import { homeViewpoint } from "./scene.ts";

const THUMBNAIL = { width: 56, height: 56 };
/** Thumbnails wait until results have stopped coming, so as not to delay the large picture. */
const THUMBNAIL_DELAY_MS = 300;

interface Entry {
  readonly link: HTMLAnchorElement;
  readonly canvas: HTMLCanvasElement;
  readonly note: HTMLElement;
  serial?: number;
}

const entries = new Map<string, Entry>();

function newEntry({ id, name }: View): Entry {
  const [canvas, note] = [element("canvas"), element("small")];
  const words = element("span", {}, element("b", {}, name), note);
  return { canvas, note, link: element("a", { href: `#${encodeURIComponent(id)}` }, canvas, words) };
}

export function listViews(views: readonly View[]): void {
  const before = new Map(entries);
  entries.clear();
  for (const view of views) entries.set(view.id, before.get(view.id) ?? newEntry(view));
  if ([...entries.keys()].join() !== [...before.keys()].join()) {
    byId("views").replaceChildren(...[...entries.values()].map(({ link }) => link));
  }
  views.forEach(updateEntry);
}

export function markSelected(selected: string | undefined): void {
  for (const [id, { link }] of entries) link.ariaCurrent = String(id === selected);
}

function stateOf({ activity, errors, settings, follows }: View): [state: string, note: string] {
  if (activity === "running" || activity === "stopped") return [activity, activity];
  // The end of the first line says most: before it stand the file's name and the word "error".
  if (errors.length > 0) return ["failed", errors[0].split("\n")[0].replace(/^.*?error: /i, "")];
  if (activity === "waiting") return [activity, activity];
  if (follows.length > 0) return ["changed", `follows ${follows.join(", ")}`];
  return Object.keys(settings).length > 0 ? ["changed", "changed"] : ["ok", ""];
}

export function updateEntry(view: View): void {
  const entry = entries.get(view.id);
  if (!entry) return;
  const [state, note] = stateOf(view);
  entry.link.dataset.state = state;
  entry.link.classList.toggle("outdated", view.isOutdated);
  entry.link.title = view.errors.join("\n");
  setText(entry.note, note);
  const { result } = view;
  if (!result || result.serial === entry.serial) return;
  entry.serial = result.serial;
  // The large picture reports an output that cannot be loaded.
  setTimeout(() => drawThumbnail(entry, result).catch(() => {}), THUMBNAIL_DELAY_MS);
}

async function drawThumbnail(entry: Entry, result: Result): Promise<void> {
  if (result.serial !== entry.serial) return;
  const frame = result.frames[result.frames.length - 1];
  const [output] = frame.outputs;
  const selection = { output: output.name, channel: channelsOf(frame, output)[0] };
  const scene = await loadScene(result, frame, selection);
  const look = { viewpoint: homeViewpoint(), colormap: defaultColormap(output), extent: extentOf(result, selection) };
  if (result.serial === entry.serial) paint(entry.canvas, THUMBNAIL, scene, look);
  scene.dispose?.();
}
