# rattler-build build --recipe packaging/conda
# conda-forge has no dygraphs or libiberty, so the build fetches those that cmake/sources.txt pins.

package:
  name: hiwater
  version: "2.0.0"

source:
  path: ../..

build:
  skip: not linux
  python:
    version_independent: true
  script:
    - $PYTHON -m pip install . --no-deps --no-build-isolation -Cbuild-dir=build-conda -Cbuild.targets=all -Ccmake.define.CMAKE_INSTALL_LIBDIR=lib
    # The native program takes the place of the script that would start it.
    - cmake --install build-conda --component Unspecified --prefix $PREFIX
    - rm -r $SP_DIR/hiwater/lib

requirements:
  build:
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake
    - ninja
  host:
    - python 3.10.*
    - pip
    - scikit-build-core
    - elfutils
    - expat
    - fmt
    - libpq
    - libsqlite
    - opencl-headers
    - xxhash
    - yyjson
    - zlib
  run:
    - python >=3.10
  ignore_run_exports:
    by_name:
      - libpq
      - python_abi
      - xxhash

tests:
  - script:
      - hiwater run --save -- true
      - python -c "import hiwater; assert hiwater.history() and hiwater.benchmark(int).time"
  - package_contents:
      include:
        - hiwater/hiwater.hpp
      lib:
        - hiwater

about:
  summary: Time, peak memory and leaks of GPU and CPU code
  license: MIT
  license_file: LICENSE
