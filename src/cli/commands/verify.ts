// `dbuild verify`: checks the cache's blobs, and that an incremental build gives the same bytes as a clean one.

import { relative } from "node:path";
import { Command } from "commander";
import type { Digest } from "../../../cache/digest.ts";
import { Store } from "../../../cache/store.ts";
import { Engine } from "../../engine/engine.ts";
import { statOf } from "../../system/stamp.ts";
import { withEngine } from "../engine-setup.ts";
import { exiting, projectOf, type WorkspaceFlags, withBuildFlags, withExample } from "../flags.ts";
import { reportedBuild, valueOrRefuse, warn } from "../reporter.ts";

export function verifyCommand(): Command {
  const command = new Command("verify")
    .description("check the cache, build, and compare each output with that of a build from nothing")
    .argument("[names...]", "programs or steps (default: all)");
  return withExample(withBuildFlags(command), "dbuild verify").action(exiting(verify));
}

async function verify(names: string[], flags: WorkspaceFlags): Promise<number> {
  const { plan, selection } = valueOrRefuse(projectOf(names, flags).planned, flags);
  return withEngine(flags, async ({ engine, options, signal }) => {
    const build = async (builder: Engine, withhold?: Map<string, Digest>): Promise<boolean> => {
      const request = { root: plan.root, signal, withhold };
      return (await reportedBuild(builder, plan.goals(selection), request, { ...flags, aside: true })).ok;
    };
    const { store } = engine;
    store.index.check();
    const { checked, damaged } = store.blobs.verify();
    for (const digest of damaged) console.log(`the blob ${digest} was damaged, and has been removed`);
    console.log(`${checked} blobs checked, ${damaged.length} damaged`);
    if (!(await build(engine))) return 1;

    const expected = new Map<string, Digest>();
    const empty = await Store.open(store.session.temporaryPath(), { warn });
    const clean = new Engine({ ...options, store: empty, remote: undefined, precompiled: undefined });
    if (!(await build(clean, expected).finally(() => clean.close()))) return 1;
    const differing = [...expected].filter(
      ([path, digest]) => !statOf(path) || store.hasher.both(path).digest !== digest,
    );
    for (const [path] of differing) console.log(`${relative(process.cwd(), path)} differs from a clean build's`);
    console.log(`${expected.size} outputs compared with a clean build, ${differing.length} differ`);
    return differing.length + damaged.length > 0 ? 1 : 0;
  });
}
