// A site's limit on the jobs that a user may have submitted.

import test from "ava";
import { limitReached } from "../../src/engine/execution/slurm.ts";
import { project } from "../support/dbuild.js";
import { ranAt, shellCommand, unique } from "../support/lab.js";
import { ACCOUNTING_TOOLS, SLURM_TOOLS, startSlurm } from "../support/slurm.js";
import { findTool } from "../support/tools.js";

const ON_SLURM = ["--executor", "slurm"];
const POLICY =
  "srun: error: Unable to allocate resources: Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)";

/** Each job holds one of `limit` folders, and runs on this machine. */
function standIn(t, limit) {
  const site = project(t, { "places/.keep": "" });
  site.write({
    srun: `#!/bin/bash
      while [[ $1 == -* ]]; do shift; done
      for ((n = 0; n < ${limit}; n++)); do
        mkdir ${site.path("places")}/$n 2>/dev/null || continue
        "$@"; rmdir ${site.path("places")}/$n; exit
      done
      printf '%s\\n' "srun: error: QOSMaxSubmitJobPerUserLimit" "${POLICY}" >&2; exit 1`,
    squeue: `#!/bin/sh\nls ${site.path("places")}`,
  });
  return {
    env: { PATH: `${site.root}:${process.env.PATH}` },
    occupy() {
      site.write({ "places/0/job": "" });
      return () => site.remove("places/0");
    },
  };
}

async function realSlurm(t, limit) {
  const slurm = await startSlurm({ submitLimit: limit });
  t.teardown(slurm.stop);
  return {
    env: slurm.env,
    occupy() {
      const id = slurm.client("sbatch", "--parsable", "--hold", "--wrap=true").trim();
      return () => slurm.client("scancel", id);
    },
  };
}

const hasRealSlurm = process.env.DBUILD_TEST_SWEEP === "full" && [...SLURM_TOOLS, ...ACCOUNTING_TOOLS].every(findTool);

for (const [title, start, testHere] of [
  ["a stand-in", standIn, test],
  ["Slurm with slurmdbd (needs DBUILD_TEST_SWEEP=full)", realSlurm, hasRealSlurm ? test.serial : test.skip],
]) {
  testHere(`${title}: a sweep of more steps than the limit runs each once`, async (t) => {
    const { env } = await start(t, 3);
    const marks = project(t);
    const line = `echo {n} >> ${marks.path("ran")}; sleep 0.2`;
    const values = Array.from({ length: 20 }, (_, at) => at);
    const built = await project(t, shellCommand(line, [], `matrix.n = [${values}]`), env).build(ON_SLURM);
    t.is(built.status, 0, built.stderr);
    t.deepEqual([ranAt(built, "command").length, marks.read("ran").trim().split("\n").length], [20, 20]);
  });

  testHere(`${title}: a build waits for the user's other jobs, and Ctrl-C ends the wait`, async (t) => {
    const { env, occupy } = await start(t, 1);
    const release = occupy();
    const p = project(t, shellCommand("true {n}", [], `matrix.n = [1, 2, 3]\n${unique()}`), env);
    const waiting = async () => {
      const build = p.start(["build", ...ON_SLURM]);
      await build.until(({ stderr }) =>
        stderr.includes("Slurm takes no more jobs for now (QOSMaxSubmitJobPerUserLimit)"),
      );
      return build;
    };
    t.is((await (await waiting()).stop("SIGINT")).signal, "SIGINT");
    const build = await waiting();
    release();
    t.is((await build.done).status, 0);
  });

  testHere(`${title}: a limit of no jobs at all is an error`, async (t) => {
    const { env } = await start(t, 0);
    const { status, stderr } = await project(
      t,
      shellCommand("true {n}", [], `matrix.n = [1, 2, 3]\n${unique()}`),
      env,
    ).build(ON_SLURM);
    t.is(status, 1);
    t.regex(stderr, /was refused by Slurm: QOSMaxSubmitJobPerUserLimit allows you no job here/);
  });
}

test("only a limit that passes is waited for", (t) => {
  const limitIn = (reason) => limitReached(`srun: error: ${reason}\n${POLICY}\n`);
  t.deepEqual(limitIn("AssocMaxSubmitJobLimit"), { limit: "AssocMaxSubmitJobLimit", personal: true });
  for (const limit of ["AssocGrpSubmitJobsLimit", "QOSGrpSubmitJobsLimit", "MaxSubmitJobsPerAccount"]) {
    t.deepEqual(limitIn(limit), { limit, personal: false });
  }
  const retrying = "srun: error: Slurm controller not responding, sleeping and retrying.\n";
  t.deepEqual(limitReached(retrying), { limit: "MaxJobCount", personal: false });
  t.is(limitReached(`${retrying}dbuild: status 0\n`), undefined);
  t.is(limitIn("QOSMaxWallDurationPerJobLimit"), undefined);
});
