// Runs the tests, or those that the arguments name, and ends with one line of totals.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import "./bundle.ts";

const ava = spawn("npx", ["ava", "--tap", ...process.argv.slice(2)], { stdio: ["ignore", "pipe", "inherit"] });
const closed = once(ava, "close");
const totals = { pass: 0, fail: 0, skip: 0 };
const failures: string[] = [];
for await (const line of createInterface({ input: ava.stdout })) {
  const [, kind, count] = /^# (pass|fail|skip) (\d+)$/.exec(line) ?? [];
  if (kind) totals[kind as keyof typeof totals] = Number(count);
  else console.log(line);
  if (line.startsWith("not ok")) failures.push(line);
}
const [status] = await closed;
// A time-out or a crash fails the run without failing any one test.
const failed = status === 0 ? totals.fail : Math.max(1, totals.fail);
for (const line of failures) console.log(line);
if (totals.skip > 0) console.log(`${totals.skip} skipped; their titles say why`);
console.log(`${totals.pass} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
