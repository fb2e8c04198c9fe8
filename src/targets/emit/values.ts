// Writes the pure values of one function, and knows their names.

import {
  type Block,
  elementOf,
  isSequence,
  literalOf,
  type Type,
  type Value,
  type ValueOf,
  valuesOf,
} from "../../ir/code.ts";
import { type ArithmeticOp, isArithmetic, type Literal, type Probe } from "../../ir/instructions.ts";
import type { Program } from "../../ir/program.ts";
import type { Schedule } from "../../ir/schedule.ts";
import { stateLayout } from "../layout.ts";
import type { Skipping } from "../skipping/uses.ts";
import { chooseFusions, countUses, fused } from "./fusion.ts";
import { Guards, type Work } from "./guards.ts";
import { moderateOperations } from "./moderate.ts";
import { insideKey, ProbeWriter, windowKey } from "./probes/index.ts";
import { unlessDecided, unlessEmpty } from "./skipping.ts";
import {
  arithmetic,
  globalMember,
  intLiteral,
  isInfix,
  realLiteral,
  samples,
  selection,
  storedType,
  valueType,
  widened,
} from "./spelling.ts";
import { stagesOf } from "./stages.ts";
import { GREAT_WIDTH, type Operation, planTable, writeTable } from "./tables.ts";
import type { Mode, Text } from "./text.ts";

/** A `pick` among no more than these is a chain of conditions; among more, a table. */
const LONGEST_CHAIN = 4;

const LEAVES = ["const", "global", "size", "transform", "placement", "empty", "nobody"] as const;

/** A value that needs no variable and is the same for all strands. */
type Leaf = ValueOf<(typeof LEAVES)[number]>;

/** The probes of one block, by `windowKey`. */
type Windows = ReadonlyMap<string, readonly Probe[]>;

function isLeaf(value: Value): value is Leaf {
  return (LEAVES as readonly string[]).includes(value.op);
}

/** The file that is being written. */
export interface Unit {
  readonly text: Text;
  readonly program: Program;
  readonly mode: Mode;
  readonly strings: ReadonlyMap<string, number>;
  readonly programQuads: number;
  /** The file of the functions that sum large windows, if they are compiled apart. */
  readonly probeFile?: Text;
  /** Absent in global code, which skips nothing. */
  readonly skipping?: Skipping;
  /** Set for code that is copied from another function, and must round as it does there. */
  readonly fusions?: ReadonlyMap<Value, number>;
}

/** A value that lies in an array which does not change while the function runs. */
export interface Element {
  readonly array: string;
  readonly index: number;
}

export class ValueWriter {
  readonly text: Text;
  readonly program: Program;
  readonly mode: Mode;
  readonly programQuads: number;
  /** In lanes: the mask of those that are running the present block. */
  mask = "running";
  readonly #strings: ReadonlyMap<string, number>;
  readonly #names = new Map<Value, string>();
  readonly #elements = new Map<Value, Element>();
  readonly #uses: ReadonlyMap<Value, number>;
  readonly #fusions: ReadonlyMap<Value, number>;
  readonly #probes: ProbeWriter;
  readonly #guards: Guards;
  readonly #moderate: ReadonlySet<Value>;
  readonly #skipping: Skipping | undefined;
  readonly #fused: ReadonlySet<Value>;

