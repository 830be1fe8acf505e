// ROS 2's SQLite files, in which RealSense records too: a table of topics, and one of messages.
#include <sqlite3.h>

#include <algorithm>
#include <cctype>
#include <mutex>

#include "io/bags/bag_file.hpp"
#include "io/bags/compression.hpp"

namespace saccade::detail {
namespace {

/// A file with no journal beside it is opened as one that cannot change, which needs no lock. So it
/// may be in a folder that cannot be written, and nothing is left beside it.
std::string uri_of(const std::filesystem::path& path) {
  std::string uri = "file://";
  for (const unsigned char c : std::filesystem::absolute(path).string())
    uri += std::isalnum(c) != 0 || c == '/' ? std::string(1, static_cast<char>(c))
                                            : fmt::format("%{:02X}", c);
  return uri + (is_file(path.native() + "-wal") ? "" : "?immutable=1");
}

/// SQLite's header has the size of a page and their count, with the high byte first.
bool is_cut_off(const RandomAccessFile& file) {
  std::array<char, 32> header{};
  file.read(0, header);
  const auto number = [&](std::size_t first, std::size_t bytes) {
    std::uint64_t value = 0;
    for (const unsigned char byte : std::span(header).subspan(first, bytes))
      value = value << 8U | byte;
    return value;
  };
  const std::uint64_t page_bytes = number(16, 2) == 1 ? 65536 : number(16, 2);
  return page_bytes * number(28, 4) > file.size();
}

/// A file's methods, except that half a page is a fault. SQLite would fill the rest with zeros, and
/// the last image would end in them.
struct WholePages : sqlite3_io_methods {
  const sqlite3_io_methods* usual = nullptr;

  void take_over(sqlite3* database) {
    sqlite3_file* file = nullptr;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
    *this = {*file->pMethods, file->pMethods};
    xRead = [](sqlite3_file* own, void* bytes, int count, sqlite3_int64 offset) {
      const int status =
          static_cast<const WholePages*>(own->pMethods)->usual->xRead(own, bytes, count, offset);
      return status == SQLITE_IOERR_SHORT_READ ? SQLITE_CORRUPT : status;
    };
    file->pMethods = this;
  }
};

class Db3File final : public BagFile {
 public:
  Db3File(const std::filesystem::path& path, const std::filesystem::path& name)
      : name_(name), is_cut_off_(is_cut_off(RandomAccessFile(path, name))) {
    sqlite3* database = nullptr;
    const int status = sqlite3_open_v2(uri_of(path).c_str(), &database,
                                       SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, nullptr);
    database_.reset(database);
    require(status == SQLITE_OK);
    if (is_cut_off_) methods_.take_over(database);
    // A view could run for ever. With a writable schema SQLite opens a file that lacks its end.
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
    sqlite3_db_config(database, SQLITE_DBCONFIG_WRITABLE_SCHEMA, is_cut_off_ ? 1 : 0, nullptr);
  }

  BagIndex index() override {
    BagIndex index{.is_cut_off = is_cut_off_};
    for_each_row("SELECT id, name, type, serialization_format FROM topics", [&](sqlite3_stmt* row) {
      const auto text = [row](int column) {
        const auto* letters = reinterpret_cast<const char*>(sqlite3_column_text(row, column));
        return std::string(letters != nullptr ? letters : "");
      };
      index.topics[sqlite3_column_int64(row, 0)] = {
          text(1), text(2), text(3) == "cdr" ? Serialization::cdr : Serialization::other};
    });
    for_each_row("SELECT topic_id, timestamp, rowid FROM messages", [&](sqlite3_stmt* row) {
      if (const auto topic = index.topics.find(sqlite3_column_int64(row, 0));
          topic != index.topics.end()) {
        topic->second.messages.push_back(
            {sqlite3_column_int64(row, 1),
             static_cast<std::uint64_t>(sqlite3_column_int64(row, 2))});
      }
    });
    // A row can outlast the pages that its message goes on in.
    for (auto& [id, topic] : index.topics) {
      while (is_cut_off_ && !topic.messages.empty() && !is_whole(topic.messages.back()))
        topic.messages.pop_back();
    }
    return index;
  }

  [[nodiscard]] Bytes read(const MessagePlace& place, std::size_t most) const override {
    const std::lock_guard lock(mutex_);
    sqlite3_blob* opened = nullptr;
    require(sqlite3_blob_open(database_.get(), "main", "messages", "data",
                              static_cast<sqlite3_int64>(place.offset), 0, &opened) == SQLITE_OK);
    const std::unique_ptr<sqlite3_blob, decltype(&sqlite3_blob_close)> blob(opened,
                                                                            sqlite3_blob_close);
    return make_bytes(
        name_, std::min<std::size_t>(sqlite3_blob_bytes(opened), most), [&](std::span<char> bytes) {
          require(sqlite3_blob_read(opened, bytes.data(), static_cast<int>(bytes.size()), 0) ==
                  SQLITE_OK);
        });
  }

 private:
  template <class Visit>
  void for_each_row(const char* query, const Visit& visit) const {
    sqlite3_stmt* prepared = nullptr;
    require(sqlite3_prepare_v2(database_.get(), query, -1, &prepared, nullptr) == SQLITE_OK);
    const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> row(prepared,
                                                                         sqlite3_finalize);
    int status = SQLITE_OK;
    while ((status = sqlite3_step(prepared)) == SQLITE_ROW) visit(prepared);
    require(status == SQLITE_DONE || (is_cut_off_ && status == SQLITE_CORRUPT));
  }

  [[nodiscard]] bool is_whole(const MessagePlace& place) const {
    try {
      static_cast<void>(read(place, kWholeMessage));
      return true;
    } catch (const BadFile&) {
      return false;
    }
  }

  void require(bool succeeded) const {
    if (!succeeded) {
      throw file_error(name_, "this is not a ROS 2 bag, or it is {} (SQLite: {})",
                       is_cut_off_ ? "cut short" : "damaged", sqlite3_errmsg(database_.get()));
    }
  }

  std::filesystem::path name_;
  bool is_cut_off_;
  WholePages methods_{};  // The database closes through it, so it comes first.
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, sqlite3_close};
  mutable std::mutex mutex_;
};

}  // namespace

std::unique_ptr<BagFile> open_db3(const std::filesystem::path& path,
                                  const std::filesystem::path& name) {
  return std::make_unique<Db3File>(path, name);
}

}  // namespace saccade::detail
