import { readFileSync } from "node:fs";
import test from "ava";
import { lineOf } from "../support/nrrd.js";
import { build, example } from "../support/programs.js";

const files = { "line.nrrd": lineOf([1, 2, 4, 8]), "points.txt": "0.5 1\n2 3.25\n" };
const echo = (t, more = {}) => build(t, example("echo"), { flags: ["--snapshot"], files: { ...files, ...more } });

test.serial("inputs have their defaults, and a successful run says nothing of its own", async (t) => {
  const { run } = await echo(t);
  t.like(await run(), {
    status: 0,
    stdout: "false 3 0.100000001 none [[1,0],[0,1]] {[1,2],[3,4]} {[5,6]} 3\n",
    stderr: "",
  });
});

test.serial("every kind of input is set from words, and the last of a repeated option counts", async (t) => {
  const { run } = await echo(t);
  const words = "-flag YES -count 9 -count 2.0 -level' -inf -label -l -turn 1 -2 .5 1e3 --input-ends 4 3 2 1";
  const { stdout } = await run([...words.split(" "), "-points", "points.txt", "-line", "-"], {
    input: lineOf([10, 20, 40], "uchar"),
  });
  t.is(stdout, "true 2 -inf -l [[1,-2],[0.5,1000]] {[4,3],[2,1]} {[0.5,1],[2,3.25]} 30\n");
});

test.serial("a wrong command line gets its cause, the usage and status 1", async (t) => {
  const { run } = await echo(t);
  const causes = {
    "-size 3": 'unknown option "-size"',
    "-count=3": 'unknown option "-count=3"',
    stray: 'unexpected word "stray"',
    "-o x.nrrd": 'unknown option "-o"',
    "-turn 1 2 3": "-turn needs 4 values",
    "-flag maybe": '-flag needs true or false, not "maybe"',
    "-count many": '-count needs an integer, not "many"',
    "-count 3000000000": "-count cannot take 3000000000, which does not fit an int of 32 bits",
    "-level' 0,5": `-level' cannot take "0,5": write decimals with a point, and components as separate words`,
    "-l -1": "-l cannot be negative",
  };
  for (const [words, cause] of Object.entries(causes)) {
    const { status, stdout, stderr } = await run(words.split(" "));
    t.deepEqual([status, stdout, stderr.split("\n")[0]], [1, "", `ERROR: ${cause}`]);
    t.regex(stderr, /\nusage: program /);
  }
});

test.serial("-h shows the usage, --help describes each option, and neither runs the program", async (t) => {
  const { run } = await echo(t);
  const [short, long] = [await run(["-h"]), await run(["--help"])];
  t.deepEqual([short.status, short.stdout, long.status, long.stdout], [0, "", 0, ""]);
  t.regex(short.stderr, /\[-turn REAL\*4\].*\[-o-trail PREFIX\].*\[-n N\]/s);
  t.false(short.stderr.includes("switch"));
  t.true(long.stderr.includes('a "switch" with 100% ??/ effect (bool; default: false)'));
  t.true(long.stderr.includes("(real; default: 0.1)"));
});

test.serial("-print, -t and -v send their text where scripts expect it", async (t) => {
  const { run, path } = await echo(t);
  t.regex((await run(["-print", "said.txt", "-t"])).stdout, /^usr=\d+\.\d+\n$/);
  t.regex(readFileSync(path("said.txt"), "utf8"), /^false 3 /);
  const verbose = await run(["-v", "-t", "-print", "/dev/null"]);
  t.is(verbose.stdout, "");
  t.regex(verbose.stderr, /\ndone: 4 steps, in \S+ seconds\n$/);
});

test.serial("files with a byte order mark and CRLF load like clean ones", async (t) => {
  const windows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  const { run } = await echo(t, { "a.txt": windows(files["points.txt"]), "b.nrrd": windows(lineOf([0, 10, 30])) });
  t.regex((await run(["-points", "a.txt", "-line", "b.nrrd"])).stdout, / \{\[0.5,1\],\[2,3.25\]\} 20\n$/);
});

test.serial("a table's last line counts without its end, and blank lines after it do not", async (t) => {
  const header = `NRRD0005\n# ${"long ".repeat(900)}\ntype: uchar\ndimension: 1\nsizes: 3\nencoding: raw\ndata file: abc`;
  const { run } = await echo(t, {
    cut: "1 2\n3 4",
    padded: "1 2\n3 4\n\n \n",
    abc: "ace",
    "a.nhdr": `${header}\nspacings: 1.5`,
  });
  for (const points of ["cut", "padded"]) {
    t.regex((await run(["-points", points, "-line", "a.nhdr"])).stdout, / \{\[1,2\],\[3,4\]\} 99\n$/);
  }
});

test.serial("an input file that cannot be used gets one line that says why", async (t) => {
  const raw = (fields) => `NRRD0005\ntype: float\n${fields}\nendian: little\nencoding: raw\n\n12345678`;
  const bad = {
    "empty.nrrd": ["", "it is empty"],
    "short.nrrd": [raw("dimension: 1\nsizes: 4"), "it has 2 of the 4 values"],
    "plane.nrrd": [raw("dimension: 2\nsizes: 2 2"), "it has 2 spatial axes, but image(1)[] needs 1"],
    "pairs.nrrd": [raw("dimension: 2\nsizes: 2 1\nkinds: 2-vector space"), "it has 2 components in a sample"],
    "flat.nrrd": [raw("dimension: 1\nsizes: 2\nspace dimension: 1\nspace directions: (0)"), "do not span"],
    "vast.nrrd": [raw("dimension: 1\nsizes: 99999999999"), "more than 2147483647 samples"],
    "words.nrrd": [lineOf([1, "two", 3]), "two"],
    "long.nrrd": [raw(`dimension: 1\nsizes: ${"x".repeat(3000)}`), "line 4 of its header is too long"],
    "long.pgm": [`P5\n${"x".repeat(3000)}\n`, "a line of its header is too long"],
    "zeros.nrrd": [lineOf([1, "\0".repeat(3000)]), "not a number"],
    "lost.nhdr": ["NRRD0005\ntype: uchar\ndimension: 1\nsizes: 2\nencoding: raw\ndata file: gone.raw\n", "gone.raw"],
  };
  const { run } = await echo(t, Object.fromEntries(Object.entries(bad).map(([name, [text]]) => [name, text])));
  for (const [name, [, cause]] of [
    ...Object.entries(bad),
    ["absent", ["", "No such file"]],
    [".", ["", "it is a folder"]],
  ]) {
    const { status, stdout, stderr } = await run(["-line", name]);
    t.deepEqual([status, stdout, stderr.split("\n").length], [1, "", 2], stderr);
    t.true(stderr.startsWith(`Error: cannot load the image "${name}" for "line": `) && stderr.includes(cause), stderr);
  }
});

test.serial("an image whose components could lie on either of two axes gets advice that works", async (t) => {
  const source = `#version 2.0
input image(1)[2] pairs;
strand S(int i) { output int n = 0; update { print(size(pairs)); stabilize; } }
create_array { S(i) | i in 0..0 }`;
  const image = (kinds) => `NRRD0005\ntype: float\ndimension: 2\nsizes: 2 2\n${kinds}encoding: ascii\n\n1 2 3 4\n`;
  const { run } = await build(t, source, { files: { plain: image(""), marked: image("kinds: list ???\n") } });
  t.regex((await run(["-pairs", "plain"])).stderr, /axis 0 or its axis 1 .* `unu axinfo -a AXIS -k list`\n$/);
  t.like(await run(["-pairs", "marked"]), { status: 0, stdout: "{2}" });
});
