// Matrices whose values come from a glob or from a table.

import test from "ava";
import { loadWorkspace } from "../../src/workspace/index.ts";
import { quickProject } from "../support/builds.js";
import { digest, project } from "../support/dbuild.js";

const study = (source, extra = "") => `
  [command.map]
  matrix.subject = ${source}
  args = ["sh", "-c", 'echo "$(cat "$1")$3" > "$2"', "sh", "data/{subject}/scan", "{outputs}", "${extra}"]
  outputs = ["gen/{subject}.txt"]
  [command.summary]
  args = ["sh", "-c", "cat gen/*.txt > summary"]
  inputs = ["gen/*.txt"]
  outputs = ["summary"]`;
const SCANS = { "data/a/scan": "1", "data/b c/scan": "2" };

/** The name and arguments of each step of a one-command manifest, or its first problem. */
function expand(t, matrix, args, files) {
  const manifest = `[command.c]\nmatrix = { ${matrix} }\nargs = ${JSON.stringify(args)}\n${files.more ?? ""}`;
  const loaded = loadWorkspace(project(t, { ...files, "dbuild.toml": manifest }).root);
  return loaded.ok
    ? loaded.value.commands.map(({ name, args }) => [name, ...args].join("|"))
    : loaded.problems[0].message;
}

test("a new subject runs its own step and the summary, and watch mode notices it", async (t) => {
  const workspace = quickProject(t, { "dbuild.toml": study('{ glob = "data/{subject}/scan" }'), ...SCANS });
  t.deepEqual((await workspace.build()).ran, ["command map-a", "command map-b_c", "command summary"]);
  await workspace.write({ "data/d/notes": "" }).build();
  t.deepEqual((await workspace.write({ "data/d/scan": "3" }).build()).ran, ["command map-d", "command summary"]);
  workspace.remove("data/a");
  t.deepEqual((await workspace.build()).ran, ["command summary"]);

  const watcher = workspace.start(["watch", "--json"]);
  await watcher.line();
  workspace.write({ "data/.e/scan": "4" });
  await workspace.exec(["mv", "data/.e", "data/e"]);
  t.deepEqual(digest(await watcher.line()).ran, ["command map-e", "command summary"]);
  t.is(workspace.read("summary"), "2\n3\n4\n");
});

test("a new or changed row runs its own step and the summary, and watch mode notices it", async (t) => {
  const manifest = study('{ table = "subjects.csv" }', ",{subject.age}");
  const workspace = quickProject(t, { "dbuild.toml": manifest, "subjects.csv": "subject,age\na,30\n", ...SCANS });
  await workspace.build();
  workspace.write({ "subjects.csv": "note,subject,age\nnew,b c,40\n,a,30\n" });
  t.deepEqual((await workspace.build()).ran, ["command map-b_c", "command summary"]);

  const watcher = workspace.start(["watch", "--json"]);
  await watcher.line();
  workspace.write({ next: "subject,age\na,31\nb c,40\n" });
  await workspace.exec(["mv", "next", "subjects.csv"]);
  t.deepEqual(digest(await watcher.line()).ran, ["command map-a", "command summary"]);
  t.is(workspace.read("summary"), "1,31\n2,40\n");
});

test("a glob may have several variables, repeat one, and match folders", (t) => {
  const files = { "d/s1/t1/s1+(x).nii": "", "d/s1/t2/s1+(x).nii": "", "d/s2/t1/s1+(x).nii": "", "d/README": "" };
  t.deepEqual(expand(t, 's = { glob = "d/{s}/{t}/{s}+(x).*" }, k = [7]', ["{s}", "{t}", "{k}"], files), [
    "c-s1-t1-7|s1|t1|7",
    "c-s1-t2-7|s1|t2|7",
  ]);
  t.deepEqual(expand(t, 's = { glob = "d/{s}/" }', ["{s}"], files), ["c-s1|s1", "c-s2|s2"]);
  t.regex(expand(t, 's = { glob = "d/*" }', ["x"], files), /this glob must hold \{s\}/);
  t.is(expand(t, 's = { glob = "e/{s}" }', ["x"], files), 'nothing matches "e/{s}"');
  t.regex(
    expand(t, 's = { glob = "d/{s}" }', ["x"], { ...files, more: 'outputs = ["d/{s}-fa"]' }),
    /matches the output/,
  );
});

test("a table reads the same however it was saved", (t) => {
  const plain = 'Subject ID,site\n007,"Zürich, CH"\n#2,Bern\n';
  const tables = [
    plain,
    plain.replace("Subject ID,site", "SUBJECT id,Site"),
    `\ufeff${plain.replaceAll("\n", "\r\n")}`,
    plain.replaceAll("\n", "\r"),
    Buffer.from('\ufeffSubject ID\tsite\r\n007\t"Zürich, CH"\r\n#2\tBern', "utf16le"),
    "sep=;\nStudy 7, wave 2;;\n;;\n;Subject ID;site;\n;007;Zürich, CH;\n\n;;\n;#2;Bern;\n",
    'Subject ID , site\n 007 , "Zürich, CH" \n"Subject ID","site"\n"#2","Bern"',
  ];
  for (const table of tables) {
    const steps = expand(t, 's = { table = "t.csv", column = "Subject ID" }', ["{s}", "{s.site}"], { "t.csv": table });
    t.deepEqual(steps, ["c-007|007|Zürich, CH", "c-_2|#2|Bern"], String(table));
  }
});

test("a table that is ambiguous or incomplete is refused with the cause", (t) => {
  const reasons = [
    ["id,age\na,1", 'has no column "s"; its first row has "id, age"'],
    ["s,agee\na,1", 'has no column "age"; did you mean "agee"?'],
    ["s,age\na,1\nb,", 'has no "age" for "b"'],
    ["s,age\n,1", 'has no "s" on line 2'],
    ["s,age\na,1\na,2", 'has "a" as its "s" on line 2 and again on line 3'],
    ["s,age\na,1,5", "has more cells than its header has columns on line 2"],
    ["s,age,age\na,1,5", 'has two columns named "age"'],
    ["s,age\n", "has no rows below its header"],
    ['s,age\na,1\n"b,2\nc,3', "cannot be read: Quote Not Closed"],
    [Buffer.from("s,age\nZürich,1", "latin1"), "has bytes that are not UTF-8 text on line 2"],
    ["s,age\na,1\nTotal,1", 'ends with a summary row, "Total", on line 3'],
    ["s,age\na,1\nSaved on Monday", "has text that is no row on line 3"],
    ["", "is empty"],
  ];
  for (const [table, reason] of reasons) {
    const message = expand(t, 's = { table = "t.csv" }', ["{s.age}"], { "t.csv": table });
    t.true(String(message).startsWith(`the table "t.csv" ${reason}`), String(message));
  }
});
