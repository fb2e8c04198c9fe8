// `--affected REV`: asks git what has changed, and narrows a selection to the steps which that can reach.

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { causeOf } from "../system/cause.ts";
import type { Planned } from "../watch/project.ts";
import type { Selection } from "../workspace/index.ts";
import { UsageError } from "./engine-setup.ts";

export async function narrowed({ plan, selection }: Planned, revision: string | undefined): Promise<Selection> {
  if (revision === undefined) return selection;
  const { affectedBy } = await import("../../rules/affected.ts");
  const git = (cwd: string, ...args: string[]): string => {
    const { error, status, stdout, stderr } = spawnSync("git", args, { cwd, encoding: "utf8", maxBuffer: 1 << 30 });
    if (error) throw new UsageError(`--affected needs git: ${causeOf(error)}`);
    if (status === 0) return stdout;
    const unknown = `git knows no revision "${revision}"; a shallow clone has to fetch it first`;
    throw new UsageError(`--affected: ${stderr.trim().replace(/^fatal: /, "") || unknown}`);
  };
  const top = git(plan.root, "rev-parse", "--show-toplevel").replace(/\n$/, "");
  const commit = git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`).trim();
  const edited = git(top, "diff", "--name-only", "--no-renames", "-z", commit, "--");
  const added = git(top, "ls-files", "--others", "--exclude-standard", "-z");
  const changed = (edited + added).split("\0").filter(Boolean);
  const affected = affectedBy(
    plan,
    selection,
    changed.map((path) => join(top, path)),
  );
  if (plan.goals(affected).length === 0) process.stderr.write(`no change since ${revision} reaches any step\n`);
  return affected;
}
