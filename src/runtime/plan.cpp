#include "runtime/plan.hpp"

#include <fmt/core.h>

#include "saccade/error.hpp"

namespace saccade::detail {
namespace {

void check_upload(std::size_t bytes, const Storage& to) {
  if (bytes > to.bytes) {
    throw InvalidArgument(
        fmt::format("an upload of {} bytes does not fit its buffer of {}", bytes, to.bytes));
  }
}

}  // namespace

void Plan::run() {
  for (const Steps::Upload& upload : steps_.uploads)
    check_upload(upload.from().bytes(), *upload.to);
  for (const auto& [to, pieces, may_lend] : steps_.gathers) {
    if (pieces->size() > kMaxPieces) {
      throw LimitExceeded(fmt::format("an upload takes {} pieces", kMaxPieces));
    }
    for (const Piece& piece : *pieces) check_upload(piece.offset + piece.rows.bytes(), *to);
  }
  for (const Steps::Download& download : steps_.downloads) {
    if (download.to().size() > download.from->bytes) {
      throw InvalidArgument(fmt::format("a download of {} bytes exceeds its buffer of {}",
                                        download.to().size(), download.from->bytes));
    }
  }
  // Versions only rise, so the sum changes whenever any buffer has moved.
  const long versions = sum_of_buffer_versions();
  if (!executable_ || versions != prepared_versions_) {
    executable_ = stream_.queue->prepare(steps_);
    prepared_versions_ = versions;
  }
  executable_->run();
}

long Plan::sum_of_buffer_versions() const {
  long sum = 0;
  for (const Steps::Upload& upload : steps_.uploads) sum += upload.to->version;
  for (const Steps::Gather& gather : steps_.gathers) sum += gather.to->version;
  for (const Steps::Download& download : steps_.downloads) sum += download.from->version;
  for (const Steps::Launch& launch : steps_.launches) {
    for (const Steps::Argument& bound : launch.arguments) {
      if (bound.buffer) sum += bound.buffer->version;
    }
  }
  return sum;
}

}  // namespace saccade::detail
