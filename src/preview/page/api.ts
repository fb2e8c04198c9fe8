// The page's side of the protocol.

import type { ArrayInfo, Reply, Request, Slice, Update } from "../protocol.ts";

/** So many of the arrays that the server sent unasked are kept. */
const MAX_PUSHED = 16;

const token = new URLSearchParams(location.search).get("token") ?? "";
const pushed = new Map<number, Promise<ArrayBuffer | undefined>>();
/** In the order in which their samples come. They get none if the watcher stops. */
const awaitingSamples: ((samples?: ArrayBuffer) => void)[] = [];
/** Replies come in the order of the requests. */
const awaitingReply: ((reply: Reply) => void)[] = [];
let socket: WebSocket | undefined;

function address(path: string, query: Record<string, string> = {}): string {
  return `${path}?${new URLSearchParams({ token, ...query })}`;
}

export function connect(onUpdate: (update: Exclude<Update, { kind: "reply" }>) => void, onLost: () => void): void {
  socket = new WebSocket(address(`ws://${location.host}/socket`));
  socket.binaryType = "arraybuffer";
  socket.onclose = () => {
    for (const resolve of awaitingSamples.splice(0)) resolve();
    onLost();
  };
  socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
    if (typeof data !== "string") {
      awaitingSamples.shift()?.(data);
      return;
    }
    const update: Update = JSON.parse(data);
    for (const id of (update.kind === "view" && update.following) || []) {
      pushed.set(id, new Promise((resolve) => awaitingSamples.push(resolve)));
      if (pushed.size > MAX_PUSHED) pushed.delete([...pushed.keys()][0]);
    }
    if (update.kind === "reply") awaitingReply.shift()?.(update);
    else onUpdate(update);
  };
}

/** Resolves once the page has been told of the request's effects. */
export function ask(request: Request): Promise<Reply> {
  if (socket?.readyState !== WebSocket.OPEN) return Promise.resolve({ error: "dbuild watch has stopped" });
  socket.send(JSON.stringify(request));
  return new Promise((resolve) => awaitingReply.push(resolve));
}

const ARRAYS = { bool: Uint8Array, i32: Int32Array, i64: BigInt64Array, f32: Float32Array, f64: Float64Array };

export type Samples = Uint8Array | Int32Array | BigInt64Array | Float32Array | Float64Array;

export async function fetchSamples({ id, sample, sizes }: ArrayInfo, slice?: Slice): Promise<Samples> {
  const known = await pushed.get(id);
  if (known) return new ARRAYS[sample](known);
  const plane = slice && sizes.length > 2 && { across: `${slice.across}`, down: `${slice.down}`, at: slice.at.join() };
  const response = await fetch(address("array", { id: String(id), ...plane }));
  if (!response.ok) throw new Error(await response.text());
  return new ARRAYS[sample](await response.arrayBuffer());
}
