import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";
import test from "ava";
import { lineOf, readNrrd } from "../support/nrrd.js";
import { build, example } from "../support/programs.js";
import { testWith } from "../support/servers.js";

const HOSTS = fileURLToPath(new URL("../runtime/hosts", import.meta.url));
const LINE = lineOf([1, 2, 4, 8]);

async function echo(t, files = {}) {
  const flags = ["--snapshot", "--runtime-log"];
  const folder = await build(t, example("echo"), { flags, files: { "line.nrrd": LINE, ...files } });
  const read = (name) => readFileSync(folder.path(name), "latin1");
  const contents = () =>
    Object.fromEntries(
      readdirSync(folder.path("."))
        .filter((name) => !name.startsWith("program") && lstatSync(folder.path(name)).isFile())
        .map((name) => [name, read(name)]),
    );
  /** Asserts that the command fails before the run, and changes no file. */
  async function refuses(words, pattern) {
    const before = contents();
    const { status, stdout, stderr } = await folder.shell(`./program ${words}`);
    t.deepEqual([status, stdout, contents()], [1, "", before], words);
    t.regex(stderr, pattern, words);
  }
  return { ...folder, read, contents, refuses };
}

test.serial("a file holds the format that its ending promises, in any letter case", async (t) => {
  const { run, read } = await echo(t);
  const starts = {
    PNG: "\x89PNG",
    Pgm: "P5\n3 2\n255\n\x01\x02",
    VTK: "# vtk",
    TXT: "1 2 3\n",
    NRRD: "NRRD",
    out: "NRRD",
  };
  for (const [ending, start] of Object.entries(starts)) {
    await run(["-o-steps", `a.${ending}`]);
    t.true(read(`a.${ending}`).startsWith(start), ending);
  }
  await run(["-o-colour", "b.ppm", "-o-steps", "b.NHDR"]);
  t.true(read("b.ppm").startsWith("P6\n3 2\n255\n\0\0\0\0\x80\0"));
  await run(["-o-steps", "c.RAW"]);
  t.deepEqual([read("b.raw").length, read("c.RAW")], [24, read("b.raw")]);
});

testWith("teem-unu")("Teem reads the VTK and PPM files", async (t) => {
  const { run, shell, path } = await echo(t);
  await run(["-o-colour", "colour.vtk", "-o-steps", "steps.vtk"]);
  await run(["-o-colour", "colour.ppm"]);
  await shell("for name in *.vtk *.ppm; do teem-unu save -f nrrd -i $name -o $name.nrrd; done");
  t.like(readNrrd(path("steps.vtk.nrrd")), { sizes: "3 2 1", values: [1, 2, 3, 2, 3, 4] });
  t.like(readNrrd(path("colour.ppm.nrrd")), { sizes: "3 3 2" });
  await run();
  t.like(readNrrd(path("colour.vtk.nrrd")), { sizes: "3 3 2 1", values: readNrrd(path("colour.nrrd")).values });
});

test.serial("an ending that cannot be honoured is refused before the run", async (t) => {
  const { refuses } = await echo(t);
  for (const ending of ["mgz", "TXT.GZ", "Hdr", "xlsx", "jpg", "mha", "dcm"]) {
    await refuses(`-o-steps a.${ending}`, /dbuild does not write \.\w+ files/);
  }
  await refuses("-o-steps lines.TCK", /a \.tck file holds lines/);
  await refuses("-o-colour a.pgm", /a PGM needs a 2-D grid with 1 component, and this output is a 2-D grid with 3/);
  await refuses("-o-steps a.ppm", /a PPM needs/);
  await refuses("-o-colour a.txt", /text needs/);
  await refuses("-o-steps .", /Is a directory/);
  await refuses("-s 1 -sp-steps nowhere/a", /No such file/);
});

test.serial("two outputs cannot be one file, by any spelling or link", async (t) => {
  const { refuses, shell } = await echo(t, { old: "old" });
  await shell("ln old hard; ln -s old soft; ln -s absent dangling; ln -s . here");
  for (const words of [
    "-o-steps a -o-colour ./a",
    "-o-steps a -o-colour here/a",
    "-o-steps old -o-colour hard",
    "-o-steps old -o-colour soft",
    "-o-steps absent -o-colour dangling",
    "-o-steps colour.nrrd",
    "-o-steps trail-data.nrrd",
    "-o-steps a.nhdr -o-colour a.raw",
    "-o-steps a -print a",
    "-o-steps a --log-file a",
    "-o-steps - -o-colour /dev/stdout",
    "-s 1 -sp-steps a -sp-colour a",
    "-s 1 -o-steps colour-0002.nrrd",
  ]) {
    await refuses(words, /would both be written to/);
  }
});

