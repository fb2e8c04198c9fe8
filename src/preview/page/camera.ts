// A program's own camera, found by the names of its inputs, and how a drag or a scroll moves it.

import { Vector3 } from "three";
import type { Control } from "../protocol.ts";

const PREFIX = "(cam(era)?_?)";
const NAMES = {
  eye: new RegExp(`^(${PREFIX}?(eye(_?pos(ition)?)?|(look_?)?from)|${PREFIX}(pos(ition)?)?)$`, "i"),
  at: new RegExp(`^(${PREFIX}?((look_?)?at|target|focus)|${PREFIX}cent(er|re))$`, "i"),
  up: new RegExp(`^(${PREFIX}|view_?)?up$`, "i"),
  direction: new RegExp(`^((view|look)(_?dir(ection)?)?|facing|${PREFIX}dir(ection)?)$`, "i"),
  fieldOfView: new RegExp(`^${PREFIX}?fov$`, "i"),
};
/** The camera stops this short of the poles, where its right would be undefined. */
const POLE_RADIANS = 0.02;
const DIGITS = 5;

/** In units of the picture's height: the way that the pointer went, or how much nearer to go as a factor's logarithm. */
export type CameraMove =
  | { readonly kind: "orbit" | "pan"; readonly right: number; readonly down: number }
  | { readonly kind: "zoom"; readonly amount: number };

export type CameraInputs = Partial<Record<keyof typeof NAMES, Control>>;

export function findCamera(controls: readonly Control[]): CameraInputs | undefined {
  const found = Object.entries(NAMES).map(([role, pattern]) => {
    const fits = ({ kind, width, label }: Control): boolean =>
      kind === "real" && width === (role === "fieldOfView" ? 1 : 3) && pattern.test(label);
    return [role, controls.find(fits)];
  });
  const camera: CameraInputs = Object.fromEntries(found);
  return camera.eye || camera.direction ? camera : undefined;
}

/** Gives the inputs' new words. A program without the inputs for it looks at the origin, with z up. */
export function moveCamera(
  camera: CameraInputs,
  wordsOf: (control: Control) => readonly string[] | undefined,
  move: CameraMove,
): Record<string, string[]> {
  const numbersOf = (control?: Control): number[] | undefined => control && wordsOf(control)?.map(Number);
  const at = new Vector3().fromArray(numbersOf(camera.at) ?? [0, 0, 0]);
  const up = new Vector3().fromArray(numbersOf(camera.up) ?? [0, 0, 1]).normalize();
  const placed = numbersOf(camera.eye ?? camera.direction);
  if (!placed) return {};
  const toEye = camera.eye ? new Vector3().fromArray(placed).sub(at) : new Vector3().fromArray(placed).negate();
  const right = up.clone().cross(toEye).normalize();
  if (right.lengthSq() === 0) right.set(up.y - up.z, up.z - up.x, up.x - up.y).normalize();
  const changes: [Control | undefined, Vector3][] = [];

  if (move.kind === "zoom") {
    if (!camera.eye) return {};
    toEye.multiplyScalar(Math.exp(-move.amount));
  } else if (move.kind === "orbit") {
    const fromPole = toEye.angleTo(up);
    const wanted = Math.max(POLE_RADIANS, Math.min(Math.PI - POLE_RADIANS, fromPole - Math.PI * move.down));
    toEye.applyAxisAngle(right, wanted - fromPole).applyAxisAngle(up, -Math.PI * move.right);
  } else {
    if (!camera.at || !camera.eye) return {};
    const degrees = numbersOf(camera.fieldOfView)?.[0] ?? 30;
    const height = 2 * toEye.length() * Math.tan((degrees * Math.PI) / 360);
    const above = toEye.clone().cross(right).normalize();
    at.addScaledVector(right, -height * move.right).addScaledVector(above, height * move.down);
    changes.push([camera.at, at]);
  }
  changes.push(camera.eye ? [camera.eye, at.clone().add(toEye)] : [camera.direction, toEye.clone().negate()]);

  // The digits follow the camera's distance, which may be small beside its coordinates.
  const decimals = Math.max(0, Math.min(20, DIGITS - Math.ceil(Math.log10(toEye.length()))));
  const toWords = (vector: Vector3): string[] => vector.toArray().map((part) => String(Number(part.toFixed(decimals))));
  return Object.fromEntries(changes.flatMap(([control, vector]) => (control ? [[control.flag, toWords(vector)]] : [])));
}
