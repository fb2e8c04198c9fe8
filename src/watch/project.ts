// A workspace's plan and goals, loaded again whenever a manifest or a listed folder has changed.

import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { cacheDirectory } from "../../cache/location.ts";
import type { Store } from "../../cache/store.ts";
import { WorkspacePlan } from "../../rules/goals.ts";
import type { Settings } from "../../rules/plan.ts";
import { OutputRecord, type Written } from "../engine/outputs/record.ts";
import { removeOwn } from "../engine/outputs/removal.ts";
import { type Stamp, stampSince, stampsHold, statOf } from "../system/stamp.ts";
import {
  type LoadOptions,
  loadWorkspace,
  type Outcome,
  type Selection,
  select,
  TARGET_NAMES,
} from "../workspace/index.ts";

export interface Planned {
  readonly plan: WorkspacePlan;
  /** What the command line's names stand for. */
  readonly selection: Selection;
}

export class Project {
  /** The stamps of all that loading looked at. */
  reads: ReadonlyMap<string, Stamp> = new Map();
  private plainFiles: readonly string[] = [];
  planned: Outcome<Planned>;

  constructor(
    readonly cwd: string,
    private readonly names: readonly string[],
    private readonly options: LoadOptions,
    private readonly settings: Settings,
  ) {
    this.planned = this.load();
  }

  /** Loads the workspace again if a file that it came from has changed, and says whether that changed `planned`. */
  refresh(): boolean {
    if (stampsHold(this.reads) && !this.plainFiles.some((path) => statOf(path)?.isDirectory())) return false;
    const [before, after] = [this.planned, this.load()];
    const essence = (planned: Outcome<Planned>): unknown =>
      planned.ok ? planned.value.plan.workspace : planned.problems;
    if (isDeepStrictEqual(essence(before), essence(after))) return false;
    this.planned = after;
    return true;
  }

  private load(): Outcome<Planned> {
    const began = Date.now();
    const loaded = loadWorkspace(this.cwd, { ...this.options, isGenerated: generatedFiles() });
    const { files, folders, plainFiles } = loaded.reads;
    this.plainFiles = plainFiles;
    this.reads = new Map([...files, ...folders].map((path) => [path, stampSince(path, began)]));
    if (!loaded.ok) return loaded;
    const selected = select(loaded.value, this.names);
    return selected.ok
      ? { ok: true, value: { plan: new WorkspacePlan(loaded.value, this.settings), selection: selected.value } }
      : selected;
  }
}

/** Asked only about a source that is also an output, so most workspaces load without reading their record. */
function generatedFiles(): NonNullable<LoadOptions["isGenerated"]> {
  let record: OutputRecord | undefined;
  return (root, path) => {
    if (record?.root !== root) record = OutputRecord.beside(root, cacheDirectory(process.env));
    return record.latest(path) !== undefined;
  };
}

/** Removes the products of programs that are gone or renamed, which a clean build would not have. */
export function removeStaleProducts(store: Store, plan: WorkspacePlan): void {
  const folders = new Set(TARGET_NAMES.map((target) => join(plan.root, plan.workspace.buildDir, target)));
  const record = new OutputRecord(plan.root, store.index);
  const isStale = (path: string): boolean => folders.has(dirname(path)) && !plan.producers().has(path);
  removeOwn(
    record,
    store.hasher,
    record.all().flatMap(([path]) => (isStale(path) ? path : [])),
  );
  forgetTouched(record, plan);
}

/** A former output that the user has touched is a source. What lies in `build/` may be another profile's, or a test's. */
export function forgetTouched(record: OutputRecord, plan: WorkspacePlan): void {
  const isTouched = ([path, { digest, mtimeMs }]: [string, Written]): boolean =>
    digest !== undefined &&
    !plan.producers().has(path) &&
    !path.startsWith(`${plan.root}/build/`) &&
    statOf(path)?.mtimeMs !== mtimeMs &&
    !plan.producerOf(path);
  record.forget(record.all().flatMap((each) => (isTouched(each) ? each[0] : [])));
}
