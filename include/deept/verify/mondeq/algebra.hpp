#pragma once

#include <deept/backend/host/inverse.hpp>
#include <deept/backend/host/spectrum.hpp>

namespace deept::detail::sdp {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

}  // namespace deept::detail::sdp
