// Which C functions a library has, and what each calls in the runtime.

import { type DataType, type Image, type Input, type NamedState, type Program, product } from "../../ir/program.ts";
import { cString } from "../c-string.ts";
import type { CodegenOptions } from "../target.ts";
import {
  arrayOf,
  BOOL,
  type CFunction,
  CONST_TEXT,
  type CType,
  NRRD,
  named,
  type Parameter,
  pointerTo,
  TEXT,
  UINT32,
  VOID,
} from "./c-types.ts";
import type { TargetProfile } from "./profile.ts";

/** Functions that belong together, under the keys that the JSON gives them. */
export interface Group {
  readonly name: string;
  readonly functions: Readonly<Record<string, CFunction | CFunction[] | undefined>>;
}

export interface Variable extends Group {
  readonly type: DataType | Image;
  readonly description?: { readonly symbol: string; readonly text: string };
}

export interface Library {
  readonly program: Program;
  readonly namespace: string;
  readonly profile: TargetProfile;
  readonly runtime: readonly Group[];
  /** The JSON does not list these. */
  readonly unlisted: readonly Group[];
  readonly inputs: readonly Variable[];
  readonly outputs: readonly Variable[];
  /** Absent unless this is a debugger build. */
  readonly state?: readonly Variable[];
}

export function libraryOf(program: Program, options: CodegenOptions, profile: TargetProfile): Library {
  const maker = new FunctionMaker(program, options);
  const { inputs, namedState } = program;
  return {
    program,
    namespace: options.namespace,
    profile,
    runtime: [
      ...maker.runtime(),
      ...(profile.devices ? maker.devices() : []),
      ...(options.runtimeLog ? maker.log() : []),
      ...(options.debugger ? maker.debugging() : []),
    ],
    unlisted: [...maker.reruns(), maker.space(), ...(profile.workers ? maker.workers() : [])],
    inputs: inputs.flatMap((input, index) => (input.name === undefined ? [] : maker.input(input, input.name, index))),
    outputs: namedState.flatMap((state, index) => (state.output ? maker.output(state, index) : [])),
    state: options.debugger ? namedState.map((state, index) => maker.state(state, index)) : undefined,
  };
}

const STRAND: Parameter = { name: "strand", type: UINT32 };
const input = (name: string, type: CType): Parameter => ({ name, type, attributes: ["in"] });

class FunctionMaker {
  readonly #program: Program;
  readonly #options: CodegenOptions;
  readonly #world: CType;
  readonly #symbols = new Set<string>();

  constructor(program: Program, options: CodegenOptions) {
    this.#program = program;
    this.#options = options;
    this.#world = pointerTo(named(`${options.namespace}_world_t`));
  }

