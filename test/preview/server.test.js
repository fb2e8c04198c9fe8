// The preview's server, as a client of its protocol meets it.

import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { createInterface } from "node:readline";
import test from "ava";
import { until } from "../support/servers.js";
import { RAMP, startPreview, VOLUME } from "./rig.js";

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

async function connect(t, files) {
  const preview = await startPreview(t, files);
  const views = new Map();
  const events = await open(preview.address, "/events");
  createInterface({ input: events })
    .on("error", () => {})
    .on("line", (line) => {
      const update = line && JSON.parse(line.slice("data: ".length));
      if (update.kind === "view") views.set(update.view.id, update.view);
    });
  const viewOnce = async (id, condition) => {
    await until(`${id} has ${condition}`, () => views.has(id) && condition(views.get(id)));
    return views.get(id);
  };
  const show = async (id, settings) => {
    await viewOnce(id, () => true);
    return ask(preview.address, "/show", { method: "POST", body: JSON.stringify({ view: id, settings }) });
  };
  return { ...preview, viewOnce, show };
}

/** The child of the main thread that has this argument. */
function childWith({ pid }, argument) {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
  return children.find((child) => {
    try {
      return readFileSync(`/proc/${child}/cmdline`, "utf8").split("\0").includes(argument);
    } catch {
      // It has ended since it was listed.
      return false;
    }
  });
}

function isAlive(pid) {
  return readdirSync("/proc").includes(pid);
}

test.serial("it answers only its own page, on loopback, and only with the token", async (t) => {
  const { address } = await startPreview(t, { "ramp.diderot": RAMP });
  const status = async (path, options) => (await ask(address, path, options)).status;
  const port = Number(address.port).toString(16).toUpperCase().padStart(4, "0");
  const listening = readFileSync("/proc/net/tcp", "utf8").match(new RegExp(`\\w+(?=:${port} 0+:0+ 0A)`, "g"));
  t.deepEqual(listening, ["0100007F"]);

  t.is(await status("/"), 200);
  t.is(await status("/", { headers: { host: "localhost:8123", origin: "http://localhost:8123" } }), 200);
  for (const [path, method] of [["/"], ["/main.js"], ["/events"], ["/array?id=1"], ["/show", "POST"]]) {
    t.is(await status(path, { method, token: "" }), 403);
    t.is(await status(path, { method, token: "0".repeat(32) }), 403);
    t.is(await status(path, { method, headers: { host: `localhost.example:${address.port}` } }), 403);
    t.is(await status(path, { method, headers: { origin: "http://127.0.0.1:1" } }), 403);
    t.is(await status(path, { method, headers: { origin: "null" } }), 403);
  }
  t.regex((await ask(address, "/")).headers["content-security-policy"], /^default-src 'none'/);
});

test.serial("it serves no file by name, and survives malformed requests", async (t) => {
  const { address, workspace, show } = await connect(t, { "ramp.diderot": RAMP });
  await show("program.ramp");
  const source = workspace.path("ramp.diderot");
  for (const path of ["/ramp.diderot", "/../package.json", "/build/parallel/ramp", `/array?id=${source}`, "//"]) {
    t.is((await ask(address, path)).status, 404, path);
  }
  for (const body of ["", "{", "null", '{"view":3}']) {
    t.is((await ask(address, "/show", { method: "POST", body })).status, 400, body);
  }
  t.is((await ask(address, "/show", { method: "POST", body: '{"view":"__proto__"}' })).status, 404);
  t.is((await ask(address, "/")).status, 200);
});

test.serial("settings reach only the program's inputs, and its runs write nothing into the workspace", async (t) => {
  const { workspace, show, viewOnce } = await connect(t, { "ramp.diderot": RAMP });
  const note = "it's $(touch x); -o";
  await show("program.ramp", { "-note": [note], "-print": ["log.txt"], "-o": ["stray.nrrd"], "-gain": ["1", "-o"] });
  const view = await viewOnce("program.ramp", ({ result }) => result);
  t.deepEqual(view.settings, { "-note": [note] });
  t.is(view.printed, `note: ${note}\n`);
  t.deepEqual(readdirSync(workspace.root).sort(), [".dbuild", "build", "ramp.diderot", "tmp"]);
  t.is((await workspace.exec(["sh", "-c", view.commandLine])).stdout, `note: ${note}\n`);

  await show("program.ramp", { "-gain": ["steep"] });
  const failed = await viewOnce("program.ramp", ({ error }) => error);
  t.regex(failed.error, /^ERROR: .*gain.*$/);
  t.deepEqual(failed.result, view.result);
});

