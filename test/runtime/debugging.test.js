import { readFileSync } from "node:fs";
import test from "ava";
import { build, example } from "../support/programs.js";
import { testWith } from "../support/servers.js";

const DIVIDING_LINE = 12;

test.serial("with -g, a fault names its source line", async (t) => {
  const { run } = await build(t, example("orbits"), { flags: ["-g"], target: "sequential" });
  t.like(await run(["-divisor", "0"]), {
    status: 1,
    stderr: `Error: program.diderot:${DIVIDING_LINE}: integer division by zero in the update method\n`,
  });
});

testWith("gdb")("with -g, gdb stops on a line of the source and shows it", async (t) => {
  const { shell } = await build(t, example("orbits"), { flags: ["-g"], target: "sequential" });
  const { stdout } = await shell(`gdb -batch -nx -ex 'break program.diderot:${DIVIDING_LINE}' -ex run ./program`);
  t.regex(
    stdout,
    new RegExp(`Breakpoint 1[.\\d]*, .* at .*program\\.diderot:${DIVIDING_LINE}\n.*n = n / \\(2 \\* divisor\\)`),
  );
});

test.serial("the runtime log is a Chrome trace of steps, workers' shares, index builds and outputs", async (t) => {
  const { run, path } = await build(t, example("swarm"), { flags: ["--runtime-log"] });
  t.like(await run(["-n", "3", "-size", "300"]), { status: 0, stderr: "" });
  const { traceEvents } = JSON.parse(readFileSync(path("program.trace.json"), "utf8"));
  const named = (name) => traceEvents.filter((event) => event.name === name);
  t.deepEqual(
    ["step", "build index", "global update", "write output"].map((name) => named(name).length),
    [8, 8, 8, 2],
  );
  t.true(new Set(named("update").map((event) => event.tid)).size > 1);
  const within = (inner, outer) => inner.ts >= outer.ts && inner.ts + inner.dur <= outer.ts + outer.dur + 0.01;
  t.true(named("update").every((share) => named("step").some((step) => within(share, step))));

  t.like(await run(["-size", "0", "--log-file", "failed.json"]), { status: 1 });
  t.truthy(JSON.parse(readFileSync(path("failed.json"), "utf8")).traceEvents);
});
