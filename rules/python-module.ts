// A Python module: a folder with a module, its runtime, type stubs, and a copy of the package that runs it.
// The copy makes it importable where dbuild is not installed, and keeps it in step with the runtime.

import { join } from "node:path";
import type { Artifact, Input, Label } from "../src/engine/actions/action.ts";
import { all, type Context } from "../src/engine/tasks/task.ts";
import { PACKAGE_ROOT } from "../src/installation.ts";
import { pythonName } from "../src/targets/description/python-names.ts";

const PACKAGE_FILES = [
  ...["__init__", "adapters", "arrays", "build", "dlpack", "errors", "image", "inputs", "native", "notebook"],
  ...["printing", "program", "result", "run", "runtime", "variables"],
].map((name) => `${name}.py`);
const STUBS = "__init__.pyi";

const INITIALIZER = `"""A Diderot program, built by dbuild. Call run(...), or iterate over steps(...)."""

from . import _diderot
from ._diderot import Error, Image, InputError, Result, RunError

run = _diderot.load_module(__path__[0], name=__name__)
steps = run.steps

__all__ = ["Error", "Image", "InputError", "Result", "RunError", "run", "steps"]
`;

const COPIES: Record<string, Input> = {
  "__init__.py": { text: INITIALIZER },
  "py.typed": { text: "" },
  ...Object.fromEntries(
    PACKAGE_FILES.map((name) => [`_diderot/${name}`, { file: join(PACKAGE_ROOT, "python", "diderot", name) }]),
  ),
};

/** Besides the module and its runtime. */
export const PYTHON_MODULE_FILES = [STUBS, ...Object.keys(COPIES)];

/** A program's name may hold characters that `import` does not take. */
export function pythonModuleName(program: string): string {
  return pythonName(program.replace(/[^\p{L}\p{N}_]/gu, "_").replace(/^\d/, "_$&"));
}

export async function pythonFiles(
  context: Context,
  label: Label,
  ir: Artifact,
): Promise<Record<`python/${string}`, Artifact>> {
  const call = (name: string, inputs: Record<string, Input>, outputs: string[]) =>
    context.run({
      label: { ...label, stage: "codegen", part: name },
      work: { function: name, argument: null },
      inputs,
      outputs,
      hidden: true,
    });
  const [copies, stubs] = await all([
    call("copy", COPIES, Object.keys(COPIES)),
    call("pythonStubs", { ir }, ["stubs"]),
  ]);
  const files = Object.entries({ ...copies.outputs, [STUBS]: stubs.outputs.stubs });
  return Object.fromEntries(files.map(([name, artifact]) => [`python/${name}`, artifact]));
}
