// Starts the decoder from the copy inside this program, and talks to it.
#include "io/formats/dicom-decoder.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/error.h"
#include "core/text.h"

namespace dd {

// Gives an errno, or 0. `image` and `socket` may have any numbers, those of the standard streams too.
static int spawnDecoder(int image, int socket, int &process) {
  int above = fcntl(image, F_DUPFD_CLOEXEC, 3);
  if (above < 0) return errno;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, 0);
  // GDCM and its codecs print what the answers say better.
  for (int stream = 1; stream <= 2; stream++)
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_WRONLY, 0);
  char path[32], name[] = "dicom-decoder", *arguments[] = {name, nullptr};
  snprintf(path, sizeof path, "/proc/self/fd/%d", above);
  int error = posix_spawn(&process, path, &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(above);
  return error;
}

void DicomDecoder::start() {
  if (process) return;
  if (!dicomDecoderBegin) {
    fail(
        "DICOM needs GDCM, which was not found when this program was built. Install the package libgdcm-dev (Debian) "
        "or "
        "gdcm (conda-forge), and build the program again");
  }
  long length = dicomDecoderEnd - dicomDecoderBegin;
  int image = memfd_create("dicom-decoder", MFD_CLOEXEC), ends[2] = {-1, -1};
  bool isReady = image >= 0 && write(image, dicomDecoderBegin, length) == length &&
                 socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
  int error = isReady ? spawnDecoder(image, ends[1], process) : errno;
  socket = ends[0];
  close(ends[1]);
  close(image);
  if (error) fail("the DICOM decoder cannot be started: %s", strerror(error));
  if (DicomStatus greeting; receive(&greeting, sizeof greeting)) return;
  fail(
      "DICOM needs GDCM, in the version with which this program was built, and that was not found. Install the package "
      "libgdcm-dev (Debian) or gdcm (conda-forge)");
}

// A process that the host has forked meanwhile shares the socket, so closing it would not be enough.
void DicomDecoder::stop() {
  if (socket < 0) return;
  shutdown(socket, SHUT_RDWR);
  close(socket);
  while (process && waitpid(process, nullptr, 0) < 0 && errno == EINTR) continue;
}

bool DicomDecoder::receive(void *to, Size count) {
  for (Size done = 0; done < count;) {
    long got = recv(socket, static_cast<char *>(to) + done, count - done, MSG_WAITALL);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    done += greater(got, 0L);
  }
  return true;
}

void DicomDecoder::receiveOrFail(void *to, Size count) {
  if (!receive(to, count)) fail("it is truncated or damaged, and GDCM gave up on it");
}

void DicomDecoder::ask(const char *path, int frame) {
  start();
  DicomRequest request = {frame, ""};
  snprintf(request.path, sizeof request.path, "%s", path);
  while (send(socket, &request, sizeof request, MSG_NOSIGNAL) < 0 && errno == EINTR) continue;
  DicomStatus status;
  receiveOrFail(&status, sizeof status);
  if (*status.problem) fail("%s", status.problem);
}

DicomFile DicomDecoder::describe(const char *path, List<DicomFrame> &frames) {
  ask(path, -1);
  DicomFile file;
  receiveOrFail(&file, sizeof file);
  receiveOrFail(frames.extend(file.frames), file.frames * sizeof(DicomFrame));
  return file;
}

void DicomDecoder::decode(const char *path, int frame, char *to, Size bytes) {
  ask(path, frame);
  receiveOrFail(to, bytes);
}

}  // namespace dd
