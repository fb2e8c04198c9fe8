// Changes the types in which a program holds its image inputs. Only probes read samples, so no code changes.

import type { Program } from "../ir/program.ts";
import type { CompileOptions } from "./api.ts";
import { Refusal } from "./lower/refusal.ts";

const SAMPLES = { real: "real", int8: "i8", uint8: "u8", int16: "i16", uint16: "u16" } as const;

export function withSamples(program: Program, samples: CompileOptions["samples"] = {}): Program {
  const images = [...program.images];
  for (const [name, sample] of Object.entries(samples)) {
    const into = program.inputs.find((input) => input.name === name)?.into;
    if (into?.kind !== "image") throw new Refusal(`the samples of "${name}" cannot be chosen: it is no image input`);
    images[into.image] = { ...images[into.image], sample: SAMPLES[sample] };
  }
  return { ...program, images };
}
