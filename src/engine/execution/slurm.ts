// Runs processes as jobs of a Slurm cluster whose nodes see the cache's folder, and so the scratch folders in it.
// Each job is one `srun`, which answers as soon as the job ends and cancels it when told to stop.

import { execFile } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { promisify } from "node:util";
import { labelText, type Resources } from "../actions/action.ts";
import {
  type Demand,
  describeStatus,
  type Executor,
  type Exit,
  type Job,
  MEMORY_VARIABLES,
  runProcess,
} from "./executor.ts";
import { type Full, Quota } from "./slurm-quota.ts";

/** A compile that took less than this last time would spend longer in the queue than at work. */
const WORTH_A_JOB_MS = 1000;

/** Slurm names a job's GPUs in these, for NVIDIA's, AMD's and Intel's drivers. */
const GPU_VARIABLES = ["CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK"];

/**
 * The script that the node runs. Its arguments are the working folder, the files to print to, and then variables and a
 * command. Of Slurm's environment, only its GPUs and memory reach the command. The script ends by printing the
 * command's status, so a log without that line means that the job was lost.
 */
const ON_THE_NODE = `
cd "$1" || { echo "dbuild: unshared"; exit; }
out=$2 err=$3; shift 3
[ -n "$SLURM_MEM_PER_CPU" ] || unset SLURM_CPUS_ON_NODE
/usr/bin/env -i ${[...GPU_VARIABLES, ...MEMORY_VARIABLES].map((name) => `\${${name}+"${name}=$${name}"}`).join(" ")} "$@" >>"$out" 2>>"$err"
echo "dbuild: status $?"`;

/** What an MPI library needs in order to find the other ranks and the network, as patterns of the shell. */
const MPI_VARIABLES = "SLURM_* SLURMD_* PMI_* PMIX_* OMPI_* OPAL_* MPICH_* MPIR_* I_MPI_* UCX_* FI_*".split(" ");

/**
 * The same for each rank of an MPI job, whose failure ends the others. By default PMIx would pass the job's facts through
 * files in Slurm's spool, and a step that reads those could not be cached.
 */
const ON_EACH_RANK = `
cd "$1" || { echo "dbuild: unshared"; exit 1; }
out=$2 err=$3; shift 3
for name in $(/usr/bin/env | /bin/sed -n 's/^\\([A-Za-z_][A-Za-z0-9_]*\\)=.*/\\1/p'); do
  case $name in ${[...MPI_VARIABLES, ...GPU_VARIABLES].join("|")}|out|err|name) ;; *) unset "$name" ;; esac
done
/usr/bin/env "DBUILD_RANK=$SLURM_PROCID" PMIX_MCA_gds=hash "$@" >>"$out" 2>>"$err"
status=$?
echo "dbuild: status $status"
exit $status`;

/** `env` would take a command whose path has `=` for a variable. */
const EXEC = ["/bin/sh", "-c", 'exec "$@"', "sh"];

/** When dbuild itself runs in a job, Slurm's variables would tie new jobs to that one. Only these settings are kept. */
const SETTINGS = /^SLURM_(CONF|CONF_SERVER|CLUSTERS|ACCOUNT|PARTITION|QOS|RESERVATION|CONSTRAINT|MPI_TYPE)$/;

/** Slurm's names for its limits on submitted jobs, as in `QOSMaxSubmitJobPerUserLimit` and `AssocGrpSubmitJobsLimit`. */
const SUBMIT_LIMIT = /\b\w*SubmitJob\w*/;
const PERSONAL_LIMITS = ["QOSMaxSubmitJobPerUserLimit", "AssocMaxSubmitJobLimit"];
/** While the cluster holds its `MaxJobCount`, `srun` tries for a minute. If that was in vain, this is its last line. */
const CLUSTER_FULL = /(sleeping and retrying\.?|Unable to allocate resources: Resource temporarily unavailable)\s*$/;

export interface SlurmOptions {
  readonly env: NodeJS.ProcessEnv;
  /** Folders of dbuild's installation. A node may lack them, or hold another version there. */
  readonly installed: readonly string[];
  readonly warn: (message: string) => void;
}

export class SlurmExecutor implements Executor {
  private readonly env: Record<string, string>;
  /** By partition and account, since each can have a limit of its own. */
  private readonly quotas = new Map<string, Quota>();

  constructor(
    private readonly local: Executor,
    private readonly options: SlurmOptions,
  ) {
    const { env } = options;
    const describesJob = (name: string): boolean =>
      env.SLURM_JOB_ID !== undefined &&
      (GPU_VARIABLES.includes(name) || (name.startsWith("SLURM_") && !SETTINGS.test(name)));
    // Slurm stores a job's environment, and dbuild's own variables may hold credentials.
    const inherited = (name: string): boolean => !describesJob(name) && !name.startsWith("DBUILD_");
    this.env = Object.fromEntries(Object.entries(env).filter(([name]) => inherited(name))) as Record<string, string>;
  }

  /** Runs and commands always go to the cluster: their last time says little about a run with new arguments. */
  offloads({ label, resources, expectedMs }: Demand): boolean {
    if (label.stage === "run" || label.stage === "command") return resources.local !== true;
    if (label.stage === "link" || resources.local === true) return false;
    return resources.local === false || expectedMs === undefined || expectedMs >= WORTH_A_JOB_MS;
  }

  needsCopy(demand: Demand, folder: string): boolean {
    return this.options.installed.includes(folder) && this.offloads(demand);
  }

