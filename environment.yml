# What building and testing need where there is no apt. For CUDA, add cuda-nvcc and cuda-cudart-dev.
#   conda env create -f environment.yml && conda activate saccade && scripts/run
name: saccade
channels:
  - conda-forge
dependencies:
  - cxx-compiler
  - cmake>=3.22
  - ninja
  - bzip2
  - cli11
  - eigen=3.4
  - ffmpeg>=4.4
  - fmt
  - libdeflate
  - libheif
  - libhwy
  - libjpeg-turbo
  - libpng
  - libsqlite
  - libtiff
  - lz4-c
  - nlohmann_json
  - opencl-headers
  - meshoptimizer
  - pugixml
  - tbb-devel
  - yaml-cpp
  - zlib
  - zstd
  # For scripts/test.
  - ccache
  - ceres-solver
  # The other builds install settings that stop PoCL from linking kernels.
  - clang=*=default_nocfg*
  - gmock
  - gtest
  - libopencv
  - patchelf
  - pocl-cpu>=7
  - python=3.12
