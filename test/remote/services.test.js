// The remote cache's client against stand-ins that answer as real services are documented to.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import test from "ava";
import { digestOf } from "../../cache/digest.ts";
import { HttpCache } from "../../cache/remote/remote-cache.ts";
import { Refusal, retryDelay } from "../../cache/remote/retries.ts";
import { remoteSettings } from "../../cache/remote/settings.ts";
import { project } from "../support/dbuild.js";

const EMPTY = `/cas/${digestOf("")}`;

/** A store of files. `quirk(request, response, files)` may answer first, and then gives something. */
async function standIn(t, quirk = () => {}, missing = 404) {
  const files = new Map();
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push(`${request.method} ${request.url}`);
    if (quirk(request, response, files)) return;
    if (request.method === "PUT") {
      files.set(request.url, await buffer(request));
      return response.end();
    }
    const file = files.get(request.url);
    response.writeHead(file ? 200 : missing, { "content-length": file?.length ?? 0 }).end(file);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.teardown(() => server.close().closeAllConnections());
  const count = (prefix) => requests.filter((line) => line.startsWith(prefix)).length;
  return { url: `http://127.0.0.1:${server.address().port}`, files, count };
}

/** A client whose entries each hold one text, under the hash of a name. */
function connect(t, { url }, env = {}) {
  const warnings = [];
  const settings = remoteSettings({ DBUILD_REMOTE_CACHE: url, DBUILD_REMOTE_CACHE_MODE: "read-write", ...env });
  const cache = new HttpCache(settings, (message) => warnings.push(message));
  t.teardown(() => cache.close());
  const folder = project(t);
  return {
    cache,
    warnings,
    put(name, text = name) {
      const out = { digest: digestOf(text), size: text.length, executable: false };
      if (!folder.exists(out.digest)) folder.write({ [out.digest]: text });
      return cache.upload(digestOf(name), { out }, ({ digest }) => folder.path(digest));
    },
    async get(name) {
      const entry = await cache.lookup(digestOf(name));
      const path = join(folder.root, "download");
      return entry && (await cache.download(entry.out, path)) ? readFileSync(path, "utf8") : undefined;
    },
  };
}

const READ_ONLY = { DBUILD_REMOTE_CACHE_MODE: "read-only" };
const names = (count) => Array.from({ length: count }, (_, at) => `step ${at}`);

test("Google Cloud Storage: equal blobs are sent once, and a second write to one file waits its turn", async (t) => {
  const written = new Map();
  const server = await standIn(t, ({ method, url }, response) => {
    if (method !== "PUT") return;
    if (Date.now() - (written.get(url) ?? 0) < 1000) return response.writeHead(429).end();
    written.set(url, Date.now());
  });
  const { put, get, warnings } = connect(t, server);
  await Promise.all(names(40).map((name) => put(name, "the same")));
  t.deepEqual([server.count("PUT /cas/"), server.count("PUT /ac/")], [2, 40]);
  await put("step 0", "another");
  t.is(await get("step 0"), "another");

  await connect(t, server).put("another build");
  t.is(server.count(`PUT ${EMPTY}`), 1);
  t.deepEqual(warnings, []);
});

test("Retry-After is honoured, in seconds or as a date, unless it is longer than the time-out", (t) => {
  const delay = (retryAfter, status = 429) => retryDelay(new Refusal(status, retryAfter), 0, 5000);
  t.deepEqual([delay("2"), delay("2", 503), delay("6"), delay("2", 403)], [2000, 2000, undefined, undefined]);
  t.is(delay(new Date(Date.now() + 3_600_000).toUTCString()), undefined);
  for (const useless of ["soon", "", "0", new Date(0).toUTCString()]) t.true(delay(useless) >= 200, useless);
});

test("a server that asks for an hour's wait is not asked again", async (t) => {
  const server = await standIn(t, (_, response) => response.writeHead(503, { "retry-after": 3600 }).end());
  const { get, warnings } = connect(t, server);
  for (const name of names(3)) t.is(await get(name), undefined);
  t.is(server.count("GET"), 1);
  t.regex(warnings.join(), /cannot be used: it answered 503/);
});

test("look-ups that each have to wait share one time-out", async (t) => {
  const seen = new Set();
  const server = await standIn(t, ({ url }, response) => {
    return !seen.has(url) && seen.add(url) && response.writeHead(429, { "retry-after": 1 }).end();
  });
  const { get, warnings } = connect(t, server, { DBUILD_REMOTE_CACHE_TIMEOUT: "2.5" });
  for (const name of names(20)) await get(name);
  t.deepEqual([seen.size, warnings.length], [3, 1]);
});

