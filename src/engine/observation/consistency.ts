// A key is made from the files as they are after the step has run. This checks that the step saw them that way.

import { realpathSync } from "node:fs";
import { dirname, isAbsolute } from "node:path";
import { hasEntry, isRecent, statOf } from "../../system/stamp.ts";
import type { Files } from "../files.ts";
import { fieldOf, isWithin, locate } from "./access.ts";
import type { Observation, Sighting } from "./report.ts";
import { type Outlook, Values } from "./values.ts";

export interface Inconsistency {
  readonly path: string;
  /** Set if the same would happen in every build. It completes "its result is not kept, because". */
  readonly lasting?: string;
}

export interface Run {
  readonly observation: Observation;
  /** When it began, by `Date.now()`. */
  readonly date: number;
  readonly isOffloaded?: boolean;
}

export function inconsistencyOf(
  { observation, date, isOffloaded }: Run,
  record: Readonly<Record<string, string>>,
  outlook: Outlook,
  files: Files,
): Inconsistency | undefined {
  const values = new Values(outlook, files, files);
  const holds = ({ access, real, found }: Sighting): boolean => {
    if (found === undefined) return true;
    const [kind, name] = access;
    const [path, value] = [locate(name, outlook.mounts), record[fieldOf(access)]];
    if (kind === "list" || kind === "modules") {
      // A linker lists a folder of thousands, which is seldom touched.
      const isOld = !isOffloaded && !files.hasWritten && leadsTo(path, real) && files.unchangedSince(path, date);
      return (isOld && value !== undefined) || value === values.listing(path, found.split("/").slice(1));
    }
    if (found === "") return value === undefined;
    if (kind === "link") return value !== undefined;
    const stats = files.stat(path);
    if (!stats || value === undefined || stats.isDirectory() !== (found === "folder")) return false;
    // A link on the way may have been pointed at another old file.
    if (isAbsolute(name) && name !== real && !leadsTo(name, real)) return false;
    if (!stats.isFile() || kind === "exists") return true;
    // The record may be from earlier in this build, before another step delivered the file.
    const isCurrent = kind !== "read" || !files.hasWritten || value === values.of(access);
    return isCurrent && String(stats.size) === found && files.unchangedSince(path, date);
  };

  const { access, real = "" } = observation.sightings.find((sighting) => !holds(sighting)) ?? {};
  if (!access) return undefined;
  const path = locate(access[1], outlook.mounts);
  if ([...observation.changed].some((changed) => changed === real || dirname(changed) === real)) {
    return { path, lasting: `it changes ${path}, which it also reads` };
  }
  const isSystems = isAbsolute(access[1]) && !(outlook.root !== undefined && isWithin(path, outlook.root));
  const stats = statOf(hasEntry(path) ? path : dirname(path));
  if (isOffloaded && isSystems && !(stats && isRecent(stats, date))) {
    return { path, lasting: `${path} on the node differs from this machine's` };
  }
  return { path };
}

function leadsTo(path: string, real: string | undefined): boolean {
  try {
    return realpathSync.native(path) === real;
  } catch {
    return false;
  }
}
