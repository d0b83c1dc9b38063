// Preloaded into Apollo's processes by run.sh. Neither part touches its driving logic.
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef BRIDGE

// OSQP times its first iterations to choose how often it adapts its step size, so its answers
// depend on the machine's load. With this stopwatch it always chooses its shortest interval.
double osqp_toc(void *timer) { return 1e-9; }

#else

// cyber_bridge sends 64 kB of a frame at once, and the rest later, from memory that it has freed
// by then. Its first call still has the whole frame behind the pointer, so all is written there.

// An unknown protobuf field at the end of each message, which tells live/wire.py of this.
static const char SEAL[] = "\xfa\xff\x07\x05whole";
enum { PUBLISH = 4, SEAL_SIZE = sizeof SEAL - 1 };

static int write_all(int fd, const void *data, size_t size, int flags) {
  while (size) {
    long sent = syscall(SYS_sendto, fd, data, size, flags | MSG_NOSIGNAL, NULL, 0);
    if (sent >= 0) {
      data = (const char *)data + sent;
      size -= sent;
    } else if (errno == EAGAIN) {
      // A client that has stopped reading must not hold up the others for ever.
      struct pollfd writable = {fd, POLLOUT, 0};
      if (!poll(&writable, 1, 60000)) return errno = ETIMEDOUT, -1;
    } else if (errno != EINTR) {
      return -1;
    }
  }
  return 0;
}

// A frame is the op code, the channel and the message, each of these after its 32-bit length.
static ssize_t write_frames(int fd, const char *data, size_t size) {
  size_t done = 0;
  while (done < size) {
    const char *frame = data + done;
    uint32_t name_size, message_size;
    memcpy(&name_size, frame + 1, 4);
    memcpy(&message_size, frame + 5 + name_size, 4);
    uint32_t sealed_size = message_size + SEAL_SIZE;
    if (write_all(fd, frame, 5 + name_size, MSG_MORE) || write_all(fd, &sealed_size, 4, MSG_MORE) ||
        write_all(fd, frame + 9 + name_size, message_size, MSG_MORE) ||
        write_all(fd, SEAL, SEAL_SIZE, 0)) {
      int cause = errno;
      shutdown(fd, SHUT_RDWR);  // or the next frame would fill up the torn one
      return errno = cause, -1;
    }
    done += 9 + (size_t)name_size + message_size;
  }
  return done;
}

static int is_frame(int fd, const char *data, size_t size) {
  int type = 0;
  socklen_t type_size = sizeof type;
  return size >= 9 && data[0] == PUBLISH &&
         !getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &type_size) && type == SOCK_STREAM;
}

// Boost.Asio calls one or the other, by its version.
ssize_t send(int fd, const void *data, size_t size, int flags) {
  if (is_frame(fd, data, size)) return write_frames(fd, data, size);
  return syscall(SYS_sendto, fd, data, size, flags, NULL, 0);
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
  const struct iovec *part = message->msg_iov;
  if (message->msg_iovlen == 1 && is_frame(fd, part->iov_base, part->iov_len))
    return write_frames(fd, part->iov_base, part->iov_len);
  return syscall(SYS_sendmsg, fd, message, flags);
}

#endif