for (const [refusal, refuse] of Object.entries({
  "400, as bazel-remote does": (response) => response.writeHead(400, { connection: "close" }).end(),
  413: (response) => response.writeHead(413).end(),
  "a broken connection": (response) => response.destroy(),
})) {
  test(`blobs that are refused for their size with ${refusal} stop no others`, async (t) => {
    const server = await standIn(t, ({ headers }, response) => headers["content-length"] > 1000 && refuse(response));
    const { put, get, warnings } = connect(t, server);
    await Promise.all(names(20).map((name) => put(name, name.padEnd(300_000))));
    await put("small");
    t.deepEqual([await get("small"), server.count("PUT /ac/"), warnings.length], ["small", 1, 1]);
    t.regex(warnings[0], /refuses a file of 300,000 bytes/);
  });
}

for (const status of [403, 409, 429, 500, 507]) {
  test(`one blob that is refused with ${status} stops no others`, async (t) => {
    const unlucky = `/cas/${digestOf("unlucky")}`;
    const server = await standIn(t, ({ url }, response) => url === unlucky && response.writeHead(status).end());
    const { put, get, warnings } = connect(t, server, { DBUILD_REMOTE_CACHE_TIMEOUT: "2" });
    await put("unlucky");
    await put("lucky");
    t.deepEqual([await get("unlucky"), await get("lucky"), warnings.length], [undefined, "lucky", 1]);
  });
}

test("a server that refuses every upload is soon offered no more", async (t) => {
  const server = await standIn(t, ({ method }, response) => method === "PUT" && response.writeHead(403).end());
  const { put, cache, warnings } = connect(t, server);
  for (const name of names(100)) await put(name);
  t.deepEqual([cache.writable, server.count("PUT"), warnings.length], [false, 16, 1]);
  t.regex(warnings[0], /403 Forbidden \(check DBUILD_REMOTE_CACHE_TOKEN/);
});

test("a bucket that forbids overwriting takes entries whose blobs it holds", async (t) => {
  const server = await standIn(t, ({ method, url }, response, files) => {
    return method === "PUT" && files.has(url) && response.writeHead(403).end();
  });
  await connect(t, server).put("first", "the same");
  const { put, get, warnings } = connect(t, server);
  await put("second", "the same");
  t.deepEqual([await get("second"), warnings], ["the same", []]);
});

for (const status of [403, 204]) {
  test(`${status} for a missing file is a miss, from the first build on`, async (t) => {
    const server = await standIn(t, undefined, status);
    const [writer, reader] = [connect(t, server), connect(t, server, READ_ONLY)];
    const large = "large".padEnd(300_000);
    t.is(await writer.get("large"), undefined);
    await Promise.all([writer.put("large", large), writer.put("empty", ""), writer.put("evicted")]);
    server.files.delete(`/cas/${digestOf("evicted")}`);
    for (const name of ["missing", "evicted"]) t.is(await reader.get(name), undefined);
    t.deepEqual([await reader.get("large"), await reader.get("empty")], [large, ""]);
    t.deepEqual([...writer.warnings, ...reader.warnings], []);
  });
}

test("a 403 that means wrong credentials is reported once", async (t) => {
  const isStranger = ({ headers }) => headers.authorization !== "Bearer right";
  const server = await standIn(t, (request, response) => isStranger(request) && response.writeHead(403).end(), 403);
  await connect(t, server, { DBUILD_REMOTE_CACHE_TOKEN: "right" }).put("entry");
  for (const mode of [{}, READ_ONLY]) {
    const { get, warnings } = connect(t, server, { DBUILD_REMOTE_CACHE_TOKEN: "wrong", ...mode });
    await Promise.all(["entry", ...names(5)].map(get));
    t.is(warnings.length, 1);
    t.regex(warnings[0], /403 Forbidden \(check DBUILD_REMOTE_CACHE_TOKEN/);
  }
});

test("a blob that the server has evicted is sent again", async (t) => {
  const server = await standIn(t);
  const { put, get } = connect(t, server);
  await put("entry");
  server.files.delete(`/cas/${digestOf("entry")}`);
  t.is(await get("entry"), undefined);
  await put("entry");
  t.is(await get("entry"), "entry");
});
