// An entry as the files of an `ActionResult`, in a form that shows damage.
//
// A blob is checked against its name, but a key says nothing about its entry's bytes, and a message cut between two
// fields is still a message. So each entry ends with a seal: an empty file whose name is a hash of the key and the
// other files. One that was cut short, altered or stored under another key no longer matches its seal.

import { type Digest, digestOf } from "../digest.ts";
import type { Entry } from "../entry.ts";
import type { OutputFile } from "./action-result.ts";

export function seal(key: Digest, entry: Entry): OutputFile[] {
  const files = Object.keys(entry)
    .sort()
    .map((path) => {
      const { digest, size, executable, mode } = entry[path];
      return { path, hash: digest, size, executable, mode };
    });
  const name = `.seal-${digestOf(key + JSON.stringify(files))}`;
  return [...files, { path: name, hash: digestOf(""), size: 0, executable: false }];
}

/** Also refuses names that lead out of a folder, since an output's name can become a path in a scratch folder. */
export function unseal(key: Digest, files: readonly OutputFile[]): Entry | undefined {
  const outputs = files.slice(0, -1);
  if (outputs.some(({ path }) => path.split("/").some((name) => name === "" || name === ".."))) return undefined;
  const entry = Object.fromEntries(
    outputs.map(({ path, hash, ...rest }) => [path, { digest: hash as Digest, ...rest }]),
  );
  return seal(key, entry).at(-1)?.path === files.at(-1)?.path ? entry : undefined;
}
