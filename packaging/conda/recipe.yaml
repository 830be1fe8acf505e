# rattler-build build --recipe packaging/conda --channel conda-forge
package:
  name: saccade
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  script:
    # conda-forge's nanobind is too old. It is only needed to build, so it stays out of the prefix.
    - env -u PIP_NO_INDEX $PYTHON -m pip install --target tools "nanobind>=3.1,<4"
    - export PYTHONPATH=$PWD/tools
    - cmake -S . -B build -G Ninja $CMAKE_ARGS -DSACCADE_TESTS=OFF -DSACCADE_PYTHON=ON -DPython_EXECUTABLE=$PYTHON
    - cmake --build build
    - cmake --install build --prefix $PREFIX
    - cp -rL build/python/saccade $SP_DIR

requirements:
  build:
    - ${{ compiler("cxx") }}
    - cmake
    - cuda-nvcc-impl 12.*
    - ninja
  host:
    - bzip2
    - cli11
    - cuda-cudart-dev 12.*
    - eigen 3.4.*
    - fmt
    - libdeflate
    - libhwy
    - libjpeg-turbo
    - libpng
    - libsqlite
    - libtiff
    - lz4-c
    - meshoptimizer
    - nlohmann_json
    - numpy
    - opencl-headers
    - pip
    - pugixml
    - python
    - tbb-devel
    - yaml-cpp
    - zlib
    - zstd
  run:
    - ${{ pin_compatible("meshoptimizer", upper_bound="x.x") }}
    - python
  # The drivers are opened at run time, so no CUDA library is linked.
  ignore_run_exports:
    from_package:
      - cuda-cudart-dev

tests:
  - python:
      imports:
        - saccade
      pip_check: false
  - script:
      - saccade demo --backend cpu -o demo

about:
  license: Apache-2.0
  license_file: LICENSE
  summary: Tells how a camera and a scene moved, on CUDA, OpenCL and SIMD CPUs
