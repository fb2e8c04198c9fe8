// `--executor slurm`, on a real cluster of one node.

import test from "ava";
import { interpret } from "../../src/engine/execution/slurm.ts";
import { project, ROOT, temporaryFolder } from "../support/dbuild.js";
import { RAMP, ranAt, shellCommand, unique } from "../support/lab.js";
import { readNrrd } from "../support/nrrd.js";
import { testWith, until } from "../support/servers.js";
import { SLURM_TOOLS, startSlurm } from "../support/slurm.js";
import { findTool } from "../support/tools.js";

const ON_SLURM = ["--executor", "slurm"];

const withSlurm = (title, body) =>
  testWith(...SLURM_TOOLS)(title, async (t) => {
    const slurm = await startSlurm();
    t.teardown(slurm.stop);
    const ended = async () => {
      await until("the queue is empty", () => slurm.jobs().length === 0);
      return slurm.finished();
    };
    await body(t, { ...slurm, ended, lab: (files, env) => project(t, files, { ...slurm.env, ...env }) });
  });

withSlurm("a sweep of 50 runs is 50 jobs, and one more value is one more job", async (t, { lab, ended }) => {
  const values = Array.from({ length: 50 }, (_, at) => at + 1);
  const p = lab({
    "ramp.diderot": RAMP,
    "dbuild.toml": `
      [program.ramp]
      macros = { UNIQUE = ${Date.now()} }
      [run.sweep]
      program = "ramp"
      matrix = { s = [${values}] }
      args = ["-scale", "{s}", "-o", "{outputs}"]
      outputs = ["gen/{s}.nrrd"]
      slurm = { partition = "long", cpus = 2, memory = "100M", time = 7 }
      ${unique()}`,
  });
  t.is(ranAt(await p.build(ON_SLURM), "run").length, 50);
  const jobs = await ended();
  const named = (stage) => jobs.filter(({ Name }) => Name.startsWith(`dbuild:${stage}`));
  t.deepEqual([named("run-").length, named("object").length, named("link").length], [50, 1, 0]);
  t.like(named("run-")[0], { Partition: "long", TimeLimit: "7", ProcCnt: "2", JobState: "COMPLETED" });
  t.regex(named("run-")[0].Tres, /mem=100M/);
  t.deepEqual(
    values.map((s) => readNrrd(p.path(`gen/${s}.nrrd`)).values[1]),
    values,
  );

  const added = await p.edit("dbuild.toml", ",50]", ",50,51]").build(ON_SLURM);
  t.deepEqual(added.ran, ["run sweep-51 parallel"]);
  t.regex(added.stderr, /scale 51/);
  t.is((await ended()).length, 1);
  t.deepEqual((await p.build(["--cpu", "portable"])).ran, [], "a local build shares the results");
});

withSlurm("what a step reads on a node is in its key, and it cannot change the workspace", async (t, { lab }) => {
  const outside = project(t, { far: "1" });
  const p = lab({ scan: "precious" }, { DBUILD_CACHE_DIR: temporaryFolder(t) });
  p.write(shellCommand(`echo > ${p.path("scan")}; cat ${outside.path("far")} > out.txt`));
  await p.build(ON_SLURM);
  t.deepEqual((await p.build(ON_SLURM)).ran, []);
  outside.write({ far: "2" });
  await p.build(ON_SLURM);
  t.deepEqual([p.read("out.txt"), p.read("scan")], ["2", "precious"]);
});

withSlurm("a step gets the same environment on a node as here", async (t, { lab, ended }) => {
  const files = shellCommand("env | cut -d= -f1 | sort > out.txt", ["out.txt"], 'env = { A = "b c" }');
  const [here, there] = [0, 1].map(() => lab(files, { DBUILD_CACHE_DIR: temporaryFolder(t) }));
  await here.write({ "dbuild.toml": `${files["dbuild.toml"]}slurm.local = true` }).build(ON_SLURM);
  await there.build(ON_SLURM);
  t.is(there.read("out.txt"), here.read("out.txt"));
  t.is((await ended()).length, 1);
});

