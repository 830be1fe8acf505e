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
  - pugixml
  - tbb-devel
  - yaml-cpp
  - zlib
  - zstd
  # For scripts/test.
  - ccache
  - ceres-solver
  - clang
  - gmock
  - gtest
  - libopencv
  - patchelf
  - pocl-cpu<7 # 7.1 crashes on the kernels of SIFT and SURF.
  - python=3.12
