// The order of a collection on the sequential target.

import { readFileSync } from "node:fs";
import test from "ava";
import { project } from "../support/dbuild.js";
import { readNrrd } from "../support/nrrd.js";
import { build } from "../support/programs.js";

/** Strand 2 stabilizes in the first step, and the others in the second. */
const source = (method, global = "") => `#version 2.0
  const bool never = false;
  strand S(int id) {
    output int out = id;
    int age = 0;
    update { ${method} age += 1; if (id == 2 || age == 2) stabilize; }
  }
  update { ${global} }
  create_collection { S(i) | i in 0..3 }`;

async function orderOf(t, text, flags) {
  const { run, path } = await build(t, text, { target: "sequential", flags });
  await run();
  return readNrrd(path("out.nrrd")).values.join(" ");
}

const ORDERS = {
  "without new or die, strands stay in order of creation": [source(""), "0 1 2 3"],
  "a new that never runs still puts stable strands first": [source("if (never) new S(9);"), "2 1 0 3"],
  "so does a die that never runs": [source("if (never) die;"), "2 1 0 3"],
  "so does a global die that never runs": [source("", "if (never) die;"), "2 1 0 3"],
};

for (const [title, [text, order]] of Object.entries(ORDERS)) {
  test.serial(title, async (t) => {
    for (const flags of [[], ["--no-optimize"]]) t.is(await orderOf(t, text, flags), order);
  });
}

test.serial("IR that is not marked as reordered keeps its order of creation, with new and die too", async (t) => {
  const folder = project(t, { "a.diderot": source("if (id == 0) { new S(9); die; }") });
  const { stdout: ir } = await folder.dbuild(["ir", "a.diderot"]);
  const orders = [];
  for (const text of [ir, ir.replace(" reordered", "")]) {
    folder.write({ "b.dir": text });
    t.is((await folder.diderotc(["--exec", "--target=sequential", "b.dir"])).status, 0);
    await folder.exec(["./b"]);
    orders.push(readNrrd(folder.path("out.nrrd")).values.join(" "));
  }
  t.deepEqual(orders, ["2 1 3 9", "1 2 3 9"]);
});

test.serial("strands that run ahead in lanes end in the order of those that print, which run one by one", async (t) => {
  const family = (print) => `#version 2.0
  input bool talks = false;
  int step = 0;
  strand S(int seed) {
    output int luck = seed;
    output real weight = 0;
    start { if (luck % 7 == 0) new S(luck + 1); if (luck % 31 == 0) die; if (luck % 37 == 0) stabilize; }
    update {
      ${print}
      luck = (25173 * luck + 13849) % 65536;
      weight += |inv([[luck, 1, 2], [3, step, 4], [5, 6, weight]])|;
      foreach (int k in 1..luck / 16 % 9 - 6) new S((luck + k) % 65536);
      if (luck / 64 % 4 == 0) die;
      if (luck / 256 % 9 == 0 || step == 8) stabilize;
    }
  }
  update { step += 1; if (step == 10) stabilize; }
  create_collection { S(i * 7919 % 65536) | i in 0..2999 }`;
  const orders = [];
  for (const print of ["", "if (talks) print(luck);"]) {
    const { run, path } = await build(t, family(print), { target: "sequential" });
    t.regex(readFileSync(path("program.cxx"), "utf8"), print ? /DD_IN_LANES 0/ : /DD_IN_LANES 1/);
    t.like(await run(), { status: 0 });
    orders.push(readNrrd(path("luck.nrrd")).values);
  }
  t.true(orders[0].length > 3000);
  t.is(orders[0].join(), orders[1].join());
});
