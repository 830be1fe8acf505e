#include "match/gpu_descriptors.hpp"

#include "match/kernels/match.h"
#include "match/layout.hpp"

namespace saccade::detail {

extern const Program kMatchProgram;

namespace {

constexpr Shape kOverWords{128, 256};

bool needs_padding(const DescriptorView& set) { return row_bytes(set) % kChunkBytes != 0; }

}  // namespace

DescriptorUpload::DescriptorUpload(const Stream& stream)
    : gpu_(stream.gpu), packed_(stream), padded_(stream), count_buffer_(stream), signs_(stream) {}

GpuDescriptors DescriptorUpload::record_upload(Plan& plan, const DescriptorView& like) {
  plan.upload_rows(packed_, &rows_);
  if (like.metric == Metric::l2) plan.upload_rows(signs_, &sign_rows_);
  if (!needs_padding(like)) {
    // The set's capacity is its count, which saves an upload.
    count_buffer_.fill_bytes(0x7f);
    return {packed_, count_buffer_, &signs_};
  }
  plan.upload(count_buffer_, &count_);
  plan.launch(SACCADE_KERNEL(kMatchProgram, pad_descriptors), kOverWords, count_buffer_, packed_,
              row_bytes(like), padded_);
  return {padded_, count_buffer_, &signs_};
}

MatchSet DescriptorUpload::set(const DescriptorView& descriptors) {
  count_ = descriptors.count;
  const auto count = static_cast<std::size_t>(count_);
  const bool has_signs = descriptors.signs != nullptr;
  rows_ = {descriptors.data, static_cast<std::size_t>(row_bytes(descriptors)), count,
           row_stride(descriptors), descriptors.memory};
  sign_rows_ = {descriptors.signs, has_signs ? count : 0, 1, 0, descriptors.memory};
  // Kernels read whole, aligned chunks.
  const bool may_stay =
      descriptors.metric == Metric::l2 && !needs_padding(descriptors) && rows_.contiguous() &&
      reinterpret_cast<std::uintptr_t>(rows_.data) % alignof(DescriptorChunk) == 0;
  const std::uint64_t address = may_stay ? gpu_->address_in_place(rows_) : 0;
  if (address != 0) rows_ = {};
  reserve(packed_, (rows_.bytes() + sizeof(uint) - 1) / sizeof(uint));
  reserve(signs_, sign_rows_.bytes());
  if (needs_padding(descriptors)) reserve(padded_, count_ * row_chunks(descriptors) * kChunkWords);
  return {.capacity = count_,
          .has_signs = has_signs ? 1 : 0,
          .address_low = static_cast<uint>(address),
          .address_high = static_cast<uint>(address >> 32U)};
}

}  // namespace saccade::detail
