#pragma once

#include <map>
#include <optional>
#include <vector>

#include <deept/backend/backend.hpp>
#include <deept/backend/float_type.hpp>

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
  double error = 0;  ///< the share of its size by which each term, and the bound, may differ from what was meant
  /// The next in its clause is its opposite, and both were rounded from one equation. Without an `error`, that is
  /// plain.
  bool starts_equation = false;
};

/// Holds where all of its inequalities do, so an empty one holds everywhere.
using Clause = std::vector<Inequality>;

/// A box of inputs, and what must not happen in it. The box is empty if a lower end exceeds its upper end.
/// An end may be infinite.
struct PropertyCase {
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<Clause> bad;  ///< any one of these is a violation
  /// Where `lower` and `upper` were rounded: the same ends, rounded inwards, between which a witness must lie. They
  /// cross for an input whose range holds no double.
  std::vector<double> inner_lower = {};
  std::vector<double> inner_upper = {};
};

/// What a VNN-LIB file asks: is there an input in some case's box at which one of that case's clauses holds?
///
/// `unsat` holds even if each number here is off by `2^-44` of its size, since a file's decimals are seldom doubles.
/// Only where an output's known range decides, as at the limit of a clip, is an inequality taken to its own `error`.
struct Property {
  Index inputs = 0;
  Index outputs = 0;
  std::vector<PropertyCase> cases;
  /// Empty for the real numbers. If either is set, the question is about the network as it runs in its own types.
  std::optional<FloatType> input_type = {};
  std::optional<FloatType> output_type = {};
  /// Inputs that take only some values, in every case, such as 0 and 1.
  std::map<Index, std::vector<double>> choices = {};
};

/// An input at which a clause provably holds, and what plain inference gave on it. Both are in row-major order.
struct Witness {
  std::vector<double> input;
  std::vector<double> output;
};

}  // namespace deept
