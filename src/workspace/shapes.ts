// Shapes of TOML values. Each both checks a value and describes itself as JSON Schema, so the two cannot drift apart.

import { closestMatch } from "leven";

/** The way from the top of a manifest to one of its values. */
export type KeyPath = readonly (string | number)[];

export interface Mistake {
  readonly at: KeyPath;
  readonly message: string;
  /** The text to point at. Absent: the last key of `at`. */
  readonly culprit?: string;
}

export interface Shape<T> {
  readonly schema: Readonly<Record<string, unknown>>;
  /** Reads a value. If that adds a mistake, the result must not be used. */
  read(value: unknown, at: KeyPath, mistakes: Mistake[]): T;
}

export type ValueOf<S> = S extends Shape<infer T> ? T : never;

/** A key of a table: its shape, and what editors say about it. */
export type Field<T> = readonly [shape: Shape<T>, description: string];
type Fields = Readonly<Record<string, Field<unknown>>>;
type Table<F extends Fields, Needed extends keyof F> = { readonly [K in Needed]: ValueOf<F[K][0]> } & {
  readonly [K in keyof F]?: ValueOf<F[K][0]>;
};

/** The "did you mean" with which a message about an unknown word ends, if a known word is close. */
export function suggestion(word: string, known: readonly string[]): string {
  const closest = closestMatch(word.toLowerCase(), known, { maxDistance: Math.max(2, Math.floor(word.length / 3)) });
  if (closest !== undefined) return `; did you mean "${closest}"?`;
  const related = known.find((candidate) => word.length > 2 && (candidate.includes(word) || word.includes(candidate)));
  if (related !== undefined) return `; did you mean "${related}"?`;
  return known.length > 0 && known.length <= 12 ? `; the choices are ${known.join(", ")}` : "";
}

export function isTable(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);
}

function wrong(at: KeyPath, wanted: string): Mistake {
  const name = at.filter((key) => typeof key === "string").join(".");
  return { at, message: `${typeof at.at(-1) === "number" ? "each item of " : ""}"${name}" must be ${wanted}` };
}

/** A single value. `convert` gives `undefined` for one that is not `wanted`. */
export function leaf<T>(
  wanted: string,
  schema: Shape<T>["schema"],
  convert: (value: unknown) => T | undefined,
): Shape<T> {
  return {
    schema,
    read(value, at, mistakes) {
      const converted = convert(value);
      if (converted === undefined) mistakes.push(wrong(at, wanted));
      return converted as T;
    },
  };
}

export const flag = leaf("true or false", { type: "boolean" }, (value) =>
  typeof value === "boolean" ? value : undefined,
);

export const count = leaf("a whole number above 0", { type: "integer", minimum: 1, maximum: 2 ** 31 - 1 }, (value) =>
  typeof value === "bigint" && value > 0 && value < 2 ** 31 ? Number(value) : undefined,
);

export const amount = leaf("a number, 0 or more", { type: "number", minimum: 0 }, (value) =>
  (typeof value === "bigint" || typeof value === "number") && value >= 0 ? Number(value) : undefined,
);

export function text(wanted: string, pattern: RegExp): Shape<string> {
  return leaf(wanted, { type: "string", pattern: pattern.source }, (value) =>
    typeof value === "string" && pattern.test(value) ? value : undefined,
  );
}

/** A string, or a number or boolean as its text. A TOML float keeps its decimal point: `1.0` is no `int`. */
export const word = leaf("a string, number or boolean", { type: ["string", "number", "boolean"] }, (value) => {
  if (typeof value === "string") return value.includes("\0") ? undefined : value;
  if (Object.is(value, -0)) return "-0.0";
  if (typeof value === "number") return Number.isInteger(value) ? value.toFixed(1) : String(value);
  return typeof value === "bigint" || typeof value === "boolean" ? String(value) : undefined;
});

export function choice<const T extends string>(noun: string, choices: readonly T[]): Shape<T> {
  return {
    schema: { enum: choices },
    read(value, at, mistakes) {
      if (typeof value !== "string") mistakes.push(wrong(at, `one of ${choices.join(", ")}`));
      else if (!choices.includes(value as T)) {
        mistakes.push({ at, culprit: value, message: `unknown ${noun} "${value}"${suggestion(value, choices)}` });
      }
      return value as T;
    },
  };
}

export function list<T>(item: Shape<T>, minItems: 0 | 1 = 0): Shape<readonly T[]> {
  return {
    schema: { type: "array", items: item.schema, minItems },
    read(value, at, mistakes) {
      if (Array.isArray(value) && value.length >= minItems) {
        return value.map((element, index) => item.read(element, [...at, index], mistakes));
      }
      mistakes.push(wrong(at, minItems > 0 ? "a list in [brackets] with at least one item" : "a list in [brackets]"));
      return [];
    },
  };
}

/** A table whose keys the user chooses. */
export function dictionary<T>(key: Shape<string>, item: Shape<T>): Shape<Readonly<Record<string, T>>> {
  return {
    schema: { type: "object", propertyNames: key.schema, additionalProperties: item.schema },
    read(value, at, mistakes) {
      if (!isTable(value)) {
        mistakes.push(wrong(at, "a table"));
        return {};
      }
      const entries = Object.keys(value).map((name) => {
        const here = [...at, name];
        return [key.read(name, here, mistakes), item.read(value[name], here, mistakes)];
      });
      return Object.fromEntries(entries);
    },
  };
}

/** A table of known keys. The field `longInt` is spelt `long-int` in the manifest. */
export function table<F extends Fields, Needed extends keyof F & string = never>(
  fields: F,
  required: readonly Needed[] = [],
): Shape<Table<F, Needed>> {
  const spell = (name: string): string => name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
  const names = new Map(Object.keys(fields).map((name) => [spell(name), name]));
  const properties = [...names].map(([key, name]) => [
    key,
    { description: fields[name][1], ...fields[name][0].schema },
  ]);
  return {
    schema: {
      type: "object",
      properties: Object.fromEntries(properties),
      required: required.map(spell),
      additionalProperties: false,
    },
    read(value, at, mistakes) {
      const result: Record<string, unknown> = {};
      const earlier = mistakes.length;
      if (!isTable(value)) mistakes.push(wrong(at, "a table"));
      else {
        for (const key of Object.keys(value)) {
          const name = names.get(key);
          if (name !== undefined) result[name] = fields[name][0].read(value[key], [...at, key], mistakes);
          else {
            const where = at.length > 0 ? ` in [${at.join(".")}]` : "";
            const message = `unknown key "${key}"${where}${suggestion(key, [...names.keys()])}`;
            mistakes.push({ at: [...at, key], message });
          }
        }
      }
      // A misspelt key is one mistake, not also a missing key.
      for (const name of mistakes.length === earlier ? required : []) {
        if (!(name in result)) mistakes.push({ at, message: `[${at.join(".")}] needs the key "${spell(name)}"` });
      }
      return result as Table<F, Needed>;
    },
  };
}

/** A table that may be abbreviated to a single value. */
export function tableOr<T, Short>(full: Shape<T>, short: Shape<Short>, expand: (value: Short) => T): Shape<T> {
  return {
    schema: { anyOf: [short.schema, full.schema] },
    read: (value, at, mistakes) =>
      isTable(value) ? full.read(value, at, mistakes) : expand(short.read(value, at, mistakes)),
  };
}
