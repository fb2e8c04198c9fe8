// Makes whole random programs, and works out what they should print and write by the language's rules alone.

import { agree } from "../support/printed.js";
import { expression, literal, Scope } from "./expressions.js";
import { TENSORS, TYPES } from "./operations.js";
import { Random } from "./random.js";
import { assignment, block, bounded, sequenceOf } from "./statements.js";
import { TooCostly, World } from "./world.js";

const STEPS = 3;

/** SIMD lanes need that no loop builds a sequence: which holds if `flat`, and if `lean` builds none. */
const STYLES = [
  { lean: true },
  { double: true, prints: true },
  { flat: true, stepped: true },
  { flat: true, prints: true },
  { lean: true, stepped: true, particles: true },
  { double: true, prints: true, stepped: true, particles: true },
  { stepped: true },
  { flat: true, prints: true, stepped: true, particles: true },
  { double: true, flat: true, prints: true },
  { double: true, lean: true, stepped: true, particles: true },
];

/** Gives `{ source, options, tolerance, printed, outputs }`. The program needs `IMAGE` as "image.nrrd". */
export function generateProgram(seed) {
  const random = new Random(seed);
  const style = STYLES[seed % STYLES.length];
  const [options, rounding, tolerance] = style.double ? [["--double"], 1e-14, 1e-8] : [[], 3e-7, 1e-3];
  for (;;) {
    const program = draw(random, style);
    try {
      const [exact, ...rounded] = roundingErrors(rounding).map((error) => new World(program, error).run());
      // A program that magnifies rounding errors could not tell them from faults.
      const isSteady = (results) => agree(JSON.stringify(results), JSON.stringify(exact), tolerance / 4);
      if (rounded.every(isSteady)) return { source: program.source, options, tolerance, ...exact };
    } catch (error) {
      if (!(error instanceof TooCostly)) throw error;
    }
  }
}

/** None; all of one sign, which add up in sums; and of changing signs, which a difference does not cancel. */
function roundingErrors(size) {
  const scattered = (count) => () => size * Math.sign(Math.sin(++count * count));
  return [() => 0, () => size, () => -size, scattered(0), scattered(1000)];
}

const exit = (how) => () => ({ text: `${how};`, run: () => ({ how }) });
const heading = (variables) => variables.map(({ type, name }) => `${type} ${name}`).join(", ");
const assignable = (variable) => ({ ...variable, assignable: true });

function draw(random, style) {
  const { prints, lean, flat, stepped, particles } = style;
  let scope = new Scope(random).with({ prints, exits: [] });
  const globals = [];
  const declarations = TYPES.map((type) => {
    const input = random.chance(40);
    const variable = { name: `g_${type.replace(/\W/g, "_")}`, type };
    const value = input ? literal(random, type) : bounded(scope, type, 2);
    scope = scope.declare(variable);
    globals.push(variable);
    return assignment(`${input ? "input " : ""}${type} ${variable.name}`, variable, value);
  });
  scope = scope.with({ lean, flat });
  for (let count = 0; count < 6; count++)
    scope = scope.with({ functions: [...scope.functions, drawFunction(scope.insideLoop())] });
  const strand = drawStrand(scope, style);
  const everyStep = scope.with({ variables: globals.map(assignable), view: "sets", state: strand.state });
  const globalUpdate = stepped && block(everyStep.with({ exits: [exit("continue")] }), 2);
  const count = prints ? 19 : 37;
  const source = [
    "#version 2.0",
    'field#2(2)[] F = bspln3 ⊛ wrap(load_image("image.nrrd"));',
    ...[...declarations, ...scope.functions, strand].map(({ text }) => text),
    globalUpdate ? `update ${globalUpdate.text}` : "",
    `create_${particles ? "collection" : "array"} { S(i) | i in 1..${count} }\n`,
  ].join("\n");
  return {
    source,
    globals,
    declarations: sequenceOf(declarations),
    strand,
    globalUpdate,
    count,
    reorders: particles,
  };
}

