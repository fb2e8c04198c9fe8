// The rule: after any history, an incremental build gives the same bytes as a clean one, and runs nothing needlessly.
// DBUILD_TEST_SWEEP=full tries many more histories, from a new seed.

import * as fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import test from "ava";
import fc from "fast-check";
import { cleanBuild, quickProject, snapshot } from "../support/builds.js";
import { project } from "../support/dbuild.js";
import { image, program } from "../support/stand-in.js";

const NAMES = ["a", "b", "c"];
/** A step for each place reads these files there by absolute paths, and declares none. */
const PLACES = ["inside", "outside"];
const UNDECLARED = ["optional", "listed/x", "listed/y"];
const FULL = process.env.DBUILD_TEST_SWEEP === "full";

const name = fc.constantFrom(...NAMES);
const small = fc.integer({ min: 1, max: 3 });
const source = fc.record({
  factor: small,
  gain: small,
  comment: fc.constantFrom("", "x", "y"),
  image: fc.constantFrom(undefined, "data.nrrd", "gen/made.nrrd"),
});
const step = (kind, fields = {}) => fc.record({ kind: fc.constant(kind), ...fields });
const undeclared = step("undeclared", {
  place: fc.constantFrom(...PLACES),
  file: fc.constantFrom(...UNDECLARED),
  value: fc.constantFrom(undefined, "1", "2"),
});
const change = fc.oneof(
  { arbitrary: undeclared, weight: 4 },
  step("edit", { name, field: fc.constantFrom("factor", "gain", "comment"), value: small }),
  step("add", { name, source }),
  step("revert", { back: small }),
  step("rename", { name, to: name }),
  step("delete", { name }),
  step("option", { name, option: fc.constantFrom("double", "snapshot", "debug") }),
  step("data", { value: small }),
  step("argument", { value: small }),
  step("damage", { which: fc.nat(), how: fc.constantFrom("remove", "alter", "chmod") }),
  step("kill", { afterMs: fc.integer({ min: 40, max: 400 }) }),
);

/** The state after a change of the sources. A state is `{ programs, data, argument, inside, outside }`. */
function apply(states, change) {
  const state = structuredClone(states.at(-1));
  const { programs } = state;
  const chosen = change.name in programs ? change.name : Object.keys(programs)[0];
  if (change.kind === "revert") return states.at(-1 - change.back) ?? states[0];
  if (change.kind === "add") programs[change.name] = { ...change.source };
  if (change.kind === "data" || change.kind === "argument") state[change.kind] = change.value;
  if (change.kind === "undeclared") state[change.place] = { ...state[change.place], [change.file]: change.value };
  if (!chosen) return state;
  if (change.kind === "edit") programs[chosen][change.field] = change.value;
  if (change.kind === "option") programs[chosen][change.option] = !programs[chosen][change.option];
  if (change.kind === "rename" || change.kind === "delete") {
    const moved = programs[chosen];
    delete programs[chosen];
    if (change.to) programs[change.to] = moved;
  }
  return state;
}

function readerOf(place, { root }) {
  const args = JSON.stringify([
    "sh",
    "-c",
    `grep -h . ${root}/optional ${root}/listed/* > gen/${place} 2>/dev/null; true`,
  ]);
  return `[command.${place}]\nargs = ${args}\noutputs = ["gen/${place}"]\n`;
}

function filesOf({ programs, data, argument }, readers) {
  const tables = Object.entries(programs).map(
    ([name, { double = false, snapshot = false, debug = false }]) =>
      `[program.${name}]\nsource = "${name}.diderot"\ndouble = ${double}\nsnapshot = ${snapshot}\ndebug = ${debug}\n`,
  );
  const maker = `[program.maker]\nsource = "maker.diderot"
[run.make]\nprogram = "maker"\nargs = ["-gain", "${argument}", "-o", "gen/made.nrrd"]\noutputs = ["gen/made.nrrd"]\n`;
  return {
    "dbuild.toml": [maker, ...tables, ...readers].join(""),
    "maker.diderot": program({ factor: 9, image: "data.nrrd" }),
    "data.nrrd": image({ value: data }),
    ...Object.fromEntries(Object.entries(programs).map(([name, spec]) => [`${name}.diderot`, program(spec)])),
  };
}

/** Writes only what differs, and with the old modification time, as the worst of editors would. */
function save(workspace, state) {
  const places = { inside: workspace, outside: workspace.outside };
  const readers = workspace.outside ? PLACES.map((place) => readerOf(place, places[place])) : [];
  update(
    workspace,
    filesOf(state, readers),
    NAMES.map((name) => `${name}.diderot`),
  );
  for (const place of workspace.outside ? PLACES : []) {
    fs.mkdirSync(places[place].path("listed"), { recursive: true });
    update(places[place], state[place] ?? {}, UNDECLARED);
  }
}

function update(folder, files, removable) {
  for (const path of removable) if (!files[path] && folder.exists(path)) folder.remove(path);
  for (const [path, text] of Object.entries(files)) {
    if (!text || (folder.exists(path) && folder.read(path) === text)) continue;
    folder.write({ [path]: text });
    fs.utimesSync(folder.path(path), 1e9, 1e9);
  }
}

