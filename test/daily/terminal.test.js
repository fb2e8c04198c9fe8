// What builds show on a terminal, and elsewhere.

import { stripVTControlCharacters } from "node:util";
import { RAMP } from "../preview/rig.js";
import { project } from "../support/dbuild.js";
import { testWith } from "../support/servers.js";
import { pathWithCommands } from "../support/shell.js";

const test = testWith("script");
const ESCAPE = "\x1b";
const COLOR = new RegExp(`${ESCAPE}\\[\\d+m`);

/** Its step lasts until the test lets it end. */
const HELD = `[command.held]
args = ["sh", "-c", "until [ -e \\"$0\\" ]; do sleep 0.05; done; printf partial; touch done.txt", "GATE"]
outputs = ["done.txt"]
`;

function terminalProject(t, files) {
  const p = project(t, files, { PATH: pathWithCommands(t), TERM: "xterm", NO_COLOR: "" });
  const onTerminal = (command, env) => p.spawn(["script", "-qefc", `exec ${command}`, "/dev/null"], { env });
  return { p, onTerminal };
}

/** What is left on a screen that understands "up so many lines, and erase from there". */
function screenOf(output) {
  const [first, ...rest] = output.replaceAll("\r", "").split(new RegExp(`${ESCAPE}\\[(\\d+)A${ESCAPE}\\[J`));
  let screen = first;
  for (let at = 0; at < rest.length; at += 2) {
    screen = [...screen.split("\n").slice(0, -1 - Number(rest[at])), rest[at + 1]].join("\n");
  }
  return stripVTControlCharacters(screen);
}

test("a terminal shows what is running and how much is left, and then only the result", async (t) => {
  const { p, onTerminal } = terminalProject(t);
  p.write({ "dbuild.toml": HELD.replace("GATE", p.path("gate")) });
  const build = onTerminal("dbuild build");
  await build.until(({ stdout }) =>
    /1 of 1 left; 1 running, 0 waiting\n +[\d.]+ s command held\n$/.test(screenOf(stdout)),
  );
  p.write({ gate: "" });
  const { status, stdout } = await build.done;
  t.is(status, 0);
  t.regex(stdout, COLOR);
  t.regex(screenOf(stdout), /^partial\nran +command held, .*\nbuilt in .*: 1 ran\n$/);
});

test("NO_COLOR takes the colour away, and a pipe or a dumb terminal gets plain lines", async (t) => {
  const { p, onTerminal } = terminalProject(t, { "ramp.diderot": RAMP.replace("gain *", "gian *") });
  const shown = async (env) => (await onTerminal("dbuild build", env).done).stdout;
  t.regex(await shown({}), COLOR);
  t.notRegex(await shown({ NO_COLOR: "1" }), COLOR);
  t.false((await shown({ TERM: "dumb" })).includes(ESCAPE));
  const { stdout, stderr } = await p.dbuild(["build"]);
  t.regex(stdout, /\nbuild failed: .*\n$/);
  t.false((stdout + stderr).includes(ESCAPE));
});

test("the verdicts of tests are not mixed with what is left of the progress", async (t) => {
  const { p, onTerminal } = terminalProject(t, { "ramp.diderot": RAMP, "printed.txt": "note: plain\n" });
  const check = 'program.ramp = {}\ntest.t = { program = "ramp", inputs = ["done.txt"], printed = "printed.txt" }\n';
  p.write({ "dbuild.toml": check + HELD.replace("GATE", p.path("gate")) });
  const tests = onTerminal("dbuild test");
  await tests.until(({ stdout }) => / s command held\n/.test(screenOf(stdout)));
  p.write({ gate: "" });
  const screen = screenOf((await tests.done).stdout);
  t.regex(screen, /\npassed +t \(parallel\)\n1 passed, 0 failed\n$/);
  t.notRegex(screen, / left; /);
});
