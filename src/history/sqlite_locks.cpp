#include "history/sqlite_locks.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>

namespace hiwater {
namespace {

/// A pool of the descriptors that no connection is using. They stay open, because closing one would
/// drop this process's POSIX locks on the file. Lock-free, since a fork in another thread could
/// leave a mutex locked in the child.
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
  const sqlite3_io_methods* methods;
  int descriptor;
  int lock;  // A SQLITE_LOCK_ level.
};

DatabaseFile& file_at(sqlite3_file* file) { return *reinterpret_cast<DatabaseFile*>(file); }

// The lock bytes, as defined by SQLite's file format.
constexpr off_t pending_byte = 0x40000000;
constexpr off_t reserved_byte = pending_byte + 1;
constexpr off_t shared_bytes = pending_byte + 2;
constexpr off_t shared_size = 510;

int set_lock(const DatabaseFile& file, short type, off_t start, off_t size = 1) {
  struct flock range {
    .l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = size
  };
  if (::fcntl(file.descriptor, F_OFD_SETLK, &range) == 0) return SQLITE_OK;
  return errno == EAGAIN || errno == EACCES ? SQLITE_BUSY : SQLITE_IOERR;
}

/// SQLite's locking protocol. A writer holds the pending byte while it waits for the readers to
/// finish, which keeps new readers out.
int raise_lock(sqlite3_file* handle, int wanted) {
  DatabaseFile& file = file_at(handle);
  if (file.lock >= wanted) return SQLITE_OK;
  int status = SQLITE_OK;
  if (wanted == SQLITE_LOCK_SHARED) {
    status = set_lock(file, F_RDLCK, pending_byte);
    if (status == SQLITE_OK) status = set_lock(file, F_RDLCK, shared_bytes, shared_size);
    set_lock(file, F_UNLCK, pending_byte);
  } else if (wanted == SQLITE_LOCK_RESERVED) {
    status = set_lock(file, F_WRLCK, reserved_byte);
  } else {
    status = set_lock(file, F_WRLCK, pending_byte);
    if (status != SQLITE_OK) return status;
    file.lock = SQLITE_LOCK_PENDING;
    status = set_lock(file, F_WRLCK, shared_bytes, shared_size);
  }
  if (status == SQLITE_OK) file.lock = wanted;
  return status;
}

int lower_lock(sqlite3_file* handle, int wanted) {
  DatabaseFile& file = file_at(handle);
  if (file.lock <= wanted) return SQLITE_OK;
  file.lock = wanted;
  const int status =
      set_lock(file, wanted == SQLITE_LOCK_SHARED ? F_RDLCK : F_UNLCK, shared_bytes, shared_size);
  return status != SQLITE_OK ? status : set_lock(file, F_UNLCK, pending_byte, 2);
}

int check_reserved_lock(sqlite3_file* handle, int* is_reserved) {
  struct flock range {
    .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = reserved_byte, .l_len = 1
  };
  if (::fcntl(file_at(handle).descriptor, F_OFD_GETLK, &range) != 0) return SQLITE_IOERR;
  *is_reserved = file_at(handle).lock >= SQLITE_LOCK_RESERVED || range.l_type != F_UNLCK ? 1 : 0;
  return SQLITE_OK;
}

int vfs_read(sqlite3_file* handle, void* into, int size, long long offset) {
  const ssize_t count = ::pread(file_at(handle).descriptor, into, size, offset);
  if (count < 0) return SQLITE_IOERR;
  std::memset(static_cast<char*>(into) + count, 0, size - count);
  return count == size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

int vfs_write(sqlite3_file* handle, const void* from, int size, long long offset) {
  const ssize_t count = ::pwrite(file_at(handle).descriptor, from, size, offset);
  if (count == size) return SQLITE_OK;
  return count >= 0 || errno == ENOSPC ? SQLITE_FULL : SQLITE_IOERR;
}

int status_of_call(int returned) { return returned == 0 ? SQLITE_OK : SQLITE_IOERR; }

constexpr sqlite3_io_methods file_methods{
    .iVersion = 1,
    .xClose =
        [](sqlite3_file* handle) {
          const int status = lower_lock(handle, SQLITE_LOCK_NONE);
          idle_descriptors.put_back(file_at(handle).descriptor);
          return status;
        },
    .xRead = vfs_read,
    .xWrite = vfs_write,
    .xTruncate =
        [](sqlite3_file* handle, long long size) {
          return status_of_call(::ftruncate(file_at(handle).descriptor, size));
        },
    .xSync = [](sqlite3_file* handle,
                int) { return status_of_call(::fdatasync(file_at(handle).descriptor)); },
    .xFileSize =
        [](sqlite3_file* handle, long long* size) {
          *size = ::lseek(file_at(handle).descriptor, 0, SEEK_END);
          return status_of_call(*size < 0 ? -1 : 0);
        },
    .xLock = raise_lock,
    .xUnlock = lower_lock,
    .xCheckReservedLock = check_reserved_lock,
    .xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; },
    .xSectorSize = [](sqlite3_file*) { return 4096; },
    .xDeviceCharacteristics = [](sqlite3_file*) { return SQLITE_IOCAP_POWERSAFE_OVERWRITE; }};

sqlite3_vfs* default_vfs = nullptr;

/// Journals and temporary files are never locked, so the default VFS handles them.
int open_file(sqlite3_vfs* /*ours*/, const char* path, sqlite3_file* file, int flags,
              int* granted) {
  if ((flags & SQLITE_OPEN_MAIN_DB) == 0 || !path)
    return default_vfs->xOpen(default_vfs, path, file, flags, granted);
  const int descriptor = idle_descriptors.take_or_open(path);
  file_at(file) = {descriptor >= 0 ? &file_methods : nullptr, descriptor, SQLITE_LOCK_NONE};
  if (descriptor < 0) return SQLITE_CANTOPEN;
  const bool is_read_only = (::fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY;
  if (granted)
    *granted = is_read_only
                   ? (flags & ~(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)) | SQLITE_OPEN_READONLY
                   : flags;
  return SQLITE_OK;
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
  static sqlite3_vfs vfs;
  static const bool is_registered = [&] {
    default_vfs = sqlite.find_vfs(nullptr);
    vfs = *default_vfs;
    vfs.iVersion = std::min(vfs.iVersion, 2);
    vfs.szOsFile = std::max<int>(vfs.szOsFile, sizeof(DatabaseFile));
    vfs.zName = "hiwater";
    vfs.xOpen = open_file;
    return sqlite.register_vfs(&vfs, 0) == SQLITE_OK;
  }();
  // The Python wheel switches from its static SQLite to the process's shared copy once that is
  // loaded. This VFS is not registered there, but with a single copy the default VFS is safe.
  return is_registered && sqlite.find_vfs(vfs.zName) && supports_ofd_vfs(path) ? vfs.zName
                                                                               : nullptr;
}

bool read_file_header_keeping_locks(const std::string& path, std::span<char> header) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  if (status.st_size == 0) return true;  // It may be a new database that is locked.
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