  runtime(): Group[] {
    const count = (name: string, set: string): Group => this.#one("get", name, UINT32, `countStrands(wrld, ${set})`);
    const data = pointerTo(VOID);
    const printer: CType = {
      kind: "*()",
      returns: BOOL,
      params: [
        { name: "data", type: data },
        { name: "msg", type: TEXT },
      ],
    };
    const logFile = cString(`${this.#options.namespace}.trace.json`);
    const create = { ...this.#function("new_world", this.#world, `newWorld(dd::program, ${logFile})`), params: [] };
    // The attributes of `maxNSteps` and `mode` make no sense, but they are what diderotc writes.
    const steps = { name: "maxNSteps", type: UINT32, attributes: ["world"] };
    const mode = { name: "mode", type: BOOL, attributes: ["out"] };
    return [
      { name: "new_world", functions: { func: create } },
      this.#one("func", "init_world", BOOL, "initWorld(wrld)"),
      this.#one("func", "create_strands", BOOL, "createStrands(wrld)"),
      this.#one("func", "run", UINT32, "run(wrld, maxNSteps)", steps),
      this.#one("func", "shutdown", VOID, "shutdown(wrld)"),
      count("num_strands", "DD_SET_ALL"),
      count("num_active_strands", "DD_SET_ACTIVE"),
      count("num_stable_strands", "DD_SET_STABLE"),
      this.#one("get", "any_errors", BOOL, "anyErrors(wrld)"),
      this.#one("get", "get_errors", TEXT, "takeErrors(wrld)"),
      {
        name: "verbose",
        functions: {
          get: this.#function("get_verbose", BOOL, "getVerbose(wrld)"),
          set: this.#function("set_verbose", VOID, "setVerbose(wrld, mode)", mode),
        },
      },
      this.#setting("printer_cb", "setPrinter(wrld, pr, data)", input("pr", printer), input("data", data)),
    ];
  }

  reruns(): Group[] {
    return [this.#one("func", "cancel", VOID, "cancel(wrld)"), this.#one("func", "reset", BOOL, "reset(wrld)")];
  }

  space(): Group {
    return this.#setting("space", "setSpace(wrld, name)", input("name", CONST_TEXT));
  }

  workers(): Group[] {
    return [
      this.#one("get", "get_num_cores", UINT32, "getCores(dd::program)"),
      this.#one("get", "get_num_workers", UINT32, "getWorkers(dd::program, wrld)"),
      this.#setting("num_workers", "setWorkers(wrld, nWorkers)", input("nWorkers", UINT32)),
    ];
  }

  devices(): Group[] {
    return [
      this.#one("get", "list_devices", TEXT, "listDevices(wrld)"),
      this.#setting("device", "setDevice(wrld, device)", input("device", CONST_TEXT)),
    ];
  }

  log(): Group[] {
    return [this.#setting("log_file", "setLogFile(wrld, path)", input("path", CONST_TEXT))];
  }

  debugging(): Group[] {
    const status = { name: "status", type: pointerTo(named("int")), attributes: ["out"] };
    return [
      this.#one("get", "num_created_strands", UINT32, "countCreated(wrld)"),
      this.#one("get", "strand_status", BOOL, "getStatus(wrld, strand, status)", input("strand", UINT32), status),
    ];
  }

  input({ into, description, fallback }: Input, name: string, index: number): Variable {
    const type = into.kind === "image" ? this.#program.images[into.image] : into.type;
    const value = "sample" in type || type.dynamic ? undefined : type;
    const make = (verb: string, returns: CType, call: string, ...params: Parameter[]): CFunction =>
      this.#function(`input_${verb}_${name}`, returns, call, ...params);
    const given = this.#given(value);
    const set = make("set", BOOL, `setInput(wrld, ${index}, ${given.address})`, given.param);
    const setByName = () => make("set_by_name", BOOL, `loadInput(wrld, ${index}, s)`, { name: "s", type: CONST_TEXT });
    const result = { name: "v", type: value ? this.#resultType(value) : pointerTo(pointerTo(VOID)) };
    const hasSize = !value || (value.scalar === "string" && value.lengths.length === 0);
    return {
      name,
      type,
      description:
        description === undefined ? undefined : { symbol: this.#symbol(`input_desc_${name}`), text: description },
      functions: {
        set: value ? set : [setByName(), set],
        get: fallback && make("get", VOID, `getInput(wrld, ${index}, v)`, result),
        "get-size": fallback && hasSize ? make("get_size", named("size_t"), `getInputSize(wrld, ${index})`) : undefined,
      },
    };
  }

  output({ name, type }: NamedState, index: number): Variable {
    const params = (type.dynamic ? ["lengths", "data"] : ["data"]).map((param) => ({ name: param, type: NRRD }));
    const rest = `(wrld, ${index}, ${type.dynamic ? "lengths" : "nullptr"}, data)`;
    const snapshot = this.#options.snapshot
      ? this.#function(`snapshot_${name}`, BOOL, `getSnapshot${rest}`, ...params)
      : undefined;
    const get = this.#function(`output_get_${name}`, BOOL, `getOutput${rest}`, ...params);
    return { name, type, functions: { snapshot, get } };
  }

  state({ name, type }: NamedState, index: number): Variable {
    const given = this.#given(type.dynamic ? undefined : type);
    const result = type.dynamic ? given.param : { name: "v", type: this.#resultType(type) };
    const make = (verb: string, param: Parameter, address: string): CFunction =>
      this.#function(`state_${verb}_${name}`, BOOL, `${verb}State(wrld, ${index}, strand, ${address})`, STRAND, param);
    return {
      name,
      type,
      functions: { get: make("get", result, result.name), set: make("set", given.param, given.address) },
    };
  }

  /** A setter's parameter, and how its body points to the value. Without a type, the value is an array. */
  #given(type: DataType | undefined): { param: Parameter; address: string } {
    if (!type) return { param: { name: "data", type: NRRD }, address: "data" };
    const cType = this.#valueType(type, CONST_TEXT);
    return { param: { name: "v", type: cType }, address: cType.kind === "[]" ? "v" : "&v" };
  }

  #resultType(type: DataType): CType {
    const cType = this.#valueType(type, TEXT);
    return cType.kind === "[]" ? cType : pointerTo(cType);
  }

  #valueType({ scalar, shape, lengths }: DataType, string: CType): CType {
    const scalars = {
      bool: BOOL,
      int: this.#program.intBits === 64 ? named("int64_t", "long long int") : named("int32_t", "int"),
      real: named(this.#program.realBits === 64 ? "double" : "float"),
      string,
    };
    return [...(shape.length > 0 ? [product(shape)] : []), ...lengths].reduce(arrayOf, scalars[scalar]);
  }

  #one(key: string, name: string, returns: CType, call: string, ...params: Parameter[]): Group {
    return { name, functions: { [key]: this.#function(name, returns, call, ...params) } };
  }

  #setting(name: string, call: string, ...params: Parameter[]): Group {
    return { name, functions: { set: this.#function(`set_${name}`, BOOL, call, ...params) } };
  }

  #function(name: string, returns: CType, call: string, ...params: Parameter[]): CFunction {
    const world = { name: "wrld", type: this.#world, attributes: ["world"] };
    return { name: this.#symbol(name), returns, params: [world, ...params], call };
  }

  /** C has no primes. Should two names then meet, as `x'` and `x_prime` do, the later gets an underscore. */
  #symbol(name: string): string {
    let symbol = `${this.#options.namespace}_${name.replaceAll("'", "_prime")}`;
    while (this.#symbols.has(symbol)) symbol += "_";
    this.#symbols.add(symbol);
    return symbol;
  }
}
