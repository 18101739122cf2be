#pragma once

#include <vector>

#include <deept/domain/storage/dual_norm.hpp>

namespace deept::detail {

/// Column `s` of an entry that follows list `l` comes from column `columns[l * block.width() + s]`, or is 0 for -1.
template <Backend B>
Buffer<B> select_columns(const Block<B>& block, const Ids& columns, Index width) {
  const Buffer<B, std::int32_t> list_of_entry(block.layout.list_of_each(block.entries())), column_buffer(columns);
  const auto *list = list_of_entry.data(), *column = column_buffer.data();
  const auto coefficient = coefficients_of(block);
  return tabulate<B>(block.entries(), width, [=] DEEPT_HD(Index e, Index s) {
    const Index source = column[list[e] * coefficient.width + s];
    return source < 0 ? 0 : coefficient(e, source);
  });
}

/// The part of a block whose balls satisfy `wanted`. Its width is 0 if none does.
template <Backend B, class Wanted>
Block<B> select_balls(const Block<B>& block, Wanted wanted) {
  const BallLists& all = block.layout.lists();
  const Index size = block.layout.kind().ball_size, old_width = block.width();
  auto lists = std::make_shared<BallLists>(all.origins());
  Ids columns(all.size() * old_width, -1);
  for (Index list = 0; list < all.size(); ++list) {
    auto next = columns.begin() + list * old_width;
    for (Index k = 0; k < std::ssize(all[list]); ++k) {
      if (!wanted(all[list][k])) continue;
      lists->push(all[list][k]);
      std::iota(next, next + size, k * size);
      next += size;
    }
    lists->close();
  }
  if (*lists == all) return block;
  const Layout layout(std::move(lists), block.layout.list_of_each(block.entries()));
  return {layout, select_columns(block, columns, layout.width())};
}

}  // namespace deept::detail
