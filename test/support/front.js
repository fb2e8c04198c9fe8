// Runs the front end alone, on programs that are built around a few lines.

import { DEFAULT_COMPILE_OPTIONS } from "../../src/compiler/api.ts";
import { check } from "../../src/compiler/check/check.ts";
import { parse } from "../../src/compiler/syntax/parse.ts";

/** The name says what an image is: `2d.nrrd`, `3d-3.nrrd` with three components, `2d-4m.nrrd` with 2×2 matrices. */
export function imageByName(path) {
  const match = /^(\d)d(?:-(\d+)(m)?)?\.nrrd$/.exec(path);
  if (!match) return { problem: "there is no such file" };
  return { dimension: Number(match[1]), components: Number(match[2] ?? 1), matrix: Boolean(match[3]), sample: "real" };
}

export function frontEnd(source, options = {}, images = imageByName) {
  const parsed = parse(source);
  if (!parsed.tree) return { diagnostics: parsed.diagnostics, files: [] };
  const checked = check(parsed.tree, { ...DEFAULT_COMPILE_OPTIONS, ...options }, images);
  const readable = parsed.diagnostics.every(({ severity }) => severity !== "error");
  if (!readable) return { diagnostics: parsed.diagnostics, files: checked.files };
  return { ...checked, diagnostics: [...parsed.diagnostics, ...checked.diagnostics] };
}

/** As `line:column message`. */
export function messages(source, severity = "error", options = {}) {
  return frontEnd(source, options)
    .diagnostics.filter((diagnostic) => diagnostic.severity === severity)
    .map(({ range, message }) => (range ? `${range.line}:${range.column} ${message}` : message));
}

/** Each part has a line: `globals` 2, `state` 4, `update` 6, `methods` 8 and `after` 10. */
export function program({
  version = 2,
  globals = "",
  state = "",
  update = "",
  methods = "",
  after = "",
  grid = false,
}) {
  const creation =
    version === 1
      ? `initially ${grid ? "[" : "{"} S(i) | i in 0..0 ${grid ? "]" : "}"};`
      : `create_${grid ? "array" : "collection"} { S(i) | i in 0..0 }`;
  return [
    `#version ${version}.0`,
    globals,
    "strand S(int id) { output real x = id;",
    state,
    "update {",
    update,
    "stabilize; }",
    methods,
    "}",
    after,
    creation,
  ].join("\n");
}

/** `subject` is a source, or the parts of a `program`. */
export function refuses(t, subject, ...expected) {
  t.deepEqual(messages(typeof subject === "string" ? subject : program(subject)), expected);
}
