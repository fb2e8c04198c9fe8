// Draws points and lines with three.js. All canvases share one renderer, since a browser allows only a few.

import {
  BufferAttribute,
  BufferGeometry,
  Camera,
  DataTexture,
  LineSegments,
  type Matrix4,
  Points,
  ShaderMaterial,
  Scene as ThreeScene,
  Vector2,
  WebGLRenderer,
} from "three";
import { colorTable } from "./colormap.ts";
import type { Look, Size } from "./scene.ts";
import { affordableShare, scattered } from "./thinning.ts";

/** Lines are thinned in pieces of this many segments. */
const PIECE = 32;

const VERTEX_SHADER = `
  uniform mat4 toClip;
  uniform vec2 tintRange;
  uniform float diameter;
  uniform sampler2D colors;
  attribute float tint;
  varying vec3 color;
  void main() {
    gl_Position = toClip * vec4(position, 1.0);
    gl_PointSize = diameter;
    float level = tintRange.x == tintRange.y ? 0.5 : (tint - tintRange.x) / (tintRange.y - tintRange.x);
    color = texture2D(colors, vec2((min(floor(255.0 * level + 0.5), 255.0) + 0.5) / 256.0, 0.5)).rgb;
    if (isnan(tint)) color = vec3(1.0, 0.0, 1.0);
    // What is further away is darker, which gives depth to a still picture.
    color *= clamp(1.0 - 0.9 * gl_Position.z, 0.35, 1.0);
  }`;

const FRAGMENT_SHADER = `
  varying vec3 color;
  void main() {
    #ifdef ROUND
      if (length(gl_PointCoord - 0.5) > 0.5) discard;
    #endif
    gl_FragColor = vec4(color, 1.0);
  }`;

const colors = new DataTexture(new Uint8Array(256 * 4), 256, 1);
const uniforms = {
  toClip: { value: undefined as Matrix4 | undefined },
  tintRange: { value: new Vector2() },
  diameter: { value: 1 },
  colors: { value: colors },
};
const shaders = { uniforms, vertexShader: VERTEX_SHADER, fragmentShader: FRAGMENT_SHADER };
const plain = new ShaderMaterial(shaders);
const round = new ShaderMaterial({ ...shaders, defines: { ROUND: true } });
let renderer: WebGLRenderer | undefined;

/** Vertices on the graphics card. They are sent once, so turning them costs the page nothing. */
export class Drawing {
  readonly #scene = new ThreeScene();
  readonly #geometries: BufferGeometry[] = [];
  readonly #vertices: number;
  #shareInMotion = 1;

  /** `positions` has three coordinates a vertex. `points` and `segments` list the vertices to draw as such. */
  constructor(positions: Float32Array, tints: Float32Array, points: Uint32Array, segments: Uint32Array) {
    const attributes = { position: new BufferAttribute(positions, 3), tint: new BufferAttribute(tints, 1) };
    const geometryOf = (vertices: Uint32Array): BufferGeometry => {
      const geometry = new BufferGeometry().setIndex(new BufferAttribute(vertices, 1));
      this.#geometries.push(geometry);
      return geometry.setAttribute("position", attributes.position).setAttribute("tint", attributes.tint);
    };
    this.#vertices = points.length + segments.length;
    const dots = new Points(geometryOf(scattered(points, 1)), round);
    for (const object of [dots, new LineSegments(geometryOf(scattered(segments, 2 * PIECE)), plain)]) {
      object.frustumCulled = false;
      this.#scene.add(object);
    }
  }

  /** Gives the renderer's canvas, which holds the picture until this task ends. */
  render(size: Size, toClip: Matrix4, look: Look, pointDiameter: number): HTMLCanvasElement {
    const { colormap, extent, isMoving } = look;
    renderer ??= new WebGLRenderer({ alpha: true, antialias: false });
    renderer.sortObjects = false;
    const [width, height] = [size.width, size.height].map((side) => Math.round(side * devicePixelRatio));
    const canvas = renderer.domElement;
    if (canvas.width !== width || canvas.height !== height) renderer.setSize(width, height, false);
    colors.image.data?.set(colorTable(colormap));
    colors.needsUpdate = true;
    uniforms.toClip.value = toClip;
    uniforms.tintRange.value.fromArray([...extent.values]);
    uniforms.diameter.value = pointDiameter * devicePixelRatio;
    const share = isMoving ? this.#shareInMotion : 1;
    for (const geometry of this.#geometries) geometry.setDrawRange(0, Math.ceil(share * (geometry.index?.count ?? 0)));
    const began = performance.now();
    renderer.render(this.#scene, new Camera());
    // Reading a pixel waits for the graphics card.
    const gl = renderer.getContext();
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
    this.#shareInMotion = affordableShare(this.#vertices, share, performance.now() - began);
    return canvas;
  }

  dispose(): void {
    for (const geometry of this.#geometries) geometry.dispose();
  }
}
