#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <vector>

#include <deept/backend/memory/buffer.hpp>

// Between a backend's buffers and the host's vectors. Reading waits for a GPU, so read few times.

namespace deept::detail {

template <Backend B>
Eigen::VectorXd to_vector(const Buffer<B>& buffer) {
  return Eigen::VectorX<ScalarOf<B>>::Map(buffer.to_host().data(), buffer.size()).template cast<double>();
}

template <Backend B>
Buffer<B> to_buffer(const Eigen::VectorXd& vector) {
  return Buffer<B>(std::vector<ScalarOf<B>>(vector.begin(), vector.end()));
}

/// One kernel can work on many buffers if they are cut into pieces of at most this size, with a row for each.
inline constexpr Index piece_size = 256;

template <class T>
struct PieceToMove {
  const T* from;
  T* to;
  Index size;
};

/// `to_vector` of each, in one copy.
template <Backend B>
std::vector<Eigen::VectorXd> to_vectors(const std::vector<Buffer<B>>& buffers) {
  using T = ScalarOf<B>;
  std::vector<Eigen::VectorXd> vectors;
  if constexpr (runs_on_host<B>) {
    for (const auto& buffer : buffers) vectors.push_back(to_vector(buffer));
    return vectors;
  }
  Index total = 0, done = 0;
  for (const auto& buffer : buffers) total += buffer.size();
  const Buffer<B> all(total);
  std::vector<PieceToMove<T>> pieces;
  for (const auto& buffer : buffers) {
    for (Index first = 0; first < buffer.size(); first += piece_size)
      pieces.push_back({buffer.data() + first, all.data() + done + first, std::min(piece_size, buffer.size() - first)});
    done += buffer.size();
  }
  const Buffer<B, PieceToMove<T>> table(pieces);
  const auto* piece = table.data();
  B::for_each(table.size(), piece_size, [=] DEEPT_HD(Index p, Index k) {
    if (k < piece[p].size) piece[p].to[k] = piece[p].from[k];
  });
  const Eigen::VectorXd values = to_vector(all);
  done = 0;
  for (const auto& buffer : buffers) {
    vectors.emplace_back(values.segment(done, buffer.size()));
    done += buffer.size();
  }
  return vectors;
}

}  // namespace deept::detail
