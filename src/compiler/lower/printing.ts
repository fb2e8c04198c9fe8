// Turns `print` of any value into `print` of scalars.

import type { Builder } from "../../ir/builder.ts";
import { literalOf, type Value } from "../../ir/code.ts";
import type { Type } from "../types.ts";
import { type Scalars, split } from "./operands.ts";
import { elementsOf, loop } from "./sequences.ts";

export function print(b: Builder, items: readonly { readonly value: Scalars; readonly type: Type }[]): void {
  const writer = new Writer(b);
  for (const { value, type } of items) writer.write(value, type);
  writer.flush();
}

class Writer {
  readonly #builder: Builder;
  #pending: Value[] = [];

  constructor(builder: Builder) {
    this.#builder = builder;
  }

  write(value: Scalars, type: Type): void {
    if (type.kind === "tensor" && type.shape.length > 0) {
      this.#list("[", split(value, type.shape[0]), { kind: "tensor", shape: type.shape.slice(1) }, "]");
    } else if (type.kind !== "sequence") {
      this.#scalar(value[0]);
    } else if (type.length !== undefined) {
      this.#list("{", split(value, type.length), type.element, "}");
    } else {
      this.#dynamic(value, type, type.element);
    }
  }

  flush(): void {
    if (this.#pending.length > 0) this.#builder.statement({ op: "print" }, this.#pending);
    this.#pending = [];
  }

  #text(text: string): void {
    this.#scalar(this.#builder.constant(text));
  }

  #scalar(value: Value): void {
    const last = this.#pending.at(-1);
    const [before, text] = [last && literalOf(last), literalOf(value)];
    if (typeof before === "string" && typeof text === "string") {
      this.#pending[this.#pending.length - 1] = this.#builder.constant(before + text);
    } else {
      this.#pending.push(value);
    }
  }

  #list(opening: string, parts: readonly Scalars[], type: Type, closing: string): void {
    this.#text(opening);
    for (const [index, part] of parts.entries()) {
      if (index > 0) this.#text(",");
      this.write(part, type);
    }
    this.#text(closing);
  }

  #dynamic(sequence: Scalars, type: Type, element: Type): void {
    const b = this.#builder;
    const { length, at } = elementsOf(b, sequence, type);
    this.#text("{");
    this.flush();
    loop(b, "for", [b.int(0), b.sub(length, b.int(1))], [], (index) => {
      this.#scalar(b.select(b.op("eq", index, b.int(0)), b.constant(""), b.constant(",")));
      this.write(at(index), element);
      this.flush();
      return [b.constant(true)];
    });
    this.#text("}");
  }
}
