# shellcheck shell=bash
# consume.bash CMAKE BUILD_DIR installs the build in a temporary folder, moves it, and uses it.
set -euo pipefail
cmake=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$cmake" --install "$2" --prefix "$work/first"
mv "$work/first" "$work/moved prefix"
cp -r "$(dirname "$0")/consumer" "$work"
cd "$work"
"moved prefix/bin/saccade" devices --backend cpu

"$cmake" -S consumer -B build -DCMAKE_PREFIX_PATH="$work/moved prefix"
"$cmake" --build build
build/with_everything
build/with_core_and_io
build/with_opencv_and_eigen
test -s wall.ply
