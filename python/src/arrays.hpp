// NumPy arrays and DLPack tensors, in and out.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "call.hpp"
#include "saccade/image.hpp"

namespace saccade::python {

enum class Scalar {
  boolean,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  float32,
  float64,
  keypoint
};

/// How one C++ value lies in an array: Vec3 is {float32, 3}.
struct Element {
  Scalar scalar;
  int rows = 0;  ///< The lengths of the axes that it takes up; 0 for none.
  int columns = 0;
};

/// The axes in front of an element's own.
enum class Extent { single, list, image };

/// Rows of elements with no gaps inside a row. A list has one element in each row.
struct Array {
  const void* data = nullptr;
  std::size_t height = 1;
  std::size_t width = 1;
  std::size_t stride_bytes = 0;  ///< 0 means no padding.
  Memory memory = Memory::host;
};

struct LoadedArray : Array {
  std::size_t choice = 0;  ///< Which of the allowed elements it holds.
};

/// Imports NumPy, and adds CudaArray and the keypoints' dtype to the module.
void define_arrays(nb::module_& module);

/// An image must have one of the dtypes, and may be in the memory of the call's CUDA device. It is
/// copied only if its strides do not suit. Lists and single values are small, so they are packed,
/// and other numbers are cast to the last choice.
LoadedArray load_array(const Given& given, std::span<const Element> choices, Extent extent,
                       Call& call);

/// A NumPy array, or a CudaArray, that keeps `owner` alive. With no owner it is a copy.
nb::object make_array(const Array& array, Element element, Extent extent, nb::handle owner);

/// For signatures, such as "NDArray[np.float32]".
std::string array_type(Scalar scalar);

}  // namespace saccade::python
