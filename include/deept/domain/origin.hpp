#pragma once

#include <map>
#include <memory>
#include <string>

#include <deept/backend/backend.hpp>
#include <deept/domain/norm.hpp>

namespace deept {

/// A number for each label.
using Causes = std::map<std::string, double>;

/// The noise symbols that one operation made: `balls` independent unit balls of `ball_size` symbols each.
/// An l-inf symbol is a ball of size 1. Symbols are the same only if their origin is the same object, so values from
/// unrelated branches, threads or shared libraries never take one another's symbols for their own.
struct Origin {
  std::string label;  ///< the cause, such as "input" or "relu"
  bool is_input;      ///< part of an input region, as opposed to the error of a transformer
  NormKind norm;
  Index balls;
  Index ball_size;
  /// If these symbols stand for others that were merged, the share of each label among those.
  Causes merged_from = {};
  bool is_light = false;  ///< small errors of one token each, which attention encloses and does not spread

  Index symbols() const { return balls * ball_size; }
};

using OriginPtr = std::shared_ptr<const Origin>;

}  // namespace deept
