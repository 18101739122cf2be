#pragma once

#include <utility>

#include <deept/domain/maps/linear_maps.hpp>

namespace deept::detail {

/// Sees the entries of a value as a batch of matrices, each entry exactly once. Heads and transposes need no copy.
struct View {
  Index batch_stride;
  Index row_stride;
  Index column_stride;

  DEEPT_HD Index operator()(Index batch, Index row, Index column) const {
    return batch * batch_stride + row * row_stride + column * column_stride;
  }
  /// Whether it sees the entries in their own order.
  bool is_row_major(Index batches, Index rows, Index columns) const {
    return (batches == 1 || batch_stride == rows * columns) && (rows == 1 || row_stride == columns) &&
           (columns == 1 || column_stride == 1);
  }
  View transposed() const { return {batch_stride, column_stride, row_stride}; }
  static View row_major(Index rows, Index columns) { return {rows * columns, columns, 1}; }
};

/// `y[out(b, i, m)] = sum_k matrices[b][m][k] x[in(b, i, k)]`: a matrix for each batch, applied to each of its rows.
struct Contraction {
  Index batches;
  Index rows;
  Index inputs;
  Index outputs;
  View in;
  View out;

  Index results() const { return batches * rows * outputs; }
  Contraction transposed() const { return {batches, rows, outputs, inputs, out, in}; }

