// The resident runner: edits, drafts, coarse pictures, crashes, and its end.

import { readFileSync } from "node:fs";
import ava from "ava";
import { novelNumber } from "../support/builds.js";
import { project } from "../support/dbuild.js";
import { DEVICE_ENV, testOnCuda } from "../support/devices.js";
import { until } from "../support/servers.js";
import { connect, DOUBLER, descendants, imageOf, isAlive, RAMP, RAMP_RUN, runnersOf, SLOW } from "./rig.js";

const test = ava.serial;
const IS_FULL = process.env.DBUILD_TEST_SWEEP === "full";
const RAMP_FILES = { "ramp.diderot": RAMP, "dbuild.toml": RAMP_RUN };
const PICTURE = "run.picture";

/** Selects the view, and waits until its draft is compiled and the watcher has nothing left to do. */
async function warm(client, view) {
  await client.select(view);
  client.build = undefined;
  // The build before may still end after the selection, and has no draft.
  await client.watch.until(({ stdout }) => / draft\b.*\nbuilt in/s.test(stdout));
  await client.settled(view);
  await until("the build has ended", () => client.build?.state === "ok");
}

test("a changed number reaches the page with no compiler, and ends as the bytes of a clean build", async (t) => {
  const client = await connect(t, { ...RAMP_FILES, "ramp.diderot": RAMP.replace("row];", "row] * 1.0 + 0.0;") });
  const { workspace, watch, history } = client;
  await warm(client, PICTURE);
  const [runner] = runnersOf(watch);

  // An optimiser would drop the first two, the third is a default, and the fourth a size.
  const unique = `0.${Date.now()}`;
  const edits = [
    ["* 1.0", "* 2.0", (values) => values[9] === 22],
    ["+ 0.0", `+ ${unique}`, (values) => values[0] === Math.fround(Number(unique))],
    ["[1, 10]", "[1, 100]", (values) => Math.floor(values[9]) === 202],
    ["0 .. 3", "0 .. 4", (values) => values.length === 40],
  ];
  for (const [from, to, holds] of edits) {
    const [seen, logged] = [history.length, watch.stdout.length];
    workspace.edit("ramp.diderot", from, to);
    const drafted = () => history.slice(seen).find(({ result }) => result?.isDraft);
    await until("the draft has a result", drafted);
    t.true(holds(await client.floatsOf(drafted().result)), to);
    await watch.until(({ stdout }) => stdout.slice(logged).includes("built in"));
    t.notRegex(watch.stdout.slice(logged), /ran +(object|link).* draft/);
    await client.settled(PICTURE);
  }
  t.deepEqual(runnersOf(watch), [runner]);

  const clean = project(t, { "ramp.diderot": workspace.read("ramp.diderot"), "dbuild.toml": RAMP_RUN });
  await clean.build();
  for (const name of ["ramp.nrrd", "build/parallel/ramp"]) t.is(workspace.read(name, "hex"), clean.read(name, "hex"));
  const shown = await client.bytesOf((await client.settled(PICTURE)).result);
  t.true(clean.read("ramp.nrrd", "hex").endsWith(shown.toString("hex")));
});

test("changed code is loaded into the same runner, with the image that it holds", async (t) => {
  const client = await connect(t, {
    "twice.diderot": DOUBLER,
    "ramp.nrrd": imageOf("1 2").replace("type:", `${"# padding\n".repeat(2 ** 17)}type:`),
  });
  const view = "program.twice";
  await warm(client, view);
  const [runner] = runnersOf(client.watch);
  const bytesRead = () => Number(/rchar: (\d+)/.exec(readFileSync(`/proc/${runner}/io`, "utf8"))[1]);
  const [before, { result }] = [bytesRead(), client.views.get(view)];
  client.workspace.edit("twice.diderot", "2 * F", "2 - F");
  const edited = await client.viewOnce(view, (state) => state.result.serial !== result.serial);
  t.deepEqual([await client.floatsOf(edited.result), edited.result.isDraft], [[1, 0], false]);
  t.deepEqual(runnersOf(client.watch), [runner]);
  t.true(bytesRead() - before < 2 ** 19);
});

