// What a step may read without its key holding it. docs/caching.md has the same list.

import { isWithin } from "./access.ts";

/** These are the kernel's view of the moment, and devices. */
const FOLDERS = ["/proc", "/sys", "/dev"];
/** It holds ordinary files. */
const SHARED_MEMORY = "/dev/shm";
/** These say who and where the machine is. No two machines have the same, and most interpreters read them. */
const IDENTITY = new Set(
  ["passwd", "group", "hostname", "hosts", "resolv.conf", "machine-id"].map((name) => `/etc/${name}`),
);
/** Servers that read none of the user's files: names, logs, the desktop, GPUs and Slurm's credentials. */
const HARMLESS_SERVERS =
  /^\/(run\/(nscd|systemd|dbus|munge|nvidia[^/]*)|var\/lib\/sss|dev|tmp\/(\.X11-unix|nvidia-mps))\/|^\/run\/user\/\d+\/bus$/;

export function isIgnored(path: string): boolean {
  return IDENTITY.has(path) || (FOLDERS.some((folder) => isWithin(path, folder)) && !isWithin(path, SHARED_MEMORY));
}

export function isHarmlessServer(socket: string): boolean {
  return HARMLESS_SERVERS.test(socket);
}
