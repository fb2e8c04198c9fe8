"""Shows that an installed package can compile and run a program."""

import numpy as np

import diderot

double = diderot.compile("""
#version 2.0
input image(1)[] line;
strand S(real p) { output real x = 2 * (line ⊛ tent)(p); update { stabilize; } }
create_array { S(p) | p in voxels(line) }
""")
assert double(line=np.arange(3)).x.tolist() == [0, 2, 4]
