// Talks to `dbuild lsp` as an editor does, over its standard input and output.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import test from "ava";
import { createProtocolConnection } from "vscode-languageserver/node";
import { DBUILD } from "../support/dbuild.js";

const IMAGE = "NRRD0004\ntype: float\ndimension: 2\nsizes: 2 2\nencoding: ascii\n\n1 2 3 4\n";
const SOURCE = `#version 2.0
input real gain ("how bright") = 2;
field#1(2)[] F = ctmr ⊛ load_image("a.nrrd");
function real twice(real x) = 2*x;
strand ray(int i) {
  output vec2 pos = [i, 0];
  update {
    /* 𝜑 */ real gain = twice(gain);
    pos = gain*∇F(pos) + [sum{ q.pos[0] | q in sphere(1) }, 0];
    stabilize;
  }
}
create_array { ray(i) | i in 0..3 }
`;

async function startEditor(t) {
  const folder = mkdtempSync(join(tmpdir(), "dbuild lsp é "));
  const server = spawn(process.execPath, [DBUILD, "lsp", "--stdio"], { stdio: ["pipe", "pipe", "inherit"] });
  const connection = createProtocolConnection(server.stdout, server.stdin);
  t.teardown(() => {
    connection.dispose();
    server.kill();
    rmSync(folder, { recursive: true });
  });
  connection.listen();
  await connection.sendRequest("initialize", { processId: process.pid, rootUri: null, capabilities: {} });
  await connection.sendNotification("initialized", {});
  const textDocument = { uri: pathToFileURL(join(folder, "src", "a.diderot")).href };
  let version = 0;
  mkdirSync(join(folder, "src"));
  writeFileSync(join(folder, "src", "a.nrrd"), IMAGE);

  /** Gives the diagnostics that follow, as `line:character-character message`. */
  const notify = (method, parameters) =>
    new Promise((resolve) => {
      connection.onNotification("textDocument/publishDiagnostics", ({ diagnostics }) =>
        resolve(
          diagnostics.map(
            ({ range: { start, end }, message }) => `${start.line}:${start.character}-${end.character} ${message}`,
          ),
        ),
      );
      connection.sendNotification(`textDocument/${method}`, {
        ...parameters,
        textDocument: { ...textDocument, ...parameters.textDocument, version: ++version },
      });
    });
  return {
    ...{ folder, server, connection, notify },
    open: (text) => notify("didOpen", { textDocument: { languageId: "diderot", text } }),
    replace: ([start, end], text) => notify("didChange", { contentChanges: [{ range: { start, end }, text }] }),
    ask: (method, position) => connection.sendRequest(`textDocument/${method}`, { textDocument, position }),
  };
}

/** The start and end of the first `part` of the first `context`. */
function find(context, part = context, source = SOURCE) {
  const lines = source.slice(0, source.indexOf(context) + context.indexOf(part)).split("\n");
  const start = { line: lines.length - 1, character: lines.at(-1).length };
  return [start, { ...start, character: start.character + part.length }];
}

test.serial("diagnostics follow each edit, and leave with the document", async (t) => {
  const editor = await startEditor(t);
  t.deepEqual(await editor.open(SOURCE), []);
  t.deepEqual(await editor.replace(find("twice(gain)", "twice"), "twcie"), [
    "7:25-30 there is no function or field named 'twcie'; did you mean 'twice'?",
  ]);
  t.deepEqual(await editor.replace(find("= 2;", "2"), ""), ["1:33-34 expected an expression, but found ';'"]);
  t.deepEqual(await editor.notify("didClose", {}), []);
  t.deepEqual(await editor.open(`\ufeff#version 3\r\n`), ["0:1-11 the version must be 1.0 or 2.0"]);
  await editor.connection.sendRequest("shutdown");
  editor.connection.sendNotification("exit");
  t.deepEqual(await once(editor.server, "exit"), [0, null]);
});

test.serial("hover shows types, and definitions are found, even beside a syntax error", async (t) => {
  const editor = await startEditor(t);
  await editor.open(SOURCE.replace("stabilize;", "pos = ;").replaceAll("\n", "\r\n"));
  const hover = async (...place) => (await editor.ask("hover", find(...place)[0]))?.contents.value.split("\n")[1];
  t.is(await hover("(gain)", "gain"), 'input real gain ("how bright")');
  t.is(await hover("gain*"), "real gain");
  t.is(await hover("∇F"), "field#0(2)[2]");
  t.is(await hover("⊛"), "field#1(2)[]");
  t.is(await hover("twice(gain)"), "function real twice(real x)");
  t.is(await hover("q in"), "ray q");
  t.is(await hover("update"), undefined);
  const definition = async (...place) => Object.values((await editor.ask("definition", find(...place)[0])).range);
  t.deepEqual(await definition("(gain)", "gain"), find("gain"));
  t.deepEqual(await definition("gain*"), find("real gain =", "gain"));
  t.deepEqual(await definition("q.pos", "pos"), find("pos"));
  t.deepEqual(await definition("ray(i)"), find("ray"));
  t.is(await editor.ask("definition", find("sphere")[0]), null);
});

test.serial("a backslash and a name complete to a symbol, except in a string", async (t) => {
  const editor = await startEditor(t);
  const source = 'x = \\nab + \\ + \\Ome; print("\\n");';
  await editor.open(source);
  const edits = async (...place) =>
    (await editor.ask("completion", find(...place, source)[1])).map(({ textEdit }) => textEdit);
  const [start, end] = find("\\nab", "\\nab", source);
  t.deepEqual(await edits("\\nab", "\\nab"), [{ range: { start, end }, newText: "∇" }]);
  t.like(await edits("\\Ome", "\\Ome"), [{ newText: "Ω" }]);
  const all = (await edits("\\ +", "\\")).map(({ newText }) => newText);
  for (const symbol of "⊛•⋅×⊗∇∘∞παβγζηθλμξρστφψω") t.true(all.includes(symbol), symbol);
  t.deepEqual(await edits('"\\n', "\\n"), []);
});

test.serial("a workspace's program is checked with its own constants and working folder", async (t) => {
  const editor = await startEditor(t);
  const source = SOURCE.replace('load_image("a.nrrd")', "load_image(FILE)").replace(
    "input",
    "const string FILE; input",
  );
  const manifest = `
    [program.a]
    source = "src/a.diderot"
    constants = { FILE = '"made.nrrd"' }
    [command.make]
    args = ["cp", "src/a.nrrd", "made.nrrd"]
    outputs = ["made.nrrd"]`;
  writeFileSync(join(editor.folder, "src", "a.diderot"), source);
  writeFileSync(join(editor.folder, "dbuild.toml"), manifest);
  t.deepEqual(await editor.open(source), [
    `2:24-40 cannot check the use of the image "made.nrrd": it is not made yet; run 'dbuild build make'`,
  ]);
  writeFileSync(join(editor.folder, "made.nrrd"), IMAGE);
  t.deepEqual(await editor.notify("didSave", {}), []);
});

test("a warning says when a mistake in the manifest keeps its settings from being used", async (t) => {
  const editor = await startEditor(t);
  const manifest = '[program.a]\nsource = "src/a.diderot"\nworkdir = "src"\n';
  writeFileSync(join(editor.folder, "dbuild.toml"), `${manifest}doubel = true\n`);
  const [first, ...others] = await editor.open(SOURCE);
  t.regex(first, /^0:0-1 this file is checked without the manifest, .*: \.\.\/dbuild.toml:4:1: error: .*doubel/);
  writeFileSync(join(editor.folder, "dbuild.toml"), manifest);
  t.deepEqual(await editor.notify("didSave", {}), others);
});
