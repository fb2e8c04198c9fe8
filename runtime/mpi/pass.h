// One rank's part in a *pass*, which does the same work on every tile. A second thread does the work, so that this one
// stays free to pass on text, fetch more tiles, and stop the work when another rank has failed.
#ifndef DD_MPI_PASS_H
#define DD_MPI_PASS_H

#include "mpi/dealer.h"

namespace dd {

class PassWork {
 public:
  virtual TileResult workOn(Size tile) = 0;

 protected:
  ~PassWork() = default;
};

class Pass : NoCopy {
 public:
  // Only the first rank has a dealer.
  Pass(Ranks &ranks, PartServices &services, PassWork &work, Dealer *dealer)
      : ranks(ranks), services(services), work(work), dealer(dealer) {}
  ~Pass();

  // Works on these tiles and on those that it is dealt. On the first rank it throws any rank's failure.
  void run(const List<Size> &tiles);

 private:
  static void *serve(void *pass);
  bool awaitTile();
  void workOnTile();
  void post(TileReport::Kind kind, const TileResult &result, const Error *error);
  void postText();

  void tell(const Bytes &message);
  bool sendReports();
  bool takeOrders();
  void takeOrder(Size tile);
  void rest(Backoff &backoff);

  Ranks &ranks;
  PartServices &services;
  PassWork &work;
  Dealer *const dealer;
  pthread_t thread;
  bool hasThread = false;

  // The mutex guards all that follows.
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t orderSignal = PTHREAD_COND_INITIALIZER, reportSignal = PTHREAD_COND_INITIALIZER;
  List<Size> queue;
  Size done = 0;  // of the queue. The next is being worked on
  Bytes reports;  // each after its size
  bool hasEnded = false;
};

}  // namespace dd

#endif
