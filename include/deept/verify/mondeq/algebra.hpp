#pragma once

#include <deept/backend/host_cholesky.hpp>

namespace deept::detail::sdp {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

}  // namespace deept::detail::sdp
