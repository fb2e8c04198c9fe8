// Finds the programs that tests and benchmarks need.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

/** Where the setup script puts the programs that Debian does not have. */
const TEST_TOOLS = fileURLToPath(new URL("../../.tools/bin", import.meta.url));

export function findTool(name) {
  const folders = [TEST_TOOLS, ...process.env.PATH.split(delimiter), "/usr/sbin"];
  return folders.map((folder) => join(folder, name)).find(existsSync);
}
