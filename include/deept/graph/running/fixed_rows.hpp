#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <deept/graph/passes/unread_rows.hpp>
#include <deept/graph/running/apply_node.hpp>

// Under a causal mask, the tokens before the first that moves are constants. A row of a zonotope costs as much with
// zeros for coefficients as without, so those rows get nodes of their own.

namespace deept::detail {

/// Builds a graph again, with each node split into the rows that can move and those that cannot.
template <Backend B>
class RowSplitter {
 public:
  /// `moves` tells for each entry of the input. It refers to the nodes.
  RowSplitter(const std::vector<Node<B>>& nodes, const std::vector<bool>& moves)
      : old_(nodes),
        new_{nodes[0]},
        covers_runtime_(std::ranges::any_of(nodes, [](const Node<B>& node) { return node.template is<op::Round>(); })) {
    Parts& input = parts_.emplace_back(rows_that_move(nodes[0], [&](Index e) { return moves[e]; }));
    for (Part& part : input.of) {
      if (!part.entries.empty()) part.node = gathered(0, part.entries, nodes[0]);
    }
    if (!input.of[fixed].entries.empty()) input.of[fixed].node = forgotten(input.of[fixed].node, nodes[0]);
    for (Index i = 1; i < std::ssize(nodes); ++i) split(nodes[i]);
    const Index output = entries_of(std::ssize(nodes) - 1, runs_of(1, nodes.back().shape.size()), nodes.back(), moving);
    if (output != std::ssize(new_) - 1) append(op::Limited{no_limits}, {output}, nodes.back().shape, nodes.back());
  }

  std::vector<Node<B>> nodes() && { return std::move(new_); }

 private:
  enum Side { fixed, moving };

  /// Some rows of an old node, and the new node that has them.
  struct Part {
    Ids entries;
    Index node = 0;
  };

  struct Parts {
    std::array<Part, 2> of;
    std::vector<bool> moves;  ///< for each entry
    Ids place;                ///< in its part
  };

  template <class Moves>
  static Parts rows_that_move(const Node<B>& node, Moves moves) {
    Parts parts;
    const Index row = node.template is<op::Input>() || works_by_rows(node) ? node.shape.columns() : node.shape.size();
    for (Index first = 0; first < node.shape.size(); first += row) {
      bool any = false;
      for (Index e = first; e < first + row && !any; ++e) any = moves(e);
      Ids& entries = parts.of[any ? moving : fixed].entries;
      for (Index e = first; e < first + row; ++e) {
        parts.moves.push_back(any);
        parts.place.push_back(static_cast<std::int32_t>(entries.size()));
        entries.push_back(static_cast<std::int32_t>(e));
      }
    }
    return parts;
  }

  /// The entries of operand `which` that some whole rows of `node` read, in the order in which it reads them.
  Ids read_by(const Node<B>& node, const Ids& entries, Index which) const {
    const Index size = old_[node.operands[which]].shape.size(), columns = node.shape.columns();
    const auto each = [&](const std::vector<Index>& rows, Index length) {
      return make_ids(std::ssize(rows) * length, [&](Index e) { return rows[e / length] * length + e % length; });
    };
    if (const auto* gather = node.template as<op::Gather>())
      return make_ids(std::ssize(entries), [&](Index e) { return gather->source[entries[e]]; });
    if (const auto* attend = node.template as<op::Attend>(); attend != nullptr && which > 0)
      return each(tokens_seen(*attend, rows_of(entries, columns)), size / attend->tokens);
    return works_by_rows(node) ? each(rows_of(entries, columns), size / node.shape.rows()) : runs_of(1, size);
  }

  static std::vector<Index> rows_of(const Ids& entries, Index columns) {
    std::vector<Index> rows;
    for (Index e = 0; e < std::ssize(entries); e += columns) rows.push_back(entries[e] / columns);
    return rows;
  }

  static std::vector<Index> tokens_seen(const op::Attend& attend, const std::vector<Index>& queries) {
    const Mask& mask = attend.mask;
    std::vector<Index> seen;
    for (Index token = 0; token < attend.tokens; ++token) {
      const auto sees = [&](Index query) { return mask.size() == 0 || mask(mask.rows() > 1 ? query : 0, token); };
      if (std::ranges::any_of(queries, sees)) seen.push_back(token);
    }
    return seen;
  }

  void split(const Node<B>& node) {
    const Index row = works_by_rows(node) ? node.shape.columns() : node.shape.size();
    const auto reads_a_move = [&](Index first) {
      if (first % row != 0) return false;
      const Ids entries = make_ids(row, [&](Index e) { return first + e; });
      for (Index which = 0; which < std::ssize(node.operands); ++which) {
        const std::vector<bool>& moves = parts_[node.operands[which]].moves;
        if (std::ranges::any_of(read_by(node, entries, which), [&](Index e) { return e >= 0 && moves[e]; }))
          return true;
      }
      return node.template is<op::Given>();
    };
    Parts parts = rows_that_move(node, reads_a_move);
    for (const Side side : {fixed, moving}) {
      if (!parts.of[side].entries.empty()) parts.of[side].node = rows_of_node(node, parts.of[side].entries, side);
    }
    const Part& reported = parts.of[parts.of[moving].entries.empty() ? fixed : moving];
    new_[reported.node].reports = new_[reported.node].reports || node.reports;
    parts_.push_back(std::move(parts));
  }

