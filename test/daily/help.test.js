// `--help`, and completion in real shells.

import test from "ava";
import { project } from "../support/dbuild.js";
import { testWith } from "../support/servers.js";
import { allCommands, pathWithCommands, unknownWords } from "../support/shell.js";

test.serial("every command has help, with an example that uses real flags", async (t) => {
  const p = project(t);
  for (const { words } of allCommands()) {
    const { status, stdout, stderr } = await p.dbuild([...words, "--help"]);
    const [, examples = ""] = (stdout + stderr).split(/^Examples?:/m);
    t.is(status, 0);
    t.regex(examples, new RegExp(`dbuild ${words.join(" ")}|diderotc `), `dbuild ${words.join(" ")} --help`);
    t.deepEqual(
      examples.split("\n").flatMap((line) => unknownWords(line.trim())),
      [],
    );
  }
  t.deepEqual(unknownWords("dbuild biuld && dbuild cache gc --max-sise 1"), ["biuld", "--max-sise"]);
});

const FILES = {
  "dbuild.toml": `program.render.source = "a.diderot"\nprogram.ridges.source = "b.diderot"
    command.resample.args = ["true"]\ntest.ripple.program = "render"`,
  "a.diderot": "",
};

const COMPLETIONS = [
  ["dbuild wat", "watch"],
  ["dbuild cache st", "stats"],
  ["dbuild build --keep", "--keep-going"],
  ["dbuild build --target par", "parallel"],
  ["dbuild build --json ri", "ridges"],
  ["dbuild test r", "ripple"],
  ["dbuild run re", "render"],
  ["dbuild init --template str", "streamlines"],
  ["dbuild compile a.did", "a.diderot"],
];

/** Types each line and a tab into an interactive shell, whose `dbuild` then only writes down its last argument. */
async function completedBy(t, shell, setup) {
  const p = project(t, FILES, { PATH: pathWithCommands(t), TERM: "vt100" });
  const recorder = 'record() { for last; do :; done; echo "$last" >> typed; }';
  const lines = COMPLETIONS.map(([line]) => `${line}\t\x01record `);
  const input = `${[setup, recorder, ...lines, "exit"].join("\n")}\n`;
  await p.exec(["script", "-qec", shell, "/dev/null"], { input, env: { HOME: p.root } });
  return p.read("typed").trim().split("\n");
}

const EXPECTED = COMPLETIONS.map(([, word]) => word);

testWith("script", "bash")("bash completes commands, flags, targets, programs and files", async (t) => {
  t.deepEqual(await completedBy(t, "bash --norc -i", 'eval "$(dbuild completion bash)"'), EXPECTED);
});

testWith("script", "zsh")("zsh completes them too", async (t) => {
  const setup = 'bindkey -e; autoload -U compinit; compinit -uD; eval "$(dbuild completion zsh)"';
  t.deepEqual(await completedBy(t, "zsh -f -i", setup), EXPECTED);
});

testWith("fish")("fish completes them too", async (t) => {
  const p = project(t, FILES, { PATH: pathWithCommands(t) });
  const script = ["dbuild completion fish | source", ...COMPLETIONS.map(([line]) => `complete -C '${line}'`)];
  const { stdout } = await p.exec(["fish", "--no-config", "-c", script.join("\n")], { env: { HOME: p.root } });
  t.deepEqual(stdout.trim().replace(/\t.*/g, "").split("\n"), EXPECTED);
});
