"""Programs that many tests share, since compiling is what takes the time."""

import pytest

import diderot

COPY = """
#version 2.0
input image(3)[] img ("the scan");
input real gain ("what to multiply by") = 1;
input vec3 origin = [0, 0, 0];
input mat3 axes = identity[3];
strand S(int z, int y, int x) {
  output real value = 0;
  update { value = gain * (img ⊛ tent)(origin + axes • [x, y, z]); stabilize; }
}
create_array { S(z, y, x) | z in 0..size(img)[2] - 1, y in 0..size(img)[1] - 1, x in 0..size(img)[0] - 1 }
"""

WALK = """
#version 2.0
input vec2[] seeds;
input int lambda = 3;
input real ϕ = 0.2;
input int divisor = 1;
input bool loud = false;
input string greeting = "step";
input vec2[3] corners = {[1, 2], [3, 4], [5, 6]};
strand Walker(vec2 seed) {
  int taken = 0;
  output vec2 pos = seed;
  output vec2[] path = {};
  output vec2[3] frame = corners;
  output int share = 0;
  output bool far = false;
  update {
    if (loud) print(greeting, " ", taken, "\\n");
    if (lambda < 0) { pos = [sin(pos[0]) + 1, pos[1]]; continue; }
    if (taken + seed[0] >= lambda) stabilize;
    path = path @ pos;
    pos += [ϕ, 1];
    taken += 1;
    share = 12 / divisor;
    far = taken > 2;
  }
}
create_collection { Walker(seed) | seed in seeds }
"""

FIELDS = """
#version 2.0
input image(3)[] first;
input image(3)[3] vectors;
input image(3)[3,3] tensors;
input vec3 at = [0, 0, 0];
strand S(int i) {
  output vec3 vector = (vectors ⊛ tent)(at) + [0, 0, 0 * (first ⊛ tent)(at)];
  output mat3 tensor' = (tensors ⊛ tent)(at);
  update { stabilize; }
}
create_array { S(i) | i in 0..0 }
"""


@pytest.fixture(scope="session")
def copy():
    return diderot.compile(COPY, name="copy")


@pytest.fixture(scope="session")
def walk():
    return diderot.compile(WALK, name="walk", state=True)


@pytest.fixture(scope="session")
def fields():
    return diderot.compile(FIELDS, name="fields")