function drawFunction(outer) {
  const { random } = outer;
  const { name, type: result } = outer.fresh(random.pick(["bool", "int", "real", outer.anyType()]), "f");
  const parameters = random.times(1, 3, () => outer.fresh(outer.anyType()));
  const local = assignable(outer.fresh(result));
  const prints = outer.prints && random.chance(40);
  const give = (scope) => {
    const value = bounded(scope, result, 2);
    return { text: `return ${value.text};`, run: (frame) => ({ value: value.run(frame) }) };
  };
  const functions = outer.functions.filter((callee) => prints || !callee.prints).slice(-2);
  const scope = outer.declare(...parameters, ...parameters).with({ prints, functions, exits: [give] });
  const first = assignment(`${result} ${local.name}`, local, bounded(scope, result, 2));
  const body = sequenceOf([first, block(scope.declare(local, local), random.below(3), give)]);
  return {
    ...{ name, parameters, result, prints },
    text: `function ${result} ${name}(${heading(parameters)}) ${body.text}`,
    run: (world, args) => {
      const frame = { ...world.globals, world };
      for (const [index, parameter] of parameters.entries()) frame[parameter.name] = args[index];
      return body.run(frame).value;
    },
  };
}

function drawStrand(outer, { stepped, particles }) {
  const { random } = outer;
  const id = { name: "id", type: "int" };
  let scope = outer.declare(id, id, id, id);
  const state = [];
  // A plain start for `pos` keeps the neighbourhoods small.
  const place = { text: "[id % 7, id / 7]", run: (frame) => [frame.id % 7, Math.trunc(frame.id / 7)] };
  const initializers = ["vec2", "int", "real", ...random.times(3, 6, () => outer.anyType())].map((type, index) => {
    const variable = { ...assignable(index === 0 ? { name: "pos", type } : scope.fresh(type, "s")) };
    variable.output = index < 3 || (TENSORS.includes(type) && random.chance(70));
    const value = index === 0 ? place : bounded(scope, type);
    state.push(variable);
    scope = scope.declare(variable, variable, variable);
    return assignment(`${variable.output ? "output " : ""}${type} ${variable.name}`, variable, value);
  });
  const exits = [exit("continue"), exit("stabilize"), ...(particles ? [exit("die")] : [])];
  scope = scope.declare({ name: "age", type: "int" }).with({ state, view: particles ? "sphere" : undefined });
  const start = stepped && random.chance(50) ? block(scope.with({ exits }), 1) : undefined;
  const ageing = {
    text: `age += 1; if (age > ${STEPS} || id == 1) stabilize;`,
    run: (frame) => (++frame.age > STEPS || frame.id === 1 ? { how: "stabilize" } : undefined),
  };
  const parts = [0, 1, 2].map(() => block(scope.with({ exits }), 2));
  const update = sequenceOf([ageing, ...(particles ? [drawBirth(scope)] : []), ...parts]);
  const stabilize = block(scope, 1);
  const methods = Object.entries({ start, update, stabilize }).filter(([, body]) => body);
  const members = [...initializers.map(({ text }) => text), ...methods.map(([name, body]) => `${name} ${body.text}`)];
  const text = `strand S(int id) {\nint age = 0;\n${members.join("\n")}\n}`;
  return { text, state, initialize: sequenceOf(initializers), start, update, stabilize };
}

function drawBirth(scope) {
  const condition = expression(scope, "bool", 2);
  return {
    text: `if (id < 40 && id % 2 == 0 && age < 3 && ${condition.text}) new S(id + 40*age);`,
    run: (frame) => {
      const { id, age, world } = frame;
      if (id < 40 && id % 2 === 0 && age < 3 && condition.run(frame)) world.newcomers.push(world.create(id + 40 * age));
    },
  };
}
