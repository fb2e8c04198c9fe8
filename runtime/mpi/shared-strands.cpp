// Streams the parts' columns to the first rank, in order and in small messages, so that no rank holds a whole output.
#include "mpi/shared-strands.h"

#include <string.h>

namespace dd {

PartServices::PartServices(const Program &program) : Services(program) {
  auto hold = [](void *data, char *more) {
    PartServices &self = *static_cast<PartServices *>(data);
    Locked locked(self.mutex);
    self.text.append(more, strlen(more));
    return false;
  };
  printer.sendToCallback(hold, this);
}

void PartServices::copyInputs(const Services &from) {
  for (Size index = strings.size(); index < from.strings.size(); index++) strings.intern(from.strings[dd_string(index)]);
  pagedImages.append(from.pagedImages.data(), from.pagedImages.size());
}

Size PartServices::takeText(Bytes &to, Size most) {
  Locked locked(mutex);
  const Size count = lesser(text.size() - taken, most);
  to.append(text.data() + taken, count);
  taken += count;
  if (taken == text.size()) text.resize(taken = 0);
  return count;
}

void SharedStrands::checkDomain(const Domain &domain) {
  const List<Size> &counts = ranks.announce(domain.strands);
  for (int rank = 1; rank < ranks.count(); rank++) {
    if (counts[rank] == counts[0]) continue;
    fail("rank 0 would create %lu strands, but rank %d would create %lu: they must be given the same options and files",
         counts[0], rank, counts[rank]);
  }
}

// The last byte of each message of a column.
enum class Ending : char { More, PartDone, Failed };

class ColumnSender final : public Sink {
 public:
  ColumnSender(Ranks &ranks, Size valueBytes) : ranks(ranks), room(divideUp(1 << 20, valueBytes) * valueBytes) {}

  void write(const void *bytes, Size count) override {
    for (Size at = 0; at < count;) {
      const Size piece = lesser(count - at, room - message.size());
      message.append(static_cast<const char *>(bytes) + at, piece);
      at += piece;
      if (message.size() == room) send(Ending::More);
    }
  }

  void send(Ending ending) {
    put(message, ending);
    ranks.send(0, Tag::Column, message, true);
    message.clear();
  }

  void sendFailure(const Error &error) {
    message.clear();
    put(message, error);
    send(Ending::Failed);
  }

 private:
  Ranks &ranks;
  const Size room;
  Bytes message;
};

void SharedStrands::readPart(Strands &strands, const Request &request, Sink &sink) {
  if (request.kind == Request::Column) strands.readColumn(request.column, request.set, sink);
  else strands.readElements(request.column, request.set, sink);
}

void SharedStrands::ask(const Request &request) {
  Bytes message;
  put(message, request);
  for (int rank = 1; rank < ranks.count(); rank++) ranks.send(rank, Tag::Request, message);
}

void SharedStrands::serveColumns() {
  for (Bytes message;;) {
    ranks.receive(0, Tag::Request, message);
    const Request request = loadAs<Request>(message.data());
    if (request.kind == Request::End) return;
    const Column &column = program.columns[request.column];
    ColumnSender sender(ranks, greater(request.kind == Request::Column ? column.bytes : column.elementBytes, 1));
    for (const Part &part : parts) {
      if (!part.strands) continue;
      try {
        readPart(*part.strands, request, sender);
        sender.send(Ending::PartDone);
      } catch (const Error &error) {
        sender.sendFailure(error);
      }
    }
  }
}

void SharedStrands::collect(const Request &request, Sink &sink) {
  ask(request);
  // After a failure the other ranks still send all their parts, and wait until those are received.
  Error failure;
  bool hasFailed = false;
  auto attempt = [&](auto work) {
    try {
      if (!hasFailed) work();
    } catch (const Error &error) {
      failure = error;
      hasFailed = true;
    }
  };
  Bytes message;
  for (const Part &part : parts) {
    if (part.strands) attempt([&] { readPart(*part.strands, request, sink); });
    for (Ending ending = Ending::More; !part.strands && ending == Ending::More;) {
      ranks.receive(part.owner, Tag::Column, message);
      ending = Ending(message.end()[-1]);
      attempt([&] {
        if (ending == Ending::Failed) throw loadAs<Error>(message.data());
        if (message.size() > 1) sink.write(message.data(), message.size() - 1);
      });
    }
  }
  if (hasFailed) throw failure;
}

}  // namespace dd
