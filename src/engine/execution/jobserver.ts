// A client of GNU Make's jobserver, so that `make -j8` means eight jobs in all, however many dbuilds it starts.
// A process may run one job for free. For each further one it takes a byte from a shared pipe, and puts it back after.

import { constants, fstatSync, openSync, readlinkSync, writeSync } from "node:fs";
import { Socket, type SocketConstructorOpts } from "node:net";

const FREE_SLOT = "free";
type Slot = number | typeof FREE_SLOT;

export class Jobserver {
  private readonly pipe: number;
  private readonly reader: Socket;
  private readonly waiting: ((slot: Slot) => void)[] = [];
  private readonly held: number[] = [];
  private freeSlotTaken = false;

  /** Gives nothing unless a Make that started this process offers a jobserver. */
  static join(makeflags = ""): Jobserver | undefined {
    const address = [...makeflags.matchAll(/--jobserver-(?:auth|fds)=(\S+)/g)].at(-1)?.[1];
    if (address === undefined) return undefined;
    try {
      const path = address.startsWith("fifo:") ? address.slice("fifo:".length) : inheritedPipe(address.split(",")[0]);
      // Opening it anew keeps O_NONBLOCK from reaching Make's own descriptor.
      const pipe = path === undefined ? undefined : openSync(path, constants.O_RDWR | constants.O_NONBLOCK);
      return pipe !== undefined && fstatSync(pipe).isFIFO() ? new Jobserver(pipe) : undefined;
    } catch {
      return undefined;
    }
  }

  private constructor(pipe: number) {
    this.pipe = pipe;
    const byte = Buffer.alloc(1);
    const callback = (): boolean => {
      this.held.push(byte[0]);
      this.release(byte[0]);
      return this.waiting.length > 0;
    };
    const options = { fd: pipe, writable: false, onread: { buffer: byte, callback } };
    this.reader = new Socket(options as SocketConstructorOpts).pause();
    process.on("exit", () => writeSync(pipe, Buffer.from(this.held.splice(0))));
  }

  async withSlot<T>(job: () => Promise<T>): Promise<T> {
    const slot = await new Promise<Slot>((resolve) => {
      this.waiting.push(resolve);
      if (this.freeSlotTaken) this.reader.resume();
      else {
        this.freeSlotTaken = true;
        this.release(FREE_SLOT);
      }
    });
    try {
      return await job();
    } finally {
      this.release(slot);
    }
  }

  /** Hands a slot to the job that has waited longest, or else gives it up. */
  private release(slot: Slot): void {
    const next = this.waiting.shift();
    if (this.waiting.length === 0) this.reader.pause();
    if (next !== undefined) next(slot);
    else if (slot === FREE_SLOT) this.freeSlotTaken = false;
    else writeSync(this.pipe, Buffer.from(this.held.splice(this.held.indexOf(slot), 1)));
  }
}

/**
 * Make before 4.4 names descriptors even where it has closed them, in a recipe without `+`. Node then has pipes of its
 * own under those numbers, so only one that the parent process holds as well is the jobserver.
 */
function inheritedPipe(descriptor: string): string | undefined {
  const own = `/proc/self/fd/${descriptor}`;
  return readlinkSync(own) === readlinkSync(`/proc/${process.ppid}/fd/${descriptor}`) ? own : undefined;
}
