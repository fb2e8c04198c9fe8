// A running `dbuild watch --preview`, and small programs whose outputs are known by heart.

import { project } from "../support/dbuild.js";

export async function startPreview(t, files, args = []) {
  const workspace = project(t, files);
  workspace.write({ "tmp/.keep": "" });
  const watch = workspace.start(["watch", "--preview", ...args], { env: { TMPDIR: workspace.path("tmp") } });
  const [address] = await watch.until(({ stdout, stderr }) => /http:\S+(?=\n)/.exec(stdout + stderr));
  return { workspace, watch, address: new URL(address) };
}

/** Eight by four pixels. With `spin` it runs until it is killed. */
export const RAMP = `#version 2.0
input real gain ("how <b>steep</b> it is") = 0.1;
input vec2 slope ("per column and per row") = [1, 10];
input bool flip = false;
input bool spin = false;
input string note = "plain";
strand Pixel(int row, int column) {
    output real value = gain * slope • [column, row];
    update {
        if (spin) { value = cos(value); if (value < 2) continue; }
        if (flip) value = -value;
        if (row == 0 && column == 0) print("note: ", note, "\\n");
        stabilize;
    }
}
create_array { Pixel(row, column) | row in 0 .. 3, column in 0 .. 7 }
`;

export const VOLUME = `#version 2.0
strand Voxel(int z, int y, int x) {
    output int code = 100 * z + 10 * y + x;
    update { stabilize; }
}
create_array { Voxel(z, y, x) | z in 0 .. 2, y in 0 .. 3, x in 0 .. 4 }
`;

/** Opaque red on the left, and green of no opacity on the right. */
export const FLAG = `#version 2.0
strand Pixel(int row, int column) {
    output vec4 rgba = [1, 0, 0, 1] if column == 0 else [0, 1, 0, 0];
    update { stabilize; }
}
create_array { Pixel(row, column) | row in 0 .. 1, column in 0 .. 1 }
`;

/** Three walkers side by side, each of which takes four steps up and leaves a trail. */
export const WALKERS = `#version 2.0
strand Walker(int i) {
    output vec2 pos = [i, 0];
    output vec2[] trail = {pos};
    update {
        pos += [0, 1];
        trail = trail @ pos;
        if (pos[1] >= 4) stabilize;
    }
}
create_collection { Walker(i) | i in 0 .. 2 }
`;
