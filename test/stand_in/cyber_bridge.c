// A stand-in for cyber_bridge, which relays between its clients and the modules at a Unix socket.
// It writes as the stock one does: 64 kB of a frame at once, and the rest from freed memory.
//
//   cyber_bridge SOCKET send|sendmsg
//
// It listens on the port 9090, or on the socket with the descriptor $LISTENER.
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { FIRST_WRITE = 65536 };
static char frame[1 << 24];
static int uses_sendmsg;

static int read_all(int fd, void *data, size_t size) {
  return !size || recv(fd, data, size, MSG_WAITALL) == (ssize_t)size;
}

static size_t read_frame(int fd) {
  size_t size = 1;
  if (!read_all(fd, frame, 1)) return 0;
  for (int blob = 0; blob < 2; blob++) {
    uint32_t length;
    if (!read_all(fd, &length, 4) || !read_all(fd, frame + size + 4, length)) return 0;
    memcpy(frame + size, &length, 4);
    size += 4 + length;
  }
  return size;
}

static void write_frame(int fd, size_t size) {
  for (size_t done = 0; done < size;) {
    struct iovec part = {frame + done, size - done < FIRST_WRITE ? size - done : FIRST_WRITE};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    struct pollfd writable = {fd, POLLOUT, 0};
    poll(&writable, 1, -1);
    ssize_t sent = uses_sendmsg ? sendmsg(fd, &message, 0) : send(fd, part.iov_base, part.iov_len, 0);
    if (sent < 0) exit(0);
    done += sent;
    memset(frame, '#', size); // freed, and in use for something else
  }
}

static void write_blob(int fd, const char *text) {
  uint32_t length = strlen(text);
  if (write(fd, &length, 4) < 0 || write(fd, text, length) < 0) exit(1);
}

static void relay(int client, const char *path) {
  struct sockaddr_un place = {AF_UNIX};
  strncpy(place.sun_path, path, sizeof place.sun_path - 1);
  int modules = socket(AF_UNIX, SOCK_STREAM, 0), yes = 1, little = 16384;
  if (connect(modules, (struct sockaddr *)&place, sizeof place)) exit(1);
  setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  // As with Boost.Asio, a write does not wait. With little room, a large one is partial.
  setsockopt(client, SOL_SOCKET, SO_SNDBUF, &little, sizeof little);
  fcntl(client, F_SETFL, O_NONBLOCK);
  if (getenv("EVITA_RUN") && write(modules, "\4", 1) == 1) { // tells which instance this is
    write_blob(modules, "run");
    write_blob(modules, getenv("EVITA_RUN"));
  }
  for (ssize_t size = 1; size > 0;) {
    struct pollfd ends[] = {{client, POLLIN, 0}, {modules, POLLIN, 0}};
    poll(ends, 2, -1);
    if (ends[0].revents) {
      if ((size = read(client, frame, FIRST_WRITE)) > 0) size = write(modules, frame, size);
    } else if ((size = read_frame(modules))) {
      write_frame(client, size);
    }
  }
  exit(0);
}

int main(int count, char **words) {
  if (count != 3) return 2;
  uses_sendmsg = !strcmp(words[2], "sendmsg");
  int listener = getenv("LISTENER") ? atoi(getenv("LISTENER")) : socket(AF_INET, SOCK_STREAM, 0);
  struct sockaddr_in place = {AF_INET, htons(9090), {htonl(INADDR_LOOPBACK)}};
  if (!getenv("LISTENER"))
    if (bind(listener, (struct sockaddr *)&place, sizeof place) || listen(listener, 8)) return 1;
  for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client))
    if (!fork()) relay(client, words[1]);
  return 1;
}
