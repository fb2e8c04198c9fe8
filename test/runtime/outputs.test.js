import { existsSync, readdirSync, readFileSync } from "node:fs";
import test from "ava";
import { lineOf, readNrrd } from "../support/nrrd.js";
import { build, example } from "../support/programs.js";
import { testWith } from "../support/servers.js";

const echo = (t) => build(t, example("echo"), { flags: ["--snapshot"], files: { "line.nrrd": lineOf([1, 2, 4, 8]) } });

test.serial("the name of an output chooses its format", async (t) => {
  const { run, shell, path } = await echo(t);
  await run(["-o-steps", "steps.txt", "-o-colour", "colour.nhdr"]);
  t.is(readFileSync(path("steps.txt"), "utf8"), "1 2 3\n2 3 4\n");
  t.regex(readFileSync(path("colour.nhdr"), "utf8"), /\nsizes: 3 3 2\n.*\ndata file: \.\/colour\.raw\n$/s);
  t.is(readFileSync(path("colour.raw")).length, 18 * 4);

  await shell("./program -print /dev/null -o-steps - -o-colour /dev/null | cat > piped");
  t.deepEqual(readNrrd(path("piped")), { sizes: "3 2", kinds: "space space", values: [1, 2, 3, 2, 3, 4] });
});

test.serial("/dev/null as a prefix discards dynamic sequences and snapshots", async (t) => {
  const { run, path } = await echo(t);
  const discarded = ["-o-trail", "-sp-trail", "-sp-colour", "-sp-steps"].flatMap((option) => [option, "/dev/null"]);
  t.like(await run(["-s", "2", ...discarded]), { status: 0, stderr: "" });
  t.deepEqual(
    readdirSync("/dev").filter((name) => name.startsWith("null-")),
    [],
  );
  t.false(existsSync(path("trail-len.nrrd")));
  t.true(existsSync(path("steps.nrrd")));
});

test.serial("a text file keeps all digits of ints and doubles", async (t) => {
  const textOf = async (declaration, flags) => {
    const source = `#version 2.0
      strand S(int i) { output ${declaration}; update { stabilize; } }
      create_array { S(i) | i in 0..1 }`;
    const { run, path } = await build(t, source, { flags });
    await run(["-o", "out.txt"]);
    return readFileSync(path("out.txt"), "utf8");
  };
  t.is(await textOf("int out = 123456789 + i", []), "123456789\n123456790\n");
  t.is(
    await textOf("int[2] out = {-i, 9007199254740993}", ["--long-int"]),
    "0 9007199254740993\n-1 9007199254740993\n",
  );
  t.is(await textOf("vec2 out = [i/3.0, 1.0e300]", ["--double"]), "0 1e+300\n0.3333333333333333 1e+300\n");
});

testWith("teem-unu")("a PNG takes reals from 0 to 1 and ints from 0 to 255", async (t) => {
  const { run, shell, path } = await echo(t);
  await run(["-o-colour", "colour.png", "-o-steps", "steps.png"]);
  await shell("for name in colour steps; do teem-unu save -f nrrd -i $name.png -o $name.decoded; done");
  t.deepEqual(readNrrd(path("colour.decoded")).values.slice(0, 12), [0, 0, 0, 0, 128, 0, 0, 255, 0, 255, 0, 0]);
  t.deepEqual(readNrrd(path("steps.decoded")).values, [1, 2, 3, 2, 3, 4]);
});

test.serial("an output that cannot be written is refused before the run", async (t) => {
  const { run } = await echo(t);
  t.like(await run(["-o-steps", "nowhere/steps.nrrd"]), {
    status: 1,
    stdout: "",
    stderr: 'Error: cannot write "nowhere/steps.nrrd": No such file or directory\n',
  });
});

test.serial("a full disk gives one line and status 1, and leaves no part of a file", async (t) => {
  const { run, shell, path } = await echo(t);
  const full = (what) => ({ status: 1, stderr: `Error: cannot write ${what}: No space left on device\n` });
  t.like(await run(["-o-steps", "/dev/full"]), full('"/dev/full"'));
  t.like(await run(["-print", "/dev/full"]), full("the printed text"));
  t.like(await shell("ln -s /dev/full full.png; ./program -o-colour full.png"), full('"full.png"'));
  t.like(await shell("ulimit -f 1; ./program -count 100 -o-colour big.nrrd"), { status: 1 });
  t.false(existsSync(path("big.nrrd")));
});

test.serial("snapshots of a dynamic sequence are numbered by step, and an empty one draws a warning", async (t) => {
  const { run, path } = await echo(t);
  const { stderr } = await run(["-s", "3", "-sp-trail", "film"]);
  t.is(stderr, 'Warning: "film-data-0000.nrrd" would be empty, so it is not written\n');
  t.deepEqual(
    readdirSync(path(".")).filter((name) => name.startsWith("film")),
    ["data-0003", "data-0004", "len-0000", "len-0003", "len-0004"].map((part) => `film-${part}.nrrd`),
  );
  t.deepEqual(readNrrd(path("trail-len.nrrd")).values, [0, 0, 0, 1, 1, 2, 3, 1, 4, 2, 6, 3]);
  t.deepEqual(readNrrd(path("trail-data.nrrd")).values, [1, 2, 2, 10, 11, 11, 12, 12, 12]);
});

test.serial("an output of more than 2 GiB is written whole, with no second copy in memory", async (t) => {
  const source = `#version 2.0
    strand S(int i) { output int[4] out = {0, 0, 0, i}; update { stabilize; } }
    create_array { S(i) | i in 1..140000000 }`;
  const { shell } = await build(t, source);
  const { stdout, stderr } = await shell("ulimit -v 3000000; ./program -n 2 -o - | tail -c 4 | od -An -td4");
  t.deepEqual([stdout.trim(), stderr], ["140000000", ""]);
});