  static Contraction row_major(Index batches, Index rows, Index inputs, Index outputs) {
    return {batches, rows, inputs, outputs, View::row_major(rows, inputs), View::row_major(rows, outputs)};
  }
};

/// Numbers the rows of a view, and gives each entry the number of its row.
inline Ids row_of_each_entry(const View& view, Index batches, Index rows, Index columns) {
  Ids row_of_entry(batches * rows * columns);
  for (Index row = 0; row < batches * rows; ++row) {
    const Index first = view(row / rows, row % rows, 0);
    for (Index k = 0; k < columns; ++k) row_of_entry[first + k * view.column_stride] = static_cast<std::int32_t>(row);
  }
  return row_of_entry;
}

/// The entries that a view sees, in row-major order.
inline Ids entries_of(const View& view, Index batches, Index rows, Index columns) {
  return make_ids(batches * rows * columns,
                  [&](Index e) { return view(e / columns / rows, e / columns % rows, e % columns); });
}

/// Their values, as row-major matrices.
template <Backend B>
Buffer<B> pack(const Buffer<B>& values, View view, Index batches, Index rows, Index columns) {
  const auto* in = values.data();
  return tabulate<B>(batches * rows, columns,
                     [=] DEEPT_HD(Index row, Index k) { return in[view(row / rows, row % rows, k)]; });
}

/// Contracts `width` numbers an entry into `result`, adding to it or overwriting it.
template <Backend B>
void contract_entries(const Buffer<B>& values, const Buffer<B>& matrices, Contraction c, const Buffer<B>& result,
                      bool accumulate) {
  const Index width = result.size() / c.results();
  const auto *in = values.data(), *matrix = matrices.data();
  auto* out = result.data();
  if (width > 1) {
    B::multiply({.outer = c.batches,
                 .inner = c.rows,
                 .rows = c.outputs,
                 .columns = width,
                 .depth = c.inputs,
                 .a = {matrix, c.inputs, c.outputs * c.inputs},
                 .b = {in, c.in.column_stride * width, c.in.batch_stride * width, c.in.row_stride * width},
                 .c = {out, c.out.column_stride * width, c.out.batch_stride * width, c.out.row_stride * width},
                 .accumulate = accumulate});
  } else if (c.in.column_stride == 1 && c.out.column_stride == 1 && c.in.row_stride >= c.inputs &&
             c.out.row_stride >= c.outputs) {
    B::multiply({.outer = c.batches,
                 .rows = c.rows,
                 .columns = c.outputs,
                 .depth = c.inputs,
                 .a = {in, c.in.row_stride, c.in.batch_stride},
                 .b = {matrix, c.inputs, c.outputs * c.inputs},
                 .c = {out, c.out.row_stride, c.out.batch_stride},
                 .transpose_b = true,
                 .accumulate = accumulate});
  } else {
    B::for_each(c.batches * c.rows, c.outputs, [=] DEEPT_HD(Index row, Index m) {
      const Index b = row / c.rows, i = row % c.rows;
      auto sum = accumulate ? out[c.out(b, i, m)] : 0;
      for (Index k = 0; k < c.inputs; ++k) sum += matrix[(b * c.outputs + m) * c.inputs + k] * in[c.in(b, i, k)];
      out[c.out(b, i, m)] = sum;
    });
  }
}

template <Backend B>
Buffer<B> contract_entries(const Buffer<B>& values, const Buffer<B>& matrices, const Contraction& c, Index width = 1) {
  Buffer<B> result(c.results() * width);
  contract_entries(values, matrices, c, result, false);
  return result;
}

/// The transpose of a contraction, applied to one number an entry.
template <Backend B>
Buffer<B> contract_transposed(const Buffer<B>& values, const Buffer<B>& matrices, const Contraction& c) {
  const Buffer<B> rows =
      c.out.is_row_major(c.batches, c.rows, c.outputs) ? values : pack(values, c.out, c.batches, c.rows, c.outputs);
  Buffer<B> products(c.batches * c.rows * c.inputs);
  B::multiply({.outer = c.batches,
               .rows = c.rows,
               .columns = c.inputs,
               .depth = c.outputs,
               .a = {rows.data(), c.outputs, c.rows * c.outputs},
               .b = {matrices.data(), c.inputs, c.outputs * c.inputs},
               .c = {products.data(), c.inputs, c.rows * c.inputs}});
  if (c.in.is_row_major(c.batches, c.rows, c.inputs)) return products;
  Buffer<B> result(products.size());
  const auto* in = products.data();
  auto* out = result.data();
  B::for_each(c.batches * c.rows, c.inputs,
              [=] DEEPT_HD(Index row, Index k) { out[c.in(row / c.rows, row % c.rows, k)] = in[row * c.inputs + k]; });
  return result;
}

/// That, as a step of a backward pass. Several walks at once need the matrices transposed, which is done just once.
template <Backend B>
typename LinearStep<B>::Map transpose_of(const Buffer<B>& matrices, const Contraction& c) {
  const auto turned = runs_on_host<B> ? nullptr : std::make_shared<Memo<B>>();
  return [=](const Buffer<B>& weights, Index walks) {
    if (walks == 1) return contract_transposed(weights, matrices, c);
    const auto turn = [&] {
      return pack(matrices, View::row_major(c.outputs, c.inputs).transposed(), c.batches, c.inputs, c.outputs);
    };
    return contract_entries(weights, turned->get(turn), c.transposed(), walks);
  };
}

/// `sum` plus the contraction of the centre, the history and the rounding of `x`: everything but its blocks. If that is
/// rigorous, `sizes` gets those of the result's terms.
template <Backend B>
AffineForm<B> contract_all_but_blocks(AffineForm<B> sum, const AffineForm<B>& x, const Buffer<B>& matrices,
                                      const Contraction& c, RoughSizes<B>& sizes) {
  AffineForm<B> image{sum.shape, contract_entries(x.centre, matrices, c)};
  if (sum.history || x.history) {
    const auto map = [=](const Buffer<B>& values, Index walks) { return contract_entries(values, matrices, c, walks); };
    image.history = mapped(history_of(x), map, transpose_of(matrices, c));
  }
  if (!x.rigorous()) return add(std::move(sum), std::move(image));
  // The product may add each of its terms to `sum` in turn, so that is one of the terms.
  const Buffer<B> absolute = absolutes(matrices);
  const RoughSizes<B> of_x = rough_magnitudes(x);
  sizes = rough_magnitudes(sum);
  sizes.looseness = std::max(sizes.looseness + 1, of_x.looseness + tuning::matrix_looseness);
  contract_entries(of_x.values, absolute, c, sizes.values, true);
  sum.history = summed(sum, image);
  sum.centre = plus(sum.centre, image.centre);
  const Buffer<B> carried = contract_entries(x.rounding, absolute, c);
  sum.rounding = sum.rigorous() ? plus(sum.rounding, carried) : carried;
  return charge_sums(std::move(sum), sizes.values, c.inputs);
}

/// The contraction of a diagonal block, which only scales the matrices' columns. `source` is an entry of each result's
/// row.
template <Backend B>
Block<B> contract_diagonal(const Block<B>& block, const Buffer<B>& matrices, Contraction c, const Ids& source) {
  const LayoutUnion rows({block.layout}, row_of_each_entry(c.in, c.batches, c.rows, c.inputs));
  const Placement placement = rows.placement(0);
  const Index width = rows.layout().width(), count = c.batches * c.rows;
  Ids input_of_slot(count * width, 0), entry_of_slot(count * width, -1);
  for (Index i = 0; i < count * c.inputs; ++i) {
    const Index row = i / c.inputs, e = c.in(row / c.rows, row % c.rows, i % c.inputs);
    const Index slot = placement.slots[placement.map_of_entry[e]];
    if (slot < 0) continue;
    input_of_slot[row * width + slot] = static_cast<std::int32_t>(i % c.inputs);
    entry_of_slot[row * width + slot] = static_cast<std::int32_t>(e);
  }
  const Buffer<B> factors = gather_entries(block.coefficients(), 1, 1, Buffer<B, std::int32_t>(entry_of_slot));
  const Buffer<B, std::int32_t> inputs(input_of_slot);
  const Buffer<B> result(c.results() * width);
  const auto *factor = factors.data(), *matrix = matrices.data();
  const auto* input = inputs.data();
  auto* out = result.data();
  B::for_each(c.results(), width, [=] DEEPT_HD(Index line, Index s) {
    const Index row = line / c.outputs, m = line % c.outputs, b = row / c.rows;
    out[c.out(b, row % c.rows, m) * width + s] =
        matrix[(b * c.outputs + m) * c.inputs + input[row * width + s]] * factor[row * width + s];
  });
  return {rows.layout().gathered(source), result};
}

struct Columns {
  Index first;
  Index count;
};

/// The contraction of a block in which each input has symbols of its own, the same in every row, as the tokens of
/// attention's values do. Each input fills its own columns of the result, so nothing is summed.
template <Backend B>
Block<B> contract_apart(const Block<B>& block, const Buffer<B>& matrices, Contraction c) {
  const BallLists& lists = block.layout.lists();
  const auto joined = std::make_shared<BallLists>(lists.origins());
  std::vector<Index> starts{0};
  for (Index list = 0; list < lists.size(); ++list) {
    for (const Ball& ball : lists[list]) joined->push(ball);
    starts.push_back(starts.back() + std::ssize(lists[list]) * block.layout.kind().ball_size);
  }
  joined->close();
  const Index own = block.width(), width = starts.back();
  std::vector<Columns> of_input;
  for (Index k = 0; k < c.inputs; ++k) {
    const Index list = block.layout.list_of(c.in(0, 0, k));
    of_input.push_back({starts[list], starts[list + 1] - starts[list]});
  }
  const Buffer<B, Columns> table(of_input);
  const Buffer<B> result(c.results() * width);
  const Columns* columns = table.data();
  const auto *in = block.data(), *matrix = matrices.data();
  auto* out = result.data();
  B::for_each(c.results() * c.inputs, own, [=] DEEPT_HD(Index line, Index s) {
    const Index k = line % c.inputs, m = line / c.inputs % c.outputs, row = line / c.inputs / c.outputs;
    const Index b = row / c.rows, i = row % c.rows;
    const auto value = matrix[(b * c.outputs + m) * c.inputs + k] * in[c.in(b, i, k) * own + s];
    auto* place = out + c.out(b, i, m) * width + columns[k].first;
    if (s < columns[k].count) place[s] = value;
  });
  return {{joined, {}}, result};
}

/// Removes and returns the blocks that suit `contract_apart`.
template <Backend B>
Blocks<B> take_apart(Blocks<B>& blocks, const Contraction& c) {
  Ids input_of_entry;
  return take_if(blocks, [&](const Block<B>& block) {
    const Layout& layout = block.layout;
    if (layout.dense() || c.inputs == 1 ||
        layout.list_of(c.in(0, 0, 0)) != layout.list_of(c.in(c.batches - 1, c.rows - 1, 0)) || c.batches * c.rows == 1)
      return false;
    if (input_of_entry.empty()) {
      const Ids entries = entries_of(c.in, c.batches, c.rows, c.inputs);
      input_of_entry.resize(entries.size());
      for (Index i = 0; i < std::ssize(entries); ++i)
        input_of_entry[entries[i]] = static_cast<std::int32_t>(i % c.inputs);
    }
    return is_aligned(layout, input_of_entry) && keeps_to_groups(layout, input_of_entry);
  });
}

/// `sum` plus the contraction of `x`, which must be rigorous if `sum` is. Symbols stay as sparse as the contraction
/// allows, and where `sum` already holds them the matrix product adds to it directly.
template <Backend B>
AffineForm<B> contract_into(AffineForm<B> sum, AffineForm<B> x, const Buffer<B>& matrices, const Contraction& c) {
  RoughSizes<B> sizes;
  sum = contract_all_but_blocks(std::move(sum), x, matrices, c, sizes);
  if (x.blocks.empty()) return sum;
  const Ids row_of_result = row_of_each_entry(c.out, c.batches, c.rows, c.outputs);
  const Ids source =
      make_ids(c.results(), [&](Index e) { return c.in(row_of_result[e] / c.rows, row_of_result[e] % c.rows, 0); });
  for (const auto& block : take_long_diagonals(x.blocks, c.inputs))
    accumulate(sum.blocks, contract_diagonal(block, matrices, c, source));
  for (const auto& block : take_apart(x.blocks, c)) accumulate(sum.blocks, contract_apart(block, matrices, c));
  for (auto& stored : align(std::move(x.blocks), row_of_each_entry(c.in, c.batches, c.rows, c.inputs))) {
    const Block<B> block = std::move(stored);  // its memory is free for the next block's result
    Layout layout = block.layout.gathered(source);
    const auto alike = std::find_if(sum.blocks.begin(), sum.blocks.end(), [&](const auto& other) {
      return other.layout == layout && other.coefficients().unique();
    });
    if (alike != sum.blocks.end()) {
      alike->change([&](Buffer<B> values) {
        contract_entries(block.coefficients(), matrices, c, values, true);
        return values;
      });
    } else {
      accumulate(sum.blocks, {std::move(layout), contract_entries(block.coefficients(), matrices, c, block.width())});
    }
  }
  return x.rigorous() ? with_rough_sizes(std::move(sum), sizes) : sum;
}

template <Backend B>
AffineForm<B> contract(AffineForm<B> x, const Buffer<B>& matrices, const Contraction& c, const Shape& shape) {
  return contract_into<B>({shape, zeros<B>(shape.size())}, std::move(x), matrices, c);
}

}  // namespace deept::detail
