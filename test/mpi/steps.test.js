// Runs of the manifest that ask for `ranks`, here and on a cluster.

import test from "ava";
import { asOneProcess, interpret } from "../../src/engine/execution/slurm.ts";
import { project } from "../support/dbuild.js";
import { LIBRARIES } from "../support/mpi.js";
import { testWith, until } from "../support/servers.js";
import { SLURM_TOOLS, startSlurm } from "../support/slurm.js";

const SCALE = `#version 2.0
input real[] xs;
input int divisor = 1;
strand S (int i) { output real x = xs[i % length(xs)] * real(6 / divisor); update { if (i == 9) print(x, "\\n"); stabilize; } }
create_array { S(i) | i in 0 .. 999 }`;

/** The numbers lie outside the workspace, so that only the tracer can know of them. */
function workspace(t, mpi, env = {}) {
  const outside = project(t, { "xs.txt": "1\n2\n" });
  const manifest = `
    [program.scale]
    mpi = true
    cpu = "portable"
    [run.shared]
    program = "scale"
    ranks = 3
    args = ["-v", "-xs", "${outside.path("xs.txt")}", "-divisor", "1", "-o", "{outputs}"]
    outputs = ["x.nrrd"]`;
  return { outside, p: project(t, { "scale.diderot": SCALE, "dbuild.toml": manifest }, { ...mpi.env, ...env }) };
}

async function isCached(t, { p, outside }, flags) {
  const runs = (result) => result.ran.filter((name) => name.startsWith("run "));
  const first = await p.build(flags);
  t.is(first.status, 0, first.stderr);
  t.regex(first.stderr, /3 ranks/);
  t.notRegex(first.stderr, /warning/i);
  const before = p.read("x.nrrd", "latin1");
  p.remove("x.nrrd");
  const again = await p.build(flags);
  t.deepEqual([runs(again), p.read("x.nrrd", "latin1")], [[], before]);
  outside.write({ "xs.txt": "1\n3\n" });
  t.is(runs(await p.build(flags)).length, 1);
  t.not(p.read("x.nrrd", "latin1"), before);
  const failed = await p.edit("dbuild.toml", '"1"', '"0"').build(flags);
  t.is(failed.stderr.match(/Error: integer division by zero/g).length, 1);
  t.regex(failed.stderr, /exited with status 1/);
}

for (const mpi of LIBRARIES) {
  mpi.test("a run with ranks is cached like any other", async (t) => {
    const lab = workspace(t, mpi);
    t.regex((await lab.p.dbuild(["run", "shared"])).stderr, /^3 ranks/m);
    lab.p.remove("x.nrrd");
    await isCached(t, lab, []);
  });

  testWith(...SLURM_TOOLS, mpi.env.MPICC)(`${mpi.name}: Slurm starts the ranks, as one job`, async (t) => {
    const slurm = await startSlurm();
    t.teardown(slurm.stop);
    await isCached(t, workspace(t, mpi, slurm.env), ["--executor", "slurm"]);
    await until("the queue is empty", () => slurm.jobs().length === 0);
    const jobs = slurm.finished().filter(({ Name }) => Name.startsWith("dbuild:run-"));
    t.deepEqual(
      jobs.map(({ ProcCnt }) => ProcCnt),
      ["3", "3", "3"],
    );
  });
}

test("a job of ranks has succeeded only if all of them say so", (t) => {
  const outcome = (said) => interpret(asOneProcess(said, 2), { ok: false, failure: "exited with status 1" });
  t.deepEqual(outcome("dbuild: status 0\ndbuild: status 0\n"), { ok: true });
  t.like(outcome("dbuild: status 0\nsrun: error: Node failure on n2\n"), { ok: false, lost: true });
  const crashed = "dbuild: status 0\ndbuild: status 139\nslurmstepd: error: *** STEP 1.0 CANCELLED ***\n";
  t.deepEqual(outcome(crashed), { ok: false, failure: "was killed by SIGSEGV" });
});
