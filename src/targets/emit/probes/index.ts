// Writes the probes of one function. All those at one position share their weights, loads and partial sums.

import { spell } from "../../../ir/attributes.ts";
import { type Value, type ValueOf, valuesOf } from "../../../ir/code.ts";
import type { Probe } from "../../../ir/instructions.ts";
import { supportOf } from "../../../ir/kernels.ts";
import { allBlocks, type Program, product } from "../../../ir/program.ts";
import { contextParameters, maskArgument } from "../spelling.ts";
import type { Text } from "../text.ts";
import { nearestSample } from "./nearest.ts";
import { READERS } from "./readers.ts";
import { sumOf, withBorder } from "./sums.ts";
import { hasWindow, type ProbeContext, QUAD, range, Window, type WindowProbe } from "./window.ts";

/** All functions call shared ones for their probes once the whole program loads as much as this many may inline. */
const FUNCTIONS_PER_PROGRAM = 4;
const LEAST_OUTLINED_QUADS = 8;
const SUPPORTS = [1, 2, 3];

/** What probes have in common if they read the same samples with the same kernel. */
export function windowKey(probe: ValueOf<"probe">): string {
  const { image, kernel, border, orders } = probe;
  return `${image} ${kernel} ${border} ${probe.args.slice(0, orders.length).map(({ id }) => id)}`;
}

/** The key under which a true `inside` is remembered. */
export function insideKey(image: number, support: number, position: readonly Value[]): string {
  return `inside ${image} ${support} ${position.map(({ id }) => id)}`;
}

function quadsIn(program: Program, { image, kernel }: WindowProbe): number {
  const { dimension, shape } = program.images[image];
  const taps = 2 * supportOf(kernel);
  return Math.ceil((taps * product(shape)) / QUAD) * taps ** (dimension - 1);
}

function quadsAmong(program: Program, values: Iterable<Value>): number {
  const probes = [...values].filter((value) => value.op === "probe").filter(hasWindow);
  const windows = new Map(probes.map((probe) => [windowKey(probe), quadsIn(program, probe)]));
  return [...windows.values()].reduce((sum, quads) => sum + quads, 0);
}

/** How many quads all the windows of a program load. */
export function quadsOfProgram(program: Program): number {
  return allBlocks(program).reduce((sum, block) => sum + quadsAmong(program, valuesOf(block)), 0);
}

interface Caller extends ProbeContext {
  readonly programQuads: number;
  name(value: Value): string;
}

export class ProbeWriter {
  readonly #context: Caller;
  readonly #outlines: boolean;
  readonly #probeFile: Text | undefined;

  /** `values` are all those of the function. */
  constructor(context: Caller, values: Iterable<Value>, probeFile: Text | undefined) {
    this.#context = context;
    this.#probeFile = probeFile;
    const most = READERS[context.mode].mostInlinedQuads;
    const hasMany = quadsAmong(context.program, values) > most || context.programQuads > FUNCTIONS_PER_PROGRAM * most;
    this.#outlines = hasMany || probeFile !== undefined;
  }

  /** The text of a probe's value. `companions` are all the probes of its window that the block will need. */
  write(probe: ValueOf<"probe">, companions: readonly Probe[]): string {
    const context = this.#context;
    if (!hasWindow(probe))
      return nearestSample(
        context,
        probe,
        probe.args.map((arg) => context.name(arg)),
      );
    const position = probe.args.slice(0, probe.orders.length);
    const isInside = SUPPORTS.slice(supportOf(probe.kernel) - 1).some((support) =>
      context.text.recall(insideKey(probe.image, support, position)),
    );
    const window = new Window(
      context,
      probe,
      position.map((at) => context.name(at)),
      isInside,
      READERS[context.mode],
    );
    if (this.#outlines && !window.masksTaps && quadsIn(context.program, probe) >= LEAST_OUTLINED_QUADS) {
      return outlined(window, companions, this.#probeFile);
    }
    const sum = sumOf(window, probe, companions);
    return window.masksTaps ? withBorder(window, probe, sum, context.name(probe.args[position.length])) : sum;
  }
}

function outlined(window: Window, companions: readonly Probe[], probeFile: Text | undefined): string {
  const { context, position, isInside } = window;
  const { text } = context;
  const key = (probe: Probe): string => `probe ${position} ${spell(probe)}`;
  if (!text.recall(key(window.probe))) {
    const probes = companions.toSorted((a, b) => (key(a) < key(b) ? -1 : 1));
    const callee = text.onceAtTop(`probes ${context.mode} ${isInside} ${probes.map(spell)}`, () => {
      const home = probeFile ?? text;
      const name = home.fresh("dd_probes");
      const coordinates = range(position.length).map((axis) => `u${axis}`);
      const parameters = [contextParameters(context.mode), ...coordinates.map((at) => `dd_real ${at}`), "dd_real *out"];
      const head = `void ${name}(${parameters.join(", ")})`;
      const inner = { text: home, program: context.program, mode: context.mode, mask: "running" };
      if (probeFile) text.line(`${head};`);
      home.block(probeFile ? head : `DD_OUTLINED ${head}`, () => {
        const shared = new Window(inner, window.probe, coordinates, isInside, window.reader);
        const sums = probes.map((probe) => home.define("dd_real", sumOf(shared, probe, probes)));
        for (const [index, sum] of sums.entries()) home.line(`out[${index}] = ${sum};`);
      });
      return name;
    });
    const results = text.fresh("probes");
    text.line(`dd_real ${results}[${probes.length}];`);
    text.line(`${callee}(cx, g${maskArgument(context)}, ${position.join(", ")}, ${results});`);
    for (const [index, probe] of probes.entries()) text.remember(key(probe), `${results}[${index}]`);
  }
  return text.recall(key(window.probe)) as string;
}
