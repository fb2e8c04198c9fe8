// The remote cache's client, against nginx and against servers that misbehave on purpose.

import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "ava";
import { digestOf } from "../../cache/digest.ts";
import { decodeActionResult, encodeActionResult } from "../../cache/remote/action-result.ts";
import { RemoteClient } from "../../cache/remote/client.ts";
import { remoteSettings } from "../../cache/remote/settings.ts";
import { CREDENTIALS, startNginx } from "../support/nginx.js";
import { freePort, testWith } from "../support/servers.js";

const KEY = "a".repeat(64);
const CONTENT = Buffer.alloc(300_000, "diderot");
const BLOB = { hash: digestOf(CONTENT), size: CONTENT.length };
const RESULT = { files: [{ path: "out", executable: true, ...BLOB }], exitCode: 0 };

function connect(t, url, env = {}) {
  const warnings = [];
  const settings = remoteSettings({ DBUILD_REMOTE_CACHE: url, DBUILD_REMOTE_CACHE_MODE: "read-write", ...env });
  const client = new RemoteClient(settings, (message) => warnings.push(message));
  const folder = mkdtempSync(join(tmpdir(), "dbuild-client-"));
  t.teardown(() => {
    client.close();
    rmSync(folder, { recursive: true });
  });
  return { client, warnings, file: join(folder, "blob") };
}

async function nginxFor(t) {
  const nginx = await startNginx();
  t.teardown(nginx.stop);
  return nginx;
}

async function serve(t, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.teardown(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

testWith("nginx")("a blob with wrong bytes is rejected, and the next upload replaces it", async (t) => {
  const nginx = await nginxFor(t);
  const { client, warnings, file } = connect(t, nginx.url);
  await client.upload(KEY, RESULT, () => CONTENT);
  t.deepEqual(await client.getResult(KEY), RESULT);

  for (const wrong of [Buffer.alloc(CONTENT.length), CONTENT.subarray(1), Buffer.concat([CONTENT, CONTENT])]) {
    writeFileSync(nginx.path(`cas/${BLOB.hash}`), wrong);
    t.false(await client.download(BLOB, file));
    t.false(existsSync(file));
    await client.upload(KEY, RESULT, () => CONTENT);
    t.true(await client.download(BLOB, file));
    t.true(readFileSync(file).equals(CONTENT));
  }
  t.deepEqual(warnings, [`the remote cache at ${nginx.url} holds damaged entries, which are rebuilt and replaced`]);
});

testWith("nginx")("a password comes from the environment or the URL, and a wrong one is not repeated", async (t) => {
  const nginx = await nginxFor(t);
  const { user, password } = CREDENTIALS;
  const withPassword = (text) => nginx.basicUrl.replace("//", `//${user}:${encodeURIComponent(text)}@`);
  const env = { DBUILD_REMOTE_CACHE_USER: user, DBUILD_REMOTE_CACHE_PASSWORD: password };
  await connect(t, nginx.basicUrl, env).client.upload(KEY, RESULT, () => CONTENT);
  t.deepEqual(await connect(t, withPassword(password)).client.getResult(KEY), RESULT);

  const { client, warnings } = connect(t, withPassword("guess"));
  t.is(await client.getResult(KEY), undefined);
  t.regex(warnings.join(), /401 Unauthorized \(check DBUILD_REMOTE_CACHE_TOKEN/);
  t.notRegex(warnings.join(), /guess/);
});

testWith("nginx")("a certificate that nobody vouches for is refused", async (t) => {
  const { client, warnings } = connect(t, (await nginxFor(t)).secureUrl);
  t.is(await client.getResult(KEY), undefined);
  t.regex(warnings.join(), /self.signed certificate.*NODE_EXTRA_CA_CERTS/);
});

testWith("nginx")("an https URL for a plain server is explained in words", async (t) => {
  const { client, warnings } = connect(t, (await nginxFor(t)).url.replace("http", "https"));
  t.is(await client.getResult(KEY), undefined);
  t.regex(warnings.join(), /cannot be used: it does not speak HTTPS on that port;/);
});

test("a dead server costs one warning", async (t) => {
  const { client, warnings } = connect(t, `http://127.0.0.1:${await freePort()}`);
  await Promise.all(Array.from({ length: 40 }, () => client.getResult(KEY)));
  await client.upload(KEY, RESULT, () => CONTENT);
  t.is(warnings.length, 1);
  t.regex(warnings[0], /ECONNREFUSED.*building without it/);
});

for (const [behaviour, handler] of Object.entries({
  "never answers": () => {},
  trickles: (_, response) => {
    const drip = setInterval(() => response.write("d"), 20);
    response.on("close", () => clearInterval(drip));
  },
})) {
  test(`a server that ${behaviour} is given up with one warning, and not asked again`, async (t) => {
    let asked = 0;
    const url = await serve(t, (request, response) => {
      asked++;
      handler(request, response);
    });
    const { client, warnings, file } = connect(t, url, { DBUILD_REMOTE_CACHE_TIMEOUT: "0.5" });
    t.false(await client.download(BLOB, file));
    t.is(await client.getResult(KEY), undefined);
    t.true(asked <= 1);
    t.deepEqual(
      warnings.map((warning) => warning.includes("too slow")),
      [true],
    );
  });
}

test("a broken connection or a passing fault is tried three times", async (t) => {
  const answers = [
    (response) => response.writeHead(502).end(),
    (response) => response.writeHead(200, { "content-length": BLOB.size }).write("cut", () => response.destroy()),
    (response) => response.end(CONTENT),
  ];
  let asked = 0;
  const url = await serve(t, (_, response) => (answers[asked++] ?? answers[0])(response));
  const { client, warnings, file } = connect(t, url);
  t.true(await client.download(BLOB, file));
  t.deepEqual(warnings, []);
  t.false(await client.download(BLOB, file));
  t.deepEqual([asked, warnings.length], [6, 1]);
});

test("a server that refuses uploads is still read", async (t) => {
  const url = await serve(t, ({ method }, response) =>
    response.writeHead(method === "PUT" ? 405 : 200).end(method === "GET" ? CONTENT : ""),
  );
  const { client, warnings, file } = connect(t, url);
  await client.upload(KEY, RESULT, () => CONTENT);
  t.false(client.writable);
  t.true(await client.download(BLOB, file));
  t.true(CONTENT.equals(readFileSync(file)));
  t.regex(warnings.join(), /takes no uploads: it answered 405/);
});

test("an entry that is cut short, or that names a blob by a path, is never taken for the whole", (t) => {
  const bytes = encodeActionResult(RESULT);
  for (let length = 1; length < bytes.length; length++) t.is(decodeActionResult(bytes.subarray(0, length)), undefined);
  const file = { ...RESULT.files[0], hash: "../ac/x" };
  t.is(decodeActionResult(encodeActionResult({ files: [file], exitCode: 0 })), undefined);
});

test("wrong settings are named without their values", (t) => {
  t.regex(remoteSettings({ DBUILD_REMOTE_CACHE: "grpc://me:secret@cache" }).problem, /^[^@]*http:\/\//);
  t.regex(
    remoteSettings({ DBUILD_REMOTE_CACHE: "http://cache", DBUILD_REMOTE_CACHE_MODE: "rw" }).problem,
    /read-write/,
  );
  t.false(remoteSettings({ DBUILD_REMOTE_CACHE: "http://cache" }).writable);
});
