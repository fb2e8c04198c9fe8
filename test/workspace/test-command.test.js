// `dbuild test`, and its comparison of arrays.

import { gzipSync } from "node:zlib";
import test from "ava";
import { junitReport } from "../../src/cli/junit.ts";
import { digest, project } from "../support/dbuild.js";
import { RAMP, ranAt, unique } from "../support/lab.js";
import { lineOf, readNrrd } from "../support/nrrd.js";
import { compare as compareFiles } from "../support/unpacker.js";

test("a test is created by --update, runs once on each target, and fails past its tolerance", async (t) => {
  const p = project(t, {
    "ramp.diderot": RAMP,
    "dbuild.toml": `
      [program.ramp]
      targets = ["sequential", "parallel"]
      [test.double]
      program = "ramp"
      args = ["-scale", 2]
      expected = { "v.nrrd" = "stored/v.nrrd" }
      printed = "stored/printed.txt"
      tolerance = { absolute = 0.01 }
      ${unique()}`,
  });
  const missing = await p.dbuild(["test", "--json"]);
  t.deepEqual(ranAt(digest(missing.stdout), "run"), ["run test.double parallel", "run test.double sequential"]);
  t.is(missing.status, 1);
  t.regex(missing.stderr, /stored\/v.nrrd does not exist; --update creates it/);

  t.is((await p.dbuild(["test", "--update"])).status, 0);
  t.deepEqual([readNrrd(p.path("stored/v.nrrd")).values, p.exists("v.nrrd")], [[0, 2, 4, 6], false]);
  t.regex(p.read("stored/printed.txt"), /^scale 2/);

  const near = lineOf([0, 2.005, 4, 6]);
  const passed = await p.write({ "stored/v.nrrd": near }).dbuild(["test", "--json", "--update"]);
  t.deepEqual([passed.status, digest(passed.stdout).ran, p.read("stored/v.nrrd")], [0, [], near]);

  p.edit("stored/v.nrrd", "2.005", "2.5").write({ "stored/printed.txt": "other\n" });
  for (const attempt of ["first", "repeated"]) {
    const failed = await p.dbuild(["test", "double", "--junit", "reports/junit.xml"]);
    t.is(failed.status, 1, attempt);
    t.regex(failed.stdout, /v.nrrd differs in 1 of 4 samples; at \[1\] it has 2.5 and the run wrote 2 /);
    t.regex(failed.stdout, /printed.txt has "other" on line 1, but the run printed "scale 2/);
    t.regex(p.read("reports/junit.xml"), /<testsuite name="dbuild" tests="2" failures="2" errors="0"/);
  }

  p.edit("dbuild.toml", '"-scale"', '"-wrong"');
  t.is((await p.dbuild(["test", "--target", "parallel", "--junit", "junit.xml"])).status, 1);
  t.regex(p.read("junit.xml"), /tests="1" failures="0" errors="1".*-wrong/s);
  t.is((await p.dbuild(["test", "triple"])).status, 2);
});

const header = (fields) => `NRRD0005\ntype: float\ndimension: 1\nsizes: 3\n${fields}\n`;

test("a stored array may be compressed, big-endian, detached or in text with CRLF", async (t) => {
  const big = Buffer.from(new Float32Array([1, Number.NaN, -Infinity]).buffer).swap32();
  const p = project(t, {
    actual: lineOf([1, "nan", "-inf"]),
    crlf: lineOf([1, "NaN", "-Inf"]).replaceAll("\n", "\r\n"),
    gzip: Buffer.concat([Buffer.from(header("endian: big\nencoding: gzip\n")), gzipSync(big)]),
    hex: header("endian: big\nencoding: hex\n") + big.toString("hex"),
    detached: header("endian: big\nencoding: raw\nbyte skip: -1\ndata file: samples"),
    samples: Buffer.concat([Buffer.from("skipped"), big]),
  });
  for (const stored of ["crlf", "gzip", "hex", "detached"]) {
    t.is(await compareFiles(p.path(stored), p.path("actual"), { absolute: 0, relative: 0 }), undefined, stored);
  }
});

test("no tolerance hides a NaN, an infinity, another size or a file that is cut short", async (t) => {
  const compare = (stored, actual) => {
    const p = project(t, { stored, actual });
    return compareFiles(p.path("stored"), p.path("actual"), { absolute: 1e30, relative: 1 });
  };
  t.regex(await compare(lineOf([1, 2]), lineOf([1, "nan"])), /at \[1\] it has 2 and the run wrote NaN/);
  t.regex(await compare(lineOf(["inf"]), lineOf([1])), /it has Infinity/);
  t.regex(await compare(lineOf([1]), lineOf([1, 2])), /^holds 1 samples of type f32, but the run wrote 2 /);
  t.regex(await compare(header("endian: big\nencoding: raw\n"), lineOf([1, 2, 3])), /^cannot be compared: .*truncated/);
  t.is(await compare("P5 a", "P5 b"), "has other bytes");
});

test("names and messages stay text in a JUnit report", (t) => {
  const report = junitReport([{ name: 'a"<b', target: "cuda", ms: 0, fault: { kind: "error", text: "]]>&\u001b" } }]);
  t.true(report.includes('name="a&#34;&#60;b (cuda)"'));
  t.true(report.includes(">]]&#62;&#38;\ufffd</error>"));
});

test("a test of a detached header compares its samples, and stores them in one file", async (t) => {
  const p = project(t, {
    "ramp.diderot": RAMP,
    "dbuild.toml": `
      program.ramp = {}
      test.a = { program = "ramp", args = ["-o", "{outputs}"], expected = { "v.nhdr" = "stored/a.nrrd" } }`,
  });
  t.is((await p.dbuild(["test", "--update"])).status, 0);
  t.deepEqual([p.list("stored"), readNrrd(p.path("stored/a.nrrd")).values], [["a.nrrd"], [0, 1, 2, 3]]);
  p.edit("dbuild.toml", '"-o"', '"-scale", 2, "-o"');
  t.regex((await p.dbuild(["test"])).stdout, /differs in 3 of 4 samples/);
});

test("build and watch refuse a test, whose verdict they would not show", async (t) => {
  const p = project(t, { "ramp.diderot": RAMP, "dbuild.toml": 'program.ramp = {}\ntest.check.program = "ramp"' });
  for (const command of ["build", "watch"]) {
    const { status, stderr } = await p.dbuild([command, "ramp", "check"]);
    t.deepEqual([status, stderr], [2, 'dbuild: error: "check" is a test; run it with `dbuild test`\n']);
  }
});
