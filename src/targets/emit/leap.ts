// Writes `dd_leap`, which takes the idle steps that one look at the maps shows to lie in empty space.

import type { Block } from "../../ir/code.ts";
import { skipPlanOf } from "../skipping/index.ts";
import type { Leap } from "../skipping/leap.ts";
import { LaneWriter } from "./lanes.ts";
import { mapOf, spotOf, threeOf } from "./skipping.ts";
import { contextParameters, selection, valueType } from "./spelling.ts";
import { StatementWriter, stateMembers } from "./statements.ts";
import type { Unit } from "./values.ts";

export function writeLeap(unit: Unit, leap: Leap): void {
  const { text, program, mode } = unit;
  const inLanes = mode === "lanes";
  const rules = leap.probes.map((probe) => skipPlanOf(program).ruleOf.get(probe) as number);
  const members = stateMembers(program).map(({ array, index }) => `self->${array}[${index}]`);
  const write = (block: Block, args: readonly string[]): string[] => {
    const writer = new (inLanes ? LaneWriter : StatementWriter)({ ...unit, fusions: leap.fusions }, block);
    for (const [at, param] of block.params.entries()) writer.values.bind(param, args[at]);
    return writer.write(block);
  };

  text.line(`#define DD_HAS_MAPS(g) (${rules.map((rule) => `${mapOf(rule)}.row != 0`).join(" && ")})`);
  const head = `${inLanes ? "static inline dd_lanes::" : "DD_FN "}dd_int dd_leap(${contextParameters(mode)}, dd_state *self, dd_real most)`;
  text.definition(head, () => {
    const positions = write(leap.positions, members);
    const spots = leap.probes.map((probe, at) =>
      text.define("dd_spot", spotOf(mode, probe, rules[at], positions.splice(0, probe.orders.length)), "spot"),
    );
    const areEmpty = spots.map((spot) => `(${spot}.distance > 0.0f)`).join(" & ");
    if (inLanes) text.line(`running &= ${areEmpty};`);
    text.line(`if (!${inLanes ? "dd_any(running)" : `(${areEmpty})`}) return ${inLanes ? "dd_truth{}" : "0"};`);

    const courses = write(leap.courses, members);
    for (const [at, { orders }] of leap.probes.entries()) {
      const course = [...threeOf(mode, courses.splice(0, orders.length)), courses.shift()];
      text.line(`most = dd_min(most, dd_steps_in_empty_space(${spots[at]}, ${orders.length}, ${course.join(", ")}));`);
    }
    // Where an int is wider than a lane, only the library's functions convert it.
    const splitsInts = inLanes && program.intBits > program.realBits;
    const whole = inLanes ? "DD_CONVERT(dd_int, most)" : "(dd_int)most";
    const most = text.define("dd_int", splitsInts ? "dd_to_int(most)" : whole);
    const [taken, ...after] = write(leap.steps, [...members, most]);
    const { params, yields } = leap.steps;
    const changed = [...members.keys()].filter((at) => yields[at + 1] !== params[at]);
    // The new values may read the state, so none is stored until all are known.
    const values = changed.map((at) => text.define(valueType(params[at].type), after[at]));
    for (const [index, at] of changed.entries()) {
      const value = inLanes ? selection(params[at].type, "running", values[index], members[at]) : values[index];
      text.line(`${members[at]} = ${value};`);
    }
    const count = splitsInts ? `DD_CONVERT(dd_truth, dd_to_real(${taken}))` : taken;
    text.line(`return ${count}${inLanes ? " & running" : ""};`);
  });
}
