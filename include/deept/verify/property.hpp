#pragma once

#include <vector>

#include <deept/backend/backend.hpp>

namespace deept {

/// `coefficient` times one entry, by its row-major index.
struct LinearTerm {
  Index entry;
  double coefficient;
};

/// The sum of some terms in a network's inputs and outputs is at most `bound`, or below it if `strict`.
struct Inequality {
  std::vector<LinearTerm> inputs;
  std::vector<LinearTerm> outputs;
  double bound = 0;
  bool strict = false;
};

/// Holds where all of its inequalities do, so an empty one holds everywhere.
using Clause = std::vector<Inequality>;

/// A box of inputs, and what must not happen in it. The box is empty if a lower end exceeds its upper end.
struct PropertyCase {
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<Clause> bad;  ///< any one of these is a violation
};

/// What a VNN-LIB file asks: is there an input in some case's box at which one of that case's clauses holds?
///
/// A number here stands for any real one within `2^-44` of its size, since a file's decimals are seldom doubles.
struct Property {
  Index inputs = 0;
  Index outputs = 0;
  std::vector<PropertyCase> cases;
};

/// An input at which a clause holds, and what the network gave on exactly that input. Both are in row-major order.
struct Witness {
  std::vector<double> input;
  std::vector<double> output;
};

}  // namespace deept
