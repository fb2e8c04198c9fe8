// A running `dbuild watch --preview`, and small programs whose outputs are known by heart.

import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { WebSocket } from "ws";
import { until } from "../support/daemon.js";
import { project } from "../support/dbuild.js";

/** `prepare` may add to the workspace before the watcher starts. */
export async function startPreview(t, files, { args = [], env = {}, prepare } = {}) {
  const workspace = project(t, files);
  const temporary = project(t).root;
  prepare?.(workspace);
  const watch = workspace.start(["watch", "--preview", ...args], { env: { ...env, TMPDIR: temporary } });
  const [address] = await watch.until(({ stdout, stderr }) => /http:\S+(?=\n)/.exec(stdout + stderr));
  return { workspace, watch, temporary, address: new URL(address) };
}

/** A preview, and a client that speaks its protocol as the page does. `history` has every state of every view. */
export async function connect(t, files, options) {
  const preview = await startPreview(t, files, options);
  const { host, search } = preview.address;
  const socket = new WebSocket(`ws://${host}/socket${search}`).on("error", () => {});
  t.teardown(() => socket.terminate());
  const [views, history, replies] = [new Map(), [], []];
  const client = { ...preview, socket, views, history };
  socket.on("message", (data, isBinary) => {
    const update = isBinary ? {} : JSON.parse(data);
    if (update.kind === "reply") replies.shift()(update);
    if (update.kind === "build") client.build = update.report;
    if (update.kind === "view") history.push(views.set(update.view.id, update.view).get(update.view.id));
  });
  await once(socket, "open");

  client.ask = (request) => {
    socket.send(typeof request === "string" ? request : JSON.stringify(request));
    return new Promise((resolve) => replies.push(resolve));
  };
  client.viewOnce = async (id, condition) => {
    await until(`${id} has ${condition}`, () => views.has(id) && condition(views.get(id))).catch((error) => {
      throw new Error(
        `${error.message}\n${JSON.stringify(views.get(id))}\n${preview.watch.stdout}${preview.watch.stderr}`,
      );
    });
    return views.get(id);
  };
  client.select = async (view) => {
    await client.viewOnce(view, ({ controls }) => controls.length > 0);
    await client.ask({ kind: "select", view });
  };
  client.set = (view, changes) => client.ask({ kind: "set", view, changes, gesture: String(Math.random()) });
  /** The view, once the finished code has given its last word. */
  client.settled = (id) =>
    client.viewOnce(id, ({ activity, result }) => activity === "idle" && result?.stride === 1 && !result.isDraft);
  client.bytesOf = async ({ frames }) => {
    const address = `http://${host}/array${search}&id=${frames.at(-1).outputs[0].array.id}`;
    return Buffer.from(await (await fetch(address)).arrayBuffer());
  };
  client.floatsOf = async (result) => [...new Float32Array(new Uint8Array(await client.bytesOf(result)).buffer)];
  return client;
}

function readOrEmpty(path) {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** The processes below one whose executable's name matches. */
export function descendants(pid, name) {
  const threads = isAlive(pid) ? readdirSync(`/proc/${pid}/task`) : [];
  const children = threads.flatMap((thread) => readOrEmpty(`/proc/${pid}/task/${thread}/children`).match(/\d+/g) ?? []);
  const own = children.filter((child) => name.test(readOrEmpty(`/proc/${child}/comm`).trim()));
  return [...own, ...children.flatMap((child) => descendants(child, name))].map(Number);
}

export const runnersOf = ({ child }) => descendants(child.pid, /^dbuild-runner$/);

export function isAlive(pid) {
  return /\) [^Z]/.test(readOrEmpty(`/proc/${pid}/stat`));
}

export const RAMP_RUN = `[program.ramp]
source = "ramp.diderot"
[run.picture]
program = "ramp"
args = ["-gain", "1", "-o", "ramp.nrrd"] # as in the paper
outputs = ["ramp.nrrd"]
`;

