// Runs the manual's examples. Each page has a scratch folder, and its fenced blocks are taken from top to bottom:
//
//   with `file=NAME`    written to that file
//   `console`           each `$` line must succeed, or fail if it ends in `# fails`, and print the lines below it,
//                       in which `...` stands for any text
//   with `terminal=NAME` the same, in a terminal beside the first: its command keeps running, and prints the lines of
//                       the later blocks of that name, until one of them is `^C`
//   `diderot`           must compile, if it begins with `#version`
//   `toml`              must be a manifest, or a part of one
//   `sh`                not run, but its dbuild commands and flags must exist

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import test from "ava";
import { DEFAULT_COMPILE_OPTIONS } from "../../src/compiler/api.ts";
import { compile } from "../../src/compiler/index.ts";
import { Manifest } from "../../src/workspace/manifest.ts";
import { project, ROOT } from "../support/dbuild.js";
import { pathWithCommands, unknownWords } from "../support/shell.js";
import { PAGES, transcript } from "./markdown.js";

function patternOf(line) {
  const literal = (text) =>
    text.replace(/[^\w\s]/g, (mark) => (mark < "\x80" ? `\\${mark}` : mark)).replace(/ +/g, " +");
  return new RegExp(line.split("...").map(literal).join(".*"));
}

const CHECKS = {
  diderot(t, body) {
    if (!body.startsWith("#version")) return;
    const { diagnostics } = compile(body, DEFAULT_COMPILE_OPTIONS, () => ({ problem: "not made", pending: true }));
    t.deepEqual(
      diagnostics.filter(({ severity }) => severity === "error"),
      [],
      body,
    );
  },

  toml(t, body) {
    const problems = new Manifest(project(t, { "dbuild.toml": body }).root, ".").problems();
    t.deepEqual(
      problems.map(({ message }) => message),
      [],
      body,
    );
  },

  sh(t, body) {
    t.deepEqual(body.split("\n").flatMap(unknownWords), [], body);
  },

  async console(t, body, folder) {
    for (const { command, printed } of transcript(body)) {
      const { status, stdout } = await folder.exec(["sh", "-c", `exec 2>&1; ${command}`]);
      t.is(status !== 0, command.endsWith("# fails"), `${command}\n${stdout}`);
      for (const line of printed) t.regex(stdout, patternOf(line), command);
    }
  },
};

/** Takes one block of a terminal whose command runs on while the reader works in another. */
async function followTerminal(terminals, { terminal, body }, folder) {
  for (const line of body.trim().split("\n")) {
    const running = terminals.get(terminal);
    if (line.startsWith("$ ")) terminals.set(terminal, folder.spawn(["sh", "-c", `exec ${line.slice(2)} 2>&1`]));
    else if (line === "^C") await running.stop("SIGINT");
    else await running.until(({ stdout }) => patternOf(line).test(stdout));
  }
}

for (const { path, blocks, links } of PAGES) {
  if (blocks.some(({ language }) => language in CHECKS)) {
    test.serial(`the examples in ${path} work`, async (t) => {
      const folder = project(t, {}, { PATH: pathWithCommands(t) });
      const terminals = new Map();
      for (const block of blocks) {
        const { language, file, terminal, body } = block;
        if (file) folder.write({ [file]: body });
        if (terminal) await followTerminal(terminals, block, folder);
        else await CHECKS[language]?.(t, body, folder);
      }
      t.pass();
    });
  }

  test(`the links in ${path} lead somewhere`, (t) => {
    const isBroken = (link) => {
      const [file, anchor] = link.split("#");
      const target = file ? join(dirname(path), file) : path;
      return anchor
        ? !PAGES.find((page) => page.path === target)?.anchors.includes(anchor)
        : !existsSync(join(ROOT, target));
    };
    t.deepEqual(
      links.filter((link) => !link.includes("://") && isBroken(link)),
      [],
    );
  });
}

test("the README links to every page", (t) => {
  const [readme, ...pages] = PAGES;
  t.deepEqual(
    pages.map(({ path }) => path).filter((path) => !readme.links.includes(path)),
    [],
  );
});
