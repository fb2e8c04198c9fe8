// Reads the watcher's requests, and writes reports to it.
#include "runner/channel.h"

#include <stdlib.h>
#include <unistd.h>

namespace dd {

Request::~Request() {
  for (char *word : words) free(word);
}

static char *readWord(FILE *stream) {
  char *word = nullptr;
  size_t capacity = 0;
  if (getdelim(&word, &capacity, 0, stream) > 0) return word;
  free(word);
  return nullptr;
}

bool Request::read(FILE *stream) {
  char *count = readWord(stream);
  if (!count) return false;
  Size left = strtoul(count, nullptr, 10);
  free(count);
  for (; left > 0; left--) {
    char *word = readWord(stream);
    if (!word) return false;
    words.push(word);
  }
  return true;
}

void Request::swap(Request &other) {
  words.swap(other.words);
  exchange(taken, other.taken);
}

char *Request::word() {
  if (taken == words.size()) fail("the request is cut short");
  return words[taken++];
}

Size Request::number() { return strtoul(word(), nullptr, 10); }

Span<char *> Request::list() {
  const Size count = number();
  if (count > words.size() - taken) fail("the request is cut short");
  taken += count;
  return {words.data() + taken - count, count};
}

Inbox::Inbox() {
  pthread_t thread;
  if (pthread_create(&thread, nullptr, listen, this) != 0) fail("cannot start a thread");
}

void *Inbox::listen(void *self) {
  Inbox &inbox = *static_cast<Inbox *>(self);
  for (;;) {
    Request request;
    if (!request.read(stdin)) _exit(0);
    pthread_mutex_lock(&inbox.mutex);
    inbox.latest.swap(request);
    inbox.hasNews = true;
    if (inbox.running) inbox.running->cancel();
    pthread_cond_signal(&inbox.arrived);
    pthread_mutex_unlock(&inbox.mutex);
  }
}

void Inbox::take(Request &request) {
  pthread_mutex_lock(&mutex);
  while (!hasNews || latest.isEmpty()) pthread_cond_wait(&arrived, &mutex);
  request.swap(latest);
  hasNews = false;
  pthread_mutex_unlock(&mutex);
}

void Inbox::setRun(Run *run) {
  pthread_mutex_lock(&mutex);
  running = run;
  if (run && hasNews) run->cancel();
  pthread_mutex_unlock(&mutex);
}

Text &addJsonString(Text &json, const char *text) {
  json.add("\"");
  for (; *text; text++) {
    const unsigned char byte = *text;
    if (byte < ' ' || byte == '"' || byte == '\\') json.format("\\u%04x", byte);
    else json.add(text, 1);
  }
  return json.add("\"");
}

Text &addJsonNumber(Text &json, double number) {
  return __builtin_isfinite(number) ? json.format("%.17g", number) : json.add("null");
}

void report(const char *kind, Size job, const char *fields) {
  static FILE *const reports = fdopen(3, "w");
  if (!reports || fprintf(reports, "{\"kind\":\"%s\",\"job\":%lu%s}\n", kind, job, fields) < 0) _exit(0);
  if (fflush(reports) != 0) _exit(0);
}

}  // namespace dd