/** Doubles the first row of an image that `RAMP` could have written. */
export const DOUBLER = `#version 2.0
input image(2)[] scan = load_image("ramp.nrrd");
field#0(2)[] F = tent ⊛ clamp(scan);
strand Pixel(int row, int column) {
    output real value = 2 * F([column, 0]);
    update { stabilize; }
}
create_array { Pixel(row, column) | row in 0 .. 0, column in 0 .. 1 }
`;

export const imageOf = (values) => `NRRD0004\ntype: float\ndimension: 2\nsizes: 2 1\nencoding: ascii\n\n${values}\n`;

/** Eight by four pixels. With `spin` it runs until it is stopped, and with an `index` above 1 it fails. */
export const RAMP = `#version 2.0
input real gain ("how <b>steep</b> it is") = 0.1;
input vec2 slope ("per column and per row") = [1, 10];
input bool flip = false;
input bool spin = false;
input string note = "plain";
input int columns = 8;
input int index = 0;
strand Pixel(int row, int column) {
    output real value = gain * slope • [column, row];
    update {
        if (spin) { value = cos(value); if (value < 2) continue; }
        if (flip) value = -value;
        int[] nothing = {0, 0};
        value += nothing[index];
        if (row == 0 && column == 0) print("note: ", note, "\\n");
        stabilize;
    }
}
create_array { Pixel(row, column) | row in 0 .. 3, column in 0 .. columns - 1 }
`;

export const VOLUME = `#version 2.0
strand Voxel(int z, int y, int x) {
    output int code = 100 * z + 10 * y + x;
    output bool[3] lamps = {x < 2, false, true};
    update { stabilize; }
}
create_array { Voxel(z, y, x) | z in 0 .. 2, y in 0 .. 3, x in 0 .. 4 }
`;

/** On the left, `paint`; on the right, green of no opacity. It prints its camera, and leaves a variable unused. */
export const FLAG = `#version 2.0
input vec3 paint ("the colour on the left") = [1, 0, 0];
input real opacity;
input vec3 camEye = [0, -4, 0];
input vec3 camAt = [0, 0, 0];
real unused = 1;
strand Pixel(int row, int column) {
    output vec4 rgba = [paint[0], paint[1], paint[2], opacity] if column == 0 else [0, 1, 0, 0];
    update {
        if (row == 0 && column == 0) print(camEye, camAt);
        stabilize;
    }
}
create_array { Pixel(row, column) | row in 0 .. 1, column in 0 .. 1 }
`;

/** Three walkers side by side, each of which takes four steps up and leaves a trail. */
export const WALKERS = `#version 2.0
input int walkers = 3;
strand Walker(int i) {
    output vec2 pos = [i, 0];
    output vec2[] trail = {pos};
    update {
        pos += [0, 1];
        trail = trail @ pos;
        if (pos[1] >= 4) stabilize;
    }
}
create_collection { Walker(i) | i in 0 .. walkers - 1 }
`;

/** Positions in space, `count` of them. */
export const CLOUD = `#version 2.0
input int count = 1;
strand Point(int i) {
    real turn = 0.001 * i;
    output vec3 pos = [0.1 + sin(7 * turn) * cos(turn), sin(7 * turn) * sin(turn), i / real(count)];
    update { stabilize; }
}
create_collection { Point(i) | i in 0 .. count - 1 }
`;

/** Each strand takes `steps` steps, and those of odd rows take `oddSteps`. */
export const SLOW = `#version 2.0
input int steps = 1;
input int oddSteps = 1;
real scale = 1.0;
strand Pixel(int row, int column) {
    int left = oddSteps if row % 2 == 1 else steps;
    output real value = scale * (1000 * row + column);
    real wobble = 0.5;
    update {
        wobble = sin(wobble + value);
        left -= 1;
        if (left == 0 || wobble > 2) stabilize;
    }
}
create_array { Pixel(row, column) | row in 0 .. 127, column in 0 .. 255 }
`;
