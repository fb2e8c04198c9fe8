// Runs a generated program's strands, in the order of the sequential target.

import { map } from "./operations.js";

/** The program takes too long, or leaves nothing to compare. Another is drawn in its place. */
export class TooCostly extends Error {}

export class World {
  printed = [];
  globals = {};
  newcomers = [];
  /** Stable strands come first if the program reorders them. */
  #strands = [];
  /** Copies of the strands as they were when the step began. */
  #visible = [];
  #budget = 400_000;

  /** Each inexact result of an operation is off by the relative error that a call of `error` gives. */
  constructor(program, error) {
    this.error = error;
    this.program = program;
  }

  run() {
    const { declarations, count, globalUpdate, strand } = this.program;
    this.#runGlobal(declarations);
    this.#strands = Array.from({ length: count }, (_, index) => this.create(index + 1));
    if (!globalUpdate)
      for (const each of this.#strands) while (each.status === "active") this.#advance(each, strand.update);
    while (this.#strands.some(({ status }) => status === "active")) {
      this.#visible = this.#strands.map((each) => ({ ...each }));
      this.#scan((each) => this.#advance(each, each.started ? undefined : strand.start));
      this.#scan((each) => this.#advance(each, strand.update));
      this.#strands = [...this.#strands.filter(({ status }) => status !== "dead"), ...this.newcomers.splice(0)];
      this.#visible = this.#strands;
      this.#runGlobal(globalUpdate);
    }
    if (this.#strands.length === 0) throw new TooCostly();
    const outputs = strand.state
      .filter(({ output }) => output)
      .map(({ name }) => [name, this.#strands.flatMap((each) => each[name]).flat()]);
    return { printed: this.printed.join(""), outputs: Object.fromEntries(outputs) };
  }

  /** Accounts for one operation, and passes its result on. */
  spend(result) {
    if (--this.#budget < 0 || result.length > 60) throw new TooCostly();
    return map(result, (x) => (typeof x !== "number" || Number.isInteger(x * 1024) ? x : x * (1 + this.error())));
  }

  create(id) {
    const strand = { id, age: 0, status: "active", started: false };
    this.#runMethod(strand, this.program.strand.initialize);
    return strand;
  }

  strands(set) {
    return this.#visible.filter(({ status }) => set === "all" || status === set);
  }

  sphere({ id, pos: [x, y] }, radius) {
    return this.#visible.filter((other) => other.id !== id && Math.hypot(other.pos[0] - x, other.pos[1] - y) < radius);
  }

  #scan(advance) {
    const list = this.#strands;
    const swap = (i, j) => {
      [list[i], list[j]] = [list[j], list[i]];
    };
    let first = list.filter(({ status }) => status === "stable").length;
    let end = list.filter(({ status }) => status !== "dead").length;
    for (let index = 0; index < end; index++) {
      if (list[index].status !== "active") continue;
      const status = advance(list[index]);
      if (status === "dead") swap(index--, --end);
      else if (status === "stable" && this.program.reorders) swap(index, first++);
    }
  }

  #advance(strand, method) {
    const how = method && this.#runMethod(strand, method);
    strand.started = true;
    if (how === "stabilize") this.#runMethod(strand, this.program.strand.stabilize);
    strand.status = { stabilize: "stable", die: "dead" }[how] ?? "active";
    return strand.status;
  }

  #runMethod(strand, body) {
    const frame = { ...this.globals, ...strand, world: this };
    const exit = body.run(frame);
    for (const name of ["age", ...this.program.strand.state.map((variable) => variable.name)])
      strand[name] = frame[name];
    return exit?.how;
  }

  /** The frame itself stands for the globals meanwhile, since functions read their current values. */
  #runGlobal(body) {
    const frame = Object.assign(this.globals, { world: this });
    body.run(frame);
    this.globals = Object.fromEntries(this.program.globals.map(({ name }) => [name, frame[name]]));
  }
}
