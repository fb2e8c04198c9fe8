// The preview's server and its guards, as a client of its protocol meets them.

import { once } from "node:events";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { request } from "node:http";
import test from "ava";
import { until } from "../support/daemon.js";
import { project } from "../support/dbuild.js";
import { CLOUD, connect, DOUBLER, imageOf, RAMP, RAMP_RUN, startPreview, VOLUME } from "./rig.js";

/** Unlike `fetch`, it sends the path and the `Host` as they are given. */
async function open(address, path, { method = "GET", headers, body, token = address.searchParams.get("token") } = {}) {
  const query = token ? `${path.includes("?") ? "&" : "?"}token=${token}` : "";
  const asking = request({ host: address.hostname, port: address.port, path: path + query, method, headers });
  return (await once(asking.end(body), "response"))[0];
}

async function ask(address, path, options) {
  const response = await open(address, path, options);
  return { status: response.statusCode, headers: response.headers, body: Buffer.concat(await response.toArray()) };
}

test.serial("it answers only its own page, on loopback, and only with the token", async (t) => {
  const { address } = await startPreview(t, { "ramp.diderot": RAMP });
  const status = async (path, options) => (await ask(address, path, options)).status;
  const port = Number(address.port).toString(16).toUpperCase().padStart(4, "0");
  const listening = readFileSync("/proc/net/tcp", "utf8").match(new RegExp(`\\w+(?=:${port} 0+:0+ 0A)`, "g"));
  t.deepEqual(listening, ["0100007F"]);

  t.is(await status("/"), 200);
  t.is(await status("/", { headers: { host: "localhost:8123", origin: "http://localhost:8123" } }), 200);
  const upgrade = {
    connection: "upgrade",
    upgrade: "websocket",
    "sec-websocket-version": 13,
    "sec-websocket-key": `${"A".repeat(22)}==`,
  };
  for (const [path, headers] of [["/"], ["/main.js"], ["/array?id=1"], ["/socket", upgrade]]) {
    t.is(await status(path, { headers, token: "" }), 403);
    t.is(await status(path, { headers, token: "0".repeat(32) }), 403);
    t.is(await status(path, { headers: { ...headers, host: `localhost.example:${address.port}` } }), 403);
    t.is(await status(path, { headers: { ...headers, origin: "http://127.0.0.1:1" } }), 403);
    t.is(await status(path, { headers: { ...headers, origin: "null" } }), 403);
  }
  t.regex((await ask(address, "/")).headers["content-security-policy"], /^default-src 'none'/);
});

test.serial("it serves no file by name, and survives malformed requests", async (t) => {
  const client = await connect(t, { "ramp.diderot": RAMP });
  const { address, workspace } = client;
  await client.select("program.ramp");
  const source = workspace.path("ramp.diderot");
  for (const path of ["/ramp.diderot", "/../package.json", "/build/parallel/ramp", `/array?id=${source}`, "//"]) {
    t.is((await ask(address, path)).status, 404, path);
  }
  const set = (changes) => ({ kind: "set", view: "program.ramp", gesture: "", changes });
  const malformed = ["", "{", "null", '{"view":3}', { kind: "select", view: "__proto__" }, set(), set({ "-gain": 1 })];
  const strays = [
    { "-print": ["log.txt"] },
    { "--output": ["x.nrrd"] },
    { "-gain": ["1", "-o"] },
    { "-gain": ["steep"] },
  ];
  for (const request of [...malformed, ...strays.map(set)])
    t.truthy((await client.ask(request)).error, request.toString());
  t.deepEqual((await client.settled("program.ramp")).settings, {});
});

test.serial("settings stay text, and their runs write nothing into the workspace", async (t) => {
  const client = await connect(t, { "ramp.diderot": RAMP, "dbuild.toml": "program.ramp.runtime-log = true" });
  const { workspace, watch, temporary } = client;
  const note = 'it\'s $(touch x); -o "ρ"\\';
  await client.select("program.ramp");
  await client.set("program.ramp", { "-note": [note] });
  const view = await client.viewOnce("program.ramp", ({ printed }) => printed === `note: ${note}\n`);
  t.deepEqual(readdirSync(workspace.root).sort(), [".dbuild", "build", "dbuild.toml", "ramp.diderot"]);
  t.deepEqual(workspace.list("build"), ["parallel/ramp"]);
  t.is((await workspace.exec(["sh", "-c", view.commandLine])).stdout, `note: ${note}\n`);
  await watch.stop("SIGINT");
  t.deepEqual(readdirSync(temporary), []);
});

