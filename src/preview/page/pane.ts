// A canvas that shows one scene, with the mouse as its camera and a caption for the value under the pointer.

import type { Look, Scene, Size } from "./scene.ts";

const ZOOM_PER_WHEEL_PIXEL = 0.002;
const RADIANS_PER_PIXEL = 0.008;

/** Clears a canvas, gives it one pixel for each of the screen's, and draws the scene if there is one. */
export function paint(canvas: HTMLCanvasElement, size: Size, scene: Scene | undefined, look: Look): void {
  canvas.width = Math.round(size.width * devicePixelRatio);
  canvas.height = Math.round(size.height * devicePixelRatio);
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.scale(devicePixelRatio, devicePixelRatio);
  scene?.draw(context, size, look);
}

export class Pane {
  scene?: Scene;
  /** Stands in the caption while the pointer is elsewhere. */
  title = "";
  readonly figure: HTMLElement;
  readonly #canvas: HTMLCanvasElement;
  readonly #caption: HTMLElement;

  /** `changed` is told of each move of the camera, and where the pointer is. */
  constructor(figure: HTMLElement, look: () => Look, changed: (redraw: boolean, pointer?: DOMPoint) => void) {
    this.figure = figure;
    this.#canvas = figure.querySelector("canvas") as HTMLCanvasElement;
    this.#caption = figure.querySelector("figcaption") as HTMLElement;
    const canvas = this.#canvas;
    const pointerOf = (event: MouseEvent) => new DOMPoint(event.offsetX, event.offsetY);

    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointerleave = () => changed(false);
    canvas.onpointermove = (event) => {
      const { camera } = look();
      const dragging = canvas.hasPointerCapture(event.pointerId);
      if (dragging && this.scene?.turns && !event.shiftKey) {
        camera.yaw += RADIANS_PER_PIXEL * event.movementX;
        camera.pitch += RADIANS_PER_PIXEL * event.movementY;
      } else if (dragging) {
        camera.panX += event.movementX;
        camera.panY += event.movementY;
      }
      changed(dragging, pointerOf(event));
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      const { camera } = look();
      const zoom = Math.max(0.1, Math.min(1000, camera.zoom * Math.exp(-ZOOM_PER_WHEEL_PIXEL * event.deltaY)));
      // What lies under the pointer stays there.
      const [x, y] = [event.offsetX - this.#size.width / 2, event.offsetY - this.#size.height / 2];
      camera.panX = x + ((camera.panX - x) * zoom) / camera.zoom;
      camera.panY = y + ((camera.panY - y) * zoom) / camera.zoom;
      camera.zoom = zoom;
      changed(true, pointerOf(event));
    };
  }

  get #size(): Size {
    return { width: this.figure.clientWidth, height: this.figure.clientHeight };
  }

  draw(look: Look): void {
    paint(this.#canvas, this.#size, this.scene, look);
  }

  caption(look: Look, pointer?: DOMPoint): void {
    const value = pointer && this.scene?.describe(pointer.x, pointer.y, this.#size, look);
    this.#caption.textContent = [this.title, value ?? this.scene?.summary].filter(Boolean).join(" · ");
  }
}