function damage(workspace, { which, how }) {
  const outputs = Object.keys(snapshot(workspace, "build", "gen"));
  const path = outputs[which % outputs.length];
  if (how === "remove") workspace.remove(path);
  else if (how === "chmod") fs.chmodSync(workspace.path(path), 0o600);
  else fs.writeFileSync(workspace.path(path), "x".repeat(workspace.read(path).length));
}

/** An altered product whose program is gone is the user's file, so a build leaves it. The user then removes it. */
function removeAlteredLeftovers(workspace, { programs }) {
  for (const name of NAMES.filter((name) => !(name in programs))) {
    const path = `build/parallel/${name}`;
    if (workspace.exists(path) && /^x+$/.test(workspace.read(path))) workspace.remove(path);
  }
}

/** For each action that a state has, something that is equal whenever its inputs must be. */
function needsOf({ programs, data, argument, ...places }) {
  const needs = { "run make": [data, argument] };
  for (const place of PLACES) needs[`command ${place}`] = [place, ...UNDECLARED.map((file) => places[place]?.[file])];
  for (const [name, spec] of Object.entries({
    ...programs,
    maker: { factor: 9, gain: 1, comment: "", image: "data.nrrd" },
  })) {
    const { factor, gain, comment, image, double = false, snapshot = false, debug = false } = spec;
    const kernel = [factor, Boolean(image), double, snapshot, debug && name];
    needs[`parse ${name}`] = [factor, gain, comment, image, double];
    needs[`object ${name} parallel strand.cpp`] = kernel;
    for (const stage of ["codegen", "object", "link"]) needs[`${stage} ${name}`] = [...kernel, gain, image];
  }
  const identity = (action) => `${action.split(" ").toSpliced(1, 1)} ${JSON.stringify(needs[action])}`;
  return new Map(Object.keys(needs).map((action) => [action, identity(action)]));
}

test("after any history, a build equals a clean one and repeats no work", async (t) => {
  t.timeout(FULL ? 4 * 3600_000 : 600_000);
  const rounds = fc.array(fc.array(change, { minLength: 1, maxLength: 3 }), { minLength: 6, maxLength: 6 });
  const property = fc.asyncProperty(fc.dictionary(name, source, { minKeys: 1 }), rounds, async (programs, rounds) => {
    const workspace = Object.assign(quickProject(t, {}), { outside: project(t) });
    const states = [{ programs, data: 0, argument: 0 }];
    const done = new Set();
    save(workspace, states[0]);
    for (const [round, changes] of [[], ...rounds].entries()) {
      for (const change of changes) {
        if (change.kind === "damage") damage(workspace, change);
        else if (change.kind === "kill") await killedBuild(workspace, change.afterMs);
        else states.push(apply(states, change));
        save(workspace, states.at(-1));
      }
      const result = await workspace.build();
      expect(result.ok, result.stderr);
      removeAlteredLeftovers(workspace, states.at(-1));
      const needs = needsOf(states.at(-1));
      for (const action of result.ran) {
        const need = needs.get(action) ?? needs.get(action.split(" ").slice(0, 2).join(" "));
        expect(action.startsWith("runtime") ? round === 0 : !done.has(need), `${action} ran needlessly`);
      }
      for (const need of needs.values()) done.add(need);
      if (round === 0 || (!FULL && round % 2 === 1)) continue;
      const clean = await cleanBuild(t, workspace);
      expect(
        JSON.stringify(snapshot(workspace, "build", "gen")) === JSON.stringify(clean.files),
        "a clean build differs",
      );
      expect(
        workspace.list("build").every((path) => fs.statSync(workspace.path(`build/${path}`)).mode & 0o100),
        "not executable",
      );
    }
  });
  const sweep = FULL ? { numRuns: 100 } : { numRuns: 4, seed: 5, endOnFailure: true };
  await t.notThrowsAsync(fc.assert(property, { ...sweep, includeErrorInReport: true }));
});

test("the product of a deleted program goes, unless the user has altered it", async (t) => {
  const workspace = quickProject(t, {});
  const spec = { factor: 1, gain: 1, comment: "" };
  save(workspace, { programs: { a: spec, b: spec }, data: 0, argument: 0 });
  t.true((await workspace.build()).ok);
  workspace.write({ "build/parallel/b": "mine" });
  save(workspace, { programs: {}, data: 0, argument: 0 });
  t.true((await workspace.build()).ok);
  t.deepEqual(workspace.list("build/parallel").sort(), ["b", "maker"]);
  t.is(workspace.read("build/parallel/b"), "mine");
});

async function killedBuild(workspace, afterMs) {
  const build = workspace.start(["build"]);
  await Promise.race([sleep(afterMs), build.done]);
  await build.stop("SIGKILL");
}

function expect(holds, otherwise) {
  if (!holds) throw new Error(otherwise);
}
