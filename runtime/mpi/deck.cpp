// Draws tiles from a rank's stretch, and splits another's when that is used up.
#include "mpi/deck.h"

namespace dd {

// A rank holds a second tile, so that it has work while it asks for more.
constexpr int TilesInHand = 2;

Deck::Deck(Size tiles, int ranks, bool keepsNeighbours) : held(ranks) {
  const Size count = keepsNeighbours ? ranks : 1;
  for (Size each = 0; each < count; each++) stretches.push({divideUp(tiles * each, count), divideUp(tiles * (each + 1), count)});
  held.fillBytes(0);
}

void Deck::takeHalfOfLongest(Stretch &empty) {
  Stretch *longest = &empty;
  for (Stretch &other : stretches) longest = other.end - other.next > longest->end - longest->next ? &other : longest;
  const Stretch half = {(longest->next + longest->end) / 2, longest->end};
  longest->end = half.next;
  empty = half;
}

Size Deck::draw(int rank) {
  Stretch &own = stretches[rank % stretches.size()];
  // A busy rank takes no earlier tiles: a failure in one of them must not wait behind a strand that never ends.
  if (own.next == own.end && held[rank] == 0) takeHalfOfLongest(own);
  if (own.next == own.end || held[rank] == TilesInHand) return None;
  held[rank]++;
  return own.next++;
}

void Deck::discardFrom(Size tile) {
  for (Stretch &stretch : stretches) stretch = {lesser(stretch.next, tile), lesser(stretch.end, tile)};
}

}  // namespace dd
