#include "history/sqlite_locks.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>

#include "history/sqlite_vfs_abi.hpp"

namespace hiwater {
namespace {

using sqlite_abi::Lock;

/// A pool of the descriptors that no connection is using. Lock-free, since a fork in another thread
/// could leave a mutex locked in the child.
class IdleDescriptors {
 public:
  /// Reuses a pooled descriptor of `path`, or opens the file: read-write, or else read-only.
  int take_or_open(const char* path) {
    struct stat wanted {};
    const bool exists = ::stat(path, &wanted) == 0;
    for (std::atomic<std::int64_t>& slot : slots_) {
      const std::int64_t entry = slot.exchange(0);
      const int file = static_cast<int>(entry);
      struct stat status {};
      // Skip descriptors inherited through fork: they share the parent's OFD locks.
      if (entry >> 32U != ::getpid() || ::fstat(file, &status) != 0) continue;
      if (exists && status.st_dev == wanted.st_dev && status.st_ino == wanted.st_ino) return file;
      if (status.st_nlink == 0) {
        ::close(file);
      } else {
        put_back(file);
      }
    }
    const int file = ::open(path, O_RDWR | O_CLOEXEC);
    return file >= 0 ? file : ::open(path, O_RDONLY | O_CLOEXEC);
  }

  void put_back(int file) {
    for (std::atomic<std::int64_t>& slot : slots_) {
      if (std::int64_t none = 0;
          slot.compare_exchange_strong(none, std::int64_t{::getpid()} << 32U | file))
        return;
    }
    // The pool is full. Close the descriptor if nobody holds a lock on the file, or else leak it.
    struct flock whole {
      .l_type = F_WRLCK
    };
    if (::fcntl(file, F_OFD_GETLK, &whole) == 0 && whole.l_type == F_UNLCK) ::close(file);
  }

