#pragma once

#include <deept/backend/host_inverse.hpp>
#include <deept/backend/host_spectrum.hpp>

namespace deept::detail::sdp {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

}  // namespace deept::detail::sdp
