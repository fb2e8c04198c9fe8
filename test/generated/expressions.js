// Makes random well-typed expressions. Each is `{ text, run }`, where `run(frame)` is what the text should give.
// A frame maps variables' names to values, and `frame.world` is the running program.

import { DYNAMIC, elementOf, OPERATIONS, RANGE, TENSORS, TYPES } from "./operations.js";

const SHAPES = { real: [], vec2: [2], vec3: [3], mat2: [2, 2], mat3: [3, 3], "tensor[2,3]": [2, 3] };

/** What may be used at one point of a program. Scopes are values: declaring gives a new one. */
export class Scope {
  variables = [];
  functions = [];
  lean = false;
  flat = false;
  /** Where strands can be seen: `sphere` in methods, `sets` in the global block. */
  view = undefined;
  /** The state variables. */
  state = [];

  constructor(random) {
    this.random = random;
    this.counter = { names: 0 };
  }

  with(changes) {
    return Object.assign(new Scope(), this, changes);
  }

  declare(...variables) {
    return this.with({ variables: [...this.variables, ...variables] });
  }

  insideLoop() {
    return this.with({ lean: this.lean || this.flat });
  }

  anyType() {
    return this.random.pick(TYPES.filter((type) => !this.isOnlyGlobal(type)));
  }

  isOnlyGlobal(type) {
    return this.lean && DYNAMIC.includes(type);
  }

  /** Names that begin with `v` are those of locals. */
  fresh(type, prefix = "v") {
    return { name: `${prefix}${++this.counter.names}`, type };
  }
}

export function expression(scope, type, depth = 3) {
  const { random } = scope;
  if (depth <= 0 || scope.isOnlyGlobal(type) || random.chance(12)) return leaf(scope, type);
  const special = random.chance(35) && random.pick(SPECIAL_FORMS)(scope, type, depth - 1);
  if (special) return { text: `(${special.text})`, run: special.run };
  const candidates = OPERATIONS.filter(
    (row) => row[0] === type && !(scope.lean && row[2].includes("@")) && !(scope.flat && row === RANGE),
  );
  return candidates.length > 0 ? operation(scope, random.pick(candidates), depth) : leaf(scope, type);
}

/** Something to loop over, with the type of its elements. */
export function domainOf(scope, depth) {
  if (scope.random.chance(30)) return { ...operation(scope, RANGE, depth), element: "int" };
  const type = scope.random.pick([...DYNAMIC, "int[3]", "vec2[2]"]);
  return { ...expression(scope, type, depth), element: elementOf(type) };
}

function operation(scope, [, operandTypes, template, meaning], depth) {
  const operands = operandTypes.map((operandType) => expression(scope, operandType, depth - 1));
  const texts = operands.map(({ text }) => text);
  return {
    text: `(${template.replaceAll("$", () => texts.shift())})`,
    run: (frame) => frame.world.spend(meaning(...operands.map(({ run }) => run(frame)))),
  };
}

function leaf(scope, type) {
  const variables = scope.variables.filter((variable) => variable.type === type);
  if (variables.length === 0 || (scope.random.chance(15) && !scope.isOnlyGlobal(type)))
    return literal(scope.random, type);
  const { name, owner } = scope.random.pick(variables);
  if (owner) return { text: `${owner}.${name}`, run: (frame) => frame[owner][name] };
  return { text: name, run: (frame) => frame[name] };
}

export function literal(random, type) {
  const made = (text, value) => ({ text, run: () => value });
  if (type === "bool") return random.pick([made("true", true), made("false", false)]);
  if (type === "string") return random.pick([made('"ab"', "ab"), made('"%s"', "%s"), made('""', "")]);
  if (type === "int") {
    const value = random.below(9) - 2;
    return made(`(${value})`, value);
  }
  if (TENSORS.includes(type)) {
    // Zeros and ones invite the optimiser's shortcuts.
    const scalar = () => random.pick([0, 1, -1, 2, random.below(41) / 8 - 2.5, random.below(33) / 16]);
    const fill = ([size, ...rest]) => (size ? Array.from({ length: size }, () => fill(rest)) : scalar());
    const value = fill(SHAPES[type]);
    return made(`(${JSON.stringify(value).replace(/[\d.]+/g, (digits) => Number(digits).toFixed(4))})`, value);
  }
  const length = Number(/(\d*)]$/.exec(type)[1]) || 1 + random.below(3);
  const elements = Array.from({ length }, () => literal(random, elementOf(type)));
  const text = `{${elements.map((element) => element.text).join(", ")}}`;
  return made(
    DYNAMIC.includes(type) ? `(${text} @ {})` : text,
    elements.map(({ run }) => run()),
  );
}

