# For rattler-build. conda-forge has no Teem, so this recipe builds it too, from 3D Slicer's copy.

context:
  version: 0.1.0

recipe:
  name: diderot
  version: ${{ version }}

outputs:
  - package:
      name: teem
      version: 1.12.0
    source:
      git: https://github.com/Slicer/teem
      rev: e4746083c0e1dc0c137124c41eca5d23adf73bfa
    build:
      script:
        - export CFLAGS="$CFLAGS -std=gnu11"
        - cmake -B build -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$PREFIX"
          -DBUILD_SHARED_LIBS=ON -DBUILD_TESTING=OFF
        - cmake --build build --target install
    requirements:
      build:
        - ${{ compiler('c') }}
        - ${{ stdlib('c') }}
        - cmake <4
        - ninja
      host: [zlib, libpng, bzip2]
    about:
      homepage: https://teem.sourceforge.net/
      license: LGPL-2.1-or-later
      summary: Libraries for reading, writing and processing scientific raster data

  - package:
      name: diderot
    source:
      path: ..
    build:
      script:
        # The script gets a clean environment, but npm may need the user's certificates to reach its registry.
        env:
          NODE_EXTRA_CA_CERTS: ${{ env.get("NODE_EXTRA_CA_CERTS", default="") }}
        content:
          - python -m pip install . --no-deps --no-build-isolation
      # SQLite's ready binaries need only libraries that Node.js has loaded.
      dynamic_linking:
        binary_relocation: false
    requirements:
      build:
        - ${{ compiler('cxx') }}
        - ${{ stdlib('c') }}
        - nodejs >=22.14
      host: [python, pip, setuptools >=64, wheel]
      run:
        - python
        - numpy >=1.24
        - nodejs >=22.14
        - gxx >=11
        - conda-gcc-specs # makes g++ look for Teem in the environment
        - zlib
        - ${{ pin_subpackage('teem') }}
    tests:
      - script:
          - python smoke.py
        files:
          recipe: [smoke.py]
    about:
      license: MIT
      license_file: LICENSE
      summary: Diderot from Python, with NumPy in and out