test.serial("a trial leaves no trace in the workspace", async (t) => {
  const { workspace, show, viewOnce } = await connect(t, {
    "ramp.diderot": RAMP,
    "dbuild.toml": "program.ramp.runtime-log = true",
  });
  await show("program.ramp", { "-gain": ["2"] });
  const view = await viewOnce("program.ramp", ({ result, error }) => result || error);
  t.deepEqual([view.error, view.printed], [undefined, "note: plain\n"]);
  t.deepEqual(readdirSync(workspace.root).sort(), [".dbuild", "build", "dbuild.toml", "ramp.diderot", "tmp"]);
  t.deepEqual(workspace.list("build"), ["parallel/ramp"]);
});

test.serial("a stale run is killed, and so is the last one when the watch ends", async (t) => {
  const { workspace, watch, show, viewOnce } = await connect(t, { "ramp.diderot": RAMP });
  const spin = async () => {
    await show("program.ramp", { "-spin": ["true"] });
    await until("the program runs", () => childWith(watch.child, "-spin"));
    return childWith(watch.child, "-spin");
  };
  const stale = await spin();
  await show("program.ramp", { "-note": ["fresh"] });
  t.is((await viewOnce("program.ramp", ({ result }) => result)).printed, "note: fresh\n");
  await until("the stale run is gone", () => !isAlive(stale));

  const last = await spin();
  await watch.stop("SIGINT");
  t.false(isAlive(last));
  t.deepEqual(readdirSync(workspace.path("tmp")), [".keep"]);
});

test.serial("a volume is served one slice at a time, in any plane", async (t) => {
  const { address, show, viewOnce } = await connect(t, { "volume.diderot": VOLUME });
  await show("program.volume");
  const { array } = (await viewOnce("program.volume", ({ result }) => result)).result.frames[0].outputs[0];
  t.like(array, { sample: "i32", components: 1, sizes: [5, 4, 3] });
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

test.serial("a program without a run is run again when a file that it reads changes", async (t) => {
  const source = `#version 2.0
    input vec2[] seeds = load_sequence("seeds.txt");
    strand Seed(vec2 p) { output vec2 pos = p; update { print(p); stabilize; } }
    create_collection { Seed(p) | p in seeds }`;
  const { workspace, show, viewOnce } = await connect(t, {
    "seeds.diderot": source,
    "seeds.txt": "1 2\n",
    "other.txt": "5 6\n",
  });
  await show("program.seeds", { "-seeds": ["other.txt"] });
  t.is((await viewOnce("program.seeds", ({ result }) => result)).printed, "[1,2]");
  workspace.write({ "seeds.txt": "3 4\n" });
  t.truthy((await viewOnce("program.seeds", ({ printed }) => printed === "[3,4]")).previous);
});

test.serial("a program is run again when the data file of a detached header changes", async (t) => {
  const source = `#version 2.0
    field#0(1)[] F = tent ⊛ clamp(load_image("line.nhdr"));
    strand S(int i) { output real v = F(0.0); update { print(v); stabilize; } }
    create_array { S(i) | i in 0 .. 0 }`;
  const { workspace, show, viewOnce } = await connect(t, {
    "probe.diderot": source,
    "line.nhdr": "NRRD0004\ntype: float\ndimension: 1\nsizes: 2\nencoding: ascii\ndata file: line.txt\n",
    "line.txt": "1 1\n",
  });
  await show("program.probe");
  t.is((await viewOnce("program.probe", ({ result }) => result)).printed, "1");
  workspace.write({ "line.txt": "2 2\n" });
  t.truthy((await viewOnce("program.probe", ({ printed }) => printed === "2")).previous);
});

test.serial("a port that is taken gives a message and status 2", async (t) => {
  const { workspace, address } = await startPreview(t, { "ramp.diderot": RAMP });
  const { status, stderr } = await workspace.dbuild(["watch", "--port", address.port]);
  t.is(status, 2);
  t.regex(stderr, /cannot serve the preview on port \d+: address already in use/);
});
