// The Pythons that have the imaging libraries: Debian's, and one from conda-forge for what Debian lacks.

import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const DEBIAN_PYTHON = "/usr/bin/python3";
export const CONDA_PYTHON = fileURLToPath(new URL("../../.tools/formats/bin/python", import.meta.url));

export function hasModules(python, ...names) {
  const script = "import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, sys.argv[1:])))";
  return spawnSync(python, ["-c", script, ...names]).status === 0;
}
