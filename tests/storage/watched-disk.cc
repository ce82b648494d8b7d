// Preloaded into an application, this stands between SQLite and the file that WATCHED_FILE names.
// It prints each write and each finished sync. While "<file>-capacity" exists, its length is the
// size of the disk that the database and its log share. While "<file>-crash" exists, a write crashes.
// With KILLED_AT_WRITE, the process is killed instead of making the write with that number.
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

const char* const watched = getenv("WATCHED_FILE");
const char* const killed_at = getenv("KILLED_AT_WRITE");
int writes = 0;

/// Empty for a descriptor of any other file.
std::string watched_path(int fd) {
  char path[PATH_MAX] = {};
  const std::string link = "/proc/self/fd/" + std::to_string(fd);
  if (!watched || readlink(link.c_str(), path, sizeof path - 1) < 0) return "";
  return std::string(path).starts_with(watched) ? path : "";
}

off_t length(const std::string& path, off_t if_missing = 0) {
  struct stat status;
  return stat(path.c_str(), &status) == 0 ? status.st_size : if_missing;
}

bool has_room(off_t growth) {
  const std::string file = watched;
  return growth <= 0 || length(file) + length(file + "-wal") + growth <= length(file + "-capacity", LONG_MAX);
}

template <typename Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

int sync_with(const char* name, int fd) {
  const std::string path = watched_path(fd);
  // A slow disk, so that an answer which does not wait for the sync comes before it.
  if (!path.empty()) usleep(20'000);
  const int result = real<int(int)>(name)(fd);
  if (!path.empty() && result == 0) dprintf(STDOUT_FILENO, "sync %s\n", path.c_str());
  return result;
}

}  // namespace

extern "C" {

ssize_t pwrite64(int fd, const void* bytes, size_t count, off64_t offset) {
  if (const std::string path = watched_path(fd); !path.empty()) {
    if (length(std::string(watched) + "-crash", -1) >= 0) raise(SIGTRAP);
    if (killed_at && ++writes == atoi(killed_at)) raise(SIGKILL);
    if (!has_room(offset + count - length(path))) {
      errno = ENOSPC;
      return -1;
    }
    dprintf(STDOUT_FILENO, "write %s\n", path.c_str());
  }
  return real<decltype(pwrite64)>("pwrite64")(fd, bytes, count, offset);
}

ssize_t pwrite(int fd, const void* bytes, size_t count, off_t offset) {
  return pwrite64(fd, bytes, count, offset);
}

int fsync(int fd) { return sync_with("fsync", fd); }

int fdatasync(int fd) { return sync_with("fdatasync", fd); }
}