test.serial("a volume is served one slice at a time, in any plane", async (t) => {
  const { address, select, settled } = await connect(t, { "volume.diderot": VOLUME });
  await select("program.volume");
  const { array } = (await settled("program.volume")).result.frames[0].outputs[0];
  t.like(array, { sample: "i32", components: 1, sizes: [5, 4, 3], ranges: [[0, 234]] });
  const slice = async (query) => {
    const { status, body } = await ask(address, `/array?id=${array.id}&${query}`);
    return status === 200 ? [...new Int32Array(new Uint8Array(body).buffer)] : status;
  };
  t.deepEqual((await slice("across=0&down=1&at=0,0,2")).slice(4, 7), [204, 210, 211]);
  t.deepEqual((await slice("across=0&down=2&at=0,3,0")).slice(4, 7), [34, 130, 131]);
  t.deepEqual(await slice("across=1&down=2&at=4,0,0"), [4, 14, 24, 34, 104, 114, 124, 134, 204, 214, 224, 234]);
  for (const wrong of ["across=0&down=1&at=0,0,3", "across=1&down=1&at=0,0,0", "across=0&down=1&at=0,0,-1"]) {
    t.is(await slice(wrong), 404);
  }
});

const DETACHED = (data) => `NRRD0004\ntype: float\ndimension: 2\nsizes: 2 1\nencoding: ascii\ndata file: ${data}\n`;

test.serial(
  "a program runs again when a file that it reads changes, also a chosen one and a header's data",
  async (t) => {
    const files = { "ramp.nrrd": imageOf("1 2"), "scans/b.nhdr": DETACHED("b.txt"), "scans/b.txt": "5 6\n" };
    const { workspace, select, set, viewOnce, floatsOf } = await connect(t, { "twice.diderot": DOUBLER, ...files });
    const shows = async (...wanted) => {
      for (let seen; ; ) {
        const { result } = await viewOnce("program.twice", ({ result }) => result && result.serial !== seen);
        seen = result.serial;
        if (`${await floatsOf(result)}` === `${wanted}`) return t.pass();
      }
    };
    await select("program.twice");
    await shows(2, 4);
    workspace.write({ "ramp.nrrd": imageOf("3 4") });
    await shows(6, 8);
    await set("program.twice", { "-scan": ["scans/b.nhdr"] });
    await shows(10, 12);
    workspace.write({ "scans/b.txt": "7 8\n" });
    await shows(14, 16);
  },
);

/** For two bytes, which lie in the `.img` file beside it. */
function analyzeHeader() {
  const header = Buffer.alloc(348);
  header.writeInt32LE(348);
  for (const [at, value] of [
    [40, 2],
    [42, 2],
    [44, 1],
    [70, 2],
    [72, 8],
  ])
    header.writeInt16LE(value, at);
  for (const at of [80, 84]) header.writeFloatLE(1, at);
  return header;
}

test.serial("choosing a file reaches nothing outside the workspace", async (t) => {
  const outside = project(t, { "secret.nrrd": imageOf("8 9"), "secret.txt": "8 9\n", "deep/file": "" });
  const files = {
    "twice.diderot": DOUBLER,
    "ramp.nrrd": imageOf("1 2"),
    "far.nhdr": DETACHED(outside.path("secret.txt")),
    "series/.keep": "",
    "pair.hdr": analyzeHeader(),
    "link.nrrd#tensor=fsl": "",
  };
  const prepare = (workspace) => {
    symlinkSync(outside.path("secret.nrrd"), workspace.path("link.nrrd"));
    symlinkSync(outside.path("secret.nrrd"), workspace.path("series/1.dcm"));
    symlinkSync(outside.path("deep"), workspace.path("elsewhere"));
    symlinkSync(outside.path("secret.txt"), workspace.path("pair.img"));
    symlinkSync("ramp.nrrd", workspace.path("near.nrrd"));
  };
  const client = await connect(t, files, { prepare });
  const view = "program.twice";
  await client.select(view);
  const { result } = await client.settled(view);
  t.deepEqual((await client.ask({ kind: "files", view })).files, ["far.nhdr", "near.nrrd", "pair.hdr", "ramp.nrrd"]);

  const above = `../${outside.root.split("/").at(-1)}/secret.nrrd`;
  for (const name of [
    outside.path("secret.nrrd"),
    above,
    "link.nrrd",
    "link.nrrd#tensor=fsl",
    "elsewhere/../secret.nrrd",
    "-",
    "none.nrrd",
  ]) {
    t.regex((await client.set(view, { "-scan": [name] })).error, /is no file of the workspace/, name);
  }
  for (const name of ["far.nhdr", "series", "pair.hdr"]) {
    await client.set(view, { "-scan": [name] });
    const failed = await client.viewOnce(view, ({ errors }) =>
      errors[0]?.includes(`"${name}" leads out of the workspace`),
    );
    t.is(failed.result.serial, result.serial);
  }
});

