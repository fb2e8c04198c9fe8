// For tests that need a server or another tool: running them, or saying why they are skipped.

import test from "ava";
import { findTool } from "./tools.js";

export { freePort, PATIENCE_MS, until } from "./daemon.js";
export { findTool };

/** Like `test.serial`, but where one of the tools is missing it skips the test and says so in its title. */
export function testWith(...tools) {
  const missing = tools.filter((tool) => findTool(tool) === undefined);
  if (missing.length === 0) return test.serial;
  return (title, body) => test.serial.skip(`${title} (not installed: ${missing.join(", ")})`, body);
}
