// A user's relaxation. With MARK defined as DEEPT_HD it compiles for a GPU, and with MARK empty it must not.

#include <deept/backend/thrust.hpp>
#include <deept/transformers/elementwise.hpp>

struct Doubling {
  MARK deept::Relaxation<double> operator()(double, double) const { return {2, 0, 0}; }
};

using Z = deept::MultiNormZonotope<deept::ThrustBackend<float>, deept::L2>;

Z doubled(const Z& x) { return elementwise(x, Doubling()); }