test.serial("only a name that the user chose replaces an input", async (t) => {
  const detached = (data) => `NRRD0005\ntype: uchar\ndimension: 1\nsizes: 4\nencoding: raw\ndata file: ${data}\n`;
  const { refuses, run, shell, read } = await echo(t, {
    "steps.nrrd": LINE,
    "steps-0003.nrrd": LINE,
    "scan.raw": "abcd",
    "a.nhdr": detached("steps.nrrd"),
    "b.nhdr": detached("scan.raw"),
    "c.nhdr": detached("steps-%04d.nrrd 3 3 1 1"),
  });
  for (const words of [
    "-line ./steps.nrrd",
    "-line - < steps.nrrd",
    "-line a.nhdr",
    "-line c.nhdr -s 1",
    "-line steps-0003.nrrd -s 3",
  ]) {
    await refuses(words, /and replace the input/);
  }
  await refuses("-o-steps out -o-colour scan.nhdr", /its samples would replace "scan.raw"/);
  await shell("echo old > scan.nhdr");
  await refuses("-line b.nhdr -o-colour scan.nhdr", /and replace the input/);
  t.like(await run(["-line", "steps.nrrd", "-o-steps", "steps.nrrd"]), { status: 0 });
  t.not(read("steps.nrrd"), LINE);
  await shell("ln -sf line.nrrd colour.nrrd");
  await refuses("-line b.nhdr", /"colour.nrrd" and replace the input "line.nrrd"/);
});

test.serial("a replaced file keeps its permissions and its symbolic link, and a hard link the old bytes", async (t) => {
  const { run, shell, path, read } = await echo(t, { "data/private": "old", shared: "old" });
  chmodSync(path("data/private"), 0o600);
  chmodSync(path("shared"), 0o664);
  await shell("ln -s data/private soft; ln shared backup; ln -s data/new dangling");
  await run(["-o-steps", "soft", "-o-colour", "shared", "-print", "dangling"]);
  const mode = (name) => statSync(path(name)).mode & 0o777;
  t.deepEqual([mode("data/private"), mode("shared"), read("backup")], [0o600, 0o664, "old"]);
  t.true(lstatSync(path("soft")).isSymbolicLink() && read("data/private").startsWith("NRRD"));
  t.regex(read("data/new"), /^false 3/);
  await shell("umask 027; ./program");
  t.is(mode("steps.nrrd"), 0o640);
});

test.serial("pipes and open descriptors are written in place", async (t) => {
  const { shell, read, path } = await echo(t, { log: "before\n" });
  await shell("mkfifo pipe.txt; cat pipe.txt > got & ./program -o-steps pipe.txt; wait");
  t.true(lstatSync(path("pipe.txt")).isFIFO());
  t.is(read("got"), "1 2 3\n2 3 4\n");
  await shell("./program -o-steps /dev/stdout -o-colour /dev/fd/3 >> log 3> third; echo after >> log");
  t.regex(read("log"), /^before\nfalse 3 .*\nNRRD.*after\n$/s);
  t.regex(read("third"), /^NRRD/);
});

test.serial("a failed write or a signal leaves every old file, and no other", async (t) => {
  const { shell, contents } = await echo(t);
  // Without O_TMPFILE, as on NFS, temporary files have names.
  await shell(`cc -shared -fPIC '${HOSTS}/no-tmpfile.c' -o program-nfs.so`);
  for (const preload of ["", "LD_PRELOAD=./program-nfs.so"]) {
    const command = `${preload} ./program -o-steps a.nhdr`;
    t.like(await shell(`${command} -print said -s 100; mkfifo stuck-data.nrrd`), { stdout: "" });
    const before = contents();
    // The limit lets the first three files through, and not the last.
    const limited = await shell(`ulimit -f 16; ${command} -count 100 --log-file /dev/null`);
    t.regex(limited.stderr, /cannot write "trail-data.nrrd": File too large/);
    t.deepEqual(contents(), before);

    // The last output fills a pipe whose reader takes one byte, which shows that the others are written.
    const stuck = `${command} -count 400 -print said -o-trail stuck & exec 3< stuck-data.nrrd; head -c 1 <&3 > /dev/null`;
    for (const signal of ["TERM", "HUP", "USR1"]) {
      const { stdout } = await shell(`${stuck}; ls -A | grep -c tmp$; kill -${signal} $!; wait $!; kill -l $?`);
      t.regex(stdout, new RegExp(`^${preload ? "5" : "\\d"}\n${signal}\n$`));
      t.deepEqual(contents(), before);
    }
  }
});

test.serial("a run that fails keeps its printed text, and one that cannot start leaves the old", async (t) => {
  const { run, read } = await echo(t, { said: "old" });
  t.like(await run(["-print", "said", "-line", "absent"]), { status: 1 });
  t.is(read("said"), "old");
  t.like(await run(["-print", "said", "-o-steps", "/dev/full"]), { status: 1 });
  t.regex(read("said"), /^false 3/);
});

test.serial("the elements of an earlier run do not outlive their lengths", async (t) => {
  const { run, path } = await echo(t, { "trail-data-0000.nrrd": "old" });
  await run(["-s", "9"]);
  t.false(existsSync(path("trail-data-0000.nrrd")));
});
