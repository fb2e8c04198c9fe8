// `dbuild cache`: looks at the local cache, shrinks it, and shares it.

import { Command } from "commander";
import { shrink, usage } from "../../../cache/gc.ts";
import { formatSize } from "../../../cache/location.ts";
import { isShared, shareCache, unshareCache } from "../../../cache/privacy.ts";
import type { Store } from "../../../cache/store.ts";
import { counted } from "../../compiler/report.ts";
import { sizeLimit, withStore } from "../engine-setup.ts";
import { withExample } from "../flags.ts";
import { addTransferCommands } from "./cache-transfer.ts";

export function cacheCommand(): Command {
  const cache = withExample(
    new Command("cache").description("look at the local cache, or shrink it"),
    "dbuild cache stats",
  );
  withExample(cache.command("stats"), "dbuild cache stats --json")
    .description("show where the cache is and what it holds")
    .option("--json", "print one line of JSON")
    .action(({ json }: { json?: boolean }) => withStore((store) => showStats(store, json)));
  withExample(cache.command("gc"), "dbuild cache gc --max-size 2G")
    .description("evict the least recently used entries, down to the size limit")
    .option("--max-size <size>", "the limit (default: DBUILD_CACHE_SIZE, or 10G)")
    .action(({ maxSize }: { maxSize?: string }) => withStore((store) => shrinkTo(store, sizeLimit(maxSize))));
  withExample(cache.command("clear"), "dbuild cache clear")
    .description("evict everything")
    .action(() => withStore((store) => shrinkTo(store, 0)));
  withExample(cache.command("share"), "DBUILD_CACHE_DIR=/lab/cache dbuild cache share")
    .description("let the group of the cache's folder read and write the cache, with every output in it")
    .action(() => withStore(({ directory }) => setSharing(directory, shareCache)));
  withExample(cache.command("unshare"), "dbuild cache unshare")
    .description("make the cache its owner's alone again, as it is by default")
    .action(() => withStore(({ directory }) => setSharing(directory, unshareCache)));
  addTransferCommands(cache);
  return cache;
}

function showStats(store: Store, json = false): void {
  const { directory } = store;
  const { entries, blobs, bytes } = usage(store);
  const limit = sizeLimit();
  const size = `${formatSize(bytes)} of ${formatSize(limit)}`;
  if (json) console.log(JSON.stringify({ directory, entries, blobs, bytes, limit }));
  else console.log(`folder   ${directory}\nentries  ${entries}\nblobs    ${blobs}\nsize     ${size}`);
}

function setSharing(directory: string, change: (directory: string) => void): void {
  change(directory);
  console.log(`${directory} is ${isShared(directory) ? "shared with its group" : "private"}`);
}

function shrinkTo(store: Store, limit: number): void {
  const before = usage(store);
  shrink(store, limit);
  const after = usage(store);
  const evicted = counted(Math.max(0, before.entries - after.entries), "entry", "entries");
  console.log(`evicted ${evicted}; ${formatSize(after.bytes)} remain of ${formatSize(before.bytes)}`);
}
