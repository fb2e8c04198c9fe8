// The list of views, each with a thumbnail of its result.

import type { Result, View } from "../protocol.ts";
import { byId, element } from "./dom.ts";
import { channelsOf, defaultColormap, loadScene } from "./load.ts";
import { paint } from "./pane.ts";
import { homeCamera } from "./scene.ts";

const THUMBNAIL = { width: 56, height: 56 };
/** Thumbnails wait until results have stopped coming, so as not to delay the large picture. */
const THUMBNAIL_DELAY_MS = 200;

interface Entry {
  readonly link: HTMLAnchorElement;
  readonly canvas: HTMLCanvasElement;
  serial?: number;
}

const entries = new Map<string, Entry>();

export function listViews(views: readonly View[]): void {
  const before = new Map(entries);
  entries.clear();
  for (const { id, name } of views) {
    const canvas = element("canvas");
    entries.set(
      id,
      before.get(id) ?? { canvas, link: element("a", { href: `#${encodeURIComponent(id)}` }, canvas, name) },
    );
  }
  byId("views").replaceChildren(...[...entries.values()].map(({ link }) => link));
  views.forEach(updateEntry);
}

export function markSelected(selected: string | undefined): void {
  for (const [id, { link }] of entries) link.ariaCurrent = String(id === selected);
}

export function updateEntry({ id, running, error, result }: View): void {
  const entry = entries.get(id);
  if (!entry) return;
  entry.link.dataset.state = running ? "running" : error ? "failed" : "ok";
  if (!result || result.serial === entry.serial) return;
  entry.serial = result.serial;
  // The large picture reports an output that cannot be loaded.
  setTimeout(() => drawThumbnail(entry, result).catch(() => {}), THUMBNAIL_DELAY_MS);
}

async function drawThumbnail(entry: Entry, { serial, frames }: Result): Promise<void> {
  if (serial !== entry.serial) return;
  const frame = frames[frames.length - 1];
  const [output] = frame.outputs;
  const scene = await loadScene(frame, output, channelsOf(frame, output)[0]);
  const look = { camera: homeCamera(), colormap: defaultColormap(output), extent: scene.extent };
  if (serial === entry.serial) paint(entry.canvas, THUMBNAIL, scene, look);
}
