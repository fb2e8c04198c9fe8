// The two threads of a pass: one works on tiles, and the other sends its reports and receives its orders.
#include "mpi/pass.h"

#include <string.h>
#include <time.h>

namespace dd {

constexpr Size TextBytesPerReport = 1 << 20;
// As much as a main thread usually has.
constexpr Size WorkStackBytes = 8 << 20;

Pass::~Pass() {
  takeOrder(EndOfPass);
  if (hasThread) pthread_join(thread, nullptr);
  services.cancellation.clear();
}

void *Pass::serve(void *pass) {
  Pass &self = *static_cast<Pass *>(pass);
  while (self.awaitTile()) self.workOnTile();
  return nullptr;
}

bool Pass::awaitTile() {
  Locked locked(mutex);
  while (!hasEnded && done == queue.size()) pthread_cond_wait(&orderSignal, &mutex);
  return !hasEnded;
}

void Pass::workOnTile() {
  Size tile;
  {
    Locked locked(mutex);
    tile = queue[done];
  }
  TileResult result = {};
  Error failure = {"out of memory"};
  bool hasFailed = true;
  try {
    result = work.workOn(tile);
    hasFailed = false;
  } catch (const Error &error) {
    failure = error;
  } catch (...) {
    // Only `new` throws anything else.
  }
  Locked locked(mutex);
  try {
    postText();
  } catch (const Error &error) {
    failure = error;
    hasFailed = true;
  }
  post(hasFailed ? TileReport::Failed : TileReport::Finished, result, hasFailed ? &failure : nullptr);
  done++;
  pthread_cond_signal(&reportSignal);
}

void Pass::post(TileReport::Kind kind, const TileResult &result, const Error *error) {
  put<Size>(reports, sizeof(TileReport) + (error ? sizeof *error : 0));
  put(reports, TileReport{kind, queue[done], result});
  if (error) put(reports, *error);
}

void Pass::postText() {
  for (Bytes text; services.takeText(text, TextBytesPerReport) > 0; text.clear()) {
    reports.reserve(reports.size() + sizeof(Size) + sizeof(TileReport) + text.size());
    put<Size>(reports, sizeof(TileReport) + text.size());
    put(reports, TileReport{TileReport::Printed, queue[done], {}});
    reports.append(text.data(), text.size());
  }
}

void Pass::tell(const Bytes &message) {
  if (dealer) dealer->hear(0, message);
  else ranks.send(0, Tag::Report, message);
}

bool Pass::sendReports() {
  Bytes posted, message;
  {
    Locked locked(mutex);
    if (done < queue.size()) postText();
    posted.swap(reports);
  }
  for (const char *next = posted.begin(); next < posted.end(); next += message.size()) {
    const Size size = take<Size>(next);
    message.clear();
    message.append(next, size);
    tell(message);
  }
  return posted.size() > 0;
}

void Pass::takeOrder(Size tile) {
  Locked locked(mutex);
  hasEnded = tile == EndOfPass;
  if (hasEnded) services.cancellation.request();
  else queue.push(tile);
  pthread_cond_signal(&orderSignal);
}

bool Pass::takeOrders() {
  if (dealer) {
    const bool hasHeard = dealer->listen();
    for (Size tile : dealer->ownOrders) takeOrder(tile);
    dealer->ownOrders.clear();
    return hasHeard;
  }
  Bytes message;
  if (ranks.poll(0, Tag::Order, message) == Ranks::Any) return false;
  takeOrder(loadAs<Size>(message.data()));
  return true;
}

// While there is work, this thread leaves the core to it. Only the dealer has to look for messages often.
void Pass::rest(Backoff &backoff) {
  {
    Locked locked(mutex);
    if (hasEnded || reports.size() > 0) return;
    if (done < queue.size()) {
      constexpr long Second = 1000000000;
      timespec until;
      clock_gettime(CLOCK_MONOTONIC, &until);
      until.tv_nsec += dealer || done + 1 == queue.size() ? Second / 2000 : Second / 100;
      until = {until.tv_sec + until.tv_nsec / Second, until.tv_nsec % Second};
      pthread_cond_clockwait(&reportSignal, &mutex, CLOCK_MONOTONIC, &until);
      return;
    }
  }
  backoff.pause();
}

void Pass::run(const List<Size> &tiles) {
  queue.append(tiles.data(), tiles.size());
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, WorkStackBytes);
  const int problem = pthread_create(&thread, &attributes, serve, this);
  pthread_attr_destroy(&attributes);
  hasThread = problem == 0;
  if (!hasThread) fail("cannot start a thread: %s", strerror(problem));
  // From here on the ranks are not in a collective call, and hear of no failure but a tile's.
  ranks.check();

  try {
    for (Backoff backoff; !hasEnded;) {
      const bool hasSent = sendReports(), hasReceived = takeOrders();
      if (hasSent || hasReceived) backoff.reset();
      else rest(backoff);
    }
    Bytes farewell;
    put(farewell, TileReport{TileReport::Left, 0, {}});
    tell(farewell);
    for (Backoff backoff; dealer && !dealer->haveAllLeft();) {
      if (!dealer->listen()) backoff.pause();
    }
  } catch (const Error &error) {
    ranks.abort(error);
  }
  if (dealer) dealer->throwFailure();
}

}  // namespace dd