test("changed code is shown by a sketch, once, with the bytes of the built program", async (t) => {
  const samples = Array.from({ length: 512 }, (_, at) => Math.sin(at * at));
  const client = await connect(t, {
    "noise.nrrd": `NRRD0004\ntype: float\ndimension: 3\nsizes: 8 8 8\nencoding: ascii\n\n${samples.join(" ")}\n`,
    "rays.diderot": `#version 2.0
      field#2(3)[] F = bspln3 ⊛ clamp(load_image("noise.nrrd"));
      strand Ray(int row) {
        output real sum = 0;
        real x = 0;
        update {
          vec3 p = [x, row / 7.0, x / 3];
          if (F(p) > 0) sum += (F(p) + |∇F(p)|);
          x += 0.37;
          if (x > 8) stabilize;
        }
      }
      create_array { Ray(row) | row in 0 .. 49 }`,
    "dbuild.toml": '[program.rays]\n[run.picture]\nprogram = "rays"\noutputs = ["sum.nrrd"]\n',
  });
  const { workspace, history } = client;
  await warm(client, PICTURE);
  for (const name of ["sin", "cos"]) {
    const [seen, { serial }] = [history.length, client.views.get(PICTURE).result];
    client.build = undefined;
    workspace.edit("rays.diderot", "sum += ", `sum += ${name}(x + 1.0 / ${novelNumber()}) * `);
    await until("the build has ended", () => client.build?.state === "ok");
    const { result } = await client.settled(PICTURE);
    const serials = new Set([serial, ...history.slice(seen).map((view) => view.result.serial)]);
    t.deepEqual([...serials], [serial, result.serial]);
    t.true(workspace.read("sum.nrrd", "hex").endsWith((await client.bytesOf(result)).toString("hex")));
    const outcomeOf = (file) => client.build.stages.find((stage) => stage.name === `rays sketch ${file}`)?.outcome;
    t.is(outcomeOf("strand.cpp"), "ran");
    // Only the first edit needs the probes, which another run of this test may have left in the cache.
    t.is(outcomeOf("probes.cpp") !== undefined, name === "sin");
  }
});