function conditional(scope, type, depth) {
  const [yes, condition, no] = [type, "bool", type].map((part) => expression(scope, part, depth));
  return { text: `${yes.text} if ${condition.text} else ${no.text}`, run: (f) => (condition.run(f) ? yes : no).run(f) };
}

function shortCircuit(scope, type, depth) {
  if (type !== "bool") return undefined;
  const [a, b] = [0, 1].map(() => expression(scope, type, depth));
  if (scope.random.chance(50)) return { text: `${a.text} && ${b.text}`, run: (f) => a.run(f) && b.run(f) };
  return { text: `${a.text} || ${b.text}`, run: (f) => a.run(f) || b.run(f) };
}

function call(scope, type, depth) {
  const candidates = scope.functions.filter(({ result }) => result === type);
  if (candidates.length === 0) return undefined;
  const callee = scope.random.pick(candidates);
  const args = callee.parameters.map((parameter) => expression(scope, parameter.type, depth));
  return {
    text: `${callee.name}(${args.map(({ text }) => text).join(", ")})`,
    run: (frame) =>
      callee.run(
        frame.world,
        args.map(({ run }) => run(frame)),
      ),
  };
}

/** The subscript would be out of range if it were evaluated ahead of its guard. */
function guardedElement(scope, type) {
  if (!DYNAMIC.includes(`${type}[]`)) return undefined;
  const [s, i, otherwise] = [`${type}[]`, "int", type].map((part) => leaf(scope, part));
  return {
    text: `${s.text}[${i.text}] if 0 <= ${i.text} && ${i.text} < length(${s.text}) else ${otherwise.text}`,
    run: (frame) => s.run(frame)[i.run(frame)] ?? otherwise.run(frame),
  };
}

function guardedDivision(scope, type) {
  if (type !== "int") return undefined;
  const [a, b] = [0, 1].map(() => leaf(scope, type));
  return { text: `${a.text} / ${b.text} if ${b.text} != 0 else 0`, run: (f) => (a.run(f) / b.run(f)) | 0 };
}

/** The strands in view: a domain, and the scope in which its variable's state can be read. */
function strandDomain(scope, variable) {
  const members = scope.state.map(({ name, type }) => ({ name, type, owner: variable.name }));
  // Their order is open, so nothing that is evaluated for each may print.
  const inner = scope.with({ view: undefined, functions: scope.functions.filter(({ prints }) => !prints) });
  const set = scope.random.pick(["active", "stable", "all"]);
  const radius = 0.777 + scope.random.below(3);
  const domain =
    scope.view === "sets"
      ? { text: `S.${set}`, run: ({ world }) => world.strands(set) }
      : { text: `sphere(${radius})`, run: (frame) => frame.world.sphere(frame, radius) };
  return [domain, inner.declare(...members, ...members)];
}

function comprehension(scope, elementType, depth, overStrands = false) {
  const source = domainOf(scope, depth);
  const variable = scope.fresh(source.element);
  const [domain, inner] = overStrands
    ? strandDomain(scope, variable)
    : [source, scope.declare(variable, variable).with({ view: undefined })];
  const body = expression(inner.insideLoop(), elementType, depth);
  return {
    text: `{ ${body.text} | ${variable.name} in ${domain.text} }`,
    run: (frame) => domain.run(frame).map((element) => body.run(Object.assign(frame, { [variable.name]: element }))),
  };
}

const REDUCTIONS = {
  bool: [
    ["all$", (s) => s.every(Boolean)],
    ["exists$", (s) => s.some(Boolean)],
  ],
  int: [
    ["sum$", (s) => s.reduce((a, b) => (a + b) | 0, 0)],
    ["max(-3, max$)", (s) => Math.max(-3, ...s)],
  ],
  real: [
    ["sum$", (s) => s.reduce((a, b) => a + b, 0)],
    ["min(3, min$)", (s) => Math.min(3, ...s)],
  ],
};

function reduction(scope, type, depth) {
  if (!REDUCTIONS[type]) return DYNAMIC.includes(type) && !scope.flat && comprehension(scope, elementOf(type), depth);
  const [template, meaning] = scope.random.pick(REDUCTIONS[type]);
  const terms = comprehension(scope, type, depth, scope.view !== undefined && scope.random.chance(70));
  return { text: template.replace("$", () => terms.text), run: (frame) => meaning(terms.run(frame)) };
}

function count(scope, type) {
  if (type !== "int" || !scope.view) return undefined;
  const [name, set] = scope.random.pick([
    ["numActive", "active"],
    ["numStable", "stable"],
    ["numStrands", "all"],
  ]);
  return { text: `${name}()`, run: ({ world }) => world.strands(set).length };
}

const SPECIAL_FORMS = [
  conditional,
  shortCircuit,
  call,
  call,
  guardedElement,
  guardedDivision,
  reduction,
  reduction,
  count,
];
