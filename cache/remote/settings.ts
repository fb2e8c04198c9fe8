// The remote cache's settings, from the environment. No message here repeats a value, since any may hold a secret.

import { unescape as unescapeUrl } from "node:querystring";

export interface RemoteSettings {
  /** Ends in `/`, and holds no user or password. */
  readonly url: URL;
  readonly writable: boolean;
  /** The value of the `Authorization` header. */
  readonly authorization?: string;
  readonly timeoutMs: number;
}

const DEFAULT_TIMEOUT_SECONDS = 5;

/** Gives nothing if no remote cache is named. */
export function remoteSettings(env: NodeJS.ProcessEnv): RemoteSettings | { readonly problem: string } | undefined {
  const address = env.DBUILD_REMOTE_CACHE?.trim();
  if (!address) return undefined;
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    return { problem: "DBUILD_REMOTE_CACHE must be a URL that begins with http:// or https://" };
  }
  const mode = env.DBUILD_REMOTE_CACHE_MODE || "read-only";
  if (mode !== "read-only" && mode !== "read-write") {
    return { problem: "DBUILD_REMOTE_CACHE_MODE must be read-only or read-write" };
  }
  const seconds = Number(env.DBUILD_REMOTE_CACHE_TIMEOUT || DEFAULT_TIMEOUT_SECONDS);
  if (!(seconds > 0)) return { problem: "DBUILD_REMOTE_CACHE_TIMEOUT must be a number of seconds" };
  const token = env.DBUILD_REMOTE_CACHE_TOKEN?.trim();
  if (token && !/^[!-~]+$/.test(token)) {
    return { problem: "DBUILD_REMOTE_CACHE_TOKEN holds a space or a character that HTTP does not allow" };
  }

  const given = new URL(address);
  const user = env.DBUILD_REMOTE_CACHE_USER || unescapeUrl(given.username);
  const password = env.DBUILD_REMOTE_CACHE_PASSWORD || unescapeUrl(given.password);
  const basic = user || password ? `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}` : undefined;
  return {
    url: new URL(given.origin + given.pathname.replace(/\/*$/, "/")),
    writable: mode === "read-write",
    authorization: token ? `Bearer ${token}` : basic,
    timeoutMs: seconds * 1000,
  };
}