test("after many edits the runner has not grown, and its result is that of a clean build", async (t) => {
  const edits = IS_FULL ? 1000 : Number(process.env.DBUILD_TEST_EDITS ?? 40);
  const client = await connect(t, { "slow.diderot": SLOW });
  const { workspace, watch } = client;
  const view = "program.slow";
  await warm(client, view);
  const [runner] = runnersOf(watch);
  const measure = () => ({
    kilobytes: Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${runner}/status`, "utf8"))[1]),
    modules: new Set(readFileSync(`/proc/${runner}/maps`, "utf8").match(/\d+ +\/memfd:/g)).size,
  });

  // Most edits change a number. Every tenth changes the code as well, between two forms.
  let early;
  for (let edit = 1; edit <= edits; edit++) {
    const scale = edit === edits ? 3 : edit + 3;
    const source = SLOW.replace("scale = 1.0", `scale = ${scale}.0`);
    workspace.write({ "slow.diderot": Math.floor(edit / 10) % 2 ? source.replace("sin(", "cos(") : source });
    const largest = ({ result }) => result.frames[0].outputs[0].array.ranges[0][1];
    await client.viewOnce(view, (state) => state.result.stride === 1 && largest(state) === Math.fround(scale * 127255));
    if (edit === 20) early = measure();
  }
  const { result, commandLine } = await client.settled(view);
  const late = measure();
  t.log({ edits, early, late });
  // A run's outputs alone take 128 kB.
  t.true(late.kilobytes <= early.kilobytes + 1024);
  t.true(late.modules <= 2);

  const clean = project(t, { "slow.diderot": workspace.read("slow.diderot") });
  await clean.build();
  await clean.exec(["sh", "-c", commandLine]);
  t.true(clean.read("value.nrrd", "hex").endsWith((await client.bytesOf(result)).toString("hex")));
});

for (const [target, testIt] of [
  ["parallel", test],
  ["opencl", test],
  ["cuda", testOnCuda],
]) {
  testIt(`a slow grid is shown coarsely first, and a newer change cancels it, on ${target}`, async (t) => {
    const client = await connect(t, { "slow.diderot": SLOW }, { args: ["--target", target], env: DEVICE_ENV });
    const view = "program.slow";
    // Coarse pictures have only even rows, so the full one never comes.
    await client.viewOnce(view, ({ controls }) => controls.length > 0);
    await client.set(view, { "-steps": ["5000"], "-oddSteps": ["2000000000"] });
    await client.select(view);
    const { result, activity } = await client.viewOnce(view, ({ result }) => result);
    const { stride } = result;
    t.true(stride > 1);
    t.deepEqual([activity, result.gridSizes], ["running", [256, 128]]);
    const values = await client.floatsOf(result);
    t.is(values.length, (256 / stride) * (128 / stride));
    t.true(
      values.every((value, at) => value === stride * (1000 * Math.floor(at / (256 / stride)) + (at % (256 / stride)))),
    );

    const runners = runnersOf(client.watch);
    await client.set(view, { "-steps": null, "-oddSteps": null });
    t.is((await client.floatsOf((await client.settled(view)).result)).at(-1), 127255);
    if (target === "parallel") t.deepEqual(runnersOf(client.watch), runners);
  });
}

test("a quick grid that turns slow is shown coarsely first, and a stopped one is marked as outdated", async (t) => {
  const client = await connect(t, { "slow.diderot": SLOW });
  const view = "program.slow";
  await warm(client, view);
  await client.set(view, { "-steps": ["5000"], "-oddSteps": ["2000000000"] });
  t.false((await client.viewOnce(view, ({ result }) => result.stride > 1)).isOutdated);
  await client.set(view, { "-steps": ["2000000000"] });
  await client.ask({ kind: "stop", view });
  t.like(client.views.get(view), { activity: "stopped", isOutdated: true });
});

test("a kept map of empty space serves only runs with its threshold", async (t) => {
  const samples = Array.from({ length: 64 * 64 }, (_, at) => at % 64);
  const files = {
    "ramp.nrrd": `NRRD0004\ntype: float\ndimension: 2\nsizes: 64 64\nencoding: ascii\n\n${samples.join(" ")}\n`,
    "count.diderot": `#version 2.0
      input real level = 50.5;
      field#0(2)[] F = tent ⊛ load_image("ramp.nrrd");
      strand Ray(int row) {
        output real hits = 0;
        real x = 1;
        update {
          if (inside([x, row], F) && F([x, row]) > level) hits += 1;
          x += 1;
          if (x > 60) stabilize;
        }
      }
      create_array { Ray(row) | row in 30 .. 30 }`,
  };
  const client = await connect(t, files, { env: { DBUILD_SKIP_EMPTY: "always" } });
  const view = "program.count";
  await warm(client, view);
  const { stderr } = await client.workspace.exec(["env", "DBUILD_SKIP_EMPTY=always", "build/parallel/count", "-v"]);
  t.regex(stderr, /skipping empty space/);
  for (const level of [50, 20, 20.25, 50]) {
    await client.set(view, { "-level": [String(level + 0.5)] });
    t.deepEqual(await client.floatsOf((await client.settled(view)).result), [60 - Math.floor(level)]);
  }
});

test("a crashed runner is reported and started again, and the watcher lives on", async (t) => {
  const client = await connect(t, RAMP_FILES);
  await warm(client, PICTURE);
  await client.set(PICTURE, { "-spin": ["true"] });
  const [runner] = runnersOf(client.watch);
  const ticks = () => Number(readFileSync(`/proc/${runner}/stat`, "utf8").split(" ")[13]);
  const before = ticks();
  await until("it spins", () => ticks() > before + 2);
  process.kill(runner, "SIGABRT");
  await client.viewOnce(PICTURE, ({ errors }) => errors[0]?.includes("SIGABRT"));
  await client.set(PICTURE, { "-spin": null, "-note": ["again"] });
  t.deepEqual((await client.viewOnce(PICTURE, ({ printed }) => printed === "note: again\n")).errors, []);
});

test("kill -9 of the watcher ends the runner and the build's own run", async (t) => {
  const client = await connect(t, {
    ...RAMP_FILES,
    "dbuild.toml": RAMP_RUN.replace('"-gain"', '"-spin", "on", "-gain"'),
  });
  await client.select(PICTURE);
  const running = () => descendants(client.watch.child.pid, /^(dbuild-runner|program)$/);
  await until("both run", () => running().length === 2);
  const processes = running();
  client.watch.child.kill("SIGKILL");
  await until("both are gone", () => !processes.some(isAlive));
  t.pass();
});

test("a file that is kept in place of another step's output builds without a complaint", async (t) => {
  const manifest = `${RAMP_RUN}[program.twice]\n[run.twice]\nprogram = "twice"\noutputs = ["value.nrrd"]\n`;
  const inFolder = (text) => text.replaceAll("ramp.nrrd", "gen/ramp.nrrd");
  const files = { "twice.diderot": inFolder(DOUBLER), "dbuild.toml": inFolder(manifest), "own.nrrd": imageOf("5 6") };
  const client = await connect(t, { ...RAMP_FILES, ...files });
  await warm(client, "run.twice");
  await client.set("run.twice", { "-scan": ["own.nrrd"] });
  client.build = undefined;
  await client.ask({ kind: "keep", view: "run.twice" });
  await until("it has run", () => client.build?.ms > 0 && client.build.stages.some(({ stage }) => stage === "run"));
  t.like(client.build, { state: "ok", errors: [] });
  t.is(client.workspace.read("value.nrrd", null).subarray(-4).readFloatLE(), 12);
});

test("a run follows the changed run whose output it reads, which leaves the workspace alone", async (t) => {
  const manifest = `${RAMP_RUN}[program.twice]\n[run.twice]\nprogram = "twice"\noutputs = ["value.nrrd"]\n`;
  const client = await connect(t, { ...RAMP_FILES, "twice.diderot": DOUBLER, "dbuild.toml": manifest });
  await warm(client, "run.twice");
  const built = client.workspace.read("ramp.nrrd", "hex");
  const shown = async (follows) => {
    await client.viewOnce("run.twice", (view) => view.follows.length === follows);
    return client.floatsOf((await client.settled("run.twice")).result);
  };
  t.deepEqual(await shown(0), [0, 2]);
  await client.set(PICTURE, { "-gain": ["5"] });
  t.deepEqual(await shown(1), [0, 10]);
  t.is(client.workspace.read("ramp.nrrd", "hex"), built);
  const { commandLine, result } = client.views.get("run.twice");
  await client.workspace.exec(["sh", "-c", commandLine]);
  t.true(client.workspace.read("preview-value.nrrd", "hex").endsWith((await client.bytesOf(result)).toString("hex")));

  // The built program refuses an empty grid too.
  await client.set(PICTURE, { "-columns": ["0"] });
  await client.viewOnce(PICTURE, ({ errors }) => errors[0]?.includes("no stable strands"));
  const orphan = await client.viewOnce("run.twice", ({ errors }) => errors.length > 0);
  t.deepEqual([orphan.errors, orphan.isOutdated], [["It reads what picture gives, which has failed."], true]);

  await client.set(PICTURE, { "-gain": null, "-columns": null });
  t.deepEqual(await shown(0), [0, 2]);
  t.like(client.views.get("run.twice"), { errors: [], isOutdated: false });
});
