// Small programs and a host, from which the tests of whole workspaces are put together.

import { randomUUID } from "node:crypto";

/** Writes 4 samples: `scale * i`. */
export const RAMP = `#version 1.0
input real scale = 1.0;
strand S (int i) {
  output real v = 0.0;
  update { v = scale * real(i); if (i == 0) print("scale ", scale, "\\n"); stabilize; }
}
initially [ S(i) | i in 0..3 ];
`;

/** Writes one sample: the image `data.nrrd` at 1, times `GAIN`. */
export const PROBE = `#version 2.0
const real GAIN = 1.0;
input image(1)[] img = load_image("data.nrrd");
field#0(1)[] F = tent ⊛ img;
strand S (int i) {
  output real v = 0.0;
  update { v = GAIN * F(real(i)); stabilize; }
}
create_array { S(i) | i in 1..1 }
`;

/** C that is also C++. It prints `expression`, in which `v` is the output of the library `name`. */
export function hostOf(name, expression) {
  return `#include <stdio.h>
#include "${name}.h"
int main(void) {
  ${name}_world_t *world = ${name}_new_world();
  Nrrd *out = nrrdNew();
  if (${name}_init_world(world) || ${name}_create_strands(world)) return 1;
  ${name}_run(world, 0);
  if (${name}_output_get_v(world, out)) return 1;
  const float *v = (const float *)out->data;
  printf("host %g\\n", (double)(${expression}));
  return 0;
}
`;
}

/** A manifest's line that makes a step new to the cache which the tests share. */
export const unique = () => `env = { UNIQUE = "${randomUUID()}" }`;

/** Those of a build's actions that ran at one of the stages. */
export const ranAt = ({ ran }, ...stages) => ran.filter((action) => stages.includes(action.split(" ")[0]));

/** The files of a workspace with one command, which is a line for the shell. */
export function shellCommand(line, outputs = ["out.txt"], more = "") {
  const args = JSON.stringify(["sh", "-c", line]);
  return { "dbuild.toml": `[command.step]\nargs = ${args}\noutputs = ${JSON.stringify(outputs)}\n${more}\n` };
}
