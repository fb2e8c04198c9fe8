// Outputs that stay zero while a strand is active are not moved by steps. That must never show.

import { readFileSync } from "node:fs";
import test from "ava";
import { project } from "../support/dbuild.js";

const OUTPUTS = {
  "set as it stabilizes": [true, "0", "if (luck < 9) { NAME = luck + NAME; stabilize; }"],
  "set as it dies": [true, "0", "if (luck > 90) { NAME = luck; die; }"],
  "set by the stabilize method": [true, "0", "", "NAME += id;"],
  "set and left active": [false, "0", "if (luck == 50) NAME = id;"],
  "set before it may stabilize": [false, "0", "if (luck % 5 == 0) { NAME = id; if (luck % 2 == 0) stabilize; }"],
  "set in a loop": [
    false,
    "0",
    "foreach (int k in 0..luck % 3) { if (k == 2) NAME = luck; if (luck == 40) stabilize; }",
  ],
  "not zero at first": [false, "1", "if (luck == 60) { NAME = 7; stabilize; }"],
  "not zero in children": [false, "born", "if (luck == 61) { NAME = 7; stabilize; }"],
};

/** A reduction over each output, which never runs, keeps them all from being blank. */
function source(isReduced) {
  const each = (write) =>
    Object.values(OUTPUTS)
      .map((parts, at) => write(parts).replaceAll("NAME", `out${at}`))
      .join("\n");
  return `#version 2.0
  input bool talks = false;
  int clock = 0;
  strand S(int id, int born) {
    ${each(([, first]) => `output int NAME = ${first};`)}
    update {
      int luck = (id * 31 + clock * 17) % 101;
      if (luck % 4 == 1) new S((id * 5 + clock) % 1000003, 1);
      ${each(([, , update]) => update)}
    }
    stabilize { ${each(([, , , stabilize = ""]) => stabilize)} }
  }
  update {
    clock += 1;
    ${isReduced ? each(() => "if (talks) print(sum { s.NAME | s in S.all });") : ""}
    if (clock == 7) stabilize;
  }
  create_collection { S(i, 0) | i in 0..19999 }`;
}

async function observe(t, isReduced, flags) {
  const folder = project(t, { "program.diderot": source(isReduced), "run/empty": "" });
  t.like(await folder.diderotc(["--exec", "--snapshot", "--target=parallel", ...flags, "program.diderot"]), {
    status: 0,
  });
  t.like(await folder.exec(["../program", "-s", "3", "-n", "3"], { cwd: "run" }), { status: 0 });
  const columns = /#define DD_COLUMNS\(X\) (.*)/.exec(readFileSync(folder.path("program.cxx"), "utf8"))[1];
  const bits = [...columns.matchAll(/(\d+), 0\)/g)].map(([, number]) => Number(number));
  return {
    areBlank: bits.filter((own) => own & 1).map((own) => (own & 16) !== 0),
    files: folder.list("run").map((file) => [file, folder.read(`run/${file}`, "base64")]),
  };
}

test("blank outputs give the files and snapshots of ordinary ones, in lanes and one strand at a time", async (t) => {
  const ordinary = await observe(t, true, []);
  t.false(ordinary.areBlank.includes(true));
  t.true(ordinary.files.length > 2 * Object.keys(OUTPUTS).length);
  for (const flags of [[], ["--scalar"]]) {
    const { areBlank, files } = await observe(t, false, flags);
    t.deepEqual(
      areBlank,
      Object.values(OUTPUTS).map(([isBlank]) => isBlank),
    );
    t.true(JSON.stringify(files) === JSON.stringify(ordinary.files));
  }
});
