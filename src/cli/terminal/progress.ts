// Live progress below a build's other output: a bar for how much is left, and a line for each running action.

import { labelText } from "../../engine/actions/action.ts";
import type { BuildEvent } from "../../engine/reporting/events.ts";
import type { Sink } from "../reporter.ts";
import { paletteOf } from "./style.ts";

/** A build that is over sooner shows no progress at all. */
const TICK_MS = 100;
const BAR_COLUMNS = 20;
const MOST_LINES = 8;

const ERASE_BELOW = "\x1b[J";
const cursorUp = (lines: number): string => `\x1b[${lines}A\r`;
/** Without wrapping, each line takes exactly one row, however wide its characters are. */
const unwrapped = (text: string): string => `\x1b[?7l${text}\x1b[?7h`;

let onScreen: Progress | undefined;

/** Wraps a stream for text that bypasses the reporter, which the next redraw of the progress would otherwise erase. */
export function aboveProgress(sink: Sink): Sink {
  return onScreen?.above(sink) ?? sink;
}

export class Progress {
  /** The start time of each running action. */
  private readonly running = new Map<string, number>();
  private readonly waiting = new Set<string>();
  private goals = { reached: 0, total: 0 };
  private rows = 0;
  /** Text without a final newline is on the screen, and must not be drawn over. */
  private midLine = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly terminal: Sink) {}

  /** A stream whose text appears above the progress. */
  above(sink: Sink): Sink {
    if (!sink.isTTY) return sink;
    const write = (text: string): void => {
      const wasShown = this.erase();
      sink.write(text);
      if (text) this.midLine = !text.endsWith("\n");
      if (wasShown) this.draw();
    };
    return { isTTY: true, columns: sink.columns, write };
  }

  event(event: BuildEvent): void {
    if (event.type === "progress") {
      this.goals = event;
    } else if (event.type === "queued") {
      this.waiting.add(labelText(event.label));
    } else if (event.type === "started") {
      this.waiting.delete(labelText(event.label));
      this.running.set(labelText(event.label), performance.now());
      this.timer ??= setInterval(() => this.draw(), TICK_MS).unref();
    } else if (event.type === "finished") {
      this.waiting.delete(labelText(event.report.label));
      this.running.delete(labelText(event.report.label));
    }
  }

  stop(): void {
    clearInterval(this.timer);
    this.erase();
  }

  private erase(): boolean {
    if (this.rows === 0) return false;
    this.terminal.write(cursorUp(this.rows) + ERASE_BELOW);
    this.rows = 0;
    return true;
  }

  private draw(): void {
    const { cyan, dim } = paletteOf(this.terminal);
    const { reached, total } = this.goals;
    const filled = Math.floor((BAR_COLUMNS * reached) / Math.max(1, total));
    const bar = cyan("#".repeat(filled)) + dim("-".repeat(BAR_COLUMNS - filled));
    const actions = [...this.running].slice(0, MOST_LINES).map(([label, began]) => {
      const seconds = ((performance.now() - began) / 1000).toFixed(1);
      return `${dim(`${seconds.padStart(6)} s`)} ${label}`;
    });
    const heading = `[${bar}] ${total - reached} of ${total} left; ${this.running.size} running, ${this.waiting.size} waiting`;
    const lines = [heading, ...actions];
    // One write, so that the old progress and the new are never seen apart.
    const lead = this.rows > 0 ? cursorUp(this.rows) + ERASE_BELOW : this.midLine ? "\n" : "";
    this.terminal.write(lead + unwrapped(`${lines.join("\n")}\n`));
    onScreen = this;
    this.rows = lines.length;
    this.midLine = false;
  }
}
