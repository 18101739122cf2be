#pragma once

// deept's own programs are compiled with this header forced in, and link one copy of the heavy templates, which
// the sources beside it instantiate. That only saves build time: a template that is missing here is compiled where it
// is used.

#include <deept/backend/eigen.hpp>
#include <deept/networks/graph.hpp>
#include <deept/transformers/tight/region_norm.hpp>
#include <deept/transformers/tight/row_deviations.hpp>
#include <deept/verify/attempts/radius_of.hpp>
#include <deept/verify/output_bounds.hpp>
#include <deept/verify/verify.hpp>
#include <deept/zonotope.hpp>

#define DEEPT_KERNELS(how, B)                                                                                      \
  namespace deept::detail {                                                                                        \
  how template class BackwardPass<B>;                                                                              \
  how template decltype(activate<B>) activate<B>;                                                                  \
  how template decltype(add<B>) add<B>;                                                                            \
  how template decltype(add_box<B>) add_box<B>;                                                                    \
  how template decltype(add_error<B>) add_error<B>;                                                                \
  how template decltype(charge_error<B>) charge_error<B>;                                                          \
  how template decltype(briefly_branched<B>) briefly_branched<B>;                                                  \
  how template decltype(apply_bands<B>) apply_bands<B>;                                                            \
  how template decltype(apply_curve<B>) apply_curve<B>;                                                            \
  how template decltype(selected<B>) selected<B>;                                                                  \
  how template decltype(index_of_largest<B>) index_of_largest<B>;                                                  \
  how template decltype(attend<B>) attend<B>;                                                                      \
  how template decltype(stretched_form<B>) stretched_form<B>;                                                      \
  how template decltype(sums_of<B>) sums_of<B>;                                                                    \
  how template decltype(largest_in_runs<B>) largest_in_runs<B>;                                                    \
  how template decltype(with_margins<B>) with_margins<B>;                                                          \
  how template decltype(narrow_ranges<B>) narrow_ranges<B>;                                                        \
  how template decltype(box_form<B>) box_form<B>;                                                                  \
  how template decltype(contract<B>) contract<B>;                                                                  \
  how template decltype(contract_into<B>) contract_into<B>;                                                        \
  how template decltype(convolve<B>) convolve<B>;                                                                  \
  how template decltype(max_pool<B>) max_pool<B>;                                                                  \
  how template decltype(run_graph<B>) run_graph<B>;                                                                \
  how template decltype(apply_node<B>) apply_node<B>;                                                              \
  how template decltype(cubes_as_balls<B>) cubes_as_balls<B>;                                                      \
  how template decltype(row_deviations<B>) row_deviations<B>;                                                      \
  how template decltype(unit_caps<B>) unit_caps<B>;                                                                \
  how template decltype(explanation_of<B>) explanation_of<B>;                                                      \
  how template decltype(gelu_by_series<B>) gelu_by_series<B>;                                                      \
  how template decltype(gated_by_series<B>) gated_by_series<B>;                                                    \
  how template decltype(values_across_heads<B>) values_across_heads<B>;                                            \
  how template decltype(with_rows_compressed<B>) with_rows_compressed<B>;                                          \
  how template decltype(with_rows_expanded<B>) with_rows_expanded<B>;                                              \
  how template decltype(gather<B>) gather<B>;                                                                      \
  how template decltype(newly_recorded<B>) newly_recorded<B>;                                                      \
  how template decltype(hull_form<B>) hull_form<B>;                                                                \
  how template decltype(least_entry<B>) least_entry<B>;                                                            \
  how template decltype(made_rigorous<B>) made_rigorous<B>;                                                        \
  how template decltype(magnitudes<B>) magnitudes<B>;                                                              \
  how template decltype(map_rows<B>) map_rows<B>;                                                                  \
  how template decltype(attempt<B>) attempt<B>;                                                                    \
  how template decltype(radius_of<B>) radius_of<B>;                                                                \
  how template decltype(joined<B>) joined<B>;                                                                      \
  how template decltype(reduced<B>) reduced<B>;                                                                    \
  how template decltype(reduced_for_attention<B>) reduced_for_attention<B>;                                        \
  how template decltype(squared_lengths<B>) squared_lengths<B>;                                                    \
  how template decltype(tight_tanh<B>) tight_tanh<B>;                                                              \
  how template decltype(unit_rows<B>) unit_rows<B>;                                                                \
  how template AffineForm<B> multiply(const Bilinear&, AffineForm<B>, AffineForm<B>, const Options&, std::string); \
  how template AffineForm<B> relu(AffineForm<B>);                                                                  \
  how template AffineForm<B> scale(AffineForm<B>, const Buffer<B>&);                                               \
  how template AffineForm<B> softmax(AffineForm<B>, const Options&);                                               \
  how template Buffer<B> radii(const AffineForm<B>&);                                                              \
  }

#define DEEPT_HOST_KERNELS(how)                                       \
  namespace deept::detail {                                           \
  how template decltype(multiply_tile<float>) multiply_tile<float>;   \
  how template decltype(multiply_tile<double>) multiply_tile<double>; \
  how template decltype(inverted<double>) inverted<double>;           \
  }

#define DEEPT_PROPERTY_KERNELS(how, B)            \
  namespace deept::detail::branching {            \
  how template decltype(chain_of<B>) chain_of<B>; \
  how template decltype(inquire<B>) inquire<B>;   \
  }

#ifndef DEEPT_DEFINES_KERNELS
DEEPT_PROPERTY_KERNELS(extern, EigenBackend<double>)
DEEPT_HOST_KERNELS(extern)
DEEPT_KERNELS(extern, EigenBackend<float>)
DEEPT_KERNELS(extern, EigenBackend<double>)
#endif

#if defined(THRUST_DEVICE_SYSTEM) || defined(__CUDACC__)
#include <deept/backend/thrust.hpp>
#ifndef DEEPT_DEFINES_KERNELS
DEEPT_KERNELS(extern, ThrustBackend<float>)
DEEPT_KERNELS(extern, ThrustBackend<double>)
#endif
#endif
