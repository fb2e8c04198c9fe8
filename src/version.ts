// Which dbuild this is: its release for people, and a digest of its code for keys.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../cache/digest.ts";
import { bundle, PACKAGE_ROOT } from "./installation.ts";

const CODE_FOLDERS = ["src", "rules", "cache"];

export function version(): string {
  return bundle?.version ?? JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8")).version;
}

/** What `diderotc --version` prints. Scripts look before the colon for the branch that defined the language. */
export function versionLine(): string {
  return `vis15:dbuild-${version()}`;
}

export function codeDigest(): string {
  if (bundle) return bundle.codeDigest;
  const files = CODE_FOLDERS.flatMap((folder) =>
    readdirSync(join(PACKAGE_ROOT, folder), { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)),
  );
  const sources = files.filter((path) => /\.(c?ts|html|css|svg)$/.test(path)).sort();
  return digestOf(
    JSON.stringify([version(), sources.map((path) => [path, readFileSync(join(PACKAGE_ROOT, path), "utf8")])]),
  );
}
