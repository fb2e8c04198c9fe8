// The page's side of the protocol.

import type { ArrayInfo, ShowRequest, Slice, Update } from "../protocol.ts";

const token = new URLSearchParams(location.search).get("token") ?? "";

function address(path: string, query: Record<string, string> = {}): string {
  return `${path}?${new URLSearchParams({ token, ...query })}`;
}

export function listen(onUpdate: (update: Update) => void, onLost: () => void): void {
  const events = new EventSource(address("events"));
  events.onmessage = ({ data }) => onUpdate(JSON.parse(data));
  events.onerror = onLost;
}

const waiting = new Map<string, ShowRequest>();

/** Requests go out one at a time, lest an older overtake a newer. Of those that wait, only a view's latest is sent. */
export async function show(request: ShowRequest): Promise<void> {
  const idle = waiting.size === 0;
  waiting.set(request.view, { ...waiting.get(request.view), ...request });
  while (idle && waiting.size > 0) {
    const [next] = waiting.values();
    // The loss of the server is reported by the event stream.
    await fetch(address("show"), { method: "POST", body: JSON.stringify(next) }).catch(() => {});
    if (waiting.get(next.view) === next) waiting.delete(next.view);
  }
}

export type Samples = Uint8Array | Int32Array | Float32Array | Float64Array;

export async function fetchSamples({ id, sample }: ArrayInfo, slice?: Slice): Promise<Samples> {
  const plane = slice && { across: String(slice.across), down: String(slice.down), at: slice.at.join() };
  const response = await fetch(address("array", { id, ...plane }));
  if (!response.ok) throw new Error(await response.text());
  const bytes = await response.arrayBuffer();
  if (sample === "i64") return Float64Array.from(new BigInt64Array(bytes), Number);
  return new { u8: Uint8Array, i32: Int32Array, f32: Float32Array, f64: Float64Array }[sample](bytes);
}
