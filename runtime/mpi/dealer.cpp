// Deals tiles to the ranks that finish one, and ends the pass once nothing that is still running can matter.
#include "mpi/dealer.h"

namespace dd {

void Dealer::order(int rank, Size tile) {
  if (rank == 0) return ownOrders.push(tile);
  Bytes message;
  put(message, tile);
  ranks.send(rank, Tag::Order, message);
}

void Dealer::noteFailure(Size tile, const Error &error) {
  if (tile > firstFailure) return;
  firstFailure = tile;
  failure = error;
  deck.discardFrom(tile);
}

void Dealer::hear(int rank, const Bytes &message) {
  const char *rest = message.data();
  const TileReport report = take<TileReport>(rest);
  if (report.kind == TileReport::Left) left++;
  if (hasEnded) return;
  Tile &tile = tiles[report.tile];
  tile.owner = rank;
  tile.result = report.result;
  tile.isOver = report.kind != TileReport::Printed;
  if (report.kind == TileReport::Failed) noteFailure(report.tile, take<Error>(rest));
  if (tile.isOver) deck.noteFinished(rank);
  for (Size next; tile.isOver && (next = deck.draw(rank)) != Deck::None;) order(rank, next);
  try {
    tile.text.add(rest, message.end() - rest);
    advance();
  } catch (const Error &error) {
    noteFailure(0, error);
    firstUnfinished = tiles.size();
  }
  hasEnded = firstUnfinished == tiles.size() || firstUnfinished > firstFailure;
  for (int each = 0; hasEnded && each < ranks.count(); each++) order(each, EndOfPass);
}

// The earliest unfinished tile prints as it goes, so a strand that never ends is still heard.
void Dealer::advance() {
  for (; firstUnfinished < tiles.size() && firstUnfinished <= firstFailure; firstUnfinished++) {
    Tile &tile = tiles[firstUnfinished];
    Text text;
    text.swap(tile.text);
    services.printer.print(text);
    if (!tile.isOver) break;
  }
}

bool Dealer::listen() {
  const int rank = ranks.poll(Ranks::Any, Tag::Report, heard);
  if (rank != Ranks::Any) hear(rank, heard);
  return rank != Ranks::Any;
}

void Dealer::throwFailure() const {
  if (firstFailure != EndOfPass) throw failure;
}

}  // namespace dd