  constructor(unit: Unit, root: Block) {
    ({ text: this.text, program: this.program, mode: this.mode, strings: this.#strings } = unit);
    this.programQuads = unit.programQuads;
    const values = valuesOf(root);
    this.#uses = values.size < GREAT_WIDTH ? new Map() : countUses(root, values);
    this.#probes = new ProbeWriter(this, values, unit.probeFile);
    this.#guards = new Guards(root, values);
    this.#moderate = this.mode === "gpu" ? moderateOperations(root, values) : new Set();
    this.#fusions = unit.fusions ?? chooseFusions(root, values);
    this.#skipping = unit.skipping;
    this.#fused = new Set([...this.#fusions].map(([sum, product]) => sum.args[product]));
  }

  bind(value: Value, name: string): void {
    this.#names.set(value, name);
  }

  /** Notes the array element that a parameter was read from, so that a `pick` can index that array without a copy. */
  locate(value: Value, element: Element): void {
    this.#elements.set(value, element);
  }

  name(value: Value): string {
    const leaf = this.leaf(value);
    if (leaf === undefined) return this.#names.get(value) as string;
    return isSequence(value.type) ? leaf : this.widen(leaf, value.type);
  }

  widen(scalar: string, type: Type): string {
    return widened(scalar, type, this.mode);
  }

  leaf(value: Value): string | undefined {
    return isLeaf(value) ? this.#leaf(value) : undefined;
  }

  #leaf(value: Leaf): string {
    switch (value.op) {
      case "const":
        return this.#literal(value.literal);
      case "global":
        return globalMember(value.slot, value.part);
      case "size":
        return `(dd_scalar_int)${samples(value.image)}.size[${value.axis}]`;
      case "transform":
        return `g->images[${value.image}].to_index[${value.axis}][${value.column}]`;
      case "placement":
        return `g->images[${value.image}].to_world[${value.axis}][${value.column}]`;
      case "empty":
        return "dd_empty()";
      case "nobody":
        return "0";
    }
  }

  /** Gives a function that writes values of the block, so that its probes can share their work. */
  writerFor({ steps, last }: Schedule): (values: readonly Value[]) => void {
    const windows = new Map<string, Probe[]>();
    for (const value of [...steps.flatMap((step) => step.values), ...last]) {
      if (value.op !== "probe") continue;
      const key = windowKey(value);
      windows.set(key, [...(windows.get(key) ?? []), value]);
    }
    return (values) => this.#writeStep(this.#guards.plan(values), windows);
  }

  #writeStep(plan: readonly Work[], windows: Windows): void {
    const stages =
      this.text.usesArrays && plan.length >= GREAT_WIDTH ? stagesOf(plan, (value) => this.#guards.defers(value)) : [];
    const tables = stages.map(({ arithmetic }) => planTable(this.#operations(arithmetic), this.#uses));
    if (!tables.some((table) => table)) {
      this.#write(plan, windows);
      return;
    }
    for (const [index, { other, arithmetic }] of stages.entries()) {
      const table = tables[index];
      this.#write(table ? other : [...other, ...arithmetic.map((value) => ({ value }))], windows);
      if (table)
        for (const [value, name] of writeTable(this.text, table, (input) => this.name(input))) this.bind(value, name);
    }
  }

  #operations(values: readonly Value[]): Operation[] {
    return values
      .filter((value) => !this.#fused.has(value))
      .map((value) => {
        const product = this.#fusions.get(value);
        if (product !== undefined) return fused(value, product);
        return { value, operands: value.args, spell: (names) => arithmetic(value as ValueOf<ArithmeticOp>, names) };
      });
  }

  #write(plan: readonly Work[], windows: Windows): void {
    for (const work of plan) {
      if ("guards" in work) {
        this.#writeGuards(work.guards, windows);
      } else if (work.value.args.length > 0 && !this.#fused.has(work.value)) {
        this.text.reach(work.value.line);
        this.bind(work.value, this.text.define(valueType(work.value.type), this.#expression(work.value, windows)));
      }
    }
  }

  #writeGuards(guards: readonly Value[], windows: Windows): void {
    const { text } = this;
    const shared = this.leaf(guards[0].args[0]);
    const isByLane = this.mode === "lanes" && shared === undefined;
    const condition = shared ?? this.name(guards[0].args[0]);
    text.reach(guards[0].line);
    for (const guard of guards) {
      this.bind(guard, text.fresh("r"));
      text.line(`${valueType(guard.type)} ${this.name(guard)} = ${this.name(guard.args[2])};`);
    }
    text.block(`if (DD_SELDOM(${isByLane ? `dd_any(${this.mask} & ${condition})` : condition}))`, () => {
      this.#write(this.#guards.planBehind(guards), windows);
      for (const guard of guards) {
        const [result, chosen] = [this.name(guard), this.name(guard.args[1])];
        text.line(`${result} = ${isByLane ? selection(guard.type, condition, chosen, result) : chosen};`);
      }
    });
  }

  /** Writes, before a loop, the tables that its body reads, at any depth, and does not change. */
  prepareTables(body: Schedule): void {
    const own = new Set<Value>();
    const pending = [body];
    for (const { block, steps, last } of pending) {
      const computed = [...steps.flatMap((step) => step.values), ...last].filter(({ args }) => args.length > 0);
      for (const value of [...block.params, ...steps.flatMap(({ statement }) => statement.results), ...computed])
        own.add(value);
      for (const { blocks } of steps) pending.push(...blocks);
    }
    for (const { op, args } of own) {
      const choices = args.slice(1);
      if (op === "pick" && choices.length > LONGEST_CHAIN && !choices.some((choice) => own.has(choice)))
        this.#table(choices);
    }
  }

  /** Notes what follows, for the present block, from a condition having this outcome. */
  assume(condition: Value, outcome: boolean): void {
    const pending: [Value, boolean][] = [[condition, outcome]];
    for (const [value, holds] of pending) {
      const { op, args } = value;
      if (op === "inside" && holds) this.text.remember(insideKey(value.image, value.support, args), "true");
      else if (op === "not") pending.push([args[0], !holds]);
      else if (op === (holds ? "and" : "or") && pending.length < 256) pending.push([args[0], holds], [args[1], holds]);
    }
  }

  #literal(literal: Literal): string {
    if (typeof literal === "number") return realLiteral(literal, this.program);
    if (typeof literal === "bigint") return intLiteral(literal, this.program);
    return String(typeof literal === "string" ? this.#strings.get(literal) : literal);
  }

  #expression(value: Value, windows: Windows): string {
    if (isArithmetic(value)) return this.#arithmetic(value);
    if (isLeaf(value)) return this.name(value);
    const { type, args } = value;
    const operands = (): string[] => args.map((arg) => this.name(arg));
    switch (value.op) {
      case "bound":
        return this.name(value);
      case "variable":
        return this.name(args[0]);
      case "probe":
        return this.#probe(value, windows.get(windowKey(value)) ?? []);
      case "pick":
        return this.#pick(value);
      case "select":
        return selection(type, ...operands());
      case "length": {
        const length = `${this.name(args[0])}.length`;
        return isLeaf(args[0]) ? this.widen(length, type) : length;
      }
      case "at":
        return `DD_ELEMENT(cx, ${storedType(type)}, ${operands().join(", ")}, ${elementOf(args[0].type).width}, ${value.part})`;
      case "inside":
        return operands()
          .map((at, axis) => `dd_inside(${at}, ${value.support}, ${samples(value.image)}.size[${axis}])`)
          .join(" & ");
      case "neighbour": {
        const { slot, part } = value;
        const column = [
          `s${slot}`,
          storedType(type),
          this.program.state[slot].count,
          stateLayout(this.program).offsets[slot],
        ];
        return `DD_NEIGHBOUR(cx, ${this.name(args[0])}, ${column.join(", ")}, ${part})`;
      }
    }
  }

  /** A probe whose window the block needs anyway is not worth skipping. */
  #probe(probe: ValueOf<"probe">, companions: readonly Probe[]): string {
    const skip = companions.length > 1 ? undefined : this.#skipping?.probes.get(probe);
    const write = (): string => this.#probes.write(probe, companions);
    if (!skip) return write();
    const position = probe.orders.map((_, axis) => this.name(probe.args[axis]));
    const { rule, ownTests } = skip;
    return ownTests
      ? unlessDecided(this, probe, rule, ownTests, position, write)
      : unlessEmpty(this, probe, rule, position, write);
  }

  tryWith(probe: Value, name: string, work: readonly Value[], wanted: readonly Value[]): string[] {
    const before = work.flatMap((value) => (this.#names.has(value) ? [[value, this.name(value)] as const] : []));
    this.bind(probe, name);
    this.#write(
      work.map((value) => ({ value })),
      new Map(),
    );
    const names = wanted.map((value) => this.name(value));
    for (const [value, own] of before) this.bind(value, own);
    return names;
  }

  #arithmetic(value: ValueOf<ArithmeticOp>): string {
    const { op, args } = value;
    const product = this.#fusions.get(value);
    if (product !== undefined) {
      const { operands, spell } = fused(value, product);
      return spell(operands.map((operand) => this.name(operand)));
    }
    if (this.#moderate.has(value))
      return op === "sqrt"
        ? `dd_moderate_sqrt(${this.name(args[0])})`
        : `dd_moderate_reciprocal(${this.name(args[1])})`;
    const divisor = this.mode === "lanes" && (op === "div" || op === "rem") ? literalOf(args[1]) : undefined;
    if (typeof divisor === "bigint" && divisor > 0n && divisor < 2n ** 31n)
      return `dd_int_${op}_by<${divisor}>(${this.name(args[0])})`;
    // A C operator takes a scalar beside a vector, so in lanes one operand need not be widened.
    const bare = isInfix(value) && args[0].type === "real" ? args.findIndex(isLeaf) : -1;
    return arithmetic(
      value,
      args.map((arg, index) => (index === bare ? (this.leaf(arg) as string) : this.name(arg))),
    );
  }

  #pick({ args: [indexValue, ...choices] }: Value): string {
    const index = this.name(indexValue);
    if (choices.length > LONGEST_CHAIN) {
      const { start, stride } = this.#table(choices);
      return `DD_LOOK_UP(${start}, ${index}, ${choices.length}, ${stride})`;
    }
    const isAt = (at: number): string => `${index} == ${intLiteral(BigInt(at), this.program)}`;
    return choices
      .map((choice) => this.name(choice))
      .reduce((rest, name, at) => `DD_SELECT(${isAt(at)}, ${name}, ${rest})`);
  }

  /** An array that holds the choices at a fixed stride: the one that they came from if possible, and else a new one. */
  #table(choices: readonly Value[]): { readonly start: string; readonly stride: number } {
    const elements = choices.map((choice) => this.#elementOf(choice));
    const [first, second] = elements;
    if (first && second) {
      const stride = second.index - first.index;
      if (
        elements.every((element, at) => element?.array === first.array && element.index === first.index + at * stride)
      ) {
        return { start: `${first.array} + ${first.index}`, stride };
      }
    }
    const start = this.text.once(`table ${choices.map(({ id }) => id)}`, () => {
      const name = this.text.fresh("table");
      const [{ type }] = choices;
      // On a CPU, constants need be laid out only once, for all calls and lanes.
      const isFixed = this.mode !== "gpu" && choices.every(({ op }) => op === "const");
      const entries = choices.map((choice) => (isFixed ? this.leaf(choice) : this.name(choice)));
      // The stored type takes variables and globals alike, where a `bool` in braces would not.
      const qualifiers = isFixed ? "static const ::" : "const ";
      this.text.line(`${qualifiers}${storedType(type)} ${name}[] = {${entries.join(", ")}};`);
      return name;
    });
    return { start, stride: 1 };
  }

  #elementOf(value: Value): Element | undefined {
    if (value.op !== "global") return this.#elements.get(value);
    return { array: `g->g${value.slot}`, index: value.part };
  }
}