 private:
  std::array<std::atomic<std::int64_t>, 64> slots_{};  // pid << 32 | descriptor, or 0 if free.
};

constinit IdleDescriptors idle_descriptors;

struct DatabaseFile {
  const sqlite_abi::FileMethods* methods;
  int descriptor;
  Lock lock;
};

DatabaseFile& file_at(void* file) { return *static_cast<DatabaseFile*>(file); }

// The lock bytes, as defined by SQLite's file format.
constexpr off_t pending_byte = 0x40000000;
constexpr off_t reserved_byte = pending_byte + 1;
constexpr off_t shared_bytes = pending_byte + 2;
constexpr off_t shared_size = 510;

int set_lock(const DatabaseFile& file, short type, off_t start, off_t size = 1) {
  struct flock range {
    .l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = size
  };
  if (::fcntl(file.descriptor, F_OFD_SETLK, &range) == 0) return Libsqlite::ok;
  return errno == EAGAIN || errno == EACCES ? Libsqlite::busy : Libsqlite::io_error;
}

/// SQLite's locking protocol. A writer holds the pending byte while it waits for the readers to
/// finish, which keeps new readers out.
int raise_lock(void* handle, Lock wanted) {
  DatabaseFile& file = file_at(handle);
  if (file.lock >= wanted) return Libsqlite::ok;
  int status = Libsqlite::ok;
  if (wanted == Lock::shared) {
    status = set_lock(file, F_RDLCK, pending_byte);
    if (status == Libsqlite::ok) status = set_lock(file, F_RDLCK, shared_bytes, shared_size);
    set_lock(file, F_UNLCK, pending_byte);
  } else if (wanted == Lock::reserved) {
    status = set_lock(file, F_WRLCK, reserved_byte);
  } else {
    status = set_lock(file, F_WRLCK, pending_byte);
    if (status != Libsqlite::ok) return status;
    file.lock = Lock::pending;
    status = set_lock(file, F_WRLCK, shared_bytes, shared_size);
  }
  if (status == Libsqlite::ok) file.lock = wanted;
  return status;
}

int lower_lock(void* handle, Lock wanted) {
  DatabaseFile& file = file_at(handle);
  if (file.lock <= wanted) return Libsqlite::ok;
  file.lock = wanted;
  const int status =
      set_lock(file, wanted == Lock::shared ? F_RDLCK : F_UNLCK, shared_bytes, shared_size);
  return status != Libsqlite::ok ? status : set_lock(file, F_UNLCK, pending_byte, 2);
}

int check_reserved_lock(void* handle, int* is_reserved) {
  struct flock range {
    .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = reserved_byte, .l_len = 1
  };
  if (::fcntl(file_at(handle).descriptor, F_OFD_GETLK, &range) != 0) return Libsqlite::io_error;
  *is_reserved = file_at(handle).lock >= Lock::reserved || range.l_type != F_UNLCK ? 1 : 0;
  return Libsqlite::ok;
}

int vfs_read(void* handle, void* into, int size, long long offset) {
  const ssize_t count = ::pread(file_at(handle).descriptor, into, size, offset);
  if (count < 0) return Libsqlite::io_error;
  std::memset(static_cast<char*>(into) + count, 0, size - count);
  return count == size ? Libsqlite::ok : sqlite_abi::short_read;
}

int vfs_write(void* handle, const void* from, int size, long long offset) {
  const ssize_t count = ::pwrite(file_at(handle).descriptor, from, size, offset);
  if (count == size) return Libsqlite::ok;
  return count >= 0 || errno == ENOSPC ? Libsqlite::full : Libsqlite::io_error;
}

int status_of_call(int returned) { return returned == 0 ? Libsqlite::ok : Libsqlite::io_error; }

constexpr sqlite_abi::FileMethods file_methods{
    .version = 1,
    .close =
        [](void* handle) {
          const int status = lower_lock(handle, Lock::none);
          idle_descriptors.put_back(file_at(handle).descriptor);
          return status;
        },
    .read = vfs_read,
    .write = vfs_write,
    .truncate =
        [](void* handle, long long size) {
          return status_of_call(::ftruncate(file_at(handle).descriptor, size));
        },
    .sync = [](void* handle,
               int) { return status_of_call(::fdatasync(file_at(handle).descriptor)); },
    .size =
        [](void* handle, long long* size) {
          *size = ::lseek(file_at(handle).descriptor, 0, SEEK_END);
          return status_of_call(*size < 0 ? -1 : 0);
        },
    .lock = raise_lock,
    .unlock = lower_lock,
    .check_reserved_lock = check_reserved_lock,
    .control = [](void*, int, void*) { return sqlite_abi::not_found; },
    .sector_size = [](void*) { return 4096; },
    .characteristics = [](void*) { return sqlite_abi::powersafe_overwrite; }};

sqlite_abi::Vfs* default_vfs = nullptr;

/// Journals and temporary files are never locked, so the default VFS handles them.
int open_file(sqlite_abi::Vfs* /*ours*/, const char* path, void* file, int flags, int* granted) {
  if ((flags & sqlite_abi::main_database) == 0 || !path)
    return default_vfs->open(default_vfs, path, file, flags, granted);
  const int descriptor = idle_descriptors.take_or_open(path);
  file_at(file) = {descriptor >= 0 ? &file_methods : nullptr, descriptor, Lock::none};
  if (descriptor < 0) return sqlite_abi::cannot_open;
  const bool is_read_only = (::fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY;
  if (granted)
    *granted = is_read_only ? (flags & ~Libsqlite::open_to_write_or_create) | sqlite_abi::read_only
                            : flags;
  return Libsqlite::ok;
}

/// False for a database in WAL mode (write version 2), which needs shared-memory methods that this
/// VFS lacks, and on systems without OFD locks, such as older gVisor.
bool supports_ofd_vfs(const std::string& path) {
  const int file = idle_descriptors.take_or_open(path.c_str());
  if (file < 0) return false;
  constexpr off_t write_version_offset = 18;
  char write_version = 0;
  struct flock whole {
    .l_type = F_RDLCK
  };
  const bool is_supported = ::pread(file, &write_version, 1, write_version_offset) >= 0 &&
                            write_version != 2 && ::fcntl(file, F_OFD_GETLK, &whole) == 0;
  idle_descriptors.put_back(file);
  return is_supported;
}

}  // namespace

const char* vfs_with_ofd_locks(const Libsqlite& sqlite, const std::string& path) {
  static sqlite_abi::Vfs vfs;
  static const bool is_registered = [&] {
    default_vfs = reinterpret_cast<sqlite_abi::Vfs*>(sqlite.find_vfs(nullptr));
    vfs = *default_vfs;
    vfs.version = std::min(vfs.version, 2);
    vfs.file_size = std::max<int>(vfs.file_size, sizeof(DatabaseFile));
    vfs.name = "hiwater";
    vfs.open = open_file;
    return sqlite.register_vfs(reinterpret_cast<sqlite3_vfs*>(&vfs), 0) == Libsqlite::ok;
  }();
  // The Python wheel switches from its static SQLite to the process's shared copy once that is
  // loaded. This VFS is not registered there, but with a single copy the default VFS is safe.
  return is_registered && sqlite.find_vfs(vfs.name) && supports_ofd_vfs(path) ? vfs.name : nullptr;
}

bool read_file_header_keeping_locks(const std::string& path, std::span<char> header) {
  if (struct stat status{}; ::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
    return false;
  const int file = idle_descriptors.take_or_open(path.c_str());
  if (file < 0) return false;
  const ssize_t size = ::pread(file, header.data(), header.size(), 0);
  if (std::string_view(header.data(), std::max<ssize_t>(size, 0)).starts_with("SQLite format 3")) {
    idle_descriptors.put_back(file);
  } else {
    ::close(file);
  }
  return size >= 0;
}

}  // namespace hiwater