  /// The only errors of a constant are those of rigorous rounding, so the quickest formulas lose nothing on it. But
  /// intervals would grow from layer to layer, so its errors still merge into ellipsoids.
  static Options options_for_constant(const Node<B>& node) {
    return {.method = node.is_affine() ? Method::tight : Method::fast, .max_symbols = 0, .sum_refinement = false};
  }

  /// A new node for some whole rows of `node`.
  Index rows_of_node(const Node<B>& node, const Ids& entries, Side side) {
    std::vector<Index> operands;
    for (Index which = 0; which < std::ssize(node.operands); ++which)
      operands.push_back(entries_of(node.operands[which], read_by(node, entries, which), node, side));
    Node<B> part = node;
    part.operands = std::move(operands);
    part.reports = false;
    if (side == fixed && !covers_runtime_) part.options = options_for_constant(node);
    const Index count = std::ssize(entries), columns = node.shape.columns();
    if (count < node.shape.size()) part.shape = {count / columns, columns};
    if (node.template is<op::Gather>()) part.operation = op::Limited{no_limits};
    if (count < node.shape.size() && node.template is<op::Constant, op::Shift, op::Scale>())
      part.weight = gather_entries(node.weight, 1, 1, Buffer<B, std::int32_t>(entries));
    if (auto* attend = std::get_if<op::Attend>(&part.operation); attend != nullptr && attend->mask.size() > 0) {
      std::vector<Index> queries = rows_of(entries, columns);
      const std::vector<Index> seen = tokens_seen(*attend, queries);
      if (attend->mask.rows() == 1) queries = {0};
      *attend = {attend->heads, std::ssize(seen), attend->mask(queries, seen)};
    }
    new_.push_back(std::move(part));
    return std::ssize(new_) - 1;
  }

  /// A new node with the `wanted` entries of old node `i`, or 0 for -1, for the part of `reader` on this `side`.
  Index entries_of(Index i, const Ids& wanted, const Node<B>& reader, Side side) {
    const Parts& parts = parts_[i];
    const auto reads = [&](Side from) {
      return std::ranges::any_of(wanted, [&](Index e) { return e >= 0 && parts.moves[e] == (from == moving); });
    };
    const bool reads_moving = reads(moving) || parts.of[fixed].entries.empty(),
               reads_both = reads_moving && reads(fixed);
    const Index constants = std::ssize(parts.of[fixed].entries), others = std::ssize(parts.of[moving].entries);
    Index from = parts.of[reads_moving ? moving : fixed].node;
    if (!reads_moving && side == moving) from = forgotten(from, reader);
    if (reads_both) {
      from = append(op::Join{{{constants}, {others}}, 0}, {forgotten(parts.of[fixed].node, reader), from},
                    {constants + others}, reader);
    }
    const Ids source = make_ids(std::ssize(wanted), [&](Index k) {
      const Index e = wanted[k];
      return e < 0 ? e : parts.place[e] + (reads_both && parts.moves[e] ? constants : 0);
    });
    return is_identity(source, new_[from].shape.size()) ? from : gathered(from, source, reader);
  }

  /// The symbols of a constant stand for its rounding alone, and would cost the rows that move as much as any others.
  Index forgotten(Index node, const Node<B>& reader) { return append(op::Forget{}, {node}, new_[node].shape, reader); }

  Index gathered(Index node, const Ids& source, const Node<B>& reader) {
    return append(op::Gather{source}, {node}, {std::ssize(source)}, reader);
  }

  Index append(const Operation& operation, const std::vector<Index>& operands, const Shape& shape,
               const Node<B>& reader) {
    new_.push_back({.operation = operation, .operands = operands, .shape = shape, .layer = reader.layer});
    return std::ssize(new_) - 1;
  }

  const std::vector<Node<B>>& old_;
  std::vector<Node<B>> new_;
  bool covers_runtime_;
  std::vector<Parts> parts_;  // of each old node so far
};

/// `nodes` for the region `x`, with their fixed rows apart. Empty unless a mask hides all that moves from some query.
template <Backend B>
std::vector<Node<B>> with_fixed_rows_apart(const std::vector<Node<B>>& nodes, const AffineForm<B>& x) {
  const auto has_mask = [](const Node<B>& node) {
    return node.template is<op::Attend>() && node.template as<op::Attend>()->mask.rows() > 1;
  };
  if (x.blocks.empty() || std::ranges::none_of(nodes, has_mask)) return {};
  std::vector<bool> moves;
  for (const auto radius : radii(x.blocks, x.size()).to_host()) moves.push_back(radius != 0);
  if (std::ranges::count(moves, true) == 0 || std::ranges::count(moves, false) == 0) return {};
  return RowSplitter<B>(nodes, moves).nodes();
}

}  // namespace deept::detail
