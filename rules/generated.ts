// Makes the files that a host program is built from and that other steps write. Its compiler says what it read only
// afterwards, so they are found beforehand: by their names, from the text of the sources, and in doubt by preprocessing.

import { basename, resolve } from "node:path";
import { all, type Context } from "../src/engine/tasks/task.ts";
import { headersAskedAbout, headersNamed, placesOf, textOf } from "../src/toolchain/includes.ts";
import { type Host, TARGET_NAMES, type TargetName } from "../src/workspace/model.ts";
import type { Plan } from "./plan.ts";
import { wordsAndValues } from "./staging.ts";

const HEADER_OR_LIBRARY = /\.(h|hh|hpp|hxx|inc|inl|ipp|def|a|o|so)$/;

/** Gives the headers that the sources include as things stand, in order, and whether they exist or not. */
type Preprocess = () => Promise<string[]>;

export function needGenerated(context: Context, plan: Plan, host: Host, preprocess: Preprocess): Promise<void> {
  return new GeneratedFiles(context, plan, host).needAll(preprocess);
}

class GeneratedFiles {
  /** Of all runs and commands. */
  private readonly outputs: readonly string[];
  private readonly places: Places;
  private readonly hostsBehind: (path: string) => ReadonlySet<string>;
  private readonly followed = new Set<string>();
  /** Generated headers that an `#if` may leave out. A needless wait could be a cycle, so these are confirmed first. */
  private readonly doubtful = new Set<string>();

  constructor(
    private readonly context: Context,
    private readonly plan: Plan,
    private readonly host: Host,
  ) {
    const { commands, runs } = plan.workspace;
    this.outputs = [...commands, ...runs].flatMap((step) => step.outputs.map((path) => plan.absolute(path)));
    this.places = placesInFlags(plan, host);
    this.hostsBehind = lineage(plan);
  }

  async needAll(preprocess: Preprocess): Promise<void> {
    const { plan, host } = this;
    const sources = host.sources.map((source) => plan.absolute(source));
    await this.need(sources);

    // A macro may name any of these.
    const likely = this.outputs.filter((path) => HEADER_OR_LIBRARY.test(path) && !this.needsAHost(path));
    const { named, libraries } = this.places;
    await this.need([...likely, ...named, ...libraries].filter((path) => !this.needsThisHost(path)));

    const forced = host.flags.filter((_, at) => /^-(include|imacros)$/.test(host.flags[at - 1]));
    const starts = [...sources, ...forced.map((path) => resolve(plan.absolute(host.folder), path))];
    await all(starts.map((path) => this.follow(path)));
    await this.settleDoubts(preprocess);
  }

  /** Makes a file, and then all that its text may include. */
  private async follow(path: string): Promise<void> {
    if (this.followed.has(path)) return;
    this.followed.add(path);
    await this.need([path]);
    if (this.context.isUnknown(path)) return;
    const text = textOf(this.context.readable(path)) ?? "";
    const names = headersNamed(text);
    const isNamedByMacro = names.includes(undefined);
    if (isNamedByMacro) for (const output of this.outputs) this.doubtful.add(output);

    const asked = new Set(headersAskedAbout(text));
    const following: Promise<void>[] = [];
    for (const name of names.filter((each) => each !== undefined)) {
      for (const place of placesOf(name, path, this.places.folders).map((each) => resolve(each))) {
        // The preprocessor does not list a header that it only asked about, so it could not confirm that one.
        const isWanted = asked.has(name) ? !this.needsThisHost(place) : !this.needsAHost(place);
        if (isWanted) following.push(this.follow(place));
        else this.doubtful.add(place);
      }
    }
    await all(following);
  }

  /** Makes the doubtful headers that are really included, one at a time: making one can change which others are. */
  private async settleDoubts(preprocess: Preprocess): Promise<void> {
    for (;;) {
      const open = [...this.doubtful].filter((path) => !this.followed.has(path));
      const included = open.length > 0 ? await preprocess() : [];
      const confirmed = included.map((name) => open.filter((path) => this.mayMean(name, path)));
      const first = confirmed.find((paths) => paths.length > 0);
      if (first === undefined) return;
      await all(first.map((path) => this.follow(path)));
    }
  }

  /** The preprocessor lists a missing header by its bare name, or lists another which that one will shadow. */
  private mayMean(listed: string, path: string): boolean {
    return this.needsThisHost(path) ? path === this.plan.absolute(listed) : basename(path) === basename(listed);
  }

  private async need(paths: readonly string[]): Promise<void> {
    await all(paths.map((path) => this.plan.need(this.context, path)));
  }

  private needsAHost(path: string): boolean {
    return this.hostsBehind(path).size > 0;
  }

  private needsThisHost(path: string): boolean {
    return this.hostsBehind(path).has(this.host.name);
  }
}

type Places = Readonly<Record<"named" | "folders" | "libraries", string[]>>;

/** Any word of a host's flags may be a file or a folder. All are absolute. */
export function placesInFlags(plan: Plan, host: Host): Places {
  const named = [...host.flags, ...host.linkFlags]
    .map((flag) => flag.replace(/^-(L|isystem|iquote|idirafter)(?=.)/, ""))
    .filter((flag) => !flag.startsWith("-"))
    .map((path) => resolve(plan.absolute(host.folder), path));
  const archives = host.linkFlags.flatMap((flag) => (flag.startsWith("-l") ? `lib${flag.slice(2)}` : []));
  return {
    named,
    folders: [...host.includeDirs.map((folder) => plan.absolute(folder)), ...named],
    libraries: named.flatMap((folder) => archives.flatMap((name) => [`${folder}/${name}.a`, `${folder}/${name}.so`])),
  };
}

export function hostAt(plan: Plan, path: string): { host: Host; target: TargetName } | undefined {
  const host = plan.workspace.hosts.find(({ name }) => name === basename(path));
  const target = host && TARGET_NAMES.find((each) => plan.hostBinary(host, each) === plan.absolute(path));
  return host && target && { host, target };
}

/** Gives the names of the hosts that go into a file, through any chain of runs and commands. */
export function lineage(plan: Plan): (path: string) => ReadonlySet<string> {
  const steps = [...plan.workspace.commands, ...plan.workspace.runs];
  const writers = new Map(steps.flatMap((step) => step.outputs.map((path) => [plan.absolute(path), step] as const)));
  return (path) => {
    const paths = new Set([path]);
    for (const each of paths) {
      const step = writers.get(each);
      for (const input of step?.inputs ?? []) paths.add(plan.absolute(input));
      if (step) for (const arg of wordsAndValues(step.args)) paths.add(resolve(plan.absolute(step.workdir), arg));
    }
    return new Set([...paths].flatMap((each) => hostAt(plan, each)?.host.name ?? []));
  };
}
