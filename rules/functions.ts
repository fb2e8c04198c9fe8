// The stages that dbuild's own compiler carries out, as pure functions that any thread can run.

import type { CompileOptions, ImageLookup } from "../src/compiler/api.ts";
import { compile, compileIr, referencedFiles } from "../src/compiler/index.ts";
import { type CallResult, STDOUT } from "../src/engine/actions/action.ts";
import { parseIr } from "../src/ir/parse.ts";
import { pythonStubs } from "../src/targets/description/python-stubs.ts";
import { TARGETS } from "../src/targets/index.ts";
import type { CodegenOptions } from "../src/targets/target.ts";

type Inputs = Record<string, string>;

export interface ParseArgument extends CompileOptions {
  /** Whether the source is IR already. */
  readonly isIr: boolean;
  readonly image: Readonly<Record<string, ReturnType<ImageLookup>>>;
}

export interface CodegenArgument extends CodegenOptions {
  readonly target: string;
}

export const FUNCTIONS = {
  scan(options: CompileOptions, { source }: Inputs): CallResult {
    return { ok: true, outputs: { files: JSON.stringify(referencedFiles(source, options)) } };
  },

  parse({ isIr, image, ...options }: ParseArgument, { source }: Inputs): CallResult {
    const lookup: ImageLookup = (path) => (Object.hasOwn(image, path) ? image[path] : { problem: "it was not read" });
    const { diagnostics, files, output } = isIr ? compileIr(source) : compile(source, options, lookup);
    // The program's own parse reports its mistakes. Without IR, the preview does without the draft.
    if (options.draft && !output) return { ok: true, outputs: { ir: "", positions: "", files: "" } };
    const printed: Inputs = diagnostics.length > 0 && !options.draft ? { [STDOUT]: JSON.stringify(diagnostics) } : {};
    if (!output) return { ok: false, outputs: printed };
    const { ir, positions, ...facts } = output;
    const described = { positions: JSON.stringify(positions), files: JSON.stringify({ files, ...facts }) };
    return { ok: true, outputs: { ...printed, ir, ...described } };
  },

  /** A library's companions are the outputs `header` and `json`; code is `ROLE/NAME`. */
  codegen({ target, ...options }: CodegenArgument, { ir, positions }: Inputs): CallResult {
    const files = TARGETS[target].generate(parseIr(ir, positions ? JSON.parse(positions) : undefined), options);
    const named = files.map(({ role, name, text }) => [
      role === "header" || role === "json" ? role : `${role}/${name}`,
      text,
    ]);
    return { ok: true, outputs: Object.fromEntries(named) };
  },

  pythonStubs(_argument: null, { ir }: Inputs): CallResult {
    return { ok: true, outputs: { stubs: pythonStubs(parseIr(ir)) } };
  },

  /** Turns text that a rule has composed into outputs, which can then be delivered like any other. */
  copy(_argument: null, outputs: Inputs): CallResult {
    return { ok: true, outputs };
  },

  /** For `dbuild compile`, whose users expect the generated code in one file. */
  listing(_argument: null, files: Inputs): CallResult {
    const sections = Object.keys(files)
      .sort()
      .map((name) => `// ======== ${name} ========\n${files[name]}`);
    return { ok: true, outputs: { listing: sections.join("\n") } };
  },
};
