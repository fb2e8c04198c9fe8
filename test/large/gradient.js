// A map that touches every sample of a volume.

export const GRADIENT = `#version 2.0
  input image(3)[] img;
  field#1(3)[] F = ctmr ⊛ clamp(img);
  strand S(vec3 p) {
    output real slope = 0.0;
    update { slope = |∇F(p)|; stabilize; }
  }
  create_array { S(p) | p in voxels(img) }`;
