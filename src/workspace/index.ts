// What the rest of dbuild may use of `src/workspace/`.

export { loadLoosePrograms, loadWorkspace } from "./load.ts";
export { MANIFEST_NAME } from "./manifest.ts";
export * from "./model.ts";
export { DEFAULT_OPTIONS } from "./options.ts";
export { formatProblem } from "./problem.ts";
export { select } from "./select.ts";
