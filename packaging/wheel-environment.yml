# What scripts/wheel builds with. The wheel must ask no more of a system than manylinux_2_28 allows.
channels:
  - conda-forge
dependencies:
  - gxx=13
  - cmake
  - ninja
  # CUDA 12 runs on the drivers of 12 and 13, and so on JetPack 6.
  - cuda-nvcc-impl=12.9
  - cuda-cudart-dev=12.9
  - bzip2
  - cli11
  - eigen=3.4
  - libdeflate
  - libhwy
  - libjpeg-turbo
  - libpng
  - libtiff
  - lz4-c
  - nlohmann_json
  - opencl-headers
  - meshoptimizer
  - pugixml
  - zlib
  - zstd
  # Later builds of these four need a later libstdc++.
  - fmt=9
  - lerc=4.0.0=*_0
  - tbb-devel=2021.6
  - yaml-cpp=0.6.3
  # Later builds bring ICU, which is larger than the wheel.
  - libsqlite=3.50
  - patchelf
  - pip
