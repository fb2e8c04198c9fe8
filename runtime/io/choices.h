// What a user says of a file after its name, where the file does not: "dti.nii#tensor=fsl", "scans#series=3".
#ifndef DD_IO_CHOICES_H
#define DD_IO_CHOICES_H

#include "core/array.h"
#include "core/text.h"

namespace dd {

class Choices {
 public:
  // Takes the end of a name, from its first "#".
  explicit Choices(const char *text);

  // The value for a key, or null. It counts as used from then on.
  const char *take(const char *key);
  // Fails if one does not apply to the file.
  void checkAllTaken() const;

 private:
  struct Choice {
    const char *key, *value;
    bool isTaken;
  };

  Text words;
  List<Choice> choices;
};

// Applies `tensor`, `frame` and `spacing`, which mean the same for every format. Comes after the reader has taken its
// own.
void applyChoices(Choices &choices, ArrayHeader &header);

// Makes the axis a symmetric 3×3 matrix whose components are stored in this order.
void setTensorOrder(ArrayAxis &axis, const char *order);
constexpr const char *VtkTensorOrder = "xx,yy,zz,xy,yz,xz";

// Says that vectors and tensors are stored in this anatomical space, which the array's own space must be too.
void setFrame(Geometry &geometry, Space stored);

}  // namespace dd

#endif