test.serial("keeping settings leaves a manifest alone that is a link out of the workspace", async (t) => {
  const outside = project(t, { "dbuild.toml": RAMP_RUN });
  const prepare = (workspace) => symlinkSync(outside.path("dbuild.toml"), workspace.path("dbuild.toml"));
  const client = await connect(t, { "ramp.diderot": RAMP }, { prepare });
  await client.select("run.picture");
  await client.set("run.picture", { "-gain": ["2"] });
  t.regex((await client.ask({ kind: "keep", view: "run.picture" })).error, /leads out of the workspace/);
  t.is(outside.read("dbuild.toml"), RAMP_RUN);
});

test.serial("keeping the settings of a program without a manifest writes one, with a run", async (t) => {
  const client = await connect(t, { "sub/ramp.diderot": RAMP, "volume.diderot": VOLUME });
  await client.select("program.ramp");
  await client.set("program.ramp", { "-gain": ["2"] });
  t.regex((await client.ask({ kind: "keep", view: "program.ramp" })).text, /new run\.ramp/);
  const view = await client.viewOnce(
    "run.ramp",
    ({ activity, controls }) => activity === "idle" && controls.length > 0,
  );
  t.deepEqual([view.controls[0].initial, view.errors], [["2"], []]);
  await until("the new run has been built", () => client.workspace.exists("out/ramp-value.nrrd"));
  t.regex(client.workspace.read("dbuild.toml"), /\[program\.volume\]/);
});

test.serial("outputs show whatever their files' formats are, and a map of a scan has its spacing", async (t) => {
  const map = `#version 2.0
    input image(3)[] scan = load_image("scan.nrrd");
    strand Voxel(vec3 p) { output real x = p[0]; update { stabilize; } }
    create_array { Voxel(p) | p in voxels(scan) }`;
  const paths = `#version 2.0
    strand Path(int i) { output vec3[] path = {[i, 0, 0], [i, 1, 2]}; update { stabilize; } }
    create_collection { Path(i) | i in 0 .. 1 }`;
  const scan = "NRRD0004\ntype: float\ndimension: 3\nsizes: 2 1 2\nspacings: 0.5 1 3\nencoding: ascii\n\n1 2 3 4\n";
  const programs = {
    map: { endings: ["nii.gz", "tif", "zarr", "npy", "vti"], values: [0, 0.5, 0, 0.5] },
    cloud: { endings: ["vtp", "ply", "csv"], values: [Math.fround(0.1), 0, 0] },
    paths: { endings: ["tck", "trk"], values: [0, 0, 0, 0, 1, 2, 1, 0, 0, 1, 1, 2] },
  };
  const manifest = Object.entries(programs).map(
    ([name, { endings }]) => `[program.${name}]\n[run.${name}]\nprogram = "${name}"
      matrix = { ending = ${JSON.stringify(endings)} }\nargs = ["-o", "{outputs}"]\noutputs = ["${name}.{ending}"]\n`,
  );
  const sources = { "map.diderot": map, "cloud.diderot": CLOUD, "paths.diderot": paths };
  const client = await connect(t, { ...sources, "scan.nrrd": scan, "dbuild.toml": manifest.join("") });
  for (const [name, { endings, values }] of Object.entries(programs)) {
    for (const ending of endings) {
      await client.select(`run.${name}-${ending}`);
      const { result, errors } = await client.settled(`run.${name}-${ending}`);
      t.deepEqual([await client.floatsOf(result), errors], [values, []], ending);
      if (name === "map") t.deepEqual(result.frames[0].outputs[0].array.spacings, [0.5, 1, 3]);
    }
  }
  await until("all files are written", () => client.build?.state === "ok");
});

test.serial("a port that is taken gives a message and status 2", async (t) => {
  const { workspace, address } = await startPreview(t, { "ramp.diderot": RAMP });
  const { status, stderr } = await workspace.dbuild(["watch", "--port", address.port]);
  t.is(status, 2);
  t.regex(stderr, /cannot serve the preview on port \d+: address already in use/);
});
