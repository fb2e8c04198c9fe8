// Whether a stream gets colour and live progress, and the colours of dbuild's own words.

import picocolors from "picocolors";
import type { Sink } from "../reporter.ts";

export type Palette = ReturnType<typeof picocolors.createColors>;

export const PLAIN: Palette = picocolors.createColors(false);

/** Whether the stream is a terminal on which lines can be erased and drawn again. */
export function isLive(sink: Sink): boolean {
  return sink.isTTY === true && process.env.TERM !== "dumb";
}

export function paletteOf(sink: Sink): Palette {
  const { NO_COLOR, FORCE_COLOR } = process.env;
  return picocolors.createColors(!NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : isLive(sink)));
}
