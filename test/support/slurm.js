// A real Slurm cluster of one node on loopback, run by the current user from a temporary folder.

import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { hostname, tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { freePort, startServer } from "./daemon.js";

export const SLURM_TOOLS = ["slurmctld", "slurmd", "srun", "munged"];

export const ACCOUNTING_TOOLS = ["slurmdbd", "sacctmgr", "mariadbd"];

/** `submitLimit` is the most jobs that the user may have submitted. Slurm needs a database for such a limit. */
export async function startSlurm({ submitLimit } = {}) {
  const accounting = submitLimit !== undefined;
  const folder = mkdtempSync(join(tmpdir(), "dbuild-slurm-"));
  const at = (name) => join(folder, name);
  const env = { ...process.env, SLURM_CONF: at("slurm.conf") };
  const client = (tool, ...args) => execFileSync(tool, args, { env, encoding: "utf8", stdio: "pipe" });
  const { username } = userInfo();
  for (const name of ["state", "spool"]) mkdirSync(at(name));
  // Any device will do for a GPU that is only handed out.
  writeFileSync(at("gres.conf"), "Name=gpu File=/dev/zero Flags=nvidia_gpu_env,amd_gpu_env,intel_gpu_env,opencl_env\n");
  writeFileSync(at("munge.key"), randomBytes(128), { mode: 0o600 });
  const ports = accounting && { slurmdbd: await freePort(), database: await freePort() };
  const limits = `AccountingStorageType=accounting_storage/slurmdbd
    AccountingStorageHost=127.0.0.1
    AccountingStoragePort=${ports.slurmdbd}
    AccountingStoragePass=${at("munge.socket")}
    AccountingStorageEnforce=limits,qos`;
  writeFileSync(
    env.SLURM_CONF,
    `ClusterName=dbuild
    SlurmctldHost=${hostname().split(".")[0]}(127.0.0.1)
    SlurmctldPort=${await freePort()}
    SlurmdPort=${await freePort()}
    SlurmUser=${username}
    SlurmdUser=${username}
    AuthInfo=socket=${at("munge.socket")}
    StateSaveLocation=${at("state")}
    SlurmdSpoolDir=${at("spool")}
    SlurmctldPidFile=${at("slurmctld.pid")}
    SlurmdPidFile=${at("slurmd.pid")}
    JobCompType=jobcomp/filetxt
    JobCompLoc=${at("jobs.log")}
    MailProg=/bin/true
    MessageTimeout=100
    MpiDefault=none
    ProctrackType=proctrack/linuxproc
    TaskPlugin=task/none
    SlurmdParameters=config_overrides
    CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
    SelectType=select/cons_tres
    SelectTypeParameters=CR_Core
    SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
    NodeName=node NodeAddr=127.0.0.1 CPUs=64 RealMemory=64000 Gres=gpu:1
    GresTypes=gpu
    PartitionName=main Nodes=node Default=YES
    PartitionName=long Nodes=node
    ${accounting ? limits : ""}
    `.replace(/^ +/gm, ""),
  );

  const state = () => {
    try {
      return client("sinfo", "--noheader", "--partition=main", "--format=%t").trim();
    } catch {
      return "";
    }
  };
  const munge = { socket: "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed" };
  const mungeArgs = Object.entries(munge).map(([option, name]) => `--${option}=${at(`munge.${name}`)}`);
  const stops = [
    await startServer("munged", ["--foreground", "--force", ...mungeArgs], () => existsSync(at("munge.socket"))),
    ...(accounting ? await startAccounting(at, ports, client, env, submitLimit) : []),
    await startServer("slurmctld", ["-D"], () => existsSync(at("state/clustername")), env),
    await startServer("slurmd", ["-D", "-N", "node"], () => state() === "idle", env),
  ];
  let seen = 0;
  return {
    env: { SLURM_CONF: env.SLURM_CONF },
    client,
    /** The ids of the jobs in the given states. */
    jobs: (states = "PENDING,RUNNING,COMPLETING") =>
      client("squeue", "--noheader", `--states=${states}`, "--format=%i").split("\n").filter(Boolean),
    /** Slurm's own records of the jobs that ended since the last call, such as `{ Name, JobState, Partition }`. */
    finished() {
      const lines = readFileSync(at("jobs.log"), "utf8").split("\n").slice(seen, -1);
      seen += lines.length;
      return lines.map((line) => Object.fromEntries([...line.matchAll(/(\w+)=(\S*)/g)].map((match) => match.slice(1))));
    },
    async stop() {
      for (const stop of stops.reverse()) await stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** Starts slurmdbd and its database, enters the cluster and the user, and gives the functions that stop the two. */
async function startAccounting(at, ports, client, env, submitLimit) {
  const { username } = userInfo();
  const settings = `DbdHost=localhost
    DbdAddr=127.0.0.1
    DbdPort=${ports.slurmdbd}
    CommunicationParameters=NoInAddrAny
    AuthInfo=socket=${at("munge.socket")}
    SlurmUser=${username}
    PidFile=${at("slurmdbd.pid")}
    StorageType=accounting_storage/mysql
    StorageHost=127.0.0.1
    StoragePort=${ports.database}
    `;
  writeFileSync(at("slurmdbd.conf"), settings.replace(/^ +/gm, ""), { mode: 0o600 });
  const files = ["--no-defaults", `--user=${username}`, `--datadir=${at("database")}`];
  client("mariadb-install-db", ...files);
  const database = [
    ...files,
    "--skip-grant-tables",
    ...["--bind-address=127.0.0.1", `--port=${ports.database}`, `--socket=${at("database.socket")}`],
  ];
  const addCluster = () => {
    try {
      return client("sacctmgr", "--immediate", "add", "cluster", "dbuild");
    } catch {
      return false;
    }
  };
  const stops = [
    await startServer("mariadbd", database, () => existsSync(at("database.socket"))),
    await startServer("slurmdbd", ["-D"], addCluster, env),
  ];
  client("sacctmgr", "--immediate", "add", "account", "lab");
  client("sacctmgr", "--immediate", "add", "user", username, "account=lab");
  client("sacctmgr", "--immediate", "modify", "qos", "normal", "set", `MaxSubmitJobsPerUser=${submitLimit}`);
  return stops;
}
