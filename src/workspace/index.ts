// What the other rooms use of this one.

export { loadLoosePrograms, loadWorkspace } from "./load.ts";
export { formatProblem, MANIFEST_NAME } from "./manifest.ts";
export * from "./model.ts";
export { DEFAULT_OPTIONS } from "./options.ts";
export { select } from "./select.ts";