  run(job: Job): Promise<Exit> {
    if (!this.offloads(job)) return this.local.run(job);
    const name = `${job.resources.partition} ${job.resources.account}`;
    const quota = this.quotas.get(name) ?? new Quota({ warn: this.options.warn, hasJobs: () => this.hasJobs() });
    this.quotas.set(name, quota);
    return quota.run(() => this.submit(job), job.signal);
  }

  /** The job that dbuild itself runs in does not count, since it outlasts the build. If `squeue` fails, there may be jobs. */
  private async hasJobs(): Promise<boolean> {
    // The user's own settings for `squeue` could hide jobs.
    const env = Object.fromEntries(Object.entries(this.env).filter(([name]) => !name.startsWith("SQUEUE_")));
    const args = ["--noheader", "--all", `--user=${process.getuid?.()}`, "--format=%A"];
    const listed = await promisify(execFile)("squeue", args, { env }).catch(() => undefined);
    return listed?.stdout.split("\n").some((id) => id !== "" && id !== this.options.env.SLURM_JOB_ID) ?? true;
  }

  private async submit(job: Job): Promise<Exit | Full> {
    const log = `${job.stderr}.srun`;
    const variables = Object.entries(job.env)
      .filter(([name]) => !GPU_VARIABLES.includes(name))
      .map(([name, value]) => `${name}=${value}`);
    const script = job.ranks ? ON_EACH_RANK : ON_THE_NODE;
    const argv = [
      "srun",
      ...["--quiet", ...this.taskFlags(job), "--input=none", "--chdir=/"],
      `--job-name=dbuild:${labelText(job.label).replaceAll(" ", "-")}`,
      ...resourceFlags(job),
      ...["/bin/sh", "-c", script, "sh", job.cwd, job.stdout, job.stderr, ...variables, ...EXEC, ...job.argv],
    ];
    const exit = await runProcess({ ...job, argv, env: this.env, stdout: log, stderr: log }, "SIGTERM");
    if (job.signal.aborted) return { ok: false, failure: "was cancelled" };
    const said = readFileSync(log, "utf8");
    rmSync(log);
    return limitReached(said) ?? interpret(job.ranks ? asOneProcess(said, job.ranks.count) : said, exit);
  }

  private taskFlags({ ranks }: Job): string[] {
    if (!ranks) return ["--nodes=1", "--ntasks=1", "--mpi=none"];
    return [`--ntasks=${ranks.count}`, `--mpi=${this.env.SLURM_MPI_TYPE ?? ranks.protocol}`, "--kill-on-bad-exit=1"];
  }
}

export function limitReached(said: string): Full | undefined {
  if (CLUSTER_FULL.test(said)) return { limit: "MaxJobCount", personal: false };
  const limit = said.includes("Unable to allocate resources") ? SUBMIT_LIMIT.exec(said)?.[0] : undefined;
  return limit === undefined ? undefined : { limit, personal: PERSONAL_LIMITS.includes(limit) };
}

function resourceFlags({ label, resources, ranks }: Job): string[] {
  const isCompile = label.stage === "object" || label.stage === "runtime";
  const flags: Record<string, Resources[keyof Resources]> = {
    partition: resources.partition,
    account: resources.account,
    "cpus-per-task": resources.cpus,
    [ranks ? "gpus-per-task" : "gpus"]: isCompile ? undefined : resources.gpus,
    mem: resources.memory,
    time: resources.time,
  };
  return Object.entries(flags).flatMap(([flag, value]) => (value === undefined ? [] : `--${flag}=${value}`));
}

/** The log of an MPI job as one process would have left it. What follows the first failure is only its consequence. */
export function asOneProcess(said: string, ranks: number): string {
  const success = /^dbuild: status 0\n/gm;
  const rest = said.replace(success, "");
  const failure = /^dbuild: status \d+$/m.exec(rest)?.[0];
  if (!failure) return said.match(success)?.length === ranks ? said : rest;
  return /oom[-_]kill|DUE TO TIME LIMIT|node fail/i.test(rest) ? rest : failure;
}

/** Works out how the job ended from what `srun` and the script on the node printed. */
export function interpret(said: string, srun: Exit): Exit {
  const status = /^dbuild: status (\d+)$/m.exec(said)?.[1];
  const failed = (failure: string): Exit => ({ ok: false, failure });
  if (status === "0") return { ok: true };
  if (said.includes("dbuild: unshared")) {
    return failed("went to a node that cannot see the cache; set DBUILD_CACHE_DIR to a folder on a shared file system");
  }
  if (/DUE TO TIME LIMIT/.test(said)) return failed("reached its time limit; raise slurm.time");
  if (/oom[-_]kill|out of memory|exceeded.*memory limit/i.test(said)) {
    return failed("went over its memory limit; raise slurm.memory");
  }
  const complaints = [...said.matchAll(/error: (.*)/g)].map((match) => match[1].replaceAll("***", "").trim());
  const reason = complaints.join("; ") || (srun.ok ? "it ended without a word" : `srun ${srun.failure}`);
  const interrupted = /CANCELLED|revoked|Force Terminated|node fail|timed out|unable to contact/i.test(said);
  if (status !== undefined && !interrupted) return failed(describeStatus(Number(status)));
  if (!interrupted && /Unable to allocate|invalid|could not start/i.test(reason)) {
    return failed(`was refused by Slurm: ${reason}`);
  }
  return { ok: false, lost: true, failure: `was lost by Slurm: ${reason}` };
}