withSlurm("a step that asks for a GPU is told which one it got", async (t, { lab }) => {
  const line = "echo $CUDA_VISIBLE_DEVICES $GPU_DEVICE_ORDINAL $ROCR_VISIBLE_DEVICES $ZE_AFFINITY_MASK > out.txt";
  const p = lab(shellCommand(line, ["out.txt"], `slurm.gpus = 1\n${unique()}`));
  await p.build(ON_SLURM, { env: { CUDA_VISIBLE_DEVICES: "7", ROCR_VISIBLE_DEVICES: "7" } });
  t.is(p.read("out.txt"), "0 0 0 0\n");
});

withSlurm("a node compiles without seeing dbuild's installation", async (t, { lab, ended }) => {
  const manifest = `[program.ramp]\nmacros = { UNIQUE = ${Date.now()} }\nslurm.local = false`;
  const hide = `bwrap --dev-bind / / --tmpfs ${ROOT}/runtime --tmpfs ${ROOT}/dist`;
  // Where the system allows no namespaces, the node instead refuses a scratch folder that links to the installation.
  const refuse = `sh -c '[ -z "$(find "$5" -lname "${ROOT}/*")" ] && exec "$@"' sh`;
  const p = lab({ "ramp.diderot": RAMP, "dbuild.toml": manifest });
  const onNode = (await p.exec(["sh", "-c", `${hide} true`])).status === 0 ? hide : refuse;
  p.write({
    "bin/srun": `#!/bin/bash
      while [[ $1 == -* ]]; do flags+=("$1"); shift; done
      exec ${findTool("srun")} "\${flags[@]}" ${onNode} "$@"`,
  });
  const { status, stderr } = await p.build(ON_SLURM, { env: { PATH: `${p.path("bin")}:${process.env.PATH}` } });
  t.is(status, 0, stderr);
  t.true((await ended()).some(({ Name }) => Name.startsWith("dbuild:object")));
  t.deepEqual((await p.build(["--cpu", "portable"])).ran, [], "a local build shares the results");
});

withSlurm("a step that fails, or that Slurm refuses, is reported and not retried", async (t, { lab, ended }) => {
  const failed = await lab(shellCommand("echo sorry >&2; exit 3")).build(ON_SLURM);
  t.is(failed.stderr, "sorry\ndbuild: error: command step failed: sh exited with status 3\n");
  t.is((await ended()).length, 1);
  const refused = await lab(shellCommand("true", [], `slurm.partition = "nope"\n${unique()}`)).build(ON_SLURM);
  t.regex(refused.stderr, /was refused by Slurm: invalid partition specified: nope/);
});

withSlurm("a lost job starts afresh, three times at most", async (t, { lab, ended, client, jobs }) => {
  for (const [losses, status] of [
    [2, 0],
    [3, 1],
  ]) {
    const marks = project(t);
    const line = `echo once >> out.txt; n=$(ls ${marks.root} | wc -l); touch ${marks.root}/$n; [ $n -ge ${losses} ] || sleep 600`;
    const p = lab(shellCommand(line));
    const build = p.build(ON_SLURM);
    for (let loss = 1; loss <= losses; loss++) {
      await until("the job runs", () => marks.list().length === loss);
      client("scancel", ...jobs("RUNNING"));
    }
    const result = await build;
    t.deepEqual([result.status, (await ended()).length], [status, 3]);
    if (status === 0) t.is(p.read("out.txt"), "once\n");
    else t.regex(result.stderr, /was lost by Slurm: /);
  }
});

withSlurm("Ctrl-C cancels running and waiting jobs", async (t, { lab, ended, jobs }) => {
  const p = lab(shellCommand("sleep 600 # {n}", [], "matrix.n = [1, 2, 3]\nslurm.cpus = 64"));
  const build = p.start(["build", ...ON_SLURM]);
  await until("one job runs and two wait", () => jobs("RUNNING").length === 1 && jobs("PENDING").length === 2);
  t.is((await build.stop("SIGINT")).signal, "SIGINT");
  t.is((await ended()).length, 3);
});

test("a limit that was passed is named, and is no reason to try again", (t) => {
  const exit = { ok: false, failure: "exited with status 143" };
  t.deepEqual(interpret("slurmstepd: error: *** STEP 1.0 ON n CANCELLED AT 10:00 DUE TO TIME LIMIT ***", exit), {
    ok: false,
    failure: "reached its time limit; raise slurm.time",
  });
  t.regex(
    interpret("dbuild: status 137\nslurmstepd: error: Detected 1 oom-kill event(s)", exit).failure,
    /slurm.memory/,
  );
  t.true(interpret("srun: error: Node failure on n", exit).lost);
});
