#include "io/bags/compression.hpp"

#include <bzlib.h>
#include <lz4frame.h>
#include <zstd.h>

#include <algorithm>
#include <functional>
#include <new>
#include <vector>

#include "core/limits.hpp"
#include "platform/output_file.hpp"

namespace saccade::detail {
namespace {

/// Unpacks from the front of the input into the front of the output, and drops what it used of
/// each. It returns false if the input is damaged.
using Step = std::function<bool(std::string_view& input, std::span<char>& output)>;

Step zstd_step() {
  const std::shared_ptr<ZSTD_DCtx> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  return [context](std::string_view& input, std::span<char>& output) {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context.get(), &to, &from);
    input.remove_prefix(from.pos);
    output = output.subspan(to.pos);
    return ZSTD_isError(status) == 0;
  };
}

Step lz4_step() {
  LZ4F_dctx* made = nullptr;
  if (LZ4F_isError(LZ4F_createDecompressionContext(&made, LZ4F_VERSION)) != 0)
    throw std::bad_alloc();
  const std::shared_ptr<LZ4F_dctx> context(made, LZ4F_freeDecompressionContext);
  return [context](std::string_view& input, std::span<char>& output) {
    std::size_t read = input.size();
    std::size_t written = output.size();
    const std::size_t status =
        LZ4F_decompress(context.get(), output.data(), &written, input.data(), &read, nullptr);
    input.remove_prefix(read);
    output = output.subspan(written);
    return LZ4F_isError(status) == 0;
  };
}

Step bzip2_step() {
  const std::shared_ptr<bz_stream> stream(new bz_stream{}, [](bz_stream* own) {
    BZ2_bzDecompressEnd(own);
    delete own;
  });
  if (BZ2_bzDecompressInit(stream.get(), 0, 0) != BZ_OK) throw std::bad_alloc();
  return [stream, status = BZ_OK](std::string_view& input, std::span<char>& output) mutable {
    if (status == BZ_STREAM_END) return true;
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it is only read.
    stream->next_in = const_cast<char*>(input.data());
    stream->avail_in = input.size();
    stream->next_out = output.data();
    stream->avail_out = output.size();
    status = BZ2_bzDecompress(stream.get());
    input.remove_prefix(input.size() - stream->avail_in);
    output = output.last(stream->avail_out);
    return status == BZ_OK || status == BZ_STREAM_END;
  };
}

/// Steps until the input is spent or the output is full.
bool advance(const Step& step, std::string_view& input, std::span<char>& output) {
  for (std::size_t left = SIZE_MAX; input.size() + output.size() < left && !output.empty();) {
    left = input.size() + output.size();
    if (!step(input, output)) return false;
  }
  return true;
}

}  // namespace

Compression compression_named(const std::filesystem::path& file, std::string_view name) {
  if (name.empty() || name == "none") return Compression::none;
  if (name == "zstd") return Compression::zstd;
  if (name == "lz4") return Compression::lz4;
  if (name == "bz2") return Compression::bzip2;
  throw file_error(file, "a chunk's compression is '{:.20}'; zstd, lz4 and bz2 are read", name);
}

bool starts_as_zstd(std::string_view bytes) { return bytes.starts_with("\x28\xB5\x2F\xFD"); }

void check_record_size(const std::filesystem::path& file, std::uint64_t bytes) {
  if (bytes > kMaxBagRecordBytes) {
    throw file_error<LimitExceeded>(file, "a chunk or a message unpacks past the limit of {} MB",
                                    kMaxBagRecordBytes >> 20U);
  }
}

Bytes unpack(const std::filesystem::path& file, Compression compression, std::string_view packed,
             std::optional<std::uint64_t> size, bool is_cut) {
  if (!size && compression == Compression::zstd) {
    const auto stated = ZSTD_getFrameContentSize(packed.data(), packed.size());
    if (stated < ZSTD_CONTENTSIZE_ERROR) size = stated;
  }
  const std::size_t most = size.value_or(kMaxBagRecordBytes);
  check_record_size(file, most);
  // The spare byte shows if there is more. Pages that stay untouched cost nothing.
  const std::shared_ptr<char[]> memory(new char[most + 1]);
  std::span<char> room(memory.get(), most + 1);
  const Step step = compression == Compression::zstd
                        ? zstd_step()
                        : (compression == Compression::lz4 ? lz4_step() : bzip2_step());
  const bool is_sound = advance(step, packed, room);
  const std::size_t unpacked = most + 1 - room.size();
  check_record_size(file, unpacked);
  if (unpacked > most || (!is_cut && (!is_sound || unpacked != size.value_or(unpacked))))
    throw file_error(file, "it is damaged: compressed data does not unpack to its stated size");
  return {memory, {memory.get(), unpacked}};
}

void unpack_file(const RandomAccessFile& packed, const std::filesystem::path& to) {
  constexpr std::size_t kBlockBytes = 1U << 20U;
  // Real recordings shrink to a half or a tenth.
  constexpr std::uint64_t kMaxRatio = 100;
  const std::uint64_t most = std::max<std::uint64_t>(kMaxRatio * packed.size(), kMaxBagRecordBytes);
  const Step step = zstd_step();
  OutputFile file(to);
  std::vector<char> block(kBlockBytes);
  std::vector<char> unpacked(kBlockBytes);
  std::uint64_t written = 0;
  for (std::uint64_t offset = 0; offset < packed.size(); offset += block.size()) {
    block.resize(std::min<std::uint64_t>(kBlockBytes, packed.size() - offset));
    packed.read(offset, block);
    std::string_view input(block.data(), block.size());
    for (std::span<char> room; room.empty();) {
      room = unpacked;
      if (!advance(step, input, room)) throw file_error(packed.name(), "its zstd data is damaged");
      written += unpacked.size() - room.size();
      if (written > most) {
        throw file_error<LimitExceeded>(
            packed.name(), "it unpacks past the limit of {} times its size; unpack it with zstd",
            kMaxRatio);
      }
      file.write({unpacked.data(), unpacked.size() - room.size()});
    }
  }
  file.commit();
}

}  // namespace saccade::detail
