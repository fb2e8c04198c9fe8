// Reads a page's request, which is JSON from outside and may be anything.

import type { Request } from "./protocol.ts";

function isWords(value: unknown): boolean {
  return Array.isArray(value) && value.every((word) => typeof word === "string");
}

function isRange(value: unknown): boolean {
  return Array.isArray(value) && value.length === 2 && value.every(Number.isFinite) && value[0] < value[1];
}

export function parseRequest(text: string): Request {
  const request = JSON.parse(text) ?? {};
  const { kind, view, changes, gesture, flag, range } = request;
  const isSet =
    kind === "set" &&
    typeof gesture === "string" &&
    Object.values(changes ?? [0]).every((words) => words === null || isWords(words));
  const isSliderRange = kind === "range" && typeof flag === "string" && (range === null || isRange(range));
  const isPlain = ["select", "stop", "run", "keep", "files"].includes(kind);
  if (typeof view !== "string" || !(isSet || isSliderRange || isPlain)) throw new Error("the request is malformed");
  return request;
}
