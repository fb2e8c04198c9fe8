// A canvas that shows one scene, steered by the mouse, with a caption for the value under the pointer.

import type { CameraMove } from "./camera.ts";
import { setText } from "./dom.ts";
import type { Look, Scene, Size } from "./scene.ts";

const ZOOM_PER_WHEEL_PIXEL = 0.002;
const RADIANS_PER_PIXEL = 0.008;
const MAX_ZOOM = 1e5;
/** A wheel that has not turned for this long has come to rest. */
const WHEEL_REST_MS = 200;

/** Clears a canvas, gives it one pixel for each of the screen's, and draws the scene if there is one. */
export function paint(canvas: HTMLCanvasElement, size: Size, scene: Scene | undefined, look: Look): void {
  const [width, height] = [size.width, size.height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, size.width + 1, size.height + 1);
  if (width > 0 && height > 0) scene?.draw(context, size, look);
}

export interface PaneOwner {
  look(): Look;
  pointed(pointer?: DOMPoint): void;
  /** The viewpoint is moving. */
  moved(pointer?: DOMPoint): void;
  /** The viewpoint has come to rest, or the pane has a new size. */
  rested(): void;
  /** Says whether the program's own camera has taken the move, so that the page's viewpoint stays. */
  moveCamera(move: CameraMove): boolean;
}

export class Pane {
  /** Stands in the caption before the value. */
  title = "";
  readonly figure: HTMLElement;
  readonly #canvas: HTMLCanvasElement;
  readonly #caption: HTMLElement;
  #scene?: Scene;
  /** Asking the figure for it would make the browser lay out the page before each picture. */
  #size: Size = { width: 0, height: 0 };
  #dragFrom?: DOMPoint;
  #hasDragged = false;
  #wheelTimer?: number;

  constructor(
    figure: HTMLElement,
    private readonly owner: PaneOwner,
  ) {
    this.figure = figure;
    this.#caption = figure.querySelector("figcaption") as HTMLElement;
    const canvas = figure.querySelector("canvas") as HTMLCanvasElement;
    this.#canvas = canvas;
    new ResizeObserver(() => {
      this.#size = { width: figure.clientWidth, height: figure.clientHeight };
      owner.rested();
    }).observe(figure);
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#dragFrom = pointerOf(event);
    };
    canvas.onlostpointercapture = () => {
      if (this.#hasDragged) owner.rested();
      [this.#dragFrom, this.#hasDragged] = [undefined, false];
    };
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onpointerleave = () => owner.pointed();
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onwheel = (event) => this.#zoom(event);
  }

  get scene(): Scene | undefined {
    return this.#scene;
  }

  set scene(scene: Scene | undefined) {
    this.#scene?.dispose?.();
    this.#scene = scene;
  }

  get size(): Size {
    return this.#size;
  }

  draw(look: Look): void {
    try {
      paint(this.#canvas, this.size, this.#scene, look);
    } catch (error) {
      this.scene = undefined;
      this.title = `cannot be drawn: ${(error as Error).message}`;
    }
  }

  caption(look: Look, pointer?: DOMPoint): void {
    const value = pointer && this.#scene?.describe(pointer.x, pointer.y, this.size, look);
    setText(this.#caption, [this.title, value ?? this.#scene?.summary].filter(Boolean).join(" · "));
  }

  #move(event: PointerEvent): void {
    const [from, to] = [this.#dragFrom, pointerOf(event)];
    if (!from) {
      this.owner.pointed(to);
      return;
    }
    this.#dragFrom = to;
    const [right, down] = [to.x - from.x, to.y - from.y];
    const pans = event.shiftKey || event.buttons > 1;
    const { height } = this.size;
    if (this.owner.moveCamera({ kind: pans ? "pan" : "orbit", right: right / height, down: down / height })) return;
    const { viewpoint } = this.owner.look();
    if (this.#scene?.turns && !pans) {
      viewpoint.yaw += RADIANS_PER_PIXEL * right;
      viewpoint.pitch += RADIANS_PER_PIXEL * down;
    } else {
      viewpoint.panX += right;
      viewpoint.panY += down;
    }
    this.#hasDragged = true;
    // Finding the point under the pointer would slow the turning of a million of them.
    this.owner.moved();
  }

  #zoom(event: WheelEvent): void {
    event.preventDefault();
    const amount = -ZOOM_PER_WHEEL_PIXEL * event.deltaY;
    if (this.owner.moveCamera({ kind: "zoom", amount: amount / 2 })) return;
    const { viewpoint } = this.owner.look();
    const zoom = Math.max(0.1, Math.min(MAX_ZOOM, viewpoint.zoom * Math.exp(amount)));
    // What lies under the pointer stays there.
    const [x, y] = [event.offsetX - this.size.width / 2, event.offsetY - this.size.height / 2];
    viewpoint.panX = x + ((viewpoint.panX - x) * zoom) / viewpoint.zoom;
    viewpoint.panY = y + ((viewpoint.panY - y) * zoom) / viewpoint.zoom;
    viewpoint.zoom = zoom;
    this.owner.moved(pointerOf(event));
    clearTimeout(this.#wheelTimer);
    this.#wheelTimer = window.setTimeout(() => this.owner.rested(), WHEEL_REST_MS);
  }
}

function pointerOf(event: MouseEvent): DOMPoint {
  return new DOMPoint(event.offsetX, event.offsetY);
}
